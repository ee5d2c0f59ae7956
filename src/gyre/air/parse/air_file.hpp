#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "gyre/air/definition.hpp"

namespace gyre::air {

// Neither function opens the fixed columns' files: a verifier with a key does not need them.
Definition load_air(const std::filesystem::path& path);
Definition parse_air(std::string_view json, const std::string& origin,
                     const std::filesystem::path& folder);

}  // namespace gyre::air
