#pragma once

// Every backend and configuration that tests run on.

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "gyre/comm/groups.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/shard/rank.hpp"
#include "tests/support/assertions.hpp"

// Declares a suite without members of its own, and runs it on each of the backends.
// NOLINTBEGIN(bugprone-macro-parentheses): a class's name takes none.
#define GYRE_BACKEND_SUITE(Suite, backends)        \
  class Suite : public gyre::test::BackendTest {}; \
  GYRE_INSTANTIATE(Suite, testing::ValuesIn(backends))
// NOLINTEND(bugprone-macro-parentheses)

namespace gyre::test {

struct Backend {
  enum class Kind { kCpu, kSimulator, kGpu };

  std::string name;  // Begins with Cpu, Simulator or Gpu.
  Kind kind = Kind::kCpu;
  int64_t vector_target = 0;  // One of Highway's, or zero for the best.
  cpu::CpuOptions cpu;
  gpu::GpuOptions gpu;
};

inline std::ostream& operator<<(std::ostream& out, const Backend& backend) {
  return out << backend.name;
}

// The real GPU is listed whether or not there is one.
std::vector<Backend> all_backends();
std::vector<Backend> cpu_backends();
std::vector<Backend> gpu_backends();  // Real and simulated.

// Also chooses the vector instructions of the whole process, until the next call.
std::unique_ptr<Ops> make_ops(const Backend& backend);

// The parts of a real or simulated GPU.
std::unique_ptr<gpu::Driver> make_driver(const Backend& backend);
std::unique_ptr<gpu::Compiler> make_compiler(const Backend& backend);

// For a fixture's SetUp. It skips the test, or fails it if GYRE_REQUIRE_GPU=1.
void skip_for_want_of_cuda(const Error& error);
// Does that if there is no real GPU.
void require_gpu();

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  // Opened on first use.
  Ops& ops();

 private:
  std::unique_ptr<Ops> ops_;
};

// On this rank a prover goes on when it finds its traces false. The public API cannot ask for that.
class DishonestRank : public testing::Test {
 protected:
  cpu::CpuOps ops_;
  SoloGroup group_;
  shard::Rank rank_{ops_, group_, {}, {.checks_traces = false}};
};

}  // namespace gyre::test
