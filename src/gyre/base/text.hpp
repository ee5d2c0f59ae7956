#pragma once

// The text of messages, which often repeat what a user wrote.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gyre {

// Returns users' text for a message: in single quotes, cut short if long, with control characters
// and invalid UTF-8 escaped so that it cannot leave its line.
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

struct Transcoded {
  std::string text;  // Ends before the first character that is invalid or cut short.
  bool is_complete = false;
};

// Converts between two encodings, which are named as iconv names them.
Transcoded transcode(std::string_view bytes, const char* from, const char* to);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Whether a byte of UTF-8 belongs to the same character as the byte before it.
constexpr bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

}  // namespace gyre
