// Vectors of words and of M31, with the operations of their scalar twins, so that the
// templates of math/ compile for both. Highway includes this header once for each target.
//
// Nothing here is forced inline: those templates belong to no target until they are inlined into a
// kernel. Kernels are flattened instead.

#if defined(GYRE_PACKED_M31_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GYRE_PACKED_M31_INL
#undef GYRE_PACKED_M31_INL
#else
#define GYRE_PACKED_M31_INL
#endif

#include <hwy/highway.h>

#include "gyre/math/m31.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

HWY_BEFORE_NAMESPACE();
namespace gyre::packed::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<uint32_t> kWords;
inline constexpr hn::ScalableTag<uint64_t> kWides;
using Words = hn::Vec<hn::ScalableTag<uint32_t>>;
using Wides = hn::Vec<hn::ScalableTag<uint64_t>>;

struct PackedWord {
  Words lanes;

  // A defaulted one would belong to no target, and could not call NEON's.
  PackedWord() {}  // NOLINT(modernize-use-equals-default)
  explicit PackedWord(Words words) : lanes(words) {}
  explicit PackedWord(uint32_t word) : lanes(hn::Set(kWords, word)) {}
};

inline PackedWord operator+(PackedWord a, PackedWord b) { return PackedWord(a.lanes + b.lanes); }
inline PackedWord operator^(PackedWord a, PackedWord b) { return PackedWord(a.lanes ^ b.lanes); }

template <int Bits>
inline PackedWord rotate_right(PackedWord x) {
#if HWY_TARGET > HWY_AVX3
  // Without a rotate instruction, one byte shuffle beats two shifts and an or.
  if constexpr (Bits % 8 == 0) {
    constexpr uint32_t kFirst = 0x03020100U >> Bits | 0x03020100U << (32 - Bits);
    alignas(16) static constexpr uint32_t kSources[4] = {kFirst, kFirst + 0x04040404,
                                                         kFirst + 0x08080808, kFirst + 0x0c0c0c0c};
    return PackedWord(hn::TableLookupBytes(x.lanes, hn::LoadDup128(kWords, kSources)));
  }
#endif
  return PackedWord(hn::RotateRight<Bits>(x.lanes));
}

struct PackedM31 {
  PackedWord value;
};

inline Words modulus() { return hn::Set(kWords, M31::kModulus); }
inline PackedM31 reduce_once(Words x) { return {PackedWord(hn::Min(x, x - modulus()))}; }

inline PackedWord reduce_word(PackedWord x) {
  return reduce_once((x.lanes & modulus()) + hn::ShiftRight<31>(x.lanes)).value;
}

inline PackedM31 operator+(PackedM31 a, PackedM31 b) {
  return reduce_once(a.value.lanes + b.value.lanes);
}

inline PackedM31 operator-(PackedM31 a, PackedM31 b) {
  const Words difference = a.value.lanes - b.value.lanes;
  return {PackedWord(hn::Min(difference, difference + modulus()))};
}

inline PackedM31 operator-(PackedM31 a) { return PackedM31{PackedWord(0U)} - a; }

inline PackedM31 divide_by_power_of_two(PackedM31 a, uint32_t log) {
  const Words x = a.value.lanes;
  return {PackedWord(hn::ShiftRightSame(x, static_cast<int>(log)) |
                     (hn::ShiftLeftSame(x, static_cast<int>(31 - log)) & modulus()))};
}

// Products are of even lanes only, so the odd lanes take a second turn, and then the halves of both
// are merged. AVX-512 merges with one masked shuffle.
inline Words odd_lanes(Words x) { return hn::DupOdd(x); }

inline Words low_halves(Wides even, Wides odd) {
#if HWY_TARGET <= HWY_AVX3
  return Words{_mm512_mask_shuffle_epi32(even.raw, 0xaaaa, odd.raw, _MM_PERM_CCAA)};
#else
  return hn::OddEven(hn::DupEven(hn::BitCast(kWords, odd)), hn::BitCast(kWords, even));
#endif
}

inline Words high_halves(Wides even, Wides odd) {
#if HWY_TARGET <= HWY_AVX3
  return Words{_mm512_mask_shuffle_epi32(odd.raw, 0x5555, even.raw, _MM_PERM_DDBB)};
#else
  return hn::OddEven(hn::BitCast(kWords, odd), hn::DupOdd(hn::BitCast(kWords, even)));
#endif
}

// A factor as a twiddle table holds it, ready for both turns.
struct PackedTwiddle {
  PackedWord even;
  PackedWord odd;
};

inline PackedTwiddle twiddle_from(Words entries) {
  return {PackedWord(entries), PackedWord(odd_lanes(entries))};
}

inline PackedM31 multiply_by_doubled(PackedM31 a, const PackedTwiddle& doubled) {
  const Wides even = hn::MulEven(a.value.lanes, doubled.even.lanes);
  const Wides odd = hn::MulEven(odd_lanes(a.value.lanes), doubled.odd.lanes);
  return reduce_once(high_halves(even, odd) + hn::ShiftRight<1>(low_halves(even, odd)));
}

inline PackedM31 operator*(PackedM31 a, PackedM31 b) {
  return multiply_by_doubled(a, twiddle_from(b.value.lanes + b.value.lanes));
}

inline PackedM31 inverse(PackedM31 x) { return fermat_inverse(x); }

// As ProductSum.
class PackedSum {
 public:
  PackedSum() : even_(hn::Zero(kWides)), odd_(hn::Zero(kWides)) {}
  explicit PackedSum(PackedM31 start)
      : even_(hn::BitCast(kWides, start.value.lanes) & hn::Set(kWides, M31::kModulus)),
        odd_(hn::ShiftRight<32>(hn::BitCast(kWides, start.value.lanes))) {}

  void add(PackedM31 a, PackedM31 b) { add_lanes(a, b.value.lanes, odd_lanes(b.value.lanes)); }
  void add(PackedM31 a, M31 b) { add_lanes(a, hn::Set(kWords, b.value), hn::Set(kWords, b.value)); }

  void make_room() {
    even_ = shrink(even_);
    odd_ = shrink(odd_);
  }

  PackedM31 total() const {
    const Wides even = shrink(even_);
    const Wides odd = shrink(odd_);
    return reduce_once((low_halves(even, odd) & modulus()) +
                       low_halves(hn::ShiftRight<31>(even), hn::ShiftRight<31>(odd)));
  }

 private:
  // Below 2^33 + 2^31, which leaves as much room as M31::shrink.
  static Wides shrink(Wides x) {
    return hn::ShiftRight<31>(x) + (x & hn::Set(kWides, M31::kModulus));
  }

  void add_lanes(PackedM31 a, Words b_even, Words b_odd) {
    even_ = even_ + hn::MulEven(a.value.lanes, b_even);
    odd_ = odd_ + hn::MulEven(odd_lanes(a.value.lanes), b_odd);
  }

  Wides even_;
  Wides odd_;
};

inline PackedM31 dot(PackedM31 a0, PackedM31 b0, PackedM31 a1, PackedM31 b1) {
  PackedSum sum;
  sum.add(a0, b0);
  sum.add(a1, b1);
  return sum.total();
}

inline PackedM31 dot(PackedM31 a0, PackedM31 b0, PackedM31 a1, PackedM31 b1, PackedM31 a2,
                     PackedM31 b2, PackedM31 a3, PackedM31 b3) {
  PackedSum sum;
  sum.add(a0, b0);
  sum.add(a1, b1);
  sum.add(a2, b2);
  sum.add(a3, b3);
  return sum.total();
}

}  // namespace gyre::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
