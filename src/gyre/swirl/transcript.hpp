#pragma once

// The Fiat-Shamir transcript, and the messages whose order in it differs from their order in a
// proof.

#include <span>
#include <vector>

#include "gyre/swirl/hashing.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/proof.hpp"

namespace gyre::swirl {

// OpenVM's duplex sponge.
class Transcript {
 public:
  Transcript() = default;
  // Resumes one. Fewer than eight words are absorbed, and at most eight unsampled.
  Transcript(const SpongeState& state, uint32_t n_absorbed, uint32_t n_unsampled)
      : state_(state), n_absorbed_(n_absorbed), n_unsampled_(n_unsampled) {}

  void observe(BabyBear value);
  void observe(const Quartic& value) { observe_all(value.coordinates); }
  template <class Range>
  void observe_all(const Range& values) {
    for (const auto& value : values) observe(value);
  }

  BabyBear sample_base();
  Quartic sample();
  uint32_t sample_bits(uint32_t n_bits);  // At most 30.

  // With no bits any witness passes, and the transcript is left as it was.
  bool check_witness(uint32_t n_bits, BabyBear witness);

  // Searches on the calling thread, so it is for a few bits.
  uint32_t least_witness(uint32_t n_bits) const;

  // What a search for a witness needs: the next value overwrites this word of the state.
  const SpongeState& state() const { return state_; }
  uint32_t position() const { return n_absorbed_; }
  uint32_t n_unsampled() const { return n_unsampled_; }

 private:
  void run_permutation();

  SpongeState state_{};
  uint32_t n_absorbed_ = 0;
  uint32_t n_unsampled_ = 0;
};

// All that comes before the first challenge.
void observe_statement(Transcript& transcript, const Key& key, const Digest& common_root,
                       const Claims& tables);

void observe_children(Transcript& transcript, const GkrLayer& layer);

// The opened values, commitment by commitment. Each column has two: one on its own row, and one on
// the next, which is zero if its table does not read that row.
std::vector<Quartic> stacked_openings(const Layout& layout,
                                      std::span<const TableOpenings> openings);

}  // namespace gyre::swirl
