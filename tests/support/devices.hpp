#pragma once

// Devices of the public API on the backends of backends.hpp, which `Device::open` cannot choose.

#include <memory>
#include <utility>

#include "gyre/api/device.hpp"
#include "gyre/runtime/ranks.hpp"
#include "tests/support/backends.hpp"

namespace gyre::test {

inline Device make_device(std::unique_ptr<Ops> ops) {
  return {std::make_shared<detail::DeviceState>(runtime::OpenedDevice{std::move(ops)})};
}

inline Device make_device(const Backend& backend) { return make_device(make_ops(backend)); }

}  // namespace gyre::test
