// The FFT of either field. Its low layers work inside contiguous blocks. The high layers cross the
// blocks, so they work on strips copied out of them, where an extension's inverse and forward
// halves meet without the coefficients ever reaching memory.

#include <algorithm>
#include <bit>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/fft.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/baby_bear_lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

constexpr uint32_t kLogCachedWords = 12;
constexpr size_t kLineWords = 16;

// Prefetches into the second-level cache. It may reach past the end of a buffer, where it does
// nothing.
void prefetch(const uint32_t* words, size_t count) {
  for (size_t i = 0; i < count; i += kLineWords) __builtin_prefetch(words + i, 0, 2);
}

// 2^log_size contiguous words that go from `from` to `to`, which may be the same.
struct Block {
  const uint32_t* from;
  uint32_t* to;
  uint32_t log_size;
  size_t node;
  size_t words_ahead = 0;  // Unless it is zero, the words that far on are needed soon.
  size_t words_after = 0;  // From the block's end to its column's.

  Block part(uint32_t log_parts, size_t index) const {
    const uint32_t log_part = log_size - log_parts;
    const size_t offset = index << log_part;
    const size_t n_later = (size_t{1} << log_parts) - 1 - index;
    return {from + offset, to + offset,
            log_part,      (node << log_parts) + index,
            words_ahead,   words_after + (n_later << log_part)};
  }
  Block in_place() const { return {to, to, log_size, node, words_ahead, words_after}; }
  bool prefetches() const { return words_ahead != 0 && words_ahead <= words_after; }
};

template <class L, bool IsInverse>
class Fft {
 public:
  explicit Fft(const uint32_t* table) : table_(table) {}

  // Applies the layers from `lowest` up, which is zero or at least a vector wide. It recurses until
  // a part fits the first-level cache.
  void apply(Block block, uint32_t lowest) const {  // NOLINT(misc-no-recursion)
    if (block.log_size <= kLogCachedWords || block.log_size - lowest <= 3) {
      return apply_in_cache(block, lowest);
    }
    const uint32_t n_top = std::min(3U, block.log_size - kLogCachedWords);
    if (!IsInverse) wide_layers(block, block.log_size - n_top, n_top);
    for (size_t i = 0; i < size_t{1} << n_top; ++i) {
      apply((IsInverse ? block : block.in_place()).part(n_top, i), lowest);
    }
    if (IsInverse) wide_layers(block.in_place(), block.log_size - n_top, n_top);
  }

 private:
  using Element = typename L::Element;
  static constexpr bool kIsCircle = std::is_same_v<typename L::Single, M31>;
  static constexpr uint32_t kNarrowLayers = std::countr_zero(L::kCount) + 1;

  static void step(Element& a, Element& b, const typename L::Twiddle& twiddle) {
    if constexpr (IsInverse) {
      inverse_butterfly(a, b, twiddle);
    } else {
      using gyre::butterfly;
      butterfly(a, b, twiddle);
    }
  }

  void apply_in_cache(Block block, uint32_t lowest) const {
    const uint32_t first = lowest == 0 ? kNarrowLayers : lowest;
    if (IsInverse && lowest == 0) narrow_layers(std::exchange(block, block.in_place()));
    for (uint32_t done = 0; first + done < block.log_size;) {
      const uint32_t left = block.log_size - first - done;
      const uint32_t count = left == 4 ? 2 : std::min(3U, left);
      wide_layers(std::exchange(block, block.in_place()),
                  IsInverse ? first + done : block.log_size - done - count, count);
      done += count;
    }
    if (!IsInverse && lowest == 0) narrow_layers(block);
  }

  void wide_layers(const Block& block, uint32_t lowest, uint32_t count) const {
    if (count == 3) return wide_layers<3>(block, lowest);
    if (count == 2) return wide_layers<2>(block, lowest);
    wide_layers<1>(block, lowest);
  }

