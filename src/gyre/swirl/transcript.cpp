#include "gyre/swirl/transcript.hpp"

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

}  // namespace gyre::swirl
