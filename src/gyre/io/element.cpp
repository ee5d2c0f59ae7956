#include "gyre/io/element.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "gyre/base/text.hpp"

namespace gyre::io {
namespace {

using Fault = ElementFault;

// A number without its sign. Sizes from 2^32 on are not told apart.
struct Magnitude {
  uint64_t value = 0;
  Fault fault = Fault::kNone;
};

constexpr uint64_t kSaturated = uint64_t{1} << 32;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const size_t size = std::ranges::find_if_not(text, is_digit) - text.begin();
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

uint64_t append_digits(uint64_t value, std::string_view digits) {
  for (const char digit : digits) value = std::min(value * 10 + (digit - '0'), kSaturated);
  return value;
}

bool is_all_zeros(std::string_view digits) {
  return digits.find_first_not_of('0') == std::string_view::npos;
}

Magnitude parse_hexadecimal(std::string_view digits) {
  uint32_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, 16);
  if (digits.empty() || stop != end) return {.fault = Fault::kNotANumber};
  return {error == std::errc{} ? value : kSaturated};
}

// Whether `rest` continues `whole` in groups of three digits.
bool is_grouped(std::string_view whole, std::string_view rest) {
  constexpr std::string_view kMarks[] = {",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"};
  if (whole.size() > 3 || whole.front() == '0') return false;
  size_t n_groups = 0;
  while (std::ranges::any_of(kMarks, [&](std::string_view mark) { return take(rest, mark); })) {
    if (take_digits(rest).size() != 3) break;
    ++n_groups;
  }
  return n_groups > 0 && rest.empty();
}

// Exact only if every digit down to the units is written, as numpy.savetxt writes them.
Magnitude parse_scientific(std::string_view whole, std::string_view fraction,
                           std::string_view exponent) {
  const bool is_negative = take(exponent, "-");
  const bool has_sign = is_negative || take(exponent, "+");
  const std::string_view digits = take_digits(exponent);
  if (digits.empty() || !exponent.empty()) return {.fault = Fault::kNotANumber};
  const uint64_t shift = append_digits(0, digits);
  // Without a sign, `1e0` could as well be hexadecimal that lacks its prefix.
  if (!has_sign || is_negative || shift > fraction.size()) return {.fault = Fault::kRounded};
  if (!is_all_zeros(fraction.substr(shift))) return {.fault = Fault::kFraction};
  return {append_digits(append_digits(0, whole), fraction.substr(0, shift))};
}

Magnitude parse_magnitude(std::string_view text) {
  if (take(text, "0x") || take(text, "0X")) return parse_hexadecimal(text);
  const std::string_view whole = take_digits(text);
  if (whole.empty()) return {.fault = Fault::kNotANumber};
  if (text.empty()) return {append_digits(0, whole)};
  if (is_grouped(whole, text)) return {.fault = Fault::kGrouped};
  const std::string_view fraction = take(text, ".") || take(text, ",") ? take_digits(text) : "";
  if (take(text, "e") || take(text, "E")) return parse_scientific(whole, fraction, text);
  if (!text.empty()) return {.fault = Fault::kNotANumber};
  if (!is_all_zeros(fraction)) return {.fault = Fault::kFraction};
  return {append_digits(0, whole)};
}

}  // namespace

ParsedElement parse_element(std::string_view text, uint32_t modulus) {
  if (text.empty()) return {.fault = Fault::kEmpty};
  if (text == "true" || text == "True" || text == "TRUE") return {1};
  if (text == "false" || text == "False" || text == "FALSE") return {0};
  const bool is_negative = take(text, "-") || take(text, "\u2212");
  if (!is_negative) take(text, "+");
  const Magnitude magnitude = parse_magnitude(text);
  if (magnitude.fault != Fault::kNone) return {.fault = magnitude.fault};
  if (magnitude.value >= modulus) return {.fault = Fault::kTooLarge};
  const auto value = static_cast<uint32_t>(magnitude.value);
  return {is_negative && value != 0 ? modulus - value : value};
}

std::string explain(ElementFault fault, std::string_view text, uint32_t modulus) {
  switch (fault) {
    case Fault::kEmpty: return "the value is empty; write 0 if that is meant";
    case Fault::kFraction: return quote(text) + " is not a whole number";
    case Fault::kGrouped:
      return quote(text) + " is ambiguous; write it without thousands separators or decimals";
    case Fault::kRounded:
      return quote(text) + " is in scientific notation, which loses digits; write it in full";
    case Fault::kTooLarge:
      return fmt::format("{} is out of range: its size must be below the modulus, {}", quote(text),
                         modulus);
    default: return quote(text) + " is not an integer";
  }
}

}  // namespace gyre::io