  // Layers whose pairs lie in different vectors, several at once in registers.
  template <uint32_t Count>
  HWY_FLATTEN HWY_NOINLINE void wide_layers(const Block& block, uint32_t lowest) const {
    constexpr size_t kRadix = size_t{1} << Count;
    const uint32_t log_parts = block.log_size - lowest - Count;
    const size_t spacing = size_t{1} << lowest;
    for (size_t index = 0; index < size_t{1} << log_parts; ++index) {
      const Block part = block.part(log_parts, index);
      typename L::Twiddle twiddles[kRadix];  // A heap of its own.
      GYRE_UNROLL
      for (size_t i = 1; i < kRadix; ++i) {
        const size_t level = std::bit_floor(i);
        twiddles[i] = L::same_twiddle(table_[part.node * level + i - level]);
      }
      for (size_t offset = 0; offset < spacing; offset += L::kCount) {
        Element v[kRadix];
        GYRE_UNROLL
        for (size_t i = 0; i < kRadix; ++i) v[i].value = L::load(part.from + i * spacing + offset);
        GYRE_UNROLL
        for (uint32_t turn = 0; turn < Count; ++turn) {
          const size_t half = size_t{1} << (IsInverse ? turn : Count - 1 - turn);
          GYRE_UNROLL
          for (size_t i = 0; i < kRadix; ++i) {
            if ((i & half) == 0) step(v[i], v[i + half], twiddles[(kRadix + i) / (2 * half)]);
          }
        }
        GYRE_UNROLL
        for (size_t i = 0; i < kRadix; ++i) L::store(v[i].value, part.to + i * spacing + offset);
      }
    }
  }

  // The layers inside two vectors. Each deinterleaving rotates the bits of a word's index by one,
  // which brings the next layer's pairs into the same lane, and the last restores the order.
  // Several pairs of vectors go together, since each is one long chain of dependent steps. No
  // other layers do as much for each load, so these are the ones that prefetch.
  HWY_FLATTEN HWY_NOINLINE void narrow_layers(const Block& block) const {
    constexpr size_t kPairs = L::kCount == 1 ? 1 : 4;
    const size_t first_node = block.node << block.log_size;
    for (size_t row = 0; row < size_t{1} << block.log_size; row += 2 * kPairs * L::kCount) {
      if (L::kCount > 1 && block.prefetches()) {
        prefetch(block.to + row + block.words_ahead, 2 * kPairs * L::kCount);
        if (IsInverse) prefetch(block.from + row + block.words_ahead, 2 * kPairs * L::kCount);
      }
      Element v[2 * kPairs];
      GYRE_UNROLL
      for (size_t i = 0; i < 2 * kPairs; ++i)
        v[i].value = L::load(block.from + row + i * L::kCount);
      GYRE_UNROLL
      for (uint32_t turn = 0; turn < kNarrowLayers; ++turn) {
        const uint32_t layer = IsInverse ? turn : kNarrowLayers - 1 - turn;
        GYRE_UNROLL
        for (size_t i = 0; i < 2 * kPairs; i += 2) {
          const size_t node = (first_node + row + i * L::kCount) >> (layer + 1);
          if (IsInverse) L::deinterleave(v[i].value, v[i + 1].value);
          step(v[i], v[i + 1],
               kIsCircle && layer == 0 ? L::pair_twiddles(table_, node)
                                       : L::block_twiddles(table_, node, layer));
          if (!IsInverse) L::interleave(v[i].value, v[i + 1].value);
        }
      }
      GYRE_UNROLL
      for (size_t i = 0; i < 2 * kPairs; ++i) L::store(v[i].value, block.to + row + i * L::kCount);
    }
  }

  const uint32_t* table_;
};

