#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace gyre::air {

// Where in an AIR file an error lies. It borrows its strings.
struct Place {
  std::string_view origin;
  uint32_t line = 0;       // 0 if the AIR has no file.
  std::string_view table;  // Empty at the top level.
  std::string_view role;   // Such as "constraint 3"; may be empty.

  // Throws "air.json, line 9: table 'cpu', constraint 3: <message>".
  [[noreturn]] void fail(std::string_view message) const;
  // Adds the expression's text, with carets under the bytes from `begin` to `end`.
  [[noreturn]] void fail_in(std::string_view text, size_t begin, size_t end,
                            std::string_view message) const;
};

// What messages call the parts of a table. They take indices from 0 and count from 1.
std::string constraint_role(size_t index);
std::string lookup_role(size_t index);
std::string lookup_value_role(size_t index, size_t value_index);
std::string lookup_count_role(size_t index);
std::string let_role(std::string_view name);

}  // namespace gyre::air
