// The counts of lookups whose count is "auto". An *offer* is one row of such a lookup.

#include <algorithm>
#include <atomic>
#include <bit>

#include "gyre/air/check/check.hpp"
#include "gyre/air/compute/compute.hpp"

namespace gyre::air {
namespace {

// Finds the first offer of a tuple. It is asked for every use, so it is a flat table.
class OfferIndex {
 public:
  static constexpr size_t kNone = SIZE_MAX;

  explicit OfferIndex(std::span<const uint64_t> fingerprints)
      : slots_(std::bit_ceil(4 * fingerprints.size() + 1)) {
    for (size_t offer = 0; offer < fingerprints.size(); ++offer) {
      Slot& slot = slots_[place_of(fingerprints[offer])];
      if (slot.offer == kNone) slot = {fingerprints[offer], offer};
    }
  }

  size_t find(uint64_t fingerprint) const { return slots_[place_of(fingerprint)].offer; }

 private:
  struct Slot {
    uint64_t fingerprint = 0;
    size_t offer = kNone;
  };

  size_t place_of(uint64_t fingerprint) const {
    const size_t mask = slots_.size() - 1;
    size_t place = fingerprint & mask;
    while (slots_[place].offer != kNone && slots_[place].fingerprint != fingerprint) {
      place = (place + 1) & mask;
    }
    return place;
  }

  std::vector<Slot> slots_;
};

class Counter {
 public:
  Counter(const Witness& witness, std::span<io::HostTable* const> traces)
      : air_(*witness.air), is_counted_(air_.buses.size()) {
    for (size_t i = 0; i < traces.size(); ++i) {
      for (const Lookup& lookup : witness.tables[i].table->lookups) {
        if (!lookup.uses) continue;
        is_counted_[lookup.bus] = true;
        columns_.push_back(traces[i]->column(*lookup.uses));
        std::ranges::fill(columns_.back(), 0);
      }
    }
    if (columns_.empty()) return;
    rules_ = lookup_rules(air_, LookupPart::kCountsAndValues, is_counted_);
    witness_ = witness.under(rules_);
  }

  void run() {
    if (columns_.empty()) return;
    std::vector<uint64_t> fingerprints;
    for (const TableValues& values : witness_.tables) add_offers(values, fingerprints);
    const OfferIndex index(fingerprints);
    sums_.resize(fingerprints.size());
    for (const TableValues& values : witness_.tables) add_uses(values, index);
    size_t offer = 0;
    for (const std::span<uint32_t> column : columns_) {
      for (uint32_t& cell : column) {
        cell = static_cast<uint32_t>(sums_[offer++] % modulus_of(witness_.field));
      }
    }
  }

 private:
  // The table's lookups on the counted buses that are offers, or that are not.
  std::vector<const Lookup*> lookups_of(const TableValues& values, bool are_offers) const {
    const std::vector<Lookup>& written = air_.tables[witness_.index_of(values)].lookups;
    std::vector<const Lookup*> lookups;
    for (size_t k = 0; k < written.size(); ++k) {
      if (is_counted_[written[k].bus] && written[k].uses.has_value() == are_offers) {
        lookups.push_back(&values.table->lookups[k]);
      }
    }
    return lookups;
  }

  void add_offers(const TableValues& values, std::vector<uint64_t>& fingerprints) const {
    const std::vector<const Lookup*> lookups = lookups_of(values, true);
    if (lookups.empty()) return;
    const size_t begin = fingerprints.size();
    fingerprints.resize(begin + (lookups.size() << values.log_rows));
    for_each_tile(
        witness_, values, [](size_t /*n_workers*/) {},
        [&](const RowEvaluator& tile, size_t /*worker*/) {
          for (size_t k = 0; k < lookups.size(); ++k) {
            uint64_t* out = &fingerprints[begin + (k << values.log_rows) + tile.row_at(0).index];
            for (size_t i = 0; i < tile.tile_rows(); ++i) out[i] = tile.fingerprint(*lookups[k], i);
          }
        });
  }

  // Threads would fight over the sums of a few offers, so each then has its own.
  void add_uses(const TableValues& values, const OfferIndex& index) {
    constexpr size_t kMostPrivateSums = size_t{1} << 18;
    const std::vector<const Lookup*> lookups = lookups_of(values, false);
    if (lookups.empty()) return;
    const bool is_private = sums_.size() <= kMostPrivateSums;
    std::vector<std::vector<uint64_t>> own_sums;
    const auto start = [&](size_t n_workers) {
      if (is_private) own_sums.assign(n_workers, std::vector<uint64_t>(sums_.size()));
    };
    for_each_tile(witness_, values, start, [&](const RowEvaluator& tile, size_t worker) {
      for (const Lookup* lookup : lookups) {
        const std::span<const uint32_t> counts = tile.values_of(lookup->count.root);
        for (size_t i = 0; i < counts.size(); ++i) {
          const size_t offer = index.find(tile.fingerprint(*lookup, i));
          if (offer == OfferIndex::kNone) continue;
          if (is_private) {
            own_sums[worker][offer] += counts[i];
          } else {
            std::atomic_ref(sums_[offer]).fetch_add(counts[i], std::memory_order_relaxed);
          }
        }
      }
    });
    for (const std::vector<uint64_t>& own : own_sums) {
      std::ranges::transform(sums_, own, sums_.begin(), std::plus{});
    }
  }

  const Definition& air_;
  std::vector<bool> is_counted_;  // By bus.
  std::vector<std::span<uint32_t>> columns_;
  Definition rules_;
  Witness witness_;
  std::vector<uint64_t> sums_;  // By offer, in the order of `columns_`.
};

}  // namespace

void count_uses(const Witness& witness, std::span<io::HostTable* const> traces) {
  Counter(witness, traces).run();
}

}  // namespace gyre::air
