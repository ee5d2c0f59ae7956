#include "gyre/kernels/fft.hpp"
#include "gyre/kernels/kernel.hpp"
#include "gyre/math/twiddles.hpp"

namespace gyre::kernels {
namespace {

template <class F>
constexpr bool kIsCircle = kFieldOf<F> == Field::kM31;

GYRE_DEVICE uint32_t high_product(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}

// Over BabyBear the table has each twiddle's *fraction*, which is 2^32 times it over p. A product
// then takes only one high word, as Shoup's does. Values stay below 2p until `settled`.
GYRE_DEVICE void lazy_butterfly(BabyBear& a, BabyBear& b, uint32_t fraction) {
  constexpr uint32_t kModulus = BabyBear::kModulus;
  const uint32_t twiddle = high_product(fraction, kModulus) + 1;
  const uint32_t product = BabyBear::reduce_once(multiply_add_low(high_product(b.value, fraction),
                                                                  0 - kModulus, b.value * twiddle))
                               .value;
  const uint32_t reduced = BabyBear::reduce_once(a.value).value;
  a.value = reduced + product;
  b.value = reduced - product + kModulus;
}

GYRE_DEVICE M31 settled(M31 x) { return x; }
GYRE_DEVICE BabyBear settled(BabyBear x) { return BabyBear::reduce_once(x.value); }

template <bool IsInverse, class F>
GYRE_DEVICE void step(F& a, F& b, uint32_t twiddle) {
  if constexpr (!kIsCircle<F>) {
    lazy_butterfly(a, b, twiddle);
  } else if constexpr (IsInverse) {
    inverse_butterfly(a, b, twiddle);
  } else {
    butterfly(a, b, twiddle);
  }
}

template <class F>
GYRE_DEVICE void exchange(F& a, F& b) {
  const F old = a;
  a = b;
  b = old;
}

template <int Count, class F>
GYRE_DEVICE void load_strided(F (&v)[Count], const uint32_t* from, uint32_t step) {
  GYRE_UNROLL
  for (uint32_t i = 0; i < Count; ++i) v[i].value = from[size_t{i} * step];
}

template <int Count, class F>
GYRE_DEVICE void store_strided(const F (&v)[Count], uint32_t* to, uint32_t step) {
  GYRE_UNROLL
  for (uint32_t i = 0; i < Count; ++i) to[size_t{i} * step] = v[i].value;
}

// The layer that pairs registers 2^Layer apart. Together the registers span block `node`, so their
// twiddles are contiguous in the table.
template <bool IsInverse, bool IsCircle, int Layer, int Count, class F>
GYRE_DEVICE void register_layer(F (&v)[Count], const uint32_t* table, uint32_t node) {
  constexpr int kHalf = 1 << Layer;
  constexpr int kBlocks = Count / (2 * kHalf);
  constexpr int kEntries = IsCircle ? kBlocks / 2 : kBlocks;
  uint32_t entries[kEntries];
  load_words<kEntries>(entries, table + size_t{node} * kEntries);
  GYRE_UNROLL
  for (int i = 0; i < Count; ++i) {
    if ((i & kHalf) != 0) continue;
    const int block = i / (2 * kHalf);
    // As `pair_twiddle`. To negate a twiddle is to swap the butterfly's ends on one side.
    const bool is_negated = IsCircle && ((block ^ block >> 1) & 1) != 0;
    if (is_negated && IsInverse) exchange(v[i], v[i + kHalf]);
    step<IsInverse>(v[i], v[i + kHalf], entries[IsCircle ? (block >> 1) ^ 1 : block]);
    if (is_negated && !IsInverse) exchange(v[i], v[i + kHalf]);
  }
}

// Layers [Low, High) of the registers, less the first `n_skipped` of all.
template <bool IsInverse, bool HasCircle, int Low, int High, int Count, class F>
GYRE_DEVICE void register_layers(F (&v)[Count], const uint32_t* table, uint32_t node,
                                 int n_skipped = 0) {
  if constexpr (Low < High) {
    constexpr int kLayer = IsInverse ? Low : High - 1;
    if (kLayer >= n_skipped)
      register_layer<IsInverse, HasCircle && kLayer == 0, kLayer>(v, table, node);
    register_layers<IsInverse, HasCircle, IsInverse ? Low + 1 : Low, IsInverse ? High : High - 1>(
        v, table, node, n_skipped);
  }
}

// Neighbouring blocks of threads take the same tile of different columns, and so share its
// twiddles.
struct Task {
  uint32_t column;
  uint32_t tile;

