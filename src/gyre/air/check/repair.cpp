#include "gyre/air/check/repair.hpp"

#include <algorithm>
#include <tuple>

#include "gyre/air/check/check.hpp"
#include "gyre/air/expressions.hpp"

namespace gyre::air {
namespace {

constexpr size_t kMostHolders = size_t{1} << 20;
constexpr size_t kMostHoldersOfATuple = 4;
constexpr uint32_t kMostOffers = 256;
constexpr size_t kMostBrokenByAPublic = 64;
// What copying or inserting one entry of a state costs, in nodes.
constexpr uint64_t kWorkOfAnEntry = 4;

}  // namespace

Repairer::Repairer(Variations& variations) : variations_(variations) {
  list_holders(true);
  list_holders(false);
  // Offers stay first, or the many uses of a tuple would crowd them out.
  std::ranges::stable_sort(holders_, {}, &Holder::fingerprint);
}

// Tables that would make the list too long are left out, and their cells then never follow a bus.
void Repairer::list_holders(bool of_offers) {
  const Witness& witness = variations_.witness();
  for (uint32_t index = 0; index < witness.tables.size(); ++index) {
    const Table& table = variations_.table(index);
    std::vector<uint32_t> lookups;
    for (uint32_t k = 0; k < table.lookups.size(); ++k) {
      if ((table.lookups[k].weight == 0) == of_offers) lookups.push_back(k);
    }
    const size_t n_more = lookups.size() * variations_.n_rows(index);
    if (n_more == 0 || holders_.size() + n_more > kMostHolders || !variations_.knows(index))
      continue;
    RowEvaluator evaluator(witness, witness.tables[index]);
    for (uint32_t row = 0; row < variations_.n_rows(index); ++row) {
      const size_t lane = row % evaluator.tile_rows();
      if (lane == 0) evaluator.evaluate_around({row});
      for (const uint32_t k : lookups) {
        holders_.push_back({evaluator.fingerprint(table.lookups[k], lane),
                            {row, index, static_cast<uint32_t>(table.constraints.size() + k)}});
      }
    }
  }
}

auto Repairer::holders_of(const Surplus& surplus) const -> std::span<const Holder> {
  const std::span<const Holder> all =
      std::ranges::equal_range(holders_, surplus.fingerprint, {}, &Holder::fingerprint);
  return all.first(std::min(all.size(), kMostHoldersOfATuple));
}

// A cell that has followed this site before may do so again, since its other cells may have
// changed.
bool Repairer::may_follow(const State& state, Cell cell, Site site, bool is_offer) {
  if (const auto known = state.changes.find(cell); known != state.changes.end()) {
    return known->second.cause == site;
  }
  const Cell origin = experiment_.cell;
  if (origin.is_public() && cell.is_public()) return false;
  if (cell.is_public()) return site.row != 0;
  const bool is_earlier = cell.table == origin.table && cell.row < origin.row;
  return (is_offer || !is_earlier) && !variations_.is_free(cell);
}

bool Repairer::change(State& state, Cell cell, Change to) {
  state.changes[cell] = to;
  if (cell.is_public()) return spread_public(state, cell.column);
  for (const Site site : variations_.sites_of(cell)) {
    (variations_.lookup_at(site) == nullptr ? state.suspects : state.lookups).insert(site);
    variations_.charge(kWorkOfAnEntry);
  }
  return true;
}

// Every row reads a public value, so only the sites that it does affect are noted.
bool Repairer::spread_public(State& state, uint32_t index) {
  size_t n_affected = 0;
  for (Site site : variations_.first_sites_of_public(index)) {
    const Table& table = variations_.table(site.table);
    const Lookup* lookup = variations_.lookup_at(site);
    // From the first row to the last, and on upwards: most public values are bound at an end.
    const uint32_t n_rows = variations_.n_rows(site.table);
    for (uint32_t i = 0; i < n_rows; ++i) {
      site.row = (n_rows - i) % n_rows;
      if (is_spent()) return false;
      if (lookup != nullptr) {
        if (surpluses({state.changes, {}, {site}}).empty()) continue;
        state.lookups.insert(site);
      } else {
        if (variations_.evaluate(site, table.constraints[site.rule], state.changes) == 0) continue;
        state.suspects.insert(site);
      }
      // An offer's count may yet take up what a lookup of the tried value leaves.
      const bool is_bound = experiment_.cell.is_public() ? lookup == nullptr : site.row == 0;
      if (is_bound || ++n_affected > kMostBrokenByAPublic) return false;
    }
  }
  return true;
}

// It takes the expression to be a straight line in the cell, and checks what that gives.
std::optional<uint32_t> Repairer::solve(State& state, Site site, const Expression& expression,
                                        uint32_t wanted, Cell cell) {
  const uint64_t modulus = variations_.modulus();
  const uint64_t start = variations_.value_of(cell, state.changes);
  const auto [entry, is_new] = state.changes.try_emplace(cell);
  const auto at = [&, &own = entry->second](uint64_t value) -> uint64_t {
    own.value = static_cast<uint32_t>(value % modulus);
    return variations_.evaluate(site, expression, state.changes);
  };
  const uint64_t present = at(start);
  const uint64_t slope = (at(start + 1) + modulus - present) % modulus;
  std::optional<uint32_t> solution;
  if (slope != 0) {
    const uint64_t gap = (wanted + modulus - present) % modulus;
    variations_.charge(64);
    if (at(start + gap * power_modulo(slope, modulus - 2, modulus)) == wanted) {
      solution = entry->second.value;
    }
  }
  entry->second.value = static_cast<uint32_t>(start);
  if (is_new) state.changes.erase(entry);
  return solution;
}

bool Repairer::follow_first(State& state, Site site, const Expression& expression, uint32_t wanted,
                            bool is_offer) {
  if (variations_.evaluate(site, expression, state.changes) == wanted) return true;
  for (const Cell cell : variations_.cells_of(site)) {
    if (is_spent() || !may_follow(state, cell, site, is_offer)) continue;
    if (const std::optional<uint32_t> value = solve(state, site, expression, wanted, cell)) {
      return change(state, cell, {*value, site});
    }
  }
  return false;
}

auto Repairer::surpluses(const State& state) -> std::vector<Surplus> {
  const uint32_t modulus = variations_.modulus();
  std::map<uint64_t, Surplus> tuples;
  for (const Site site : state.lookups) {
    const Lookup& lookup = *variations_.lookup_at(site);
    if (&lookup == experiment_.excused) continue;
    for (const bool is_changed : {false, true}) {
      static const Changes kNone;
      const uint32_t count =
          variations_.evaluate(site, lookup.count, is_changed ? state.changes : kNone);
      Fingerprint fingerprint(lookup.bus);
      std::vector<uint32_t> tuple;
      for (const Expression& value : lookup.values) {
        fingerprint.add(tuple.emplace_back(variations_.result(value)));
      }
      const Surplus none{fingerprint.hash, lookup.bus, 0, std::move(tuple)};
      uint32_t& sum = tuples.try_emplace(fingerprint.hash, none).first->second.count;
      sum = (sum + (is_changed ? count : modulus - count)) % modulus;
      variations_.charge(4 * kWorkOfAnEntry);
    }
  }
  std::vector<Surplus> open;
  for (auto& [fingerprint, surplus] : tuples) {
    if (surplus.count != 0) open.push_back(std::move(surplus));
  }
  // The order of fingerprints differs from run to run, and the report must not.
  std::ranges::sort(open, {}, [](const Surplus& own) { return std::tie(own.bus, own.tuple); });
  return open;
}

// NOLINTBEGIN(misc-no-recursion): each level takes a step or an offer, and both are bounded.
std::optional<Changes> Repairer::settle(State state) {
  variations_.charge(kWorkOfAnEntry *
                     (state.changes.size() + state.suspects.size() + state.lookups.size()));
  while (!state.suspects.empty() && !is_spent()) {
    const Site site = state.suspects.extract(state.suspects.begin()).value();
    const Expression& constraint = variations_.table(site.table).constraints[site.rule];
    if (variations_.evaluate(site, constraint, state.changes) != 0) {
      return mend_constraint(std::move(state), site);
    }
  }
  if (is_spent()) return std::nullopt;
  const std::vector<Surplus> open = surpluses(state);
  return open.empty() ? std::move(state.changes) : mend_bus(state, open);
}

std::optional<Changes> Repairer::mend_constraint(State state, Site site) {
  const Expression& constraint = variations_.table(site.table).constraints[site.rule];
  if (n_steps_ >= experiment_.most_steps) return std::nullopt;
  for (const Cell cell : variations_.cells_of(site)) {
    if (is_spent() || n_steps_ >= experiment_.most_steps) break;
    if (!may_follow(state, cell, site, false)) continue;
    const std::optional<uint32_t> value = solve(state, site, constraint, 0, cell);
    if (!value) continue;
    ++n_steps_;
    State next = state;
    if (!change(next, cell, {*value, site})) continue;
    if (std::optional<Changes> found = settle(std::move(next))) return found;
  }
  return std::nullopt;
}

// An offer's count takes a surplus up. Any other site that has the old tuple takes the new one.
std::optional<Changes> Repairer::mend_bus(const State& state, std::span<const Surplus> open) {
  const uint32_t modulus = variations_.modulus();
  const auto is_held = [&](const Surplus& own) { return !holders_of(own).empty(); };
  const auto surplus = std::ranges::find_if(open, is_held);
  if (surplus == open.end()) return std::nullopt;
  for (const auto& [fingerprint, site] : holders_of(*surplus)) {
    const Lookup& lookup = *variations_.lookup_at(site);
    const uint32_t count = variations_.evaluate(site, lookup.count, state.changes);
    std::optional<Changes> found;
    if (lookup.weight == 0 && n_offers_++ < kMostOffers) {
      State next = state;
      const uint32_t wanted = (count + modulus - surplus->count) % modulus;
      if (follow_first(next, site, lookup.count, wanted, true)) found = settle(std::move(next));
    }
    for (const Surplus& target : open) {
      if (found || count != surplus->count || n_steps_ >= experiment_.most_steps) break;
      if (target.bus == surplus->bus && target.count == modulus - count) {
        found = redirect(state, site, target);
      }
    }
    if (found) return found;
  }
  return std::nullopt;
}

std::optional<Changes> Repairer::redirect(State state, Site site, const Surplus& target) {
  ++n_steps_;
  const Lookup& lookup = *variations_.lookup_at(site);
  for (size_t i = 0; i < lookup.values.size(); ++i) {
    if (!follow_first(state, site, lookup.values[i], target.tuple[i], false)) return std::nullopt;
  }
  return settle(std::move(state));
}
// NOLINTEND(misc-no-recursion)

std::optional<Changes> Repairer::repair(const Experiment& experiment, uint64_t most_work) {
  experiment_ = experiment;
  most_work_ = most_work;
  n_steps_ = n_offers_ = 0;
  State state;
  if (!change(state, experiment.cell, {experiment.value})) return std::nullopt;
  return settle(std::move(state));
}

}  // namespace gyre::air
