#pragma once

// Which values an AIR seems to allow in a lookup or a column. This only steers a search, so it
// takes a rule that may be switched off to hold on every row.

#include <set>
#include <vector>

#include "gyre/air/check/rewrite.hpp"

namespace gyre::air {

// What the lookups of weight 0 offer.
class Offers {
 public:
  explicit Offers(Rewrite& rewrite);

  const std::set<BusTuple>& tuples() const { return tuples_; }
  bool serve(uint32_t bus) const { return bounds_[bus] != 0; }
  // A number above the last value of each of the bus's tuples, or 0 if it has none.
  uint32_t bound(uint32_t bus) const { return bounds_[bus]; }

 private:
  std::set<BusTuple> tuples_;
  std::vector<uint32_t> bounds_;
};

// For each column, a number above its values, or 0 if none is known. It knows bits, columns that
// are looked up alone, and sums of such columns.
std::vector<uint32_t> column_bounds(Rewrite& rewrite, const Offers& offers, uint32_t table);

// What the site bounds a public value by, if it is a range check of one, and otherwise 0.
uint32_t bound_of_a_public(Variations& variations, const Offers& offers, Site site);
std::vector<uint32_t> public_bounds(Variations& variations, const Offers& offers);

}  // namespace gyre::air
