#pragma once

// Changes one cell of a true witness, and searches for the *followers*: changes to other cells that
// make it true again. A follower is one that a broken site can be solved for.
//
// The author's inputs never follow, since other inputs are expected to pass. They are the free
// cells, and the public values that some constraint binds on the first row.

#include <set>

#include "gyre/air/check/variation.hpp"

namespace gyre::air {

struct Experiment {
  Cell cell;
  uint32_t value = 0;
  uint32_t most_steps = 0;  // Followers that it may try, besides the counts of offers.
  // A lookup of the cell's table whose bus need not balance.
  const Lookup* excused = nullptr;
};

class Repairer {
 public:
  explicit Repairer(Variations& variations);

  // All the changes, or nothing if it found no way before the variations' work reached `most_work`.
  std::optional<Changes> repair(const Experiment& experiment, uint64_t most_work);

 private:
  struct State {
    Changes changes;
    std::set<Site> suspects;  // Constraints that may be broken.
    std::set<Site> lookups;   // Those that may have changed.
  };

  // A tuple whose counts no longer add up to zero.
  struct Surplus {
    uint64_t fingerprint = 0;
    uint32_t bus = 0;
    uint32_t count = 0;
    std::vector<uint32_t> tuple;
  };

  struct Holder {
    uint64_t fingerprint = 0;
    Site site;
  };

  void list_holders(bool of_offers);
  std::span<const Holder> holders_of(const Surplus& surplus) const;

  bool is_spent() const { return variations_.work() >= most_work_; }
  bool may_follow(const State& state, Cell cell, Site site, bool is_offer);
  bool change(State& state, Cell cell, Change to);
  bool spread_public(State& state, uint32_t index);
  std::optional<uint32_t> solve(State& state, Site site, const Expression& expression,
                                uint32_t wanted, Cell cell);
  bool follow_first(State& state, Site site, const Expression& expression, uint32_t wanted,
                    bool is_offer);
  std::vector<Surplus> surpluses(const State& state);

  std::optional<Changes> settle(State state);
  std::optional<Changes> mend_constraint(State state, Site site);
  std::optional<Changes> mend_bus(const State& state, std::span<const Surplus> open);
  std::optional<Changes> redirect(State state, Site site, const Surplus& target);

  Variations& variations_;
  std::vector<Holder> holders_;  // Sorted.
  Experiment experiment_;
  uint64_t most_work_ = 0;
  uint32_t n_steps_ = 0;
  uint32_t n_offers_ = 0;  // Counts that have been tried.
};

}  // namespace gyre::air