template <class L>
class Transformer {
 public:
  Transformer(const Transform& job, Twiddles twiddles)
      : job_(job),
        log_rows_(job.in.log_rows),
        n_copies_(job.evaluates ? job.out.n_rows() >> log_rows_ : 0),
        first_copy_(job.out_twiddle_node() * n_copies_),
        forward_(twiddles.forward),
        inverse_twiddles_(twiddles.inverse) {}

  void run_whole_columns() const {
    parallel_for(job_.in.n_columns, [&](size_t column, size_t /*worker*/) {
      const uint32_t* coefficients = job_.in.column(column);
      uint32_t* out = job_.out.column(column);
      if (job_.from) {
        invert({coefficients, out, log_rows_, job_.from->node}, 0);
        normalise(out, job_.in.n_rows());
        coefficients = out;
      }
      // The first copy is last, since it overwrites the coefficients.
      for (size_t copy = n_copies_; copy-- > 0;) {
        forward_.apply({coefficients, out + (copy << log_rows_), log_rows_, first_copy_ + copy}, 0);
      }
    });
  }

  void run_in_blocks(MemoryPool& pool, uint32_t log_block) const {
    const uint32_t log_blocks = log_rows_ - log_block;
    const size_t strip_words = transform_scratch_words(job_, log_block) / 2;
    const uint32_t log_width = floor_log2(strip_words) - log_blocks;
    const Buffer<uint32_t> scratch(pool, n_workers() * 2 * strip_words);

    // A batch is small enough to stay in the last-level cache, and large enough to share out.
    const size_t batch = std::max<size_t>(1, 8 * n_workers() >> log_blocks);
    for (size_t first = 0; first < job_.in.n_columns; first += batch) {
      const size_t count = std::min(batch, job_.in.n_columns - first);
      // A worker finishes a run of blocks, if that leaves several runs for each.
      const size_t n_each = (count * n_copies_ << log_blocks) / n_workers();
      const size_t run = std::min(size_t{1} << log_blocks, n_each >= 16 ? size_t{4} : 1);
      const auto for_each = [&](size_t n_in_column, auto body) {
        parallel_for(count * n_in_column, [&](size_t task, size_t worker) {
          body(first + task % count, task / count, worker);
        });
      };
      if (job_.from) {
        for_each(size_t{1} << log_blocks, [&](size_t column, size_t index, size_t /*worker*/) {
          const Block whole{job_.in.column(column), job_.out.column(column), log_rows_,
                            job_.from->node, size_t{1} << kLogCachedWords};
          invert(whole.part(log_blocks, index), 0);
        });
      }
      for_each(size_t{1} << (log_block - log_width), [&](size_t column, size_t i, size_t worker) {
        cross_blocks(column, i << log_width, log_width, log_block,
                     scratch.data() + worker * 2 * strip_words);
      });
      for_each((n_copies_ << log_blocks) / run, [&](size_t column, size_t i, size_t /*worker*/) {
        finish_blocks(column, i * run, run, log_block);
      });
    }
  }

 private:
  // Each block but the last prefetches the next.
  void finish_blocks(size_t column, size_t first, size_t count, uint32_t log_block) const {
    uint32_t* out = job_.out.column(column);
    const Block whole{out, out, job_.out.log_rows, job_.out_twiddle_node()};
    for (size_t i = 0; i < count; ++i) {
      Block block = whole.part(job_.out.log_rows - log_block, first + i);
      if (i + 1 < count) block.words_ahead = size_t{1} << log_block;
      forward_.apply(block, 0);
    }
  }

  void invert([[maybe_unused]] const Block& block, [[maybe_unused]] uint32_t lowest) const {
    if constexpr (std::is_same_v<typename L::Single, M31>) {
      Fft<L, true>(inverse_twiddles_).apply(block, lowest);
    }
  }

  HWY_FLATTEN void normalise(uint32_t* words, size_t count) const {
    for (size_t i = 0; i < count; i += L::kCount) {
      const typename L::Element value{L::load(words + i)};
      L::store(divide_by_power_of_two(value, log_rows_).value, words + i);
    }
  }