  GYRE_DEVICE explicit Task(const FftArgs& args)
      : column(block_index() % args.in.n_columns), tile(block_index() / args.in.n_columns) {}
};

// The low pass: three rounds, in which a thread holds index bits 0-4, 5-9, and then the top ones.
// A warp owns 1,024 contiguous words through the first two.
template <uint32_t LogTile, class F>
class LowTile {
 public:
  GYRE_DEVICE LowTile(const uint32_t* table, uint32_t node) : table_(table), node_(node) {}

  GYRE_DEVICE void inverse(const uint32_t* from, uint32_t* to) {
    GYRE_UNROLL
    for (int i = 0; i < 32; i += 4) load_words<4>(v_ + i, from + coalesced(i));
    GYRE_UNROLL
    for (int i = 0; i < 32; i += 4) store_words<4>(v_ + i, shared(coalesced(0), 32 * i));
    sync_warp();
    bottom_round<true>();
    sync_warp();
    middle_round<true>();
    sync_block();
    GYRE_UNROLL
    for (int i = 0; i < 32; i += kTopRun)
      load_words<kTopRun>(v_ + i, shared(top(0), top_offset(i)));
    register_layers<true, false, kTopLow, 5>(v_, table_, node_);
    GYRE_UNROLL
    for (int i = 0; i < 32; i += kTopRun) store_words<kTopRun>(v_ + i, to + top(i));
  }

  GYRE_DEVICE void forward(const uint32_t* from, uint32_t* to) {
    GYRE_UNROLL
    for (int i = 0; i < 32; i += kTopRun) load_words<kTopRun>(v_ + i, from + top(i));
    register_layers<false, false, kTopLow, 5>(v_, table_, node_);
    GYRE_UNROLL
    for (int i = 0; i < 32; i += kTopRun)
      store_words<kTopRun>(v_ + i, shared(top(0), top_offset(i)));
    sync_block();
    middle_round<false>();
    sync_warp();
    bottom_round<false>();
    sync_warp();
    GYRE_UNROLL
    for (int i = 0; i < 32; i += 4) load_words<4>(v_ + i, shared(coalesced(0), 32 * i));
    GYRE_UNROLL
    for (F& value : v_) value = settled(value);
    GYRE_UNROLL
    for (int i = 0; i < 32; i += 4) store_words<4>(v_ + i, to + coalesced(i));
  }

 private:
  static constexpr int kThreads = 1 << (LogTile - 5);
  // The top round has fewer than five layers. Its spare register bits make vector accesses.
  static constexpr int kTopLow = 15 - LogTile;
  static constexpr int kTopRun = kTopLow == 1 ? 2 : 4;

  // The offset is a multiple of 32 that is known when compiling, so it costs no instruction.
  GYRE_DEVICE static uint32_t* shared(size_t position, uint32_t offset) {
    const auto index = static_cast<uint32_t>(position);
    return shared_words() + (index + index / 32 * 4) + offset / 32 * 36;
  }

  // Where register i lies in the tile, in each arrangement.
  GYRE_DEVICE static size_t coalesced(int i) {
    return size_t{thread_index() / 32 * 1024 + thread_index() % 32 * 4} + 32 * i;
  }
  GYRE_DEVICE static uint32_t top_offset(int i) { return i * kThreads; }
  GYRE_DEVICE static size_t top(int i) { return size_t{thread_index() * kTopRun} + top_offset(i); }

  template <bool IsInverse>
  GYRE_DEVICE void bottom_round() {
    uint32_t* own = shared(32 * thread_index(), 0);
    load_words<32>(v_, own);
    register_layers<IsInverse, kIsCircle<F>, 0, 5>(v_, table_, node_ * kThreads + thread_index());
    store_words<32>(v_, own);
  }

  template <bool IsInverse>
  GYRE_DEVICE void middle_round() {
    const uint32_t warp = thread_index() / 32;
    const uint32_t first = warp * 1024 + thread_index() % 32;
    GYRE_UNROLL
    for (int i = 0; i < 32; ++i) v_[i].value = *shared(first, 32 * i);
    register_layers<IsInverse, false, 0, 5>(v_, table_, node_ * (kThreads / 32) + warp);
    GYRE_UNROLL
    for (int i = 0; i < 32; ++i) *shared(first, 32 * i) = v_[i].value;
  }

