#pragma once

// Devices of the public API, for tests.

#include <memory>
#include <optional>
#include <utility>

#include "gyre/runtime/ranks.hpp"
#include "tests/simulator/machine.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/inputs.hpp"

namespace gyre::test {

// On a backend of backends.hpp, which `Device::open` cannot choose.
inline Device make_device(std::unique_ptr<Ops> ops) {
  return {std::make_shared<detail::DeviceState>(runtime::OpenedDevice{std::move(ops)})};
}

inline Device make_device(const Backend& backend) { return make_device(make_ops(backend)); }

// What `Device::open` finds during a test. A suite's parameter may derive from it.
struct Platform {
  const char* name;                 // "Cpu" and "Gpu" are the machine's own.
  const char* simulated = nullptr;  // As in tests/simulator/gpu_spec.hpp.
};

inline std::ostream& operator<<(std::ostream& out, const Platform& platform) {
  return out << platform.name;
}

inline constexpr Platform kPlatforms[] = {{"Cpu"}, {"Simulator", ""}, {"Gpu"}};

template <class Param = Platform>
class PlatformTest : public testing::TestWithParam<Param> {
 protected:
  static bool is_cpu() { return std::string_view(PlatformTest::GetParam().name) == "Cpu"; }
  static bool is_simulated() { return PlatformTest::GetParam().simulated != nullptr; }
  static bool is_card() { return !is_cpu() && !is_simulated(); }
  static const char* choice() { return is_cpu() ? "cpu" : "gpu"; }

  void SetUp() override {
    if (is_simulated()) gpus_.emplace(PlatformTest::GetParam().simulated);
    if (is_card()) require_gpu();
  }

 private:
  std::optional<simulator::SimulatedGpus> gpus_;
};

}  // namespace gyre::test
