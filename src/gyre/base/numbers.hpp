#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace gyre {

// Nothing unless the whole text is a decimal number that a `Number` can hold.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

}  // namespace gyre
