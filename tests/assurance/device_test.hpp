#pragma once

// For tests that open a Device as a caller does: the CPU, a simulated GPU and the real one.

#include <optional>

#include "tests/simulator/machine.hpp"
#include "tests/support/backends.hpp"

namespace gyre::test {

inline std::vector<Backend> each_kind_of_device() {
  return {{"Cpu"}, {"Simulator", Backend::Kind::kSimulator}, {"Gpu", Backend::Kind::kGpu}};
}

class DeviceTest : public BackendTest {
 protected:
  DeviceTest() {
    if (GetParam().kind == Backend::Kind::kSimulator) gpus_.emplace("");
  }

  static const char* choice() { return GetParam().kind == Backend::Kind::kCpu ? "cpu" : "gpu"; }

 private:
  std::optional<simulator::SimulatedGpus> gpus_;
};

}  // namespace gyre::test
