// Vectors of BabyBear, in the manner of m31_inl.hpp.

#if defined(GYRE_PACKED_BABY_BEAR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GYRE_PACKED_BABY_BEAR_INL
#undef GYRE_PACKED_BABY_BEAR_INL
#else
#define GYRE_PACKED_BABY_BEAR_INL
#endif

#include "gyre/math/packed/m31_inl.hpp"
#include "gyre/math/poseidon2_constants.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

HWY_BEFORE_NAMESPACE();
namespace gyre::packed::HWY_NAMESPACE {

struct PackedBabyBear {
  class Sum;

  PackedWord value;

  static Words modulus() { return hn::Set(kWords, BabyBear::kModulus); }
  static PackedBabyBear splat(BabyBear x) { return {PackedWord(x.value)}; }

  static PackedBabyBear reduce_once(Words x) { return {PackedWord(hn::Min(x, x - modulus()))}; }
  static PackedBabyBear raise(Words x) { return {PackedWord(hn::Min(x, x + modulus()))}; }

  // In the low halves, the multiples of p that clear the low words of x.
  static Words clearing_multiples(Wides x) {
    return hn::BitCast(
        kWords, hn::MulEven(hn::BitCast(kWords, x), hn::Set(kWords, BabyBear::kMinusInverse)));
  }

  static PackedBabyBear divide_by_radix(Wides even, Wides odd) {
    return reduce_once(high_halves(even + hn::MulEven(clearing_multiples(even), modulus()),
                                   odd + hn::MulEven(clearing_multiples(odd), modulus())));
  }
};

inline PackedBabyBear operator+(PackedBabyBear a, PackedBabyBear b) {
  return PackedBabyBear::reduce_once(a.value.lanes + b.value.lanes);
}

inline PackedBabyBear operator-(PackedBabyBear a, PackedBabyBear b) {
  return PackedBabyBear::raise(a.value.lanes - b.value.lanes);
}

inline PackedBabyBear operator*(PackedBabyBear a, const PackedTwiddle& b) {
  return PackedBabyBear::divide_by_radix(hn::MulEven(a.value.lanes, b.even.lanes),
                                         hn::MulEven(odd_lanes(a.value.lanes), b.odd.lanes));
}

inline PackedBabyBear operator*(PackedBabyBear a, PackedBabyBear b) {
  return a * twiddle_from(b.value.lanes);
}

inline void butterfly(PackedBabyBear& a, PackedBabyBear& b, const PackedTwiddle& twiddle) {
  const PackedBabyBear product = b * twiddle;
  b = a - product;
  a = a + product;
}

// The dropped bits times 15·2^(27 - log) are those bits at the top, less a sixteenth.
inline PackedBabyBear divide_by_power_of_two(PackedBabyBear a, uint32_t log) {
  const Words dropped = hn::ShiftLeftSame(a.value.lanes, static_cast<int>(32 - log));
  return PackedBabyBear::raise(hn::ShiftRightSame(a.value.lanes, static_cast<int>(log)) -
                               hn::ShiftRight<1>(dropped) + hn::ShiftRight<5>(dropped));
}

// As `signed_product`, from even lanes to the high halves.
inline Wides signed_products(Words a, Words b) {
  const auto multiply = [](Words x, Words y) HWY_ATTR {
    const hn::ScalableTag<int32_t> signed_words;
    return hn::BitCast(kWides,
                       hn::MulEven(hn::BitCast(signed_words, x), hn::BitCast(signed_words, y)));
  };
  const Wides wide = multiply(a, b);
  return wide + multiply(PackedBabyBear::clearing_multiples(wide), PackedBabyBear::modulus());
}

inline Wides seventh_powers(Words first) {
  const Words second = odd_lanes(hn::BitCast(kWords, signed_products(first, first)));
  return signed_products(odd_lanes(hn::BitCast(kWords, signed_products(second, first))),
                         odd_lanes(hn::BitCast(kWords, signed_products(second, second))));
}

// Of signed words between -p and p.
inline PackedBabyBear seventh_power(Words x) {
  return PackedBabyBear::raise(high_halves(seventh_powers(x), seventh_powers(odd_lanes(x))));
}

inline PackedBabyBear sbox(PackedBabyBear x, RoundConstant constant) {
  return seventh_power(x.value.lanes + hn::Set(kWords, static_cast<uint32_t>(constant.negative)));
}

class PackedBabyBear::Sum {
 public:
  Sum() : even_(hn::Zero(kWides)), odd_(hn::Zero(kWides)) {}
  explicit Sum(PackedBabyBear start) : Sum() { add(start, BabyBear::one()); }

  void add(PackedBabyBear a, PackedBabyBear b) {
    add_lanes(a, b.value.lanes, odd_lanes(b.value.lanes));
  }
  void add(PackedBabyBear a, BabyBear b) {
    add_lanes(a, hn::Set(kWords, b.value), hn::Set(kWords, b.value));
  }

  void make_room() {
    even_ = shrink(even_);
    odd_ = shrink(odd_);
  }

  PackedBabyBear total() const { return divide_by_radix(reduce_high(even_), reduce_high(odd_)); }

 private:
  static Wides shrink(Wides x) {
    return hn::MulEven(odd_lanes(hn::BitCast(kWords, x)), hn::Set(kWords, BabyBear::kRadix)) +
           (x & hn::Set(kWides, 0xffffffff));
  }

  static Wides reduce_high(Wides x) {
    const Words words = hn::BitCast(kWords, x);
    const Words high_modulus =
        hn::BitCast(kWords, hn::Set(kWides, uint64_t{BabyBear::kModulus} << 32));
    return hn::BitCast(kWides, hn::Min(words, words - high_modulus));
  }

  void add_lanes(PackedBabyBear a, Words b_even, Words b_odd) {
    even_ = even_ + hn::MulEven(a.value.lanes, b_even);
    odd_ = odd_ + hn::MulEven(odd_lanes(a.value.lanes), b_odd);
  }

  Wides even_;
  Wides odd_;
};

// A Fermat inverse, for tapes.
inline PackedBabyBear inverse(PackedBabyBear x) {
  PackedBabyBear result = x;
  for (uint32_t bit = 30; bit-- > 0;) {
    result = result * result;
    if (((BabyBear::kModulus - 2) >> bit & 1) != 0) result = result * x;
  }
  return result;
}

}  // namespace gyre::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
