#pragma once

#include <string>

#include "gyre/io/json.hpp"
#include "gyre/swirl/params.hpp"

namespace gyre::swirl {

// Reads and checks OpenVM's serde JSON of SystemParams. Errors start with `origin`.
Params params_from_json(const io::Json& document, const std::string& origin);

}  // namespace gyre::swirl
