#pragma once

// OpenVM's serde JSON of SystemParams. `load_params`, in settings.hpp, reads it.

#include <string>

#include "gyre/swirl/params.hpp"

namespace gyre::swirl {

std::string params_json(const Params& params);

}  // namespace gyre::swirl
