#include "gyre/air/parse/table_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gyre/air/expressions.hpp"
#include "gyre/air/parse/expression_tokens.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

// Dijkstra's shunting yard. It emits nodes in postfix order, and needs no recursion.
class Parser {
 public:
  Parser(std::string_view text, const Place& place, const Scope& scope, size_t n_other_nodes)
      : tokens_(text, place), scope_(scope), n_other_nodes_(n_other_nodes) {}

  std::vector<Node> parse() {
    do {
      read_prefixes();
      read_leaf();
      read_suffixes();
    } while (read_infix());
    reduce(kLoosest);
    if (!pending_.empty()) tokens_.fail(pending_.back().span, "this bracket is never closed");
    return std::move(nodes_);
  }

 private:
  // An open bracket is looser than any operator, so nothing is reduced past it.
  enum Precedence : uint8_t { kBracket, kSum, kProduct, kSign, kLoosest = kSum };

  struct Pending {
    Precedence precedence = kBracket;
    Op op = Op::kNeg;
    TextSpan span;
  };

  struct Operand {
    NodeId node = 0;
    TextSpan span;  // With its brackets, which belong to the span of the node that uses it.
  };

  void emit(Node node, TextSpan span) {
    if (n_other_nodes_ + nodes_.size() >= kMaxNodes) {
      tokens_.fail(span,
                   fmt::format("the table passes the limit of {} expression nodes", kMaxNodes));
    }
    node.text_begin = span.begin;
    node.text_end = span.end;
    operands_.push_back({static_cast<NodeId>(nodes_.size()), span});
    nodes_.push_back(node);
  }

  Operand pop_operand() {
    const Operand operand = operands_.back();
    operands_.pop_back();
    return operand;
  }

  // Applies the pending operators that bind at least as tightly as `precedence`.
  void reduce(Precedence precedence) {
    for (; !pending_.empty() && pending_.back().precedence >= precedence; pending_.pop_back()) {
      const Pending& top = pending_.back();
      const Operand last = pop_operand();
      if (top.precedence == kSign) {
        --nesting_;
        emit({.op = Op::kNeg, .left = last.node}, {top.span.begin, last.span.end});
      } else {
        const Operand left = pop_operand();
        emit({.op = top.op, .left = left.node, .right = last.node},
             {left.span.begin, last.span.end});
      }
    }
  }

  void read_prefixes() {
    while (tokens_.peek().text == "(" || tokens_.peek().text == "-") {
      const Token token = tokens_.read();
      if (++nesting_ > kMaxNesting) {
        tokens_.fail(token.span,
                     fmt::format("brackets and signs nest past the limit of {}", kMaxNesting));
      }
      pending_.push_back({token.text == "(" ? kBracket : kSign, Op::kNeg, token.span});
    }
  }

  void read_leaf() {
    const Token token = tokens_.read();
    if (token.kind == Token::Kind::kInteger) {
      emit({.op = Op::kInteger, .value = token.value}, token.span);
    } else if (token.kind != Token::Kind::kName) {
      tokens_.fail_expected(token, "a name, an integer or '('");
    } else if (is_function_name(token.text)) {
      read_shifted_column(token);
    } else {
      const Scope::Symbol symbol = resolve(token);
      emit({.op = symbol.op, .index = symbol.index}, token.span);
    }
  }

  Scope::Symbol resolve(const Token& name) const {
    if (const Scope::Symbol* symbol = scope_.find(name.text)) return *symbol;
    if (tokens_.peek().text == "(") {
      tokens_.fail(name.span,
                   fmt::format("unknown function {}; the functions are next, prev and shift",
                               quote(name.text)));
    }
    tokens_.fail(name.span, fmt::format("unknown name {}{}", quote(name.text),
                                        suggest(name.text, scope_.names())));
  }

  void read_shifted_column(const Token& function) {
    if (!tokens_.take("(")) {
      tokens_.fail_expected(tokens_.peek(), "'(' after " + quote(function.text));
    }
    const Token name = tokens_.read();
    if (name.kind != Token::Kind::kName) tokens_.fail_expected(name, "a column");
    if (is_function_name(name.text)) {
      tokens_.fail(name.span, "these do not nest; use shift(c, k) to go several rows");
    }
    const Scope::Symbol symbol = resolve(name);
    if (symbol.op != Op::kColumn && symbol.op != Op::kFixed) {
      tokens_.fail(name.span, fmt::format("{} takes a column or a fixed column, but {} is {}",
                                          function.text, quote(name.text), describe(symbol)));
    }
    int32_t offset = function.text == "next" ? 1 : -1;
    if (function.text == "shift") offset = read_row_offset();
    const Token close = tokens_.read();
    if (close.text != ")") {
      tokens_.fail_expected(close, fmt::format("')' to close {}", quote(function.text)));
    }
    emit({.op = symbol.op, .index = symbol.index, .offset = offset},
         {function.span.begin, close.span.end});
  }