  const uint32_t* table_;
  uint32_t node_;
  F v_[32];
};

template <uint32_t LogTile, bool IsInverse, class F = M31>
GYRE_DEVICE void low_pass(const FftArgs& args) {
  const Task task(args);
  const size_t offset = size_t{task.tile} << LogTile;
  const uint32_t* from = args.in.column(task.column) + offset;
  uint32_t* to = args.out.column(task.column) + offset;
  const uint32_t log_tiles = args.in.log_rows - LogTile;
  if constexpr (IsInverse) {
    LowTile<LogTile, F>(args.inverse_twiddles, (args.in_node << log_tiles) + task.tile)
        .inverse(from, to);
  } else {
    LowTile<LogTile, F>(args.forward_twiddles, (args.out_node << log_tiles) + task.tile)
        .forward(from, to);
  }
}

// A strided pass: two rounds, in which a thread holds neighbouring runs and then distant ones.
template <class Shape, bool HasInverse, bool HasForward, class F = M31>
GYRE_DEVICE void strided_pass(const FftArgs& args) {
  constexpr int kLogRadix = Shape::kLogRadix;
  constexpr int kRadix = 1 << kLogRadix;
  const Task task(args);
  const uint32_t log_strips = args.tile_layer - Shape::kLogWidth;
  const uint32_t log_spans = args.in.log_rows - args.tile_layer - Shape::kLayers;
  const uint32_t span = task.tile >> log_strips;
  const uint32_t group = thread_index() >> Shape::kLogWidth;
  const uint32_t word = thread_index() % (1U << Shape::kLogWidth);
  const int n_skipped = static_cast<int>(args.first_layer - args.tile_layer);

  const uint32_t first = (span << (args.tile_layer + Shape::kLayers)) +
                         ((task.tile - (span << log_strips)) << Shape::kLogWidth) + word;
  const uint32_t near_step = 1U << args.tile_layer;
  const uint32_t far_step = near_step << kLogRadix;
  const uint32_t near_first = first + group * far_step;
  const uint32_t far_first = first + group * near_step;
  uint32_t* near_shared = shared_words() + group * Shape::kGroupWords + word;
  uint32_t* far_shared = shared_words() + thread_index();
  const uint32_t* from = args.in.column(task.column);
  uint32_t* to = args.out.column(task.column);

  F v[kRadix];
  if constexpr (HasInverse) {
    const uint32_t node = (args.in_node << log_spans) + span;
    load_strided(v, from + near_first, near_step);
    register_layers<true, false, 0, kLogRadix>(v, args.inverse_twiddles, node * kRadix + group,
                                               n_skipped);
    store_strided(v, near_shared, 1U << Shape::kLogWidth);
    sync_block();
    load_strided(v, far_shared, Shape::kGroupWords);
    register_layers<true, false, 0, kLogRadix>(v, args.inverse_twiddles, node,
                                               n_skipped - kLogRadix);
    const uint32_t doubled_scale = 2 * divide_by_power_of_two(M31{1}, args.log_divisor).value;
    GYRE_UNROLL
    for (M31& value : v) value = multiply_by_doubled(value, doubled_scale);
  } else {
    load_strided(v, from + far_first, far_step);
  }
  if constexpr (!HasForward) return store_strided(v, to + far_first, far_step);

  // Padding coefficients with zeros makes the top layers mere copies, each a block of the result.
  const uint32_t n_copies = 1U << (args.out.log_rows - args.in.log_rows);
  for (uint32_t copy = 0; copy < n_copies; ++copy) {
    const uint32_t node = ((args.out_node * n_copies + copy) << log_spans) + span;
    F w[kRadix];
    GYRE_UNROLL
    for (int i = 0; i < kRadix; ++i) w[i] = v[i];
    register_layers<false, false, 0, kLogRadix>(w, args.forward_twiddles, node,
                                                n_skipped - kLogRadix);
    if (copy > 0) sync_block();
    store_strided(w, far_shared, Shape::kGroupWords);
    sync_block();
    load_strided(w, near_shared, 1U << Shape::kLogWidth);
    register_layers<false, false, 0, kLogRadix>(w, args.forward_twiddles, node * kRadix + group,
                                                n_skipped);
    store_strided(w, to + (size_t{copy} << args.in.log_rows) + near_first, near_step);
  }
}

template <bool IsInverse, class F>
GYRE_DEVICE void shared_layers(F* values, Domain domain, const uint32_t* table) {
  for (uint32_t turn = 0; turn < domain.log_size; ++turn) {
    const uint32_t layer = IsInverse ? turn : domain.log_size - 1 - turn;
    for (uint32_t pair = thread_index(); pair < domain.size() / 2; pair += block_size()) {
      const uint32_t row = pair + (pair >> layer << layer);
      const uint32_t node = domain.node_of_row(row) >> (layer + 1);
      step<IsInverse>(values[row], values[row + (1U << layer)],
                      kIsCircle<F> ? layer_twiddle(table, layer, node) : table[node]);
    }
    sync_block();
  }
}

template <class F>
GYRE_DEVICE void small_fft(const SmallFftArgs& args) {
  const FftArgs& fft = args.fft;
  const Task task(fft);
  const uint32_t log_rows = fft.in.log_rows;
  F* values = reinterpret_cast<F*>(shared_words());
  for (uint32_t row = thread_index(); row < fft.in.n_rows(); row += block_size()) {
    const F value{fft.in.column(task.column)[row]};
    values[row] = args.interpolates ? divide_by_power_of_two(value, log_rows) : value;
  }
  sync_block();
  if constexpr (kIsCircle<F>) {
    if (args.interpolates)
      shared_layers<true>(values, {log_rows, fft.in_node}, fft.inverse_twiddles);
  }
  if (args.evaluates) {
    const uint32_t node = (fft.out_node << (fft.out.log_rows - log_rows)) + task.tile;
    shared_layers<false>(values, {log_rows, node}, fft.forward_twiddles);
  }
  for (uint32_t row = thread_index(); row < fft.in.n_rows(); row += block_size()) {
    fft.out.block(log_rows, task.tile).column(task.column)[row] = settled(values[row]).value;
  }
}

}  // namespace

GYRE_KERNEL(gyre_fft_small, kSmallFft) { small_fft<M31>(args); }
GYRE_KERNEL(gyre_fft_low_inverse_12, kLowInverse12) { low_pass<12, true>(args); }
GYRE_KERNEL(gyre_fft_low_forward_12, kLowForward12) { low_pass<12, false>(args); }
GYRE_KERNEL(gyre_fft_low_inverse_14, kLowInverse14) { low_pass<14, true>(args); }
GYRE_KERNEL(gyre_fft_low_forward_14, kLowForward14) { low_pass<14, false>(args); }

GYRE_KERNEL(gyre_fft_strided_inverse_8, kStridedInverse8) {
  strided_pass<Strided8, true, false>(args);
}
GYRE_KERNEL(gyre_fft_strided_forward_8, kStridedForward8) {
  strided_pass<Strided8, false, true>(args);
}
GYRE_KERNEL(gyre_fft_strided_both_8, kStridedBoth8) { strided_pass<Strided8, true, true>(args); }
GYRE_KERNEL(gyre_fft_strided_inverse_10, kStridedInverse10) {
  strided_pass<Strided10, true, false>(args);
}
GYRE_KERNEL(gyre_fft_strided_forward_10, kStridedForward10) {
  strided_pass<Strided10, false, true>(args);
}
GYRE_KERNEL(gyre_fft_strided_both_10, kStridedBoth10) { strided_pass<Strided10, true, true>(args); }

GYRE_KERNEL(gyre_fft_subgroup_small, kSubgroupSmall) { small_fft<BabyBear>(args); }
GYRE_KERNEL(gyre_fft_subgroup_low_12, kSubgroupLow12) { low_pass<12, false, BabyBear>(args); }
GYRE_KERNEL(gyre_fft_subgroup_low_14, kSubgroupLow14) { low_pass<14, false, BabyBear>(args); }
GYRE_KERNEL(gyre_fft_subgroup_strided_8, kSubgroupStrided8) {
  strided_pass<Strided8, false, true, BabyBear>(args);
}
GYRE_KERNEL(gyre_fft_subgroup_strided_10, kSubgroupStrided10) {
  strided_pass<Strided10, false, true, BabyBear>(args);
}

GYRE_KERNEL(gyre_fft_fill_subgroup_twiddles, kFillSubgroupTwiddles) {
  const size_t node = global_index();
  if (node >= args.count) return;
  // The word is 2^32 times the twiddle, less the fraction times p.
  args.forward[node] =
      subgroup_twiddle(static_cast<uint32_t>(node)).value * BabyBear::kMinusInverse;
}

GYRE_KERNEL(gyre_fft_fill_twiddles, kFillTwiddles) {
  const size_t node = global_index();
  if (node >= args.count) return;
  const M31 twiddle = block_twiddle(static_cast<uint32_t>(node));
  args.forward[node] = 2 * twiddle.value;
  args.inverse[node] = 2 * inverse(twiddle).value;
}

}  // namespace gyre::kernels
