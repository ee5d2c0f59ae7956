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
      const auto [name, offset, span] = tokens_.read_shift(token);
      const Scope::Symbol symbol = resolve(name);
      require_shiftable(tokens_, token, name, symbol);
      emit({.op = symbol.op, .index = symbol.index, .offset = offset}, span);
    } else {
      const Scope::Symbol symbol = resolve(token);
      emit({.op = symbol.op, .index = symbol.index}, token.span);
    }
  }

  Scope::Symbol resolve(const Token& name) const {
    const Scope::Symbol* symbol = scope_.find(name.text);
    if (symbol != nullptr && symbol->op != Scope::kWord) return *symbol;
    if (symbol != nullptr) {
      tokens_.fail(name.span, quote(name.text) +
                                  " is a word, which only formulas can read; put it "
                                  "in 'computed' to make it a column");
    }
    if (tokens_.peek().text == "(") {
      tokens_.fail(name.span,
                   fmt::format("unknown function {}; the functions are next, prev and shift",
                               quote(name.text)));
    }
    tokens_.fail(name.span, scope_.why_unknown(name.text));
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
    const Token exponent = tokens_.read_literal("exponent", kMaxExponent);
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

}  // namespace

void require_shiftable(const TokenReader& tokens, const Token& function, const Token& name,
                       const Scope::Symbol& symbol) {
  if (symbol.op == Op::kPublic || symbol.op == Op::kFirst || symbol.op == Op::kLast) {
    tokens.fail(name.span, fmt::format("{} takes a column, a fixed column or a let, but {} is {}",
                                       function.text, quote(name.text), describe(symbol)));
  }
}

ParsedExpression parse_expression(const Value& value, const Scope& scope, size_t n_other_nodes) {
  const std::string& text = value.expression_text();
  const Place& place = value.place();
  return {text, place.line, Parser(text, place, scope, n_other_nodes).parse(), place.origin};
}

Expression append_expression(ParsedExpression parsed, Table& table) {
  for (Node& node : parsed.nodes) {
    if (node.op != Op::kLet || node.offset == 0) continue;
    const Place place{parsed.origin, parsed.line, table.name};
    node.index = shifted_let(table, node.index, std::exchange(node.offset, 0), place);
  }
  const auto begin = static_cast<NodeId>(table.nodes.size());
  for (Node node : parsed.nodes) {
    if (has_operand(node.op)) node.left += begin;
    if (is_binary(node.op)) node.right += begin;
    if (node.op == Op::kLet) node.left = table.lets[node.index].expression.root;
    node.degree = degree_of(node, table.nodes);
    table.nodes.push_back(node);
  }
  return {std::move(parsed.text), begin, static_cast<NodeId>(table.nodes.size() - 1), parsed.line};
}

Expression read_expression(const Value& value, const Scope& scope, Table& table) {
  return append_expression(parse_expression(value, scope, table.nodes.size()), table);
}

}  // namespace gyre::air