  // A strip's rows lie too far apart for the processor to foresee the one that is needed `soon`.
  HWY_FLATTEN static void copy_row(const uint32_t* from, uint32_t* to, size_t count,
                                   const uint32_t* soon) {
    for (size_t i = 0; i < count; i += L::kCount) {
      if (i % kLineWords == 0) prefetch(soon + i, 1);
      L::store(L::load(from + i), to + i);
    }
  }

  void cross_blocks(size_t column, size_t offset, uint32_t log_width, uint32_t log_block,
                    uint32_t* strip) const {
    const size_t n_blocks = size_t{1} << (log_rows_ - log_block);
    const uint32_t log_strip = log_rows_ - log_block + log_width;
    const auto copy = [&](const uint32_t* from, uint32_t log_from, uint32_t* to, uint32_t log_to) {
      for (size_t i = 0; i < n_blocks; ++i) {
        const size_t soon = std::min(i + 2, n_blocks - 1) << log_block;
        copy_row(from + (i << log_from), to + (i << log_to), size_t{1} << log_width,
                 (log_to == log_block ? to : from) + soon);
      }
    };
    uint32_t* out = job_.out.column(column) + offset;
    copy(job_.from ? out : job_.in.column(column) + offset, log_block, strip, log_width);
    if (job_.from) {
      invert({strip, strip, log_strip, job_.from->node}, log_width);
      normalise(strip, size_t{1} << log_strip);
    }
    if (!job_.evaluates) copy(strip, log_width, out, log_block);
    uint32_t* values = strip + (size_t{1} << log_strip);
    for (size_t i = 0; i < n_copies_; ++i) {
      forward_.apply({strip, values, log_strip, first_copy_ + i}, log_width);
      copy(values, log_width, out + (i << log_rows_), log_block);
    }
  }

  const Transform& job_;
  uint32_t log_rows_;
  // Padding coefficients with zeros makes the top layers mere copies, each a block of the result.
  size_t n_copies_;
  size_t first_copy_;  // The node of the first of those blocks.
  Fft<L, false> forward_;
  const uint32_t* inverse_twiddles_;
};

template <class Narrow, class Wide>
void transform_with(const Transform& job, Twiddles twiddles, MemoryPool& pool, uint32_t log_block) {
  if (job.in.n_rows() < 8 * Wide::kCount) {
    Transformer<Narrow>(job, twiddles).run_whole_columns();
  } else if (job.in.log_rows <= log_block) {
    Transformer<Wide>(job, twiddles).run_whole_columns();
  } else {
    Transformer<Wide>(job, twiddles).run_in_blocks(pool, log_block);
  }
}

void transform_columns(const Transform& job, Twiddles twiddles, MemoryPool& pool,
                       uint32_t log_block) {
  if (job.field == Field::kM31)
    return transform_with<Scalar, Vector>(job, twiddles, pool, log_block);
  transform_with<BearScalar, BearVector>(job, twiddles, pool, log_block);
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(transform_columns);

// A worker holds two strips.
size_t transform_scratch_words(const Transform& transform, uint32_t log_block) {
  constexpr uint32_t kLogStripWords = 15;
  constexpr uint32_t kLogLeastWidth = 5;
  const uint32_t log_rows = transform.in.log_rows;
  if (log_rows <= log_block) return 0;
  return size_t{2} << std::min(log_rows,
                               std::max(kLogStripWords, log_rows - log_block + kLogLeastWidth));
}

void CpuOps::transform(const Transform& transform) {
  TwiddleCache& twiddles = transform.field == Field::kM31 ? twiddles_ : subgroup_twiddles_;
  HWY_DYNAMIC_DISPATCH(transform_columns)
  (transform, twiddles.covering(transform.largest_domain()), pool_, options_.log_fft_block);
}

}  // namespace gyre::cpu
#endif
