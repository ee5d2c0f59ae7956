#include "gyre/air/check/ranges.hpp"

#include <algorithm>
#include <optional>

#include "gyre/air/check/linear_form.hpp"

namespace gyre::air {
namespace {

struct Bound {
  uint32_t column = 0;
  uint32_t limit = 0;
};

std::optional<Bound> bound_of_a_bit(Variations& variations, Site site) {
  if (variations.rule_at(site).reads.size() != 1) return std::nullopt;
  const Cell cell = variations.cells_of(site).front();
  const Expression& constraint = variations.table(site.table).constraints[site.rule];
  const auto allows = [&](uint32_t value) {
    return variations.evaluate(site, constraint, {{cell, {value}}}) == 0;
  };
  if (!allows(0) || !allows(1) || allows(2)) return std::nullopt;
  return Bound{cell.column, 2};
}

std::optional<Bound> bound_of_a_use(const Table& table, const Lookup& lookup,
                                    const Offers& offers) {
  if (lookup.weight == 0 || lookup.values.size() != 1 || !offers.serve(lookup.bus))
    return std::nullopt;
  const Node& value = table.nodes[lookup.values.front().root];
  if (value.op != Op::kColumn) return std::nullopt;
  return Bound{value.index, offers.bound(lookup.bus)};
}

// The form must say that its one unbounded column is a sum of multiples of the others.
std::optional<Bound> bound_of_a_sum(const LinearForm& form, std::span<const uint32_t> bounds,
                                    uint32_t modulus) {
  const auto is_unbounded = [&](LinearForm::Term term) { return bounds[term.cell.column] == 0; };
  if (form.terms.size() < 2 || std::ranges::count_if(form.terms, is_unbounded) != 1)
    return std::nullopt;
  const auto [sum, sign] = *std::ranges::find_if(form.terms, is_unbounded);
  if (sign != 1 && sign != modulus - 1) return std::nullopt;
  uint64_t limit = 1;
  for (const auto [cell, coefficient] : form.terms) {
    if (cell == sum) continue;
    limit += uint64_t{sign == 1 ? modulus - coefficient : coefficient} * (bounds[cell.column] - 1);
    if (limit >= modulus) return std::nullopt;
  }
  return Bound{sum.column, static_cast<uint32_t>(limit)};
}

// The constraints that are linear and have no constant, on a row that is not the first.
std::vector<LinearForm> homogeneous_forms(Variations& variations, uint32_t table) {
  const std::vector<Expression>& constraints = variations.table(table).constraints;
  Unknowns unknowns{std::vector(variations.n_columns(table), Unknowns::kNoRow),
                    std::vector<bool>(variations.witness().public_values.size())};
  PartialEvaluator evaluator(variations);
  std::vector<LinearForm> forms;
  for (Site site{variations.moved(table, 0, 1), table, 0}; site.rule < constraints.size();
       ++site.rule) {
    const auto& reads = variations.rule_at(site).reads;
    for (const auto [column, offset] : reads)
      unknowns.rows[column] = variations.moved(table, site.row, offset);
    evaluator.evaluate(site, unknowns);
    const std::optional<LinearForm> form = evaluator.form_of(constraints[site.rule]);
    if (form && form->constant == 0) forms.push_back(*form);
  }
  return forms;
}

}  // namespace

Offers::Offers(Rewrite& rewrite) : bounds_(rewrite.variations().witness().air->buses.size()) {
  const Variations& variations = rewrite.variations();
  for (uint32_t table = 0; table < variations.witness().tables.size(); ++table) {
    for (uint32_t rule = 0; rule < variations.n_rules(table); ++rule) {
      const Lookup* lookup = variations.lookup_at({0, table, rule});
      if (lookup == nullptr || lookup->weight != 0) continue;
      for (uint32_t row = 0; row < variations.n_rows(table) && !rewrite.is_spent(); ++row) {
        const BusTuple& tuple = *tuples_.insert(rewrite.tuple_at({row, table, rule})).first;
        bounds_[lookup->bus] = std::max(bounds_[lookup->bus], tuple.back() + 1);
      }
    }
  }
}

uint32_t bound_of_a_public(Variations& variations, const Offers& offers, Site site) {
  const Lookup* lookup = variations.lookup_at(site);
  const bool is_range_check =
      lookup != nullptr && lookup->weight != 0 && lookup->values.size() == 1 &&
      variations.table(site.table).nodes[lookup->values.front().root].op == Op::kPublic;
  return is_range_check ? offers.bound(lookup->bus) : 0;
}

std::vector<uint32_t> public_bounds(Variations& variations, const Offers& offers) {
  std::vector<uint32_t> bounds(variations.witness().public_values.size());
  for (uint32_t index = 0; index < bounds.size(); ++index) {
    for (const Site site : variations.first_sites_of_public(index)) {
      if (bounds[index] == 0) bounds[index] = bound_of_a_public(variations, offers, site);
    }
  }
  return bounds;
}

std::vector<uint32_t> column_bounds(Rewrite& rewrite, const Offers& offers, uint32_t table) {
  Variations& variations = rewrite.variations();
  std::vector<uint32_t> bounds(variations.n_columns(table));
  const auto apply_bound = [&](std::optional<Bound> bound) {
    if (!bound) return false;
    uint32_t& known = bounds[bound->column];
    known = known == 0 ? bound->limit : std::min(known, bound->limit);
    return true;
  };
  for (Site site{0, table, 0}; site.rule < variations.n_rules(table); ++site.rule) {
    const Lookup* lookup = variations.lookup_at(site);
    apply_bound(lookup == nullptr ? bound_of_a_bit(variations, site)
                                  : bound_of_a_use(variations.table(table), *lookup, offers));
  }
  const std::vector<LinearForm> forms = homogeneous_forms(variations, table);
  for (bool has_grown = true; has_grown && !rewrite.is_spent();) {
    has_grown = false;
    for (const LinearForm& form : forms) {
      variations.charge(1 + form.terms.size());
      if (apply_bound(bound_of_a_sum(form, bounds, variations.modulus()))) has_grown = true;
    }
  }
  return bounds;
}

}  // namespace gyre::air
