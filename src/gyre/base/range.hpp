#pragma once

#include <cstdint>
#include <string_view>

#include "gyre/base/fail.hpp"

namespace gyre {

inline void require_range(std::string_view name, uint64_t value, uint64_t least, uint64_t most) {
  if (value < least || value > most) {
    fail_input("{} is {}, but must be from {} to {}", name, value, least, most);
  }
}

}  // namespace gyre
