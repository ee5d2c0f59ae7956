#include "gyre/air/check/row_solver.hpp"

#include <algorithm>
#include <utility>

namespace gyre::air {

RowSolver::RowSolver(Rewrite& rewrite, const Offers& offers, uint32_t table)
    : rewrite_(rewrite),
      variations_(rewrite.variations()),
      offers_(offers),
      table_(table),
      evaluator_(variations_),
      bounds_{column_bounds(rewrite, offers, table), public_bounds(variations_, offers)} {
  find_delays();
  for (uint32_t column = 0; column < variations_.n_columns(table); ++column) {
    if (!variations_.is_multiplicity(table, column)) columns_.push_back(column);
  }
  std::ranges::stable_sort(columns_, std::greater(), [&](uint32_t column) {
    return bounds_.columns[column] == 0 ? 1 + variations_.readers(table, column).size() : 0;
  });
}

bool RowSolver::is_only_on_last_row(uint32_t rule) {
  const Site site{0, table_, rule};
  const Table& table = variations_.table(table_);
  const auto is_last = [&](NodeId id) { return table.nodes[id].op == Op::kLast; };
  if (variations_.lookup_at(site) != nullptr ||
      std::ranges::none_of(variations_.rule_at(site).nodes, is_last)) {
    return false;
  }
  Unknowns unknowns{std::vector(variations_.n_columns(table_), Unknowns::kNoRow),
                    std::vector<bool>(variations_.witness().public_values.size())};
  for (const Cell cell : variations_.cells_of(site)) {
    if (!cell.is_public()) unknowns.rows[cell.column] = cell.row;
  }
  evaluator_.evaluate(site, unknowns);
  return evaluator_.value_of(table.constraints[rule]).has_value();
}

void RowSolver::find_delays() {
  std::vector<std::optional<int64_t>> delays(variations_.n_columns(table_));
  for (uint32_t rule = 0; rule < variations_.n_rules(table_); ++rule) {
    const auto& reads = variations_.rule_at({0, table_, rule}).reads;
    // Neither a range check nor a rule of the last row determines a column.
    if (reads.size() < 2 || is_only_on_last_row(rule)) continue;
    const int64_t latest = std::ranges::max(reads, {}, &Variations::Link::offset).offset;
    for (const auto [column, offset] : reads) {
      delays[column] = std::min(delays[column].value_or(INT64_MAX), latest - offset);
    }
  }
  for (const std::optional<int64_t> delay : delays) delays_.push_back(delay.value_or(0));
  for (uint32_t rule = 0; rule < variations_.n_rules(table_); ++rule) {
    std::optional<int64_t> lead;
    for (const auto [column, offset] : variations_.rule_at({0, table_, rule}).reads) {
      lead = std::max(lead.value_or(INT64_MIN), offset + delays_[column]);
    }
    most_lead_ = std::max(most_lead_, leads_.emplace_back(lead.value_or(0)));
  }
}

std::optional<uint32_t> RowSolver::row_at(int64_t row) const {
  if (row < 0 || std::cmp_greater_equal(row, variations_.n_rows(table_))) return std::nullopt;
  return static_cast<uint32_t>(row);
}

auto RowSolver::begin(uint32_t number, Balance of_others, std::vector<bool> outputs) -> Step {
  Step step{number, {{}, std::move(outputs)}, {}, std::move(of_others)};
  for (uint32_t rule = 0; rule < leads_.size(); ++rule) {
    const Lookup* lookup = variations_.lookup_at({0, table_, rule});
    if (lookup == nullptr || offers_.serve(lookup->bus)) continue;
    for (uint32_t row = 0; row_at(row) && row + leads_[rule] < number; ++row) {
      if (!rewrite_.is_given({row, table_, rule})) rewrite_.add(step.pending, {row, table_, rule});
    }
  }
  open(step);
  return step;
}

void RowSolver::open(Step& step) {
  variations_.charge(1 + delays_.size() + leads_.size());
  step.unknowns.rows.assign(delays_.size(), Unknowns::kNoRow);
  for (const uint32_t column : columns_) {
    const std::optional<uint32_t> row = row_at(step.number - delays_[column]);
    if (row && !rewrite_.original().is_free({table_, *row, column}))
      step.unknowns.rows[column] = *row;
  }
  step.rules.clear();
  for (Site site{0, table_, 0}; site.rule < leads_.size(); ++site.rule) {
    const int64_t row = step.number - leads_[site.rule];
    // A constraint that wraps around to the first rows takes the last ones as they were.
    const auto reaches = [&](Variations::Link read) { return row + read.offset >= 0; };
    const bool wraps = row < 0 && variations_.lookup_at(site) == nullptr &&
                       std::ranges::any_of(variations_.rule_at(site).reads, reaches);
    step.rules.push_back(wraps || row_at(row) ? Progress::kToExamine : Progress::kDone);
  }
}

std::vector<Cell> RowSolver::unknown_cells(const Step& step) const {
  std::vector<Cell> cells;
  for (const uint32_t column : columns_) {
    const uint32_t row = step.unknowns.rows[column];
    if (row != Unknowns::kNoRow) cells.push_back({table_, row, column});
  }
  return cells;
}

auto RowSolver::copy_of(const Step& step) -> Step {
  const size_t n_flags =
      step.rules.size() + step.unknowns.rows.size() + step.unknowns.publics.size();
  variations_.charge(n_flags / 16 + Rewrite::kWorkOfATuple * (1 + step.pending.size()));
  return step;
}

void RowSolver::assign(Step& step, Cell cell, uint32_t value) {
  rewrite_.set(cell, value);
  const auto wake = [&](uint32_t rule) {
    variations_.charge(1);
    if (step.rules[rule] == Progress::kWaiting) step.rules[rule] = Progress::kToExamine;
  };
  if (cell.is_public()) {
    step.unknowns.publics[cell.column] = false;
    for (const Site site : variations_.first_sites_of_public(cell.column)) {
      if (site.table == table_) wake(site.rule);
    }
  } else {
    step.unknowns.rows[cell.column] = Unknowns::kNoRow;
    for (const auto reader : variations_.readers(table_, cell.column)) wake(reader.index);
  }
}

bool RowSolver::deduce(Step& step) {
  for (bool has_examined = true; std::exchange(has_examined, false);) {
    variations_.charge(step.rules.size() / 8);
    for (uint32_t rule = 0; rule < step.rules.size(); ++rule) {
      while (step.rules[rule] == Progress::kToExamine) {
        has_examined = true;
        step.rules[rule] = Progress::kWaiting;
        const auto row = static_cast<int32_t>(step.number - leads_[rule]);
        const Site site{variations_.moved(table_, 0, row), table_, rule};
        if (rewrite_.is_spent() || !examine(step, site)) return false;
      }
    }
  }
  return !rewrite_.is_spent();
}

bool RowSolver::run_to_end(Step step) {
  while (deduce(step)) {
    for (const Cell cell : unknown_cells(step)) {
      if (step.unknowns.rows[cell.column] == cell.row && !guess(step, cell)) return false;
    }
    if (++step.number >= variations_.n_rows(table_) + most_lead_) return true;
    open(step);
  }
  return false;
}

bool RowSolver::guess(Step& step, Cell cell) {
  const uint32_t before = rewrite_.original().value_of(cell, {});
  std::vector<uint32_t> values{before};
  for (const uint32_t flag : {0U, 1U}) {
    if (flag != before) values.push_back(flag);
  }
  for (const uint32_t value : values) {
    Step tried = copy_of(step);
    assign(tried, cell, value);
    if (!deduce(tried)) continue;
    step = std::move(tried);
    return true;
  }
  return false;
}

// A constraint that was solved has woken itself, and needs no second look.
bool RowSolver::examine(Step& step, Site site) {
  evaluator_.evaluate(site, step.unknowns);
  if (const Lookup* lookup = variations_.lookup_at(site))
    return examine_lookup(step, site, *lookup);
  const Expression& constraint = variations_.table(table_).constraints[site.rule];
  const bool is_known = evaluator_.value_of(constraint).has_value();
  if (!equate(step, constraint, 0)) return false;
  if (is_known || step.rules[site.rule] == Progress::kToExamine) {
    step.rules[site.rule] = Progress::kDone;
  }
  return true;
}

// It assigns all of the expression's unknowns, or none.
bool RowSolver::equate(Step& step, const Expression& expression, uint32_t wanted) {
  const uint32_t modulus = variations_.modulus();
  std::optional<LinearForm> form = evaluator_.form_of(expression);
  if (!form) return true;
  form->constant = (form->constant + (modulus - wanted)) % modulus;
  if (form->terms.empty()) return form->constant == 0;
  if (form->terms.size() == 1) {
    const auto [cell, coefficient] = form->terms.front();
    assign(step, cell, root_of(form->constant, coefficient, variations_));
    return true;
  }
  const Digits digits(*form, bounds_, modulus);
  if (!digits.are_unique()) return true;
  const std::optional<Changes> solution = digits.solve();
  if (!solution) return false;
  for (const auto& [cell, digit] : *solution) assign(step, cell, digit.value);
  return true;
}

bool RowSolver::examine_lookup(Step& step, Site site, const Lookup& lookup) {
  const std::optional<uint32_t> count = evaluator_.value_of(lookup.count);
  if (lookup.weight == 0 || count == 0U) {
    step.rules[site.rule] = Progress::kDone;
    return true;
  }
  KnownValues known{lookup.bus};
  for (const Expression& value : lookup.values) known.push_back(evaluator_.value_of(value));
  const auto n_unknown = static_cast<size_t>(std::ranges::count(known, std::optional<uint32_t>()));
  if (!count || n_unknown == lookup.values.size()) return true;
  if (n_unknown == 0) {
    step.rules[site.rule] = Progress::kDone;
    if (offers_.serve(lookup.bus)) return offers_.tuples().contains(rewrite_.tuple_at(site));
    if (!rewrite_.is_given(site)) rewrite_.add(step.pending, site);
    return true;
  }
  const std::vector<BusTuple> tuples = fitting_tuples(step, known, *count);
  // On a bus without offers, a later site may take the tuple.
  if (tuples.size() != 1) return !tuples.empty() || !offers_.serve(lookup.bus);
  for (size_t i = 0; i < lookup.values.size(); ++i) {
    if (known[i + 1]) continue;
    if (!equate(step, lookup.values[i], tuples.front()[i + 1])) return false;
    if (step.rules[site.rule] == Progress::kToExamine) evaluator_.evaluate(site, step.unknowns);
  }
  return true;
}

bool RowSolver::fits(const BusTuple& tuple, const KnownValues& known) {
  variations_.charge(known.size());
  return std::ranges::equal(tuple, known, [](uint32_t value, std::optional<uint32_t> wanted) {
    return wanted.value_or(value) == value;
  });
}

// At most two, which is enough to tell whether there is a choice.
std::vector<BusTuple> RowSolver::fitting_tuples(const Step& step, const KnownValues& known,
                                                uint32_t count) {
  BusTuple from;
  for (const std::optional<uint32_t> value : known) {
    if (!value) break;
    from.push_back(*value);
  }
  BusTuple to = from;
  ++to.back();
  std::vector<BusTuple> tuples;
  const std::set<BusTuple>& offered = offers_.tuples();
  for (auto own = offered.lower_bound(from); own != offered.end() && *own < to; ++own) {
    if (fits(*own, known)) tuples.push_back(*own);
    if (tuples.size() == 2) return tuples;
  }
  const Balance& pending = step.pending;
  for (auto own = pending.lower_bound(from); own != pending.end() && own->first < to; ++own) {
    const bool cancels = own->second + count == variations_.modulus();
    if (fits(own->first, known) && cancels) tuples.push_back(own->first);
    if (tuples.size() == 2) return tuples;
  }
  return tuples;
}

}  // namespace gyre::air
