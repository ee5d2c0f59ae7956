#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gyre {

// Users' text for a message: in single quotes, cut short if long, with control characters and
// invalid UTF-8 escaped so that it cannot leave its line.
std::string quote(std::string_view text);

// "; did you mean 'x'?" for the candidate nearest to a misspelt word, or nothing if none is near.
std::string suggest(std::string_view word, std::span<const std::string> candidates);

// The index of that candidate: the first of those that need the fewest edits, ignoring case.
std::optional<size_t> nearest(std::string_view word, std::span<const std::string> candidates);

// Escaped as by `quote`, but whole and bare: for paths, and for text that a caret points into.
std::string printable(std::string_view text);

// "1 row", "2 rows".
std::string counted(size_t count, std::string_view noun);

// Changes ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace gyre
