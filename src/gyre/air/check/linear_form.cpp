#include "gyre/air/check/linear_form.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "gyre/air/expressions.hpp"

namespace gyre::air {

uint32_t PartialEvaluator::degree_from(const Node& node, Partial left, Partial right) {
  if (node.op == Op::kPow) {
    return static_cast<uint32_t>(std::min<uint64_t>(node.value, 2) * left.degree);
  }
  if (!is_binary(node.op)) return left.degree;
  if (node.op != Op::kMul) return std::max(left.degree, right.degree);
  const auto is_zero = [](Partial factor) { return factor.degree == 0 && factor.value == 0; };
  return is_zero(left) || is_zero(right) ? 0 : left.degree + right.degree;
}

Cell PartialEvaluator::cell_of(const Node& node) const {
  if (node.op == Op::kPublic) return {Cell::kPublics, 0, node.index};
  return {site_.table, variations_.moved(site_.table, site_.row, node.offset), node.index};
}

void PartialEvaluator::evaluate(Site site, const Unknowns& unknowns) {
  static const Changes kNone;
  site_ = site;
  const std::vector<Node>& nodes = variations_.table(site.table).nodes;
  const std::vector<NodeId>& ids = variations_.rule_at(site).nodes;
  partials_.resize(std::max(partials_.size(), nodes.size()));
  slopes_.resize(partials_.size());
  variations_.charge(ids.size());
  for (const NodeId id : ids) {
    const Node& node = nodes[id];
    if (has_operand(node.op)) {
      const Partial left = partials_[node.left];
      const Partial right = partials_[node.right];
      partials_[id] = {apply(node, left.value, right.value, variations_.modulus()),
                       std::min(degree_from(node, left, right), 2U)};
      continue;
    }
    const bool is_unknown =
        (node.op == Op::kColumn && unknowns.rows[node.index] == cell_of(node).row) ||
        (node.op == Op::kPublic && unknowns.publics[node.index]);
    partials_[id] = is_unknown ? Partial{0, 1} : Partial{variations_.leaf(node, site, kNone), 0};
  }
}

std::optional<uint32_t> PartialEvaluator::value_of(const Expression& expression) const {
  const Partial root = partials_[expression.root];
  return root.degree == 0 ? std::optional(root.value) : std::nullopt;
}

void PartialEvaluator::pass_down(const Node& node, uint64_t slope) {
  const uint64_t modulus = variations_.modulus();
  const auto add = [&](NodeId operand, uint64_t factor) {
    if (partials_[operand].degree == 0) return;
    slopes_[operand] = static_cast<uint32_t>((slopes_[operand] + slope * factor) % modulus);
  };
  if (node.op == Op::kMul) {
    add(node.left, partials_[node.right].value);
    add(node.right, partials_[node.left].value);
    return;
  }
  add(node.left, node.op == Op::kNeg ? modulus - 1 : 1);
  if (is_binary(node.op)) add(node.right, node.op == Op::kSub ? modulus - 1 : 1);
}

// One pass from the root down gives every coefficient.
std::optional<LinearForm> PartialEvaluator::form_of(const Expression& expression) {
  const Partial root = partials_[expression.root];
  if (root.degree > 1) return std::nullopt;
  LinearForm form{root.value};
  if (root.degree == 0) return form;
  const std::vector<Node>& nodes = variations_.table(site_.table).nodes;
  const std::vector<NodeId>& ids = variations_.rule_at(site_).nodes;
  variations_.charge(ids.size() / 4);
  std::vector<LinearForm::Term> mentions;
  slopes_[expression.root] = 1;
  for (const NodeId id : std::views::reverse(ids)) {
    const uint32_t slope = std::exchange(slopes_[id], 0);
    if (slope == 0) continue;
    variations_.charge(1);
    if (has_operand(nodes[id].op)) {
      pass_down(nodes[id], slope);
    } else {
      mentions.push_back({cell_of(nodes[id]), slope});
    }
  }
  std::ranges::sort(mentions, {}, &LinearForm::Term::cell);
  for (const auto [cell, slope] : mentions) {
    if (form.terms.empty() || form.terms.back().cell != cell) form.terms.push_back({cell});
    uint32_t& coefficient = form.terms.back().coefficient;
    coefficient = (coefficient + slope) % variations_.modulus();
    if (coefficient == 0) form.terms.pop_back();
  }
  return form;
}

uint32_t root_of(uint64_t constant, uint64_t slope, Variations& variations) {
  constexpr uint64_t kWorkOfAnInverse = 64;
  const uint64_t modulus = variations.modulus();
  uint64_t inverse = slope;
  if (slope != 1 && slope != modulus - 1) {
    variations.charge(kWorkOfAnInverse);
    inverse = power_modulo(slope, modulus - 2, modulus);
  }
  return static_cast<uint32_t>((modulus - constant) * inverse % modulus);
}

Digits::Digits(const LinearForm& form, const Bounds& bounds, uint32_t modulus) {
  const bool is_negated = form.terms.front().coefficient > modulus / 2;
  for (const auto [cell, coefficient] : form.terms) {
    if (bounds.of(cell) == 0) return;
    places_.push_back({is_negated ? modulus - coefficient : coefficient, bounds.of(cell), cell});
  }
  std::ranges::sort(places_, {}, &Place::weight);
  uint64_t most = 0;  // That the places so far can hold.
  for (const Place& place : places_) {
    if (place.weight <= most) return;
    most += place.weight * (place.bound - 1);
    if (most >= modulus) return;
  }
  number_ = is_negated ? form.constant : (modulus - form.constant) % modulus;
  are_unique_ = true;
}

std::optional<Changes> Digits::solve() const {
  Changes digits;
  uint64_t rest = number_;
  for (const Place& place : std::views::reverse(places_)) {
    const uint64_t digit = std::min(rest / place.weight, place.bound - 1);
    digits[place.cell] = {static_cast<uint32_t>(digit)};
    rest -= digit * place.weight;
  }
  return rest == 0 ? std::optional(digits) : std::nullopt;
}

}  // namespace gyre::air
