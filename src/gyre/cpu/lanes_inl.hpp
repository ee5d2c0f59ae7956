// The two kinds of lanes that every CPU kernel is a template over: `Vector`, of the Highway target
// being compiled, and `Scalar`, for columns shorter than a vector and processors without any.
// Highway includes this header once for each target.

#if defined(GYRE_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GYRE_CPU_LANES_INL
#undef GYRE_CPU_LANES_INL
#else
#define GYRE_CPU_LANES_INL
#endif

#include <hwy/highway.h>

#include "gyre/math/matrix_view.hpp"
#include "gyre/math/packed/m31_inl.hpp"
#include "gyre/math/twiddles.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
using namespace packed::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)
#endif

struct Scalar {
  using Word = uint32_t;
  using Single = M31;
  using Element = M31;
  using Twiddle = uint32_t;
  using Sum = ProductSum;
  static constexpr size_t kCount = 1;

  static Word load(const uint32_t* from) { return *from; }
  static void store(Word word, uint32_t* to) { *to = word; }
  static Word load_lifted(const uint32_t* column, size_t row, uint32_t log_gap) {
    return column[lifted_row(static_cast<uint32_t>(row), log_gap)];
  }
  static Word ascending_from(uint32_t first) { return first; }
  static bool any_zero(Word word, uint32_t mask) { return (word & mask) == 0; }

  // Even rows from the first, and odd rows from the second.
  static Word alternate(Word even, Word odd, size_t row) { return row % 2 == 0 ? even : odd; }

  // From a run of 2·kCount words to its even and its odd ones, and back.
  static void deinterleave(Word& /*a*/, Word& /*b*/) {}
  static void interleave(Word& /*a*/, Word& /*b*/) {}

  static Twiddle same_twiddle(uint32_t entry) { return entry; }
  // Those of kCount >> log_repeats successive blocks, repeated to fill the lanes.
  static Twiddle block_twiddles(const uint32_t* table, size_t node, uint32_t /*log_repeats*/ = 0) {
    return table[node];
  }
  static Twiddle pair_twiddles(const uint32_t* table, size_t node) {
    return pair_twiddle(table, static_cast<uint32_t>(node));
  }
  static M31 add_lanes(M31 value) { return value; }
};

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

using Vector = Scalar;

#else

struct Vector {
  using Word = PackedWord;
  using Single = M31;
  using Element = PackedM31;
  using Twiddle = PackedTwiddle;
  using Sum = PackedSum;
  static constexpr size_t kCount = hn::MaxLanes(kWords);

  static Word load(const uint32_t* from) { return Word(hn::LoadU(kWords, from)); }
  static void store(Word word, uint32_t* to) { hn::StoreU(word.lanes, kWords, to); }

  static Word load_lifted(const uint32_t* column, size_t row, uint32_t log_gap) {
    if (log_gap == 0) return load(column + row);
    const Words lane = hn::Iota(kWords, 0);
    const Words one = hn::Set(kWords, 1);
    const Words source =
        hn::AndNot(one, hn::ShiftRightSame(lane, static_cast<int>(log_gap))) | (lane & one);
    return Word(permuted(column + lifted_row(static_cast<uint32_t>(row), log_gap), source));
  }

  static Word ascending_from(uint32_t first) {
    return Word(hn::Iota(kWords, 0) + hn::Set(kWords, first));
  }

  static bool any_zero(Word word, uint32_t mask) {
    return !hn::AllFalse(kWords, (word.lanes & hn::Set(kWords, mask)) == hn::Zero(kWords));
  }

  static Word alternate(Word even, Word odd, size_t /*row*/) {
    return Word(hn::OddEven(odd.lanes, even.lanes));
  }

  static void deinterleave(Word& a, Word& b) {
    const Words even = hn::ConcatEven(kWords, b.lanes, a.lanes);
    b.lanes = hn::ConcatOdd(kWords, b.lanes, a.lanes);
    a.lanes = even;
  }

