#include "gyre/base/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "gyre/base/fail.hpp"

namespace gyre {
namespace {

constexpr size_t kMaxQuotedBytes = 64;
constexpr size_t kMaxEdits = 3;

struct Character {
  uint32_t code = 0;
  size_t size_bytes = 0;
};

// Nothing if the text does not start with valid UTF-8.
std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return Character{lead, 1};
  const size_t size = std::countl_one(lead);
  // glibc has WCHAR_T built in, so a message never depends on a module that must be loaded.
  const Transcoded wide = transcode(text.substr(0, size), "UTF-8", "WCHAR_T");
  uint32_t code = 0;
  wide.text.copy(reinterpret_cast<char*>(&code), sizeof code);
  if (!wide.is_complete || code > 0x10ffff) return std::nullopt;
  return Character{code, size};
}

// Controls, and what would mislead if printed: unusual spaces, line separators, direction marks.
bool is_invisible(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0xa0) || (code >= 0x2000 && code <= 0x200f) ||
         (code >= 0x2028 && code <= 0x202f) || (code >= 0x2060 && code <= 0x206f) ||
         code == 0x61c || code == 0xfeff;
}

std::string escape(uint32_t code) {
  switch (code) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return code < 0x80 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
  }
}

// Counts insertions, deletions, substitutions and swaps of neighbours. It stops early with
// `limit + 1` once the distance must be above the limit.
size_t edit_distance(std::string_view a, std::string_view b, size_t limit) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > limit) return limit + 1;
  std::vector<size_t> two_above(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
    if (std::ranges::min(row) > limit) return limit + 1;
  }
  return row.back();
}

}  // namespace

Transcoded transcode(std::string_view bytes, const char* from, const char* to) {
  iconv_t opened = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    if (errno == ENOMEM) throw std::bad_alloc();
    fail_input("this system's iconv cannot convert {} to {}", from, to);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  char* in = const_cast<char*>(bytes.data());  // iconv does not write to its input.
  size_t n_left = bytes.size();
  std::string text;
  std::array<char, size_t{1} << 14> block;
  for (bool is_full = true; is_full;) {
    char* out = block.data();
    size_t n_free = block.size();
    is_full = iconv(converter.get(), &in, &n_left, &out, &n_free) == SIZE_MAX && errno == E2BIG;
    text.append(block.data(), out);
  }
  return {std::move(text), n_left == 0};
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::optional<Character> character = first_character(text);
    if (!character) {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    } else if (is_invisible(character->code)) {
      result += escape(character->code);
    } else {
      result += text.substr(0, character->size_bytes);
    }
    text.remove_prefix(character ? character->size_bytes : 1);
  }
  return result;
}

std::string quote(std::string_view text) {
  if (text.size() <= kMaxQuotedBytes) return fmt::format("'{}'", printable(text));
  size_t size = kMaxQuotedBytes;
  while (size > kMaxQuotedBytes - 3 && is_continuation(text[size])) --size;
  return fmt::format("'{}...'", printable(text.substr(0, size)));
}

std::optional<size_t> nearest(std::string_view word, std::span<const std::string> candidates) {
  const std::string folded = lower_case(word);
  std::optional<size_t> best;
  size_t best_distance = std::clamp<size_t>((word.size() + 1) / 3, 1, kMaxEdits) + 1;
  for (size_t i = 0; i < candidates.size() && best_distance > 0; ++i) {
    const size_t distance = edit_distance(folded, lower_case(candidates[i]), best_distance - 1);
    // One edit turns any letter into any other, which does not make them alike.
    const bool shares_something = distance < std::max(word.size(), candidates[i].size());
    if (distance < best_distance && shares_something) {
      best = i;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, std::span<const std::string> candidates) {
  const std::optional<size_t> index = nearest(word, candidates);
  return index ? fmt::format("; did you mean {}?", quote(candidates[*index])) : "";
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

}  // namespace gyre
