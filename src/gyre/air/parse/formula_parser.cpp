#include <fmt/format.h>

#include <algorithm>

#include "gyre/air/parse/table_parser.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::air {
namespace {

using enum Operation;

// From the loosest, in Python's order.
enum Precedence : uint8_t { kComparison, kUnion, kMask, kShift, kSum, kProduct, kSign };

struct Infix {
  std::string_view symbol;
  Precedence precedence;
  Operation operation;
};

constexpr Infix kInfixes[] = {{"==", kComparison, kEqual},
                              {"!=", kComparison, kUnequal},
                              {"<", kComparison, kLess},
                              {"<=", kComparison, kAtMost},
                              {">", kComparison, kGreater},
                              {">=", kComparison, kAtLeast},
                              {"|", kUnion, kOr},
                              {"&", kMask, kAnd},
                              {"<<", kShift, kShiftLeft},
                              {">>", kShift, kShiftRight},
                              {"+", kSum, kAdd},
                              {"-", kSum, kSubtract},
                              {"*", kProduct, kMultiply},
                              {"//", kProduct, kDivide},
                              {"%", kProduct, kRemainder}};

struct Function {
  std::string_view name;
  Operation operation;
  uint8_t n_operands;
  uint8_t n_bits = 0;
  bool takes_more = false;  // It is then applied from the left.
};

constexpr Function kFunctions[] = {{"xor", kXor, 2, 0, true},
                                   {"inverse", kInverse, 1},
                                   {"select", kSelect, 3},
                                   {"add32", kWrappingAdd, 2, 32, true},
                                   {"add64", kWrappingAdd, 2, 64, true},
                                   {"sub32", kWrappingSubtract, 2, 32},
                                   {"sub64", kWrappingSubtract, 2, 64},
                                   {"mul32", kWrappingMultiply, 2, 32},
                                   {"mul64", kWrappingMultiply, 2, 64},
                                   {"rotr32", kRotateRight, 2, 32},
                                   {"rotr64", kRotateRight, 2, 64},
                                   {"rotl32", kRotateLeft, 2, 32},
                                   {"rotl64", kRotateLeft, 2, 64}};

// NOLINTBEGIN(misc-no-recursion): kMaxNesting bounds it.
class FormulaParser {
 public:
  FormulaParser(const Value& value, const FormulaScope& scope, Draft& draft)
      : tokens_(value.expression_text(), value.place(), Grammar::kFormula),
        line_(value.place().line),
        scope_(scope),
        draft_(draft) {}

  Formula parse() {
    read_operators(kComparison);
    if (tokens_.peek().kind != Token::Kind::kEnd) {
      tokens_.fail_expected(tokens_.peek(), "an operator");
    }
    return std::move(formula_);
  }

 private:
  void emit(const Instruction& instruction) {
    if (formula_.size() == kMaxNodes) {
      tokens_.fail(tokens_.peek().span,
                   fmt::format("it passes the limit of {} expression nodes", kMaxNodes));
    }
    formula_.push_back(instruction);
  }

  void expect(std::string_view punctuation) {
    if (!tokens_.take(punctuation)) tokens_.fail_expected(tokens_.peek(), quote(punctuation));
  }

  // Takes those that bind at least as tightly as `loosest`.
  void read_operators(int loosest) {
    read_factor();
    for (bool has_compared = false;;) {
      const Infix* infix = std::ranges::find(kInfixes, tokens_.peek().text, &Infix::symbol);
      if (infix == std::end(kInfixes) || infix->precedence < loosest) return;
      const Token token = tokens_.read();
      if (infix->precedence == kComparison && std::exchange(has_compared, true)) {
        tokens_.fail(token.span, "comparisons do not chain; write (a < b) & (b < c)");
      }
      read_operators(infix->precedence + 1);
      emit({infix->operation, 2});
    }
  }

  void read_factor() {
    if (nesting_++ > kMaxNesting) {
      tokens_.fail(tokens_.peek().span,
                   fmt::format("brackets and signs nest past the limit of {}", kMaxNesting));
    }
    if (tokens_.take("-")) {
      read_factor();
      emit({kNegate, 1});
    } else {
      read_atom();
      if (tokens_.take("^")) {
        emit({kPower, 1, 0, 0, tokens_.read_literal("exponent", kMaxExponent).value});
      }
    }
    --nesting_;
  }

  void read_atom() {
    const Token token = tokens_.read();
    if (token.text == "(") {
      read_operators(kComparison);
      expect(")");
    } else if (token.kind == Token::Kind::kInteger) {
      emit({.value = token.value});
    } else if (token.kind != Token::Kind::kName) {
      tokens_.fail_expected(token, "a name, an integer or '('");
    } else if (is_function_name(token.text)) {
      const auto [name, offset, span] = tokens_.read_shift(token);
      const Scope::Symbol symbol = resolve(name);
      require_shiftable(tokens_, token, name, symbol);
      emit(instruction_for(symbol, offset, scope_));
    } else if (tokens_.take("(")) {
      read_call(token);
      expect(")");
    } else {
      read_name(token);
    }
  }

