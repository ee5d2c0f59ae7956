#pragma once

// runtime/devices finds and opens the hardware that ranks run on.
//
// - A *choice* (choice.hpp) is the user's text for it: "auto", "cpu", "gpu" or a list like
//   "gpu:0,2".
// - An *ordinal* is the N of "gpu:N". A *placement* gives each rank an ordinal.
// - A *note* tells the user why a device is slower than it could be. A *fault* is the reason that a
//   GPU or a link cannot be used.
// - A *team* (team.hpp) is the ranks of one proof that live in this process.

#include <memory>
#include <string>
#include <string_view>
#include <vector>
#include "gyre/api/device.hpp"
#include "gyre/hal/ops.hpp"

namespace gyre::gpu {
class GpuOps;
}

namespace gyre::runtime {

struct OpenedDevice {
  std::unique_ptr<Ops> ops;
  // Why it is not the best there could be: no GPU, no NVRTC, no kernel cache, a GPU left out.
  std::vector<std::string> notes;
};

// Only "auto" falls back to the CPU. A GPU that fails to start is left out, unless the choice names
// it. The first device that is returned has all the notes.

// Opens a device for each rank, as Topology::place_ranks places them. Several may share one GPU, or
// the CPU.
std::vector<OpenedDevice> open_devices(std::string_view choice, const DeviceOptions& options);
// The same for one rank, whatever the options say.
OpenedDevice open_device(std::string_view choice, const DeviceOptions& options);

// Opens a device on each chosen GPU.
std::vector<OpenedDevice> open_each_device(std::string_view choice, const DeviceOptions& options);

// Opens the device of one rank, where each of a host's `n_ranks` processes opens its own.
OpenedDevice open_share(std::string_view choice, const DeviceOptions& options, uint32_t rank,
                        uint32_t n_ranks);

// Null for the CPU.
gpu::GpuOps* as_gpu(Ops& ops);

// Whether it is a GPU whose memory is the host's.
bool is_integrated_gpu(Ops& ops);

// How much more a GPU can allocate, for all the ranks on it together.
size_t free_gpu_bytes(Ops& ops);

}  // namespace gyre::runtime
