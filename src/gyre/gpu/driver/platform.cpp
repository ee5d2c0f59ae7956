#include "gyre/gpu/driver/cuda.hpp"

namespace gyre::gpu {

// Weak, so that the simulator's takes its place in whichever order the libraries are linked.
[[gnu::weak]] std::shared_ptr<Platform> open_platform() { return open_cuda_platform(); }

}  // namespace gyre::gpu
