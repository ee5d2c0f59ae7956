#pragma once

// parse/ reads an AIR file (docs/reference/air.md) into a Definition, and refuses anything wrong
// with a message that says where. A `Value` is a piece of the JSON that knows its `Place` in the
// file. A role is what messages call a part of a table, such as "constraint 3". A `Scope` holds the
// names that one table's expressions may use.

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
