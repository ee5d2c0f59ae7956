#pragma once

#include <span>

#include "gyre/swirl/settings.hpp"

namespace gyre::swirl {

// The size of one part of a table that is present.
struct PartSize {
  uint64_t width = 0;
  uint32_t log_rows = 0;
  bool is_common = false;
};

// The parameters that the settings stand for. Where they leave the stacked height open, it is one
// that holds the parts and keeps the proof small.
Params params_for(const Settings& settings, std::span<const PartSize> parts);

}  // namespace gyre::swirl
