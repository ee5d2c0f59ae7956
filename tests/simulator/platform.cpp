// Replaces the weak gpu::open_platform in the programs that link the simulator.

#include <cstdlib>
#include <utility>

#include "gyre/gpu/driver/platform.hpp"
#include "tests/simulator/machine.hpp"

namespace gyre::simulator {
namespace {

std::shared_ptr<Machine>& installed_machine() {
  static std::shared_ptr<Machine> machine = [] {
    const char* specs = std::getenv("GYRE_SIMULATED_GPUS");
    return specs == nullptr ? nullptr
                            : std::make_shared<Machine>(parse_gpu_specs(specs),
                                                        std::getenv("CUDA_VISIBLE_DEVICES"));
  }();
  return machine;
}

}  // namespace

SimulatedGpus::SimulatedGpus(const std::vector<GpuSpec>& specs)
    : machine_(std::make_shared<Machine>(specs, nullptr)),
      previous_(std::exchange(installed_machine(), machine_)) {}

SimulatedGpus::~SimulatedGpus() { installed_machine() = previous_; }

}  // namespace gyre::simulator

std::shared_ptr<gyre::gpu::Platform> gyre::gpu::open_platform() {
  const std::shared_ptr<simulator::Machine>& machine = simulator::installed_machine();
  return machine ? machine : open_cuda_platform();
}
