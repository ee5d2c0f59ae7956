#include "gyre/air/check/rewrite.hpp"

#include <algorithm>
#include <utility>

#include "gyre/air/check/check.hpp"
#include "gyre/air/check/linear_form.hpp"

namespace gyre::air {

Rewrite::Rewrite(Variations& original, uint64_t most_work)
    : original_(original),
      most_work_(original.work() + most_work),
      witness_(copy_cells()),
      variations_(witness_) {}

Witness Rewrite::copy_cells() {
  Witness copy = original_.witness();
  cells_.reserve(copy.tables.size());
  for (TableValues& values : copy.tables) {
    auto& columns = cells_.emplace_back(values.columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      if (values.columns[i].data == nullptr) continue;  // No expression mentions it.
      for (uint32_t row = 0; row < 1U << values.log_rows; ++row) {
        columns[i].push_back(values.columns[i].at({row}, values.log_rows));
      }
      values.columns[i] = {columns[i].data()};
    }
  }
  return copy;
}

uint32_t& Rewrite::cell_at(Cell cell) {
  return cell.is_public() ? witness_.public_values[cell.column]
                          : cells_[cell.table][cell.column][cell.row];
}

void Rewrite::set(Cell cell, uint32_t value) {
  if (std::exchange(cell_at(cell), value) != value) written_.push_back(cell);
}

Changes Rewrite::changes() const {
  Changes changes;
  for (const Cell cell : written_) {
    const uint32_t value = variations_.value_of(cell, {});
    if (value != original_.value_of(cell, {})) changes[cell] = {value};
  }
  return changes;
}

void Rewrite::restore() {
  for (const Cell cell : written_) cell_at(cell) = original_.value_of(cell, {});
  written_.clear();
  for (size_t i = 0; i < witness_.tables.size(); ++i) {
    witness_.tables[i].log_rows = original_.witness().tables[i].log_rows;
  }
}

BusTuple Rewrite::tuple_at(Site site) {
  const Lookup& lookup = *variations_.lookup_at(site);
  variations_.evaluate(site, {});
  variations_.charge(kWorkOfATuple);
  BusTuple tuple{lookup.bus};
  for (const Expression& value : lookup.values) tuple.push_back(variations_.result(value));
  return tuple;
}

void Rewrite::add(Balance& balance, Site site) {
  const auto entry = balance.try_emplace(tuple_at(site)).first;
  const uint32_t count = variations_.result(variations_.lookup_at(site)->count);
  entry->second = (entry->second + count) % variations_.modulus();
  if (entry->second == 0) balance.erase(entry);
}

bool Rewrite::is_given(Site site) {
  const std::vector<Cell> cells = variations_.cells_of(site);
  variations_.charge(kWorkOfATuple + cells.size());
  return std::ranges::all_of(
      cells, [&](Cell cell) { return cell.is_public() || original_.is_free(cell); });
}

void Rewrite::recount_offers() {
  Balance balance;
  std::vector<Site> offers;
  for (uint32_t table = 0; table < witness_.tables.size(); ++table) {
    for (uint32_t rule = 0; rule < variations_.n_rules(table); ++rule) {
      const Lookup* lookup = variations_.lookup_at({0, table, rule});
      for (uint32_t row = 0; lookup != nullptr && row < variations_.n_rows(table); ++row) {
        add(balance, {row, table, rule});
        if (lookup->weight == 0) offers.push_back({row, table, rule});
      }
    }
  }
  for (const Site offer : offers) take_up(balance, offer);
}

void Rewrite::take_up(Balance& balance, Site offer) {
  const auto surplus = balance.find(tuple_at(offer));
  if (surplus == balance.end()) return;
  const uint64_t modulus = variations_.modulus();
  const Expression& count = variations_.lookup_at(offer)->count;
  const uint32_t present = variations_.result(count);
  for (const Cell cell : variations_.cells_of(offer)) {
    if (cell.is_public() || !variations_.is_multiplicity(cell.table, cell.column)) continue;
    const uint64_t value = variations_.value_of(cell, {});
    const Changes one_more{{cell, {static_cast<uint32_t>((value + 1) % modulus)}}};
    const uint64_t slope =
        (modulus + variations_.evaluate(offer, count, one_more) - present) % modulus;
    if (slope == 0) continue;
    set(cell,
        static_cast<uint32_t>((value + root_of(surplus->second, slope, variations_)) % modulus));
    balance.erase(surplus);
    return;
  }
}

bool Rewrite::passes() {
  variations_.charge(work_of_a_pass(variations_));
  return failing_constraints(witness_).empty() && unbalanced_buses(witness_).empty();
}

uint64_t work_of_a_pass(const Variations& variations) {
  uint64_t work = 0;
  for (uint32_t table = 0; table < variations.witness().tables.size(); ++table) {
    const Table& own = variations.table(table);
    uint64_t of_a_row = own.nodes.size() + own.columns.size();
    for (auto rule = static_cast<uint32_t>(own.constraints.size());
         rule < variations.n_rules(table); ++rule) {
      of_a_row += Rewrite::kWorkOfATuple + variations.rule_at({0, table, rule}).nodes.size();
    }
    work += of_a_row * variations.n_rows(table);
  }
  return work;
}

}  // namespace gyre::air
