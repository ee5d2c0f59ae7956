#pragma once

#include <cstdint>
#include <string_view>

#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {

constexpr bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_';
}

constexpr bool is_function_name(std::string_view name) {
  return name == "next" || name == "prev" || name == "shift";
}

// Bytes of an expression's text.
struct TextSpan {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct Token {
  enum class Kind : uint8_t { kInteger, kName, kPunctuation, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;
  TextSpan span;
  uint64_t value = 0;  // Of an integer.
};

// A formula has more operators, and names such as `table.column`.
enum class Grammar : uint8_t { kExpression, kFormula };

// An expression's tokens, read one ahead.
class TokenReader {
 public:
  TokenReader(std::string_view text, const Place& place, Grammar grammar = Grammar::kExpression);

  const Token& peek() const { return next_; }
  Token read();
  // Reads the next token if it is `punctuation`.
  bool take(std::string_view punctuation);
  Token read_literal(std::string_view noun, uint64_t max);

  // What follows `next`, `prev` or `shift`.
  struct Shift {
    Token name;
    int32_t offset = 0;
    TextSpan span;  // Of the whole call.
  };
  Shift read_shift(const Token& function);

  [[noreturn]] void fail(TextSpan span, std::string_view message) const;
  [[noreturn]] void fail_expected(const Token& found, std::string_view expected) const;

 private:
  Token scan(size_t offset) const;
  size_t name_bytes(std::string_view rest) const;
  uint64_t parse_integer(const Token& token) const;

  std::string_view text_;
  Place place_;
  Grammar grammar_;
  Token next_;
};

}  // namespace gyre::air
