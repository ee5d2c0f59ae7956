#include "gyre/air/parse/place.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

constexpr size_t kExcerptBytes = 88;
constexpr size_t kLeadBytes = 32;  // Shown before the carets, in an excerpt of a longer text.

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return printable(line);
}

size_t width(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

std::string excerpt_with_carets(std::string_view text, size_t begin, size_t end) {
  const bool is_long = text.size() > kExcerptBytes;
  const size_t from = is_long && begin > kLeadBytes ? begin - kLeadBytes : 0;
  const size_t to = std::min(text.size(), from + kExcerptBytes);
  end = std::min(end, to);
  const std::string before = (from > 0 ? "..." : "") + on_one_line(text.substr(from, begin - from));
  const std::string marked = on_one_line(text.substr(begin, end - begin));
  const std::string after = on_one_line(text.substr(end, to - end));
  return fmt::format("\n    {}{}{}{}\n    {}{}", before, marked, after,
                     to < text.size() ? "..." : "", std::string(width(before), ' '),
                     std::string(std::max<size_t>(width(marked), 1), '^'));
}

}  // namespace

void Place::fail(std::string_view message) const {
  std::string prefix(origin);
  if (line != 0) prefix += fmt::format(", line {}", line);
  if (!table.empty()) prefix += ": table " + quote(table);
  if (!role.empty()) prefix += fmt::format("{} {}", table.empty() ? ':' : ',', role);
  fail_input("{}: {}", prefix, message);
}

void Place::fail_in(std::string_view text, size_t begin, size_t end,
                    std::string_view message) const {
  fail(std::string(message) + excerpt_with_carets(text, begin, end));
}

std::string constraint_role(size_t index) { return fmt::format("constraint {}", index + 1); }
std::string lookup_role(size_t index) { return fmt::format("lookup {}", index + 1); }
std::string lookup_value_role(size_t index, size_t value_index) {
  return fmt::format("{}, value {}", lookup_role(index), value_index + 1);
}
std::string lookup_count_role(size_t index) { return lookup_role(index) + ", count"; }
std::string let_role(std::string_view name) { return "let " + quote(name); }

}  // namespace gyre::air
