#include "gyre/swirl/transcript.hpp"

#include "gyre/math/hash.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::swirl {

void Transcript::run_permutation() {
  permute(state_);
  n_absorbed_ = 0;
  n_unsampled_ = kPoseidon2Rate;
}

void Transcript::observe(BabyBear value) {
  state_[n_absorbed_++] = value;
  if (n_absorbed_ == kPoseidon2Rate) run_permutation();
}

// From the last word of the rate downward, as upstream does.
BabyBear Transcript::sample_base() {
  if (n_absorbed_ != 0 || n_unsampled_ == 0) run_permutation();
  return state_[--n_unsampled_];
}

Quartic Transcript::sample() {
  Quartic value;
  for (BabyBear& coordinate : value.coordinates) coordinate = sample_base();
  return value;
}

uint32_t Transcript::sample_bits(uint32_t n_bits) {
  return sample_base().integer() & ((1U << n_bits) - 1);
}

bool Transcript::check_witness(uint32_t n_bits, BabyBear witness) {
  if (n_bits == 0) return true;
  observe(witness);
  return sample_bits(n_bits) == 0;
}

uint32_t Transcript::least_witness(uint32_t n_bits) const {
  std::array<SpongeState, 16> states;
  for (uint32_t first = 0;; first += states.size()) {
    states.fill(state_);
    for (uint32_t i = 0; i < states.size(); ++i) states[i][n_absorbed_] = BabyBear::from(first + i);
    packed::permute_poseidon2_each(states);
    for (uint32_t i = 0; i < states.size(); ++i) {
      if (states[i][kPoseidon2Rate - 1].integer() % (1U << n_bits) == 0) return first + i;
    }
  }
}

void observe_statement(Transcript& transcript, const Key& key, const Digest& common_root,
                       const Claims& tables) {
  transcript.observe_all(key.hash);
  transcript.observe_all(common_root);
  for (size_t i = 0; i < key.tables.size(); ++i) {
    const TableKey& table = key.tables[i];
    const std::optional<TableClaim>& claim = tables[i];
    if (!table.is_required) transcript.observe(BabyBear::from(claim ? 1 : 0));
    if (!claim) continue;
    if (table.preprocessed) {
      transcript.observe_all(table.preprocessed->root);
    } else {
      transcript.observe(BabyBear::from(claim->log_rows));
    }
    for (const Digest& root : claim->cached_roots) transcript.observe_all(root);
    transcript.observe_all(claim->public_values);
  }
}

void observe_children(Transcript& transcript, const GkrLayer& layer) {
  for (size_t child = 0; child < 2; ++child) {
    transcript.observe(layer.numerators[child]);
    transcript.observe(layer.denominators[child]);
  }
}

std::vector<Quartic> stacked_openings(const Layout& layout,
                                      std::span<const TableOpenings> openings) {
  std::vector<Quartic> values;
  for (const CommitmentLayout& commitment : layout.commitments) {
    for (const StackedPart& part : commitment.parts) {
      for (const Quartic& value : openings[part.trace][part.part]) {
        values.push_back(value);
        if (!layout.traces[part.trace].key->reads_next) values.emplace_back();
      }
    }
  }
  return values;
}

}  // namespace gyre::swirl
