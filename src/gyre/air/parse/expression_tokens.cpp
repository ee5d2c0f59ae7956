#include "gyre/air/parse/expression_tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace gyre::air {
namespace {

constexpr std::string_view kPunctuation = "+-*^(),";

// For what other notations have and this one lacks.
std::string_view advice_for(std::string_view text) {
  if (text == "**") return "; write a power as a^2";
  if (text == "/") return "; there is no division, so multiply through by the divisor";
  if (text == "=") return "; a constraint is an expression that is zero, so write a - b for a = b";
  if (text == "'" || text == "[") return "; read another row with next(c), prev(c) or shift(c, k)";
  if (text == "<" || text == ">") return "; a field has no order, so use a lookup to check a range";
  return "";
}

}  // namespace

TokenReader::TokenReader(std::string_view text, const Place& place)
    : text_(text), place_(place), next_(scan(0)) {}

Token TokenReader::read() { return std::exchange(next_, scan(next_.span.end)); }

bool TokenReader::take(std::string_view punctuation) {
  if (next_.text != punctuation) return false;
  read();
  return true;
}

void TokenReader::fail(TextSpan span, std::string_view message) const {
  place_.fail_in(text_, span.begin, span.end, message);
}

void TokenReader::fail_expected(const Token& found, std::string_view expected) const {
  fail(found.span, fmt::format("expected {}, but found {}", expected,
                               found.kind == Token::Kind::kEnd ? "the end" : quote(found.text)));
}

Token TokenReader::scan(size_t offset) const {
  const size_t begin = std::min(text_.find_first_not_of(" \t\r\n", offset), text_.size());
  const std::string_view rest = text_.substr(begin);
  const auto make_token = [&](Token::Kind kind, size_t size) {
    const TextSpan span{static_cast<uint32_t>(begin), static_cast<uint32_t>(begin + size)};
    return Token{kind, rest.substr(0, size), span};
  };
  const auto size_while = [&](auto belongs) -> size_t {
    return std::find_if_not(rest.begin() + 1, rest.end(), belongs) - rest.begin();
  };

  if (rest.empty()) return make_token(Token::Kind::kEnd, 0);
  if (is_digit(rest.front())) {
    // All of `2a` or `1.5` is one token, so that the error shows all of it.
    Token token = make_token(Token::Kind::kInteger,
                             size_while([](char c) { return is_name_character(c) || c == '.'; }));
    token.value = parse_integer(token);
    return token;
  }
  if (is_name_character(rest.front())) {
    return make_token(Token::Kind::kName, size_while(is_name_character));
  }
  const bool is_double_star = rest.starts_with("**");
  const size_t character_bytes = size_while(is_continuation);
  const Token token = make_token(Token::Kind::kPunctuation, is_double_star ? 2 : character_bytes);
  if (is_double_star || kPunctuation.find(rest.front()) == std::string_view::npos) {
    fail(token.span, fmt::format("unexpected {}{}", quote(token.text), advice_for(token.text)));
  }
  return token;
}

uint64_t TokenReader::parse_integer(const Token& token) const {
  const bool is_hexadecimal = token.text.starts_with("0x") || token.text.starts_with("0X");
  const std::string_view digits = token.text.substr(is_hexadecimal ? 2 : 0);
  uint64_t value = 0;
  const auto [stop, error] =
      std::from_chars(digits.begin(), digits.end(), value, is_hexadecimal ? 16 : 10);
  if (digits.empty() || stop != digits.end()) {
    fail(token.span, quote(token.text) + " is neither an integer nor a name");
  }
  if (error != std::errc{}) fail(token.span, "an integer must be below 2^64");
  return value;
}

}  // namespace gyre::air
