#include "gyre/math/hash.hpp"

#include <algorithm>

#include "gyre/math/packed/poseidon2_ifma.hpp"
#include "gyre/math/poseidon2.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/math/packed/poseidon2.cpp"
#include <hwy/foreach_target.h>

#include "gyre/math/packed/baby_bear_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::packed::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

void permute(std::array<BabyBear, 16>& state) {
  BabyBear words[kPoseidon2Width];
  std::ranges::copy(state, words);
  poseidon2(words);
  std::ranges::copy(words, state.begin());
}

void permute_each(std::span<std::array<BabyBear, 16>> states) {
  for (std::array<BabyBear, 16>& state : states) permute(state);
}

#else

constexpr size_t kLanes = hn::MaxLanes(kWords);
constexpr size_t kVectors = kPoseidon2Width / kLanes;

using State = PackedBabyBear[kVectors];

PackedBabyBear packed(Words words) { return {PackedWord(words)}; }

template <class Word>
Words load(const Word* from) {
  return hn::LoadU(kWords, reinterpret_cast<const uint32_t*>(from));
}

// In every group of four lanes, the sum of the state's groups.
PackedBabyBear add_groups(const State& state) {
  PackedBabyBear sum = state[0];
  GYRE_UNROLL
  for (size_t i = 1; i < kVectors; ++i) sum = sum + state[i];
  GYRE_UNROLL
  for (uint32_t distance = 4; distance < kLanes; distance *= 2) {
    const auto others = hn::IndicesFromVec(kWords, hn::Iota(kWords, 0) ^ hn::Set(kWords, distance));
    sum = sum + packed(hn::TableLookupLanes(sum.value.lanes, others));
  }
  return sum;
}

void mix_groups(State& state) {
  GYRE_UNROLL
  for (PackedBabyBear& x : state) {
    const PackedBabyBear next = packed(hn::Shuffle0321(x.value.lanes));
    const PackedBabyBear pairs = x + next;
    x = (pairs + packed(hn::Shuffle1032(pairs.value.lanes))) + (pairs + next);
  }
  const PackedBabyBear sum = add_groups(state);
  GYRE_UNROLL
  for (PackedBabyBear& x : state) x = x + sum;
}

void full_rounds(State& state, size_t first) {
  for (size_t round = first; round < first + 4; ++round) {
    GYRE_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      const Words constants = load(kFullRoundConstants<> + round * kPoseidon2Width + i * kLanes);
      state[i] = seventh_power(state[i].value.lanes + constants);
    }
    mix_groups(state);
  }
}

// The first word is held apart, where its S-box is quickest, and its lane stays zero.
void partial_rounds(State& state) {
  static constexpr std::array<BabyBear, kPoseidon2Width> kDiagonal = [] {
    std::array<BabyBear, kPoseidon2Width> entries{};
    for (size_t i = 1; i < kPoseidon2Width; ++i) entries[i] = diagonal_entry(i);
    return entries;
  }();
  const auto is_first = hn::FirstN(kWords, 1);
  BabyBear first{hn::GetLane(state[0].value.lanes)};
  for (const RoundConstant constant : kPartialRoundConstants<>) {
    state[0] = packed(hn::IfThenZeroElse(is_first, state[0].value.lanes));
    PackedBabyBear sums = add_groups(state);
    sums = sums + packed(hn::Shuffle1032(sums.value.lanes));
    sums = sums + packed(hn::Shuffle2301(sums.value.lanes));
    const BabyBear others{hn::GetLane(sums.value.lanes)};
    const BabyBear boxed = gyre::sbox(first, constant);
    first = others - boxed;
    GYRE_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      state[i] =
          state[i] * packed(load(&kDiagonal[i * kLanes])) + sums + PackedBabyBear::splat(boxed);
    }
  }
  state[0] = packed(hn::IfThenElse(is_first, hn::Set(kWords, first.value), state[0].value.lanes));
}

HWY_FLATTEN void permute(std::array<BabyBear, 16>& words) {
  if (kVectors == 1 && try_permute_with_ifma(words)) return;
  State state;
  GYRE_UNROLL
  for (size_t i = 0; i < kVectors; ++i) state[i] = packed(load(&words[i * kLanes]));
  mix_groups(state);
  full_rounds(state, 0);
  partial_rounds(state);
  full_rounds(state, 4);
  GYRE_UNROLL
  for (size_t i = 0; i < kVectors; ++i)
    hn::StoreU(state[i].value.lanes, kWords, &words[i * kLanes].value);
}

HWY_FLATTEN void permute_each(std::span<std::array<BabyBear, 16>> states) {
  for (size_t first = 0; first < states.size(); first += kLanes) {
    const size_t count = std::min(kLanes, states.size() - first);
    uint32_t words[kPoseidon2Width][kLanes] = {};
    for (size_t lane = 0; lane < count; ++lane) {
      for (size_t i = 0; i < kPoseidon2Width; ++i) words[i][lane] = states[first + lane][i].value;
    }
    PackedBabyBear state[kPoseidon2Width];
    for (size_t i = 0; i < kPoseidon2Width; ++i) state[i] = packed(load(words[i]));
    poseidon2(state);
    for (size_t i = 0; i < kPoseidon2Width; ++i) hn::StoreU(state[i].value.lanes, kWords, words[i]);
    for (size_t lane = 0; lane < count; ++lane) {
      for (size_t i = 0; i < kPoseidon2Width; ++i) states[first + lane][i].value = words[i][lane];
    }
  }
}

#endif

}  // namespace
}  // namespace gyre::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::packed {

HWY_EXPORT(permute);
HWY_EXPORT(permute_each);

void permute_poseidon2(std::array<BabyBear, 16>& state) { HWY_DYNAMIC_DISPATCH(permute)(state); }

void permute_poseidon2_each(std::span<std::array<BabyBear, 16>> states) {
  HWY_DYNAMIC_DISPATCH(permute_each)(states);
}

}  // namespace gyre::packed
#endif
