#pragma once

// Every backend and configuration that tests run on. To inherit them all:
//
//   class Suite : public test::BackendTest {};
//   INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(test::all_backends()),
//                            testing::PrintToStringParamName());

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/gpu/gpu_ops.hpp"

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
std::vector<Backend> backends_of(std::initializer_list<Backend::Kind> kinds);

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

}  // namespace gyre::test
