// The lanes of lanes_inl.hpp, over BabyBear.

#if defined(GYRE_CPU_BABY_BEAR_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GYRE_CPU_BABY_BEAR_LANES_INL
#undef GYRE_CPU_BABY_BEAR_LANES_INL
#else
#define GYRE_CPU_BABY_BEAR_LANES_INL
#endif

#include "gyre/cpu/lanes_inl.hpp"
#include "gyre/math/packed/baby_bear_inl.hpp"
#include "gyre/math/planes.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {

struct BearScalar : Scalar {
  using Single = BabyBear;
  using Element = BabyBear;
  using Sum = BabyBear::Sum;
};

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
using BearVector = BearScalar;
#else
struct BearVector : Vector {
  using Single = BabyBear;
  using Element = PackedBabyBear;
  using Sum = PackedBabyBear::Sum;
};
#endif

using Bears = BearVector::Element;
inline constexpr size_t kLanes = BearVector::kCount;

inline Bears load_bears(const uint32_t* from) { return {BearVector::load(from)}; }
inline void store_bears(Bears values, uint32_t* to) { BearVector::store(values.value, to); }

inline QuarticOf<Bears> load_quartics(ConstPlanesView planes, size_t first) {
  return {{load_bears(planes.plane(0) + first), load_bears(planes.plane(1) + first),
           load_bears(planes.plane(2) + first), load_bears(planes.plane(3) + first)}};
}

inline void store_quartics(const QuarticOf<Bears>& values, PlanesView planes, size_t first) {
  GYRE_UNROLL
  for (size_t k = 0; k < 4; ++k) store_bears(values[k], planes.plane(k) + first);
}

inline Quartic add_lanes(const QuarticOf<Bears>& values) {
  Quartic sum{};
  for (size_t k = 0; k < 4; ++k) {
    uint32_t words[kLanes];
    store_bears(values[k], words);
    uint64_t total = 0;
    for (const uint32_t word : words) total += word;
    sum[k].value = static_cast<uint32_t>(total % BabyBear::kModulus);
  }
  return sum;
}

// Deals Count · kLanes words out to the vectors in turn. Each pass rotates the bits of a word's
// index by one.
template <size_t Count>
HWY_INLINE void load_dealt(const uint32_t* from, Bears (&out)[Count]) {
  GYRE_UNROLL
  for (size_t i = 0; i < Count; ++i) out[i] = load_bears(from + i * kLanes);
  GYRE_UNROLL
  for (size_t done = 1; done < Count; done *= 2) {
    Bears next[Count];
    GYRE_UNROLL
    for (size_t i = 0; i < Count / 2; ++i) {
      next[i] = out[2 * i];
      next[Count / 2 + i] = out[2 * i + 1];
      BearVector::deinterleave(next[i].value, next[Count / 2 + i].value);
    }
    GYRE_UNROLL
    for (size_t i = 0; i < Count; ++i) out[i] = next[i];
  }
}

// Undoes `load_dealt`, and spoils the values.
template <size_t Count>
HWY_INLINE void store_dealt(Bears (&values)[Count], uint32_t* to) {
  GYRE_UNROLL
  for (size_t done = 1; done < Count; done *= 2) {
    Bears next[Count];
    GYRE_UNROLL
    for (size_t i = 0; i < Count / 2; ++i) {
      next[2 * i] = values[i];
      next[2 * i + 1] = values[Count / 2 + i];
      BearVector::interleave(next[2 * i].value, next[2 * i + 1].value);
    }
    GYRE_UNROLL
    for (size_t i = 0; i < Count; ++i) values[i] = next[i];
  }
  GYRE_UNROLL
  for (size_t i = 0; i < Count; ++i) store_bears(values[i], to + i * kLanes);
}

// The pairs from number `first`.
inline void load_pairs(ConstPlanesView planes, size_t first, QuarticOf<Bears> (&pair)[2]) {
  GYRE_UNROLL
  for (size_t k = 0; k < 4; ++k) {
    Bears dealt[2];
    load_dealt(planes.plane(k) + 2 * first, dealt);
    pair[0][k] = dealt[0];
    pair[1][k] = dealt[1];
  }
}

}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