  static void interleave(Word& a, Word& b) {
#if HWY_TARGET <= HWY_AVX3
    const __m512i first = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i second = _mm512_add_epi32(first, _mm512_set1_epi32(8));
    const Words low{_mm512_permutex2var_epi32(a.lanes.raw, first, b.lanes.raw)};
    b.lanes = Words{_mm512_permutex2var_epi32(a.lanes.raw, second, b.lanes.raw)};
    a.lanes = low;
#else
    // Highway interleaves within blocks of 128 bits.
    const Words low = hn::InterleaveLower(kWords, a.lanes, b.lanes);
    const Words high = hn::InterleaveUpper(kWords, a.lanes, b.lanes);
    a.lanes = kCount == 4 ? low : hn::ConcatLowerLower(kWords, high, low);
    b.lanes = kCount == 4 ? high : hn::ConcatUpperUpper(kWords, high, low);
#endif
  }

  static Twiddle same_twiddle(uint32_t entry) { return {Word(entry), Word(entry)}; }

  static Twiddle block_twiddles(const uint32_t* table, size_t node, uint32_t log_repeats = 0) {
    if (kCount >> log_repeats == 1) return same_twiddle(table[node]);
    if (log_repeats == 0) return twiddle_from(hn::LoadU(kWords, table + node));
    const auto last = static_cast<uint32_t>((kCount >> log_repeats) - 1);
    return twiddle_from(permuted(table + node, hn::Iota(kWords, 0) & hn::Set(kWords, last)));
  }

  // As `pair_twiddle`.
  static Twiddle pair_twiddles(const uint32_t* table, size_t node) {
    const Words lane = hn::Iota(kWords, 0);
    const Words one = hn::Set(kWords, 1);
    const Words entries = permuted(table + node / 2, hn::ShiftRight<1>(lane) ^ one);
    const auto negated = hn::TestBit(lane ^ hn::ShiftRight<1>(lane), one);
    return twiddle_from(entries ^ hn::IfThenElseZero(negated, hn::Set(kWords, negate_doubled(0))));
  }

  static M31 add_lanes(Element value) {
    const Wides pairs = hn::BitCast(kWides, value.value.lanes);
    const Wides sums = hn::ShiftRight<32>(pairs) + (pairs & hn::Set(kWides, 0xffffffff));
    return M31::reduce(hn::GetLane(hn::SumOfLanes(kWides, sums)));
  }

 private:
  static Words permuted(const uint32_t* from, Words source_lanes) {
    return hn::TableLookupLanes(hn::LoadU(kWords, from), hn::IndicesFromVec(kWords, source_lanes));
  }
};

#endif

template <class L>
using ExtOf = Qm31Of<typename L::Element>;

template <class L>
HWY_INLINE typename L::Element splat(M31 value) {
  return {typename L::Word(value.value)};
}

template <class L>
HWY_INLINE Cm31Of<typename L::Element> splat(const CM31& value) {
  return {splat<L>(value.re), splat<L>(value.im)};
}

template <class L>
HWY_INLINE ExtOf<L> splat(const QM31& value) {
  return {{splat<L>(value[0]), splat<L>(value[1]), splat<L>(value[2]), splat<L>(value[3])}};
}

template <class L>
HWY_INLINE ExtOf<L> load_ext(ConstMatrixView columns, size_t row, uint32_t log_gap = 0) {
  ExtOf<L> value;
  GYRE_UNROLL
  for (size_t k = 0; k < 4; ++k) value[k].value = L::load_lifted(columns.column(k), row, log_gap);
  return value;
}

template <class L>
HWY_INLINE void store_ext(const ExtOf<L>& value, MatrixView columns, size_t row) {
  GYRE_UNROLL
  for (size_t k = 0; k < 4; ++k) L::store(value[k].value, columns.column(k) + row);
}

}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
