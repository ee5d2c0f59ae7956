// The sweeps that follow from a table's expressions: for its intermediates, and for the counts of
// the lookups whose count is "auto". An *offer* is one row of such a lookup. Each use of a tuple
// counts for the first offer of it, and one that has none is left for `check` to find.

#include <algorithm>

#include "gyre/air/compute/recipe_sweeps.hpp"
#include "gyre/air/compute/sweep_builder.hpp"
#include "gyre/air/expressions.hpp"

namespace gyre::air {
namespace {

using Kind = ArrayId::Kind;
using sweep::Opcode;

// Adds each node when it is first wanted, so that few results are alive at once.
class ExpressionSweep : public SweepBuilder {
 public:
  ExpressionSweep(const Definition& air, uint32_t table, Field field)
      : SweepBuilder({.field = field, .owner = table}, &air),
        table_(air.tables[table]),
        steps_(table_.nodes.size(), kUnseen) {}

  // One intermediate may be a part of a later one, and a sweep cannot read what it writes.
  void store_intermediate(uint32_t column, NodeId root) {
    const StepId step = stored_[column] = residue_of(root);
    act(Opcode::kStore, {Kind::kColumn, column}, step);
  }

  StepId residue_of(NodeId root) {
    visit_operands_first(
        table_.nodes, root, [&](NodeId id) { return steps_[id] != kUnseen; },
        [&](NodeId id) { steps_[id] = step_of(table_.nodes[id]); });
    return apply(Opcode::kReduce, steps_[root]);
  }

  StepId fingerprint_of(const Lookup& lookup) {
    std::vector<StepId> tuple{constant(lookup.bus)};
    for (const Expression& value : lookup.values) tuple.push_back(residue_of(value.root));
    return fingerprint(tuple);
  }

  // Of this row of the counted lookup with that number.
  StepId offer(uint32_t counted) {
    const StepId first = wide_at({Kind::kParameters}, constant(1 + counted));
    return apply(Opcode::kAdd, first, row());
  }

 private:
  static constexpr StepId kUnseen = UINT32_MAX;

  StepId step_of(const Node& node) {
    if (node.op == Op::kLet) return steps_[node.left];
    if (node.op == Op::kColumn && stored_.contains(node.index)) return stored_[node.index];
    const Instruction instruction = instruction_of(node);
    const std::array operands{steps_[node.left], steps_[node.right]};
    return add(instruction, std::span(operands).first(instruction.n_operands));
  }

  const Table& table_;
  std::vector<StepId> steps_;
  std::map<uint32_t, StepId> stored_;
};

class Planner {
 public:
  Planner(const Definition& air, Field field)
      : air_(air), field_(field), sweeps_{recipe_sweeps(air, field)} {}

  Sweeps run() {
    sweeps_.n_before_publics = sweeps_.all.size();
    for (uint32_t table = 0; table < air_.tables.size(); ++table) add_intermediates(table);

    std::vector<bool> is_counted(air_.buses.size());
    uint32_t n_offered = 0;
    for_each_lookup([](const Lookup& lookup) { return lookup.uses.has_value(); },
                    [&](ExpressionSweep& sweep, const Lookup& lookup) {
                      is_counted[lookup.bus] = true;
                      const StepId tuple = sweep.fingerprint_of(lookup);
                      sweep.act(Opcode::kEnter, {Kind::kOffers}, tuple, sweep.offer(n_offered++));
                    });
    for_each_lookup([&](const Lookup& lookup) { return is_counted[lookup.bus] && !lookup.uses; },
                    [](ExpressionSweep& sweep, const Lookup& lookup) {
                      const StepId offer =
                          sweep.find({Kind::kOffers}, sweep.fingerprint_of(lookup));
                      const StepId count = sweep.residue_of(lookup.count.root);
                      sweep.act(Opcode::kTally, {Kind::kSums}, offer, count);
                    });
    uint32_t n_stored = 0;
    for_each_lookup([](const Lookup& lookup) { return lookup.uses.has_value(); },
                    [&](ExpressionSweep& sweep, const Lookup& lookup) {
                      const StepId sum = sweep.wide_at({Kind::kSums}, sweep.offer(n_stored++));
                      sweep.act(Opcode::kStore, {Kind::kColumn, lookup.uses.value_or(0)},
                                sweep.apply(Opcode::kReduce, sum));
                    });
    return std::move(sweeps_);
  }

 private:
  void add_intermediates(uint32_t index) {
    const Table& table = air_.tables[index];
    if (table.intermediates.empty()) return;
    ExpressionSweep sweep(air_, index, field_);
    auto column = static_cast<uint32_t>(table.columns.size() - table.intermediates.size());
    for (const NodeId root : table.intermediates) sweep.store_intermediate(column++, root);
    sweeps_.all.push_back(std::move(sweep).finish());
  }

  // Adds a sweep for each table that has a chosen lookup.
  template <class IsChosen, class Visit>
  void for_each_lookup(IsChosen is_chosen, Visit visit) {
    for (uint32_t table = 0; table < air_.tables.size(); ++table) {
      const std::vector<Lookup>& lookups = air_.tables[table].lookups;
      if (std::ranges::none_of(lookups, is_chosen)) continue;
      ExpressionSweep sweep(air_, table, field_);
      for (const Lookup& lookup : lookups) {
        if (is_chosen(lookup)) visit(sweep, lookup);
      }
      sweeps_.all.push_back(std::move(sweep).finish());
    }
  }

  const Definition& air_;
  Field field_;
  Sweeps sweeps_;
};

}  // namespace

Sweeps sweeps_of(const Definition& air, Field field) { return Planner(air, field).run(); }

}  // namespace gyre::air
