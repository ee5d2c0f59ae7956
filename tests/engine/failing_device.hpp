#pragma once

// Tests that run once for each kind of call that a simulated GPU can fail.

#include <gtest/gtest.h>

#include "gyre/base/error.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "tests/simulator/simulated_driver.hpp"

namespace gyre::test {

using Call = simulator::SimulatedDriver::Call;

struct Failure {
  const char* name;
  Call call;
  ErrorCode code;
};

inline std::ostream& operator<<(std::ostream& out, const Failure& failure) {
  return out << failure.name;
}

class FailingDevice : public testing::TestWithParam<Failure> {};

struct SimulatedGpu {
  simulator::SimulatedDriver* driver = new simulator::SimulatedDriver;  // Owned by `ops`.
  gpu::GpuOps ops{std::unique_ptr<gpu::Driver>(driver), nullptr, std::nullopt};
};

}  // namespace gyre::test
