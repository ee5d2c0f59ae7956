#pragma once

// A component's constraints, written once. The verifier evaluates them at a point, and the prover
// records them in a graph. Each supplies an `Algebra` with
//
//   Base, Ext                       types with + - *, for a column's value and for four columns'
//   Base constant(M31), cell(Cell), public_value(index)
//   Ext join(Base, Base, Base, Base)          the element with these coordinates
//   Ext denominator(bus number, span<Base>)
//   Ext mean()                                the component's lookup sum / rows
//   void constrain(Base or Ext)

#include <vector>

#include "gyre/air/expressions.hpp"
#include "gyre/circle/format/stark_proof.hpp"
#include "gyre/circle/layout.hpp"

namespace gyre::circle {

// The values that constraints depend on besides the columns.
struct Claim {
  std::vector<M31> public_values;
  LookupChallenges challenges;
  std::vector<QM31> lookup_sums;  // For each component with lookups.
};

// For each component, its lookup sum / rows; zero if it has no lookups.
inline std::vector<QM31> lookup_means(const StarkLayout& layout, const Claim& claim) {
  std::vector<QM31> means;
  auto sum = claim.lookup_sums.begin();
  for (const Component& component : layout.components) {
    const M31 inverse_rows = divide_by_power_of_two(M31{1}, component.log_rows);
    means.push_back(component.batches.empty() ? QM31{} : *sum++ * inverse_rows);
  }
  return means;
}

// The element whose coordinates are this cell and those of the next three columns.
template <class Algebra>
typename Algebra::Ext joined_cells(Algebra& algebra, Cell cell) {
  typename Algebra::Base coordinates[4];
  for (auto& coordinate : coordinates) {
    coordinate = algebra.cell(cell);
    ++cell.id.column;
  }
  return algebra.join(coordinates[0], coordinates[1], coordinates[2], coordinates[3]);
}

template <class Algebra>
class Constraints {
 public:
  using Base = typename Algebra::Base;
  using Ext = typename Algebra::Ext;

  struct Fraction {
    Ext numerator;
    Ext denominator;
  };

  Constraints(const air::Definition& air, const Component& component, Algebra& algebra)
      : air_(air),
        component_(component),
        table_(*component.table),
        algebra_(algebra),
        values_(table_.nodes.size()),
        is_known_(table_.nodes.size()) {}

  // Returns the sum of each batch.
  std::vector<Fraction> constrain_all() {
    for (const air::Expression& constraint : table_.constraints) {
      algebra_.constrain(value_of(constraint));
    }
    if (table_.constraints.empty() && table_.lookups.empty()) algebra_.constrain(zero());
    for (const auto& [read, helper] : component_.helpers) {
      const Base shifted_back = algebra_.cell({{kMainTree, helper}, -read.second});
      algebra_.constrain(shifted_back -
                         algebra_.cell({{kMainTree, component_.main_begin + read.first}}));
    }
    return constrain_lookups();
  }

 private:
  Fraction sum_of(const LookupBatch& batch) {
    Fraction sum = fraction_of(table_.lookups[batch.front()]);
    for (size_t i = 1; i < batch.size(); ++i) {
      const Fraction next = fraction_of(table_.lookups[batch[i]]);
      sum = {sum.numerator * next.denominator + next.numerator * sum.denominator,
             sum.denominator * next.denominator};
    }
    return sum;
  }

  Base zero() { return algebra_.constant(M31{0}); }
  Ext to_ext(const Base& value) { return algebra_.join(value, zero(), zero(), zero()); }

  Ext lookup_cell(size_t batch, int32_t offset) {
    const auto first = static_cast<uint32_t>(component_.lookup_begin + 4 * batch);
    return joined_cells(algebra_, {{kLookupTree, first}, offset});
  }

  // Each batch's columns add its fraction to those of the batch before. The last also adds the row
  // before, less the mean, which makes the sum come back round to where it began.
  std::vector<Fraction> constrain_lookups() {
    std::vector<Fraction> fractions;
    const size_t n_batches = component_.batches.size();
    for (size_t i = 0; i < n_batches; ++i) {
      const Fraction fraction = fractions.emplace_back(sum_of(component_.batches[i]));
      Ext step = lookup_cell(i, 0);
      if (i > 0) step = step - lookup_cell(i - 1, 0);
      if (i + 1 == n_batches) step = step - lookup_cell(i, -1) + algebra_.mean();
      if (const std::optional<uint32_t> mask = component_.sum_mask; mask && i + 1 == n_batches) {
        step = step - joined_cells(algebra_, {{kMainTree, *mask}});
      }
      algebra_.constrain(step * fraction.denominator - fraction.numerator);
    }
    return fractions;
  }

  Fraction fraction_of(const air::Lookup& lookup) {
    std::vector<Base> tuple;
    tuple.reserve(lookup.values.size());
    for (const air::Expression& value : lookup.values) tuple.push_back(value_of(value));
    return {to_ext(value_of(lookup.count)),
            algebra_.denominator(M31{air_.buses[lookup.bus].number}, tuple)};
  }

  // Nodes are evaluated when first needed.
  Base value_of(const air::Expression& expression) {
    const auto is_known = [&](air::NodeId id) -> bool { return is_known_[id]; };
    if (is_known(expression.root)) return values_[expression.root];
    air::visit_operands_first(table_.nodes, expression.root, is_known, [&](air::NodeId id) {
      values_[id] = evaluate(table_.nodes[id]);
      is_known_[id] = true;
    });
    return values_[expression.root];
  }

  Base evaluate(const air::Node& node) {
    switch (node.op) {
      case air::Op::kInteger: return algebra_.constant(M31::reduce(node.value));
      case air::Op::kPublic: return algebra_.public_value(node.index);
      case air::Op::kLet: return values_[node.left];
      case air::Op::kAdd: return values_[node.left] + values_[node.right];
      case air::Op::kSub: return values_[node.left] - values_[node.right];
      case air::Op::kMul: return values_[node.left] * values_[node.right];
      case air::Op::kNeg: return zero() - values_[node.left];
      case air::Op::kPow: return power(values_[node.left], node.value);
      case air::Op::kColumn:
      case air::Op::kFixed:
      case air::Op::kFirst:
      case air::Op::kLast: break;
    }
    return algebra_.cell(component_.cell_of(node));
  }

  Base power(Base base, uint64_t exponent) {
    Base result = algebra_.constant(M31{1});
    for (; exponent != 0; exponent >>= 1) {
      if ((exponent & 1) != 0) result = result * base;
      if (exponent > 1) base = base * base;
    }
    return result;
  }

  const air::Definition& air_;
  const Component& component_;
  const air::Table& table_;
  Algebra& algebra_;
  std::vector<Base> values_;
  std::vector<bool> is_known_;
};

}  // namespace gyre::circle