  int32_t read_row_offset() {
    if (!tokens_.take(",")) tokens_.fail_expected(tokens_.peek(), "',' and a row offset");
    const bool is_negative = tokens_.take("-");
    if (!is_negative) tokens_.take("+");
    const auto size = static_cast<int32_t>(read_literal("row offset", kMaxRowOffset).value);
    return is_negative ? -size : size;
  }

  Token read_literal(std::string_view noun, uint64_t max) {
    const Token token = tokens_.read();
    if (token.kind != Token::Kind::kInteger) {
      tokens_.fail_expected(token, fmt::format("a literal {}", noun));
    }
    if (token.value > max) {
      tokens_.fail(token.span, fmt::format("the {} is past the limit of {}", noun, max));
    }
    return token;
  }

  void read_suffixes() {
    read_power();
    while (tokens_.peek().text == ")") {
      const Token close = tokens_.read();
      reduce(kLoosest);
      if (pending_.empty()) tokens_.fail(close.span, "this bracket closes nothing");
      operands_.back().span = {pending_.back().span.begin, close.span.end};
      pending_.pop_back();
      --nesting_;
      read_power();
    }
  }

  void read_power() {
    if (!tokens_.take("^")) return;
    const Token exponent = read_literal("exponent", kMaxExponent);
    const Operand base = pop_operand();
    emit({.op = Op::kPow, .left = base.node, .value = exponent.value},
         {base.span.begin, exponent.span.end});
    if (tokens_.peek().text == "^") {
      tokens_.fail(tokens_.peek().span, "a power of a power needs brackets, as in (a^2)^3");
    }
  }

  // False at the end of the text.
  bool read_infix() {
    const Token token = tokens_.read();
    if (token.kind == Token::Kind::kEnd) return false;
    Pending infix{kSum, token.text == "+" ? Op::kAdd : Op::kSub, token.span};
    if (token.text == "*") {
      infix = {kProduct, Op::kMul, token.span};
    } else if (token.text != "+" && token.text != "-") {
      tokens_.fail_expected(token, "an operator");
    }
    reduce(infix.precedence);
    pending_.push_back(infix);
    return true;
  }

  TokenReader tokens_;
  const Scope& scope_;
  size_t n_other_nodes_;
  std::vector<Node> nodes_;
  std::vector<Operand> operands_;
  std::vector<Pending> pending_;
  size_t nesting_ = 0;
};

// Degrees and exponents are below 2^32, so the result cannot overflow.
uint64_t degree_of(const Node& node, const std::vector<Node>& nodes) {
  switch (node.op) {
    case Op::kInteger:
    case Op::kPublic: return 0;
    case Op::kLet:
    case Op::kNeg: return nodes[node.left].degree;
    case Op::kAdd:
    case Op::kSub: return std::max(nodes[node.left].degree, nodes[node.right].degree);
    case Op::kMul: return uint64_t{nodes[node.left].degree} + nodes[node.right].degree;
    case Op::kPow: return nodes[node.left].degree * node.value;
    default: return 1;
  }
}

}  // namespace

ParsedExpression parse_expression(const Value& value, const Scope& scope, size_t n_other_nodes) {
  const std::string& text = value.expression_text();
  return {text, value.place().line, Parser(text, value.place(), scope, n_other_nodes).parse()};
}

Expression append_expression(ParsedExpression parsed, Table& table) {
  const auto begin = static_cast<NodeId>(table.nodes.size());
  for (Node node : parsed.nodes) {
    if (has_operand(node.op)) node.left += begin;
    if (is_binary(node.op)) node.right += begin;
    if (node.op == Op::kLet) node.left = table.lets[node.index].expression.root;
    node.degree =
        static_cast<uint32_t>(std::min<uint64_t>(degree_of(node, table.nodes), UINT32_MAX));
    table.nodes.push_back(node);
  }
  return {std::move(parsed.text), begin, static_cast<NodeId>(table.nodes.size() - 1), parsed.line};
}

Expression read_expression(const Value& value, const Scope& scope, Table& table) {
  return append_expression(parse_expression(value, scope, table.nodes.size()), table);
}

}  // namespace gyre::air
