#include "gyre/math/packed/poseidon2_ifma.hpp"

#ifdef __x86_64__

#include <immintrin.h>

#include "gyre/math/poseidon2.hpp"

#define GYRE_IFMA [[gnu::target("avx512f,avx512ifma"), gnu::always_inline]] inline

// NOLINTBEGIN(portability-simd-intrinsics)
namespace gyre::packed {
namespace {

// A lane stands for its integer over -2^52, and is below 2^40. Sums therefore need no reduction,
// and a product is below 2p.
using Lanes [[gnu::vector_size(64)]] = long long;  // NOLINT(google-runtime-int)
using Constants = std::array<uint64_t, kPoseidon2Width>;

constexpr uint64_t kModulus = BabyBear::kModulus;
constexpr uint64_t kInverse = 2 - kModulus + (kModulus - 1) * (kModulus - 1);  // Modulo 2^52.
static_assert(kInverse * kModulus << 12 == 1 << 12);
constexpr BabyBear kRadix = -(BabyBear::from(1 << 26) * BabyBear::from(1 << 26));

constexpr uint64_t lane_of(BabyBear value) { return (value * kRadix).integer(); }
constexpr uint64_t lane_of(RoundConstant constant) {
  return lane_of(BabyBear::raise(static_cast<uint32_t>(constant.negative)));
}

// The first vector has two words of each group of four, and the second the other two.
template <class Entry>
constexpr Constants in_lanes(Entry entry) {
  Constants lanes{};
  for (size_t i = 0; i < lanes.size(); ++i) lanes[i / 2 % 2 * 8 + i / 4 * 2 + i % 2] = entry(i);
  return lanes;
}

constexpr auto kFullConstants = [] {
  std::array<Constants, 8> rounds{};
  for (size_t round = 0; round < rounds.size(); ++round) {
    rounds[round] = in_lanes(
        [&](size_t i) { return lane_of(kFullRoundConstants<>[round * kPoseidon2Width + i]); });
  }
  return rounds;
}();

constexpr auto kPartialConstants = [] {
  std::array<uint64_t, kPartialRounds + 1> rounds{};
  for (size_t i = 0; i < kPartialRounds; ++i) rounds[i] = lane_of(kPartialRoundConstants<>[i]);
  return rounds;
}();

constexpr Constants kDiagonal = in_lanes([](size_t i) { return lane_of(diagonal_entry(i)); });

struct State {
  Lanes low;
  Lanes high;
};

GYRE_IFMA Lanes splat(uint64_t value) { return _mm512_set1_epi64(static_cast<int64_t>(value)); }
GYRE_IFMA State load(const Constants& lanes) {
  return {_mm512_loadu_si512(lanes.data()), _mm512_loadu_si512(&lanes[8])};
}

// With its quotient by p at hand, a factor spares a product a third of its delay.
struct Factor {
  GYRE_IFMA explicit Factor(Lanes lanes)
      : value(lanes), quotient(_mm512_madd52lo_epu64(Lanes{}, lanes, splat(kInverse))) {}

  Lanes value;
  Lanes quotient;
};

GYRE_IFMA Lanes times(Lanes a, const Factor& b) {
  const Lanes multiple = _mm512_madd52lo_epu64(Lanes{}, a, b.quotient);
  const Lanes high = _mm512_madd52hi_epu64(Lanes{}, a, b.value);
  return _mm512_madd52hi_epu64(splat(kModulus) - high, multiple, splat(kModulus));
}

GYRE_IFMA Lanes seventh_power(Lanes x) {
  const Factor first(x);
  const Lanes second = times(x, first);
  return times(times(second, Factor(second)), Factor(times(second, first)));
}

GYRE_IFMA Lanes add_neighbours(Lanes x) {
  return x + __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6);
}

GYRE_IFMA Lanes add_groups(Lanes x) {
  const Lanes half = x + __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5);
  return half + __builtin_shufflevector(half, half, 4, 5, 6, 7, 0, 1, 2, 3);
}

