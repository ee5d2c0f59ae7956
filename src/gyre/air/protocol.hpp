#pragma once

#include <array>
#include <string_view>

#include "gyre/base/export.hpp"

namespace gyre {

// Proof and key files store a protocol as its place in this list, counted from 1.
enum class Protocol { kCircle, kSwirl };

inline constexpr std::array kProtocols{Protocol::kCircle, Protocol::kSwirl};
inline constexpr Protocol kDefaultProtocol = Protocol::kCircle;

// As the AIR file and the command line spell it.
GYRE_API Protocol protocol_named(std::string_view name);
GYRE_API std::string_view protocol_name(Protocol protocol);

}  // namespace gyre
