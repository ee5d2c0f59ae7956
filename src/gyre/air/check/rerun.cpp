#include "gyre/air/check/rerun.hpp"

#include <algorithm>
#include <utility>

namespace gyre::air {

bool Rerunner::can_afford(const Variations& original, uint64_t most_work) {
  constexpr uint64_t kLeastPasses = 8;
  constexpr size_t kMostTables = 64;  // Each table has its tries, and each try visits them all.
  return original.witness().tables.size() <= kMostTables &&
         work_of_a_pass(original) <= most_work / kLeastPasses;
}

Rerunner::Rerunner(Variations& original, uint64_t most_work)
    : rewrite_(original, most_work), variations_(rewrite_.variations()), offers_(rewrite_) {
  const Witness& witness = variations_.witness();
  solvers_.reserve(witness.tables.size());
  for (uint32_t table = 0; table < witness.tables.size(); ++table) {
    solvers_.emplace_back(rewrite_, offers_, table);
  }
  for (uint32_t index = 0; index < witness.public_values.size(); ++index) {
    outputs_.push_back(is_output(index));
  }
}

// Whether only constraints and range checks read the public value, and none binds it to the first
// row, which the last row's sites may reach too.
bool Rerunner::is_output(uint32_t index) {
  const Cell cell{Cell::kPublics, 0, index};
  const Changes other{{cell, {(variations_.value_of(cell, {}) + 1) % variations_.modulus()}}};
  return std::ranges::all_of(variations_.first_sites_of_public(index), [&](Site site) {
    if (rewrite_.is_spent()) return false;
    if (variations_.lookup_at(site) != nullptr)
      return bound_of_a_public(variations_, offers_, site) != 0;
    const Expression& constraint = variations_.table(site.table).constraints[site.rule];
    if (variations_.evaluate(site, constraint, other) != 0) return false;
    site.row = variations_.n_rows(site.table) - 1;
    const auto wraps = [](Variations::Link read) { return read.offset > 0; };
    return std::ranges::none_of(variations_.rule_at(site).reads, wraps) ||
           variations_.evaluate(site, constraint, other) == 0;
  });
}

// Of a table that is yet to be written, only the sites that cannot change are counted.
Balance Rerunner::pending_of(const std::vector<bool>& is_written) {
  Balance pending;
  for (uint32_t other = 0; other < solvers_.size(); ++other) {
    for (uint32_t rule = 0; rule < variations_.n_rules(other); ++rule) {
      variations_.charge(1);
      const Lookup* lookup = variations_.lookup_at({0, other, rule});
      if (lookup == nullptr || offers_.serve(lookup->bus)) continue;
      for (Site site{0, other, rule}; site.row < variations_.n_rows(other); ++site.row) {
        if (rewrite_.is_given(site) || is_written[other]) rewrite_.add(pending, site);
      }
    }
  }
  return pending;
}

RowSolver::Step Rerunner::begin(uint32_t table, uint32_t row) {
  const std::vector<bool> none(solvers_.size());
  return solvers_[table].begin(row, pending_of(none), outputs_);
}

// Writes the rest of the table, and then the other tables to suit it.
bool Rerunner::finish(uint32_t table, RowSolver::Step step) {
  if (!solvers_[table].run_to_end(std::move(step))) return false;
  std::vector<bool> is_written(solvers_.size());
  is_written[table] = true;
  for (uint32_t other = 0; other < solvers_.size(); ++other) {
    const auto is_use = [](const Lookup& lookup) { return lookup.weight != 0; };
    if (other == table || std::ranges::none_of(variations_.table(other).lookups, is_use)) continue;
    // One that this table reads is settled by now.
    std::vector<bool> outputs = outputs_;
    for (const uint32_t index : variations_.table(table).publics) outputs[index] = false;
    RowSolver& solver = solvers_[other];
    if (!solver.run_to_end(solver.begin(0, pending_of(is_written), std::move(outputs)))) {
      return false;
    }
    is_written[other] = true;
  }
  rewrite_.recount_offers();
  return rewrite_.passes();
}

// A bit that nothing bounds shows itself by gaining 2, as its neighbour then loses 1. The column's
// last value may skip a whole run.
std::vector<uint32_t> Rerunner::values_to_try(Cell cell) {
  const uint32_t modulus = variations_.modulus();
  const uint32_t value = variations_.value_of(cell, {});
  const Cell last{cell.table, variations_.n_rows(cell.table) - 1, cell.column};
  std::vector<uint32_t> values;
  for (const uint32_t sum :
       {value + 1, value + modulus - 1, value + 2, 0U, variations_.value_of(last, {})}) {
    const uint32_t other = sum % modulus;
    if (other != value && std::ranges::count(values, other) == 0) values.push_back(other);
  }
  return values;
}

std::optional<OtherRun> Rerunner::branch_off(uint32_t table, uint32_t row) {
  if (rewrite_.is_spent()) return std::nullopt;
  RowSolver& solver = solvers_[table];
  RowSolver::Step start = begin(table, row);
  const bool is_consistent = solver.deduce(start);
  rewrite_.restore();
  if (!is_consistent) return std::nullopt;
  // While many cells are open, each takes its old value after its turn. That settles those that
  // only follow from it, but also rules out runs in which it would have to change with a later one.
  constexpr size_t kFewCells = 64;
  for (const Cell cell : solver.unknown_cells(start)) {
    if (start.unknowns.rows[cell.column] != cell.row) continue;
    for (const uint32_t value : values_to_try(cell)) {
      if (rewrite_.is_spent()) return std::nullopt;
      RowSolver::Step step = solver.copy_of(start);
      solver.assign(step, cell, value);
      std::optional<OtherRun> run;
      if (finish(table, std::move(step))) run = {cell, rewrite_.changes()};
      rewrite_.restore();
      if (run) return run;
    }
    if (solver.unknown_cells(start).size() <= kFewCells) continue;
    const bool is_settled = solver.guess(start, cell);
    rewrite_.restore();
    if (!is_settled) break;
  }
  return std::nullopt;
}

std::optional<uint32_t> Rerunner::unbound_public(uint32_t table) {
  for (const uint32_t index : variations_.table(table).publics) {
    if (rewrite_.is_spent() || variations_.first_sites_of_public(index).empty()) continue;
    const Cell cell{Cell::kPublics, 0, index};
    const uint32_t value = variations_.value_of(cell, {});
    rewrite_.set(cell, (value + 1) % variations_.modulus());
    if (rewrite_.passes()) return index;
    rewrite_.set(cell, value);
  }
  return std::nullopt;
}

std::optional<ShortRun> Rerunner::end_early(uint32_t table) {
  const Table& own = variations_.table(table);
  // The witness does not say what a fixed column holds at another height.
  if (own.log_rows || !own.fixed_columns.empty() || own.publics.empty()) return std::nullopt;
  const uint32_t log_given = variations_.witness().tables[table].log_rows;
  for (uint32_t log_rows = 1; log_rows < log_given && !rewrite_.is_spent(); ++log_rows) {
    const uint32_t n_rows = 1U << log_rows;
    rewrite_.cut(table, log_rows);
    const std::optional<uint32_t> index =
        finish(table, begin(table, n_rows - 1)) ? unbound_public(table) : std::nullopt;
    rewrite_.restore();
    if (index) return ShortRun{n_rows, *index};
  }
  return std::nullopt;
}

}  // namespace gyre::air
