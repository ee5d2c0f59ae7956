// Replaces cuda_*.cpp and jit/nvrtc.cpp in a build without a CUDA toolkit.

#include "gyre/base/fail.hpp"
#include "gyre/gpu/driver/platform.hpp"

namespace gyre::gpu {
namespace {

[[noreturn]] void fail_without_cuda() {
  fail(ErrorCode::kDevice, "this program was built without a CUDA toolkit");
}

}  // namespace

std::shared_ptr<Platform> open_cuda_platform() { fail_without_cuda(); }
std::unique_ptr<Driver> open_cuda_driver(int /*ordinal*/) { fail_without_cuda(); }
std::unique_ptr<Compiler> open_nvrtc(int /*architecture*/) { fail_without_cuda(); }

}  // namespace gyre::gpu
