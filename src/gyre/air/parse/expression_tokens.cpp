#include "gyre/air/parse/expression_tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "gyre/air/definition.hpp"

namespace gyre::air {
namespace {

constexpr std::string_view kPunctuation[] = {"+", "-", "*", "^", "(", ")", ","};
constexpr std::string_view kOfFormulas[] = {
    "//", "<<", ">>", "==", "!=", "<=", ">=", "<", ">", "&", "|", "%"};

// For what other notations have and this one lacks.
std::string_view advice_for(std::string_view text, Grammar grammar) {
  if (text == "**") return "; write a power as a^2";
  if (grammar == Grammar::kFormula) {
    if (text == "/") return "; write a // b for integers, or a * inverse(b) in the field";
    return text == "=" ? "; compare with ==" : "";
  }
  if (text == "&" || text == "|" || text == "%") return "; only a computed column's formula has it";
  if (text == "/") return "; there is no division, so multiply through by the divisor";
  if (text == "=") return "; a constraint is an expression that is zero, so write a - b for a = b";
  if (text == "'" || text == "[") return "; read another row with next(c), prev(c) or shift(c, k)";
  if (text == "<" || text == ">") return "; a field has no order, so use a lookup to check a range";
  return "";
}

}  // namespace

TokenReader::TokenReader(std::string_view text, const Place& place, Grammar grammar)
    : text_(text), place_(place), grammar_(grammar), next_(scan(0)) {}

Token TokenReader::read() { return std::exchange(next_, scan(next_.span.end)); }

bool TokenReader::take(std::string_view punctuation) {
  if (next_.text != punctuation) return false;
  read();
  return true;
}

Token TokenReader::read_literal(std::string_view noun, uint64_t max) {
  const Token token = read();
  if (token.kind != Token::Kind::kInteger) fail_expected(token, fmt::format("a literal {}", noun));
  if (token.value > max) fail(token.span, fmt::format("the {} is past the limit of {}", noun, max));
  return token;
}

TokenReader::Shift TokenReader::read_shift(const Token& function) {
  if (!take("(")) fail_expected(peek(), "'(' after " + quote(function.text));
  const Token name = read();
  if (name.kind != Token::Kind::kName) fail_expected(name, "a column");
  if (is_function_name(name.text)) {
    fail(name.span, "these do not nest; use shift(c, k) to go several rows");
  }
  int32_t offset = function.text == "next" ? 1 : -1;
  if (function.text == "shift") {
    if (!take(",")) fail_expected(peek(), "',' and a row offset");
    const bool is_negative = take("-");
    if (!is_negative) take("+");
    const auto size = static_cast<int32_t>(read_literal("row offset", kMaxRowOffset).value);
    offset = is_negative ? -size : size;
  }
  const Token close = read();
  if (close.text != ")") fail_expected(close, fmt::format("')' to close {}", quote(function.text)));
  return {name, offset, {function.span.begin, close.span.end}};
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
  if (is_name_character(rest.front())) return make_token(Token::Kind::kName, name_bytes(rest));
  for (const std::string_view symbol : kOfFormulas) {
    if (grammar_ == Grammar::kFormula && rest.starts_with(symbol)) {
      return make_token(Token::Kind::kPunctuation, symbol.size());
    }
  }
  const bool is_double_star = rest.starts_with("**");
  const size_t character_bytes = size_while(is_continuation);
  const Token token = make_token(Token::Kind::kPunctuation, is_double_star ? 2 : character_bytes);
  if (std::ranges::count(kPunctuation, token.text) == 0) {
    fail(token.span,
         fmt::format("unexpected {}{}", quote(token.text), advice_for(token.text, grammar_)));
  }
  return token;
}

// An array's element, such as `w[3]`, is one name.
size_t TokenReader::name_bytes(std::string_view rest) const {
  const auto end_of = [&](size_t begin, auto belongs) -> size_t {
    return std::find_if_not(rest.begin() + begin, rest.end(), belongs) - rest.begin();
  };
  const size_t size = end_of(0, [&](char c) {
    return is_name_character(c) || (c == '.' && grammar_ == Grammar::kFormula);
  });
  if (!rest.substr(size).starts_with('[')) return size;
  const size_t close = end_of(size + 1, is_digit);
  return close > size + 1 && rest.substr(close).starts_with(']') ? close + 1 : size;
}

uint64_t TokenReader::parse_integer(const Token& token) const {
  const bool is_hexadecimal = token.text.starts_with("0x") || token.text.starts_with("0X");
  const std::string_view digits = token.text.substr(is_hexadecimal ? 2 : 0);
  uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, is_hexadecimal ? 16 : 10);
  if (digits.empty() || stop != end) {
    fail(token.span, quote(token.text) + " is neither an integer nor a name");
  }
  if (error != std::errc{}) fail(token.span, "an integer must be below 2^64");
  return value;
}

}  // namespace gyre::air
