#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/hal/ops.hpp"
#include "gyre/api/device.hpp"

namespace gyre::runtime {

struct OpenedDevice {
  std::unique_ptr<Ops> ops;
  // Why it is not the best there could be: no GPU, no NVRTC, no kernel cache, a GPU left out.
  std::vector<std::string> notes;
};

// `choice` is "auto", "cpu", "gpu" or a list like "gpu:0,2". Only "auto" falls back to the CPU. A
// GPU that fails to start is left out, unless it is named. The first device has all the notes.

// One for each rank, as Topology::place_ranks places them. Several may be of one GPU, or the CPU.
std::vector<OpenedDevice> open_devices(std::string_view choice, const DeviceOptions& options);
// The same for one rank, whatever the options say.
OpenedDevice open_device(std::string_view choice, const DeviceOptions& options);

// One for each chosen GPU.
std::vector<OpenedDevice> open_each_device(std::string_view choice, const DeviceOptions& options);

// That of one rank, where each of a host's `n_ranks` processes opens its own.
OpenedDevice open_share(std::string_view choice, const DeviceOptions& options, uint32_t rank,
                        uint32_t n_ranks);

}  // namespace gyre::runtime
