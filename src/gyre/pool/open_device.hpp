#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/hal/ops.hpp"
#include "gyre/pool/device_options.hpp"

namespace gyre::pool {

struct OpenedDevice {
  std::unique_ptr<Ops> ops;
  // Why it is not the best there could be: no GPU, no NVRTC, no kernel cache.
  std::vector<std::string> notes;
};

// `choice` is "auto", "cpu", "gpu" or "gpu:N". Only "auto" falls back to the CPU.
OpenedDevice open_device(std::string_view choice, const DeviceOptions& options);

}  // namespace gyre::pool