  // A table's own `row` or `rows` hides the built-in one.
  void read_name(const Token& name) {
    const bool is_own = scope_.names != nullptr && scope_.names->find(name.text) != nullptr;
    if (!is_own && scope_.reading != Reading::kSizesAlone) {
      if (name.text == "row") return emit({kRow});
      if (name.text == "rows") return emit({kRows});
    }
    emit(instruction_for(resolve(name), 0, scope_));
  }

  [[noreturn]] void fail_out_of_reach(const Token& name) const {
    tokens_.fail(name.span,
                 fmt::format("this formula cannot read {}, but only {}", quote(name.text),
                             scope_.reading == Reading::kRowAlone ? "row and rows" : "rows(name)"));
  }

  Scope::Symbol resolve(const Token& name) const {
    if (scope_.names == nullptr) fail_out_of_reach(name);
    if (const Scope::Symbol* symbol = scope_.names->find(name.text)) return *symbol;
    if (name.text.find('.') != std::string_view::npos) {
      tokens_.fail(name.span, "read another table with at(table.column, row)");
    }
    tokens_.fail(name.span, scope_.names->why_unknown(name.text));
  }

  void read_call(const Token& name) {
    if (name.text == "rows") return emit({kRowsOf, 0, read_source(name)});
    if (name.text == "at") return emit({kAt, 1, read_source_and_operand(name)});
    if (name.text == "row_of") return read_key(name);
    const Function* function = std::ranges::find(kFunctions, name.text, &Function::name);
    if (function == std::end(kFunctions)) {
      tokens_.fail(
          name.span,
          fmt::format("unknown function {}; the functions are next, prev, "
                      "shift, at, row_of, rows, {}",
                      quote(name.text), fmt::join(map_vector(kFunctions, &Function::name), ", ")));
    }
    for (size_t i = 0; i < function->n_operands; ++i) {
      if (i > 0) expect(",");
      read_operators(kComparison);
    }
    const Instruction call{function->operation, function->n_operands, 0, 0, function->n_bits};
    for (emit(call); function->takes_more && tokens_.take(","); emit(call)) {
      read_operators(kComparison);
    }
  }

  uint32_t read_source(const Token& function) {
    const bool is_size = function.text == "rows";
    if (scope_.reading == Reading::kRowAlone || (scope_.names == nullptr && !is_size)) {
      fail_out_of_reach(function);
    }
    const Token token = tokens_.read();
    const std::string text(token.text);
    const size_t dot = text.find('.');
    if (token.kind != Token::Kind::kName || is_size != (dot == std::string::npos) ||
        text.ends_with('.')) {
      tokens_.fail_expected(token, is_size ? "an input or a table" : "a name like table.column");
    }
    const auto [entry, is_new] =
        draft_.sources.emplace(text, static_cast<uint32_t>(draft_.wanted_sources.size()));
    if (is_new) {
      draft_.wanted_sources.push_back(
          {text.substr(0, dot), is_size ? "" : text.substr(dot + 1), line_});
    }
    return entry->second;
  }

  uint32_t read_source_and_operand(const Token& function) {
    const uint32_t source = read_source(function);
    expect(",");
    read_operators(kComparison);
    return source;
  }

  void read_key(const Token& function) {
    std::vector<uint32_t> key;
    const auto owner = [&](uint32_t source) { return draft_.wanted_sources[source].owner; };
    do {
      key.push_back(read_source_and_operand(function));
      if (key.size() > kMaxKeyColumns || owner(key.back()) != owner(key.front())) {
        tokens_.fail(function.span,
                     fmt::format("a key has up to {} columns, all of one table", kMaxKeyColumns));
      }
    } while (tokens_.take(","));
    std::vector<std::vector<uint32_t>>& keys = draft_.recipe.keys;
    const auto index = static_cast<uint32_t>(std::ranges::find(keys, key) - keys.begin());
    emit({kRowOf, static_cast<uint8_t>(key.size()), index});
    if (index == kMaxTables) {
      tokens_.fail(function.span, fmt::format("more keys than the limit of {}", kMaxTables));
    }
    if (index == keys.size()) keys.push_back(std::move(key));
  }

  TokenReader tokens_;
  uint32_t line_;
  const FormulaScope& scope_;
  Draft& draft_;
  Formula formula_;
  size_t nesting_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Formula read_formula(const Value& value, const FormulaScope& scope, Draft& draft) {
  return FormulaParser(value, scope, draft).parse();
}

Instruction instruction_for(Scope::Symbol symbol, int32_t offset, const FormulaScope& scope) {
  const uint32_t index = symbol.index;
  if (symbol.op == Op::kLet) return {kValue, 0, scope.first_let + index, offset};
  if (symbol.op == Scope::kWord) return {kValue, 0, index, offset};
  if (symbol.op == Op::kColumn && index >= scope.n_supplied) {
    return {kValue, 0, index - scope.n_supplied, offset};
  }
  return instruction_of({.op = symbol.op, .index = index, .offset = offset});
}

}  // namespace gyre::air
