#include "tests/support/backends.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <cstdlib>

#include "gyre/gpu/driver/platform.hpp"
#include "tests/simulator/simulated_driver.hpp"

namespace gyre::test {
namespace {

using Kind = Backend::Kind;

// FFTs of 2^15 rows take the small tile and a middle pass, of 2^16 the large tile, and of 2^17 that
// and a middle pass. Chunks and batches are no powers of two, so that the last ones are short.
constexpr gpu::GpuOptions kShrunken{.waits_for_jit = true,
                                    .max_piece_cost = 150,
                                    .max_slot_bytes = 16 << 10,
                                    .upload_chunk_bytes = 3 << 10,
                                    .upload_batch_bytes = 20 << 10,
                                    .least_engine_copy_bytes = 256,
                                    .most_layers_with_small_low_tile = 15,
                                    .most_top_layers = 2,
                                    .log_most_subtree_nodes = 3,
                                    .batch_bytes = 8 << 10,
                                    .n_shared_slots = 1,
                                    .log_least_busy_warps = 2,
                                    .log_most_grid_nodes = 10,
                                    .least_compact_leaves = 1,
                                    .takes_slower_poseidon2 = true};

// It stays open, since restarting a GPU's context for every test would take most of the time.
const gpu::Driver& resident_gpu() {
  static const std::unique_ptr<gpu::Driver> kDriver = gpu::open_cuda_driver(0);
  return *kDriver;
}

}  // namespace

std::vector<Backend> cpu_backends() {
  hwy::SetSupportedTargetsForTest(0);
  std::vector<Backend> backends;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    backends.push_back({std::string("Cpu") + hwy::TargetName(target), Kind::kCpu, target});
  }
  backends.push_back(
      {.name = "CpuSmallBlocks", .cpu = {.log_fft_block = 7, .batch_bytes = 8 << 10}});
  return backends;
}

std::vector<Backend> gpu_backends() {
  return {{"Simulator", Kind::kSimulator},
          {.name = "SimulatorShrunken", .kind = Kind::kSimulator, .gpu = kShrunken},
          {"Gpu", Kind::kGpu},
          {.name = "GpuShrunken", .kind = Kind::kGpu, .gpu = kShrunken}};
}

std::vector<Backend> all_backends() {
  std::vector<Backend> backends = cpu_backends();
  std::ranges::copy(gpu_backends(), std::back_inserter(backends));
  return backends;
}

std::unique_ptr<gpu::Driver> make_driver(const Backend& backend) {
  if (backend.kind == Kind::kGpu) return gpu::open_cuda_driver(0);
  return std::make_unique<simulator::SimulatedDriver>();
}

std::unique_ptr<gpu::Compiler> make_compiler(const Backend& backend) {
  if (backend.kind == Kind::kGpu) return gpu::open_nvrtc(resident_gpu().properties().architecture);
  return std::make_unique<simulator::HostCompiler>();
}

std::unique_ptr<Ops> make_ops(const Backend& backend) {
  hwy::SetSupportedTargetsForTest(backend.vector_target);
  if (backend.kind == Kind::kCpu) return std::make_unique<cpu::CpuOps>(backend.cpu);
  return std::make_unique<gpu::GpuOps>(make_driver(backend), make_compiler(backend), std::nullopt,
                                       backend.gpu);
}

void skip_for_want_of_cuda(const Error& error) {
  const char* required = std::getenv("GYRE_REQUIRE_GPU");
  if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
  GTEST_SKIP() << error.what();
}

void require_gpu() {
  try {
    resident_gpu();
  } catch (const Error& error) {
    skip_for_want_of_cuda(error);
  }
}

void BackendTest::SetUp() {
  if (GetParam().kind == Kind::kGpu) require_gpu();
}

Ops& BackendTest::ops() {
  if (!ops_) ops_ = make_ops(GetParam());
  return *ops_;
}

}  // namespace gyre::test