// As `mix_fully`: a word of a group becomes the group's sum, plus itself, plus twice the next.
GYRE_IFMA State mix(State x, State constants) {
  const Lanes all = add_neighbours(x.low + x.high);
  const Lanes after_low = __builtin_shufflevector(x.low, x.high, 1, 8, 3, 10, 5, 12, 7, 14);
  const Lanes after_high = __builtin_shufflevector(x.high, x.low, 1, 8, 3, 10, 5, 12, 7, 14);
  const Lanes low = all + (x.low + after_low + after_low);
  const Lanes high = all + (x.high + after_high + after_high);
  return {add_groups(low) + (low + constants.low), add_groups(high) + (high + constants.high)};
}

// The first round's constants are added already.
GYRE_IFMA State full_rounds(State x, size_t first) {
  for (size_t round = first; round < first + 4; ++round) {
    x = mix({seventh_power(x.low), seventh_power(x.high)},
            round + 1 < first + 4 ? load(kFullConstants[round + 1]) : State{});
  }
  return x;
}

// The first word fills a vector of its own, so that only its S-box and a difference lie between two
// rounds.
GYRE_IFMA State partial_rounds(State x) {
  constexpr __mmask8 kOthers = 0xfe;
  const Factor one(splat(lane_of(BabyBear::one())));
  const State diagonal = load(kDiagonal);
  const Factor low_diagonal(diagonal.low);
  const Factor high_diagonal(diagonal.high);
  Lanes first =
      __builtin_shufflevector(x.low, x.low, 0, 0, 0, 0, 0, 0, 0, 0) + splat(kPartialConstants[0]);
  for (size_t round = 1; round <= kPartialRounds; ++round) {
    const Lanes pairs = _mm512_mask_add_epi64(x.high, kOthers, x.high, x.low);
    const Lanes others = times(add_groups(add_neighbours(pairs)), one);
    const Lanes boxed = seventh_power(first);
    first = (others + splat(kPartialConstants[round] + 2 * kModulus)) - boxed;
    x = {(times(x.low, low_diagonal) + others) + boxed,
         (times(x.high, high_diagonal) + others) + boxed};
  }
  return {_mm512_mask_mov_epi64(first, kOthers, x.low), x.high};
}

[[gnu::target("avx512f,avx512ifma")]] void permute(std::array<BabyBear, 16>& words) {
  constexpr __mmask16 kLowWords = 0x5555;
  const Lanes given = _mm512_loadu_si512(words.data());
  const Lanes low_places = _mm512_setr_epi64(0, 1, 4, 5, 8, 9, 12, 13);
  const Factor into(splat(lane_of(BabyBear{1} * kRadix)));
  State x{times(_mm512_maskz_permutexvar_epi32(kLowWords, low_places, given), into),
          times(_mm512_maskz_permutexvar_epi32(kLowWords, low_places + splat(2), given), into)};

  x = partial_rounds(full_rounds(mix(x, load(kFullConstants[0])), 0));
  const State constants = load(kFullConstants[4]);
  x = full_rounds({x.low + constants.low, x.high + constants.high}, 4);

  const Factor out_of(splat(BabyBear::one().value));
  const Lanes places = _mm512_setr_epi32(0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30);
  const Lanes result =
      _mm512_permutex2var_epi32(times(x.low, out_of), places, times(x.high, out_of));
  const Lanes modulus = _mm512_set1_epi32(kModulus);
  const __mmask16 is_large = _mm512_cmpge_epu32_mask(result, modulus);
  _mm512_storeu_si512(words.data(), _mm512_mask_sub_epi32(result, is_large, result, modulus));
}

}  // namespace

bool try_permute_with_ifma(std::array<BabyBear, 16>& state) {
  if (!__builtin_cpu_supports("avx512ifma")) return false;
  permute(state);
  return true;
}

}  // namespace gyre::packed
// NOLINTEND(portability-simd-intrinsics)

#else

bool gyre::packed::try_permute_with_ifma(std::array<BabyBear, 16>& /*state*/) { return false; }

#endif
