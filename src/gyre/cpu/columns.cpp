// Linear combinations of columns and of blocks of rows, in either field.

#include "gyre/cpu/cpu_ops.hpp"

#include <algorithm>

#include "gyre/base/job_ranges.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/columns.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/baby_bear_lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

template <class L>
HWY_FLATTEN void combine_rows(const Combination& job, size_t begin, size_t end) {
  using Sum = typename L::Sum;
  constexpr size_t kColumnsAtOnce = 16;
  constexpr size_t kRowsAhead = 128;
  size_t first = 0;
  do {
    const size_t last = std::min(first + kColumnsAtOnce, job.columns.size());
    for (size_t row = begin; row < end; row += L::kCount) {
      Sum sums[4];
      GYRE_UNROLL
      for (size_t k = 0; k < 4; ++k) {
        if (first != 0) sums[k] = Sum(typename L::Element{L::load(job.out.column(k) + row)});
      }
      for (size_t i = first; i < last; ++i) {
        __builtin_prefetch(job.columns[i] + row + kRowsAhead);
        const typename L::Element term{L::load(job.columns[i] + row)};
        GYRE_UNROLL
        for (size_t k = 0; k < 4; ++k) {
          sums[k].add(term, typename L::Single{job.coefficients[4 * i + k]});
          if (i % 4 == 3) sums[k].make_room();
        }
      }
      GYRE_UNROLL
      for (size_t k = 0; k < 4; ++k) L::store(sums[k].total().value, job.out.column(k) + row);
    }
    first = last;
  } while (first < job.columns.size());
}

void combine_range(Field field, const Combination& job, size_t begin, size_t end) {
  const bool is_short = job.out.n_rows() < Vector::kCount;
  const auto combine = field == Field::kM31
                           ? (is_short ? combine_rows<Scalar> : combine_rows<Vector>)
                           : (is_short ? combine_rows<BearScalar> : combine_rows<BearVector>);
  combine(job, begin, end);
}

template <class L>
HWY_FLATTEN void mix_rows(const BlockMix& mix, size_t column, size_t begin, size_t end) {
  const size_t n_in = mix.in.n_rows() >> mix.log_block;
  for (size_t block = 0; block < mix.out.n_rows() >> mix.log_block; ++block) {
    const uint32_t* weights = &mix.matrix[block * n_in];
    uint32_t* out = mix.out.column(column) + (block << mix.log_block);
    for (size_t row = begin; row < end; row += L::kCount) {
      typename L::Sum sum;
      for (size_t k = 0; k < n_in; ++k) {
        const uint32_t* in = mix.in.column(column) + (k << mix.log_block);
        sum.add(typename L::Element{L::load(in + row)}, typename L::Single{weights[k]});
        if (k % 4 == 3) sum.make_room();
      }
      L::store(sum.total().value, out + row);
    }
  }
}

void mix_column_blocks(const BlockMix& mix) {
  constexpr uint32_t kLogRowsInTask = 11;
  const uint32_t log_task = std::min(mix.log_block, kLogRowsInTask);
  const bool is_short = size_t{1} << log_task < Vector::kCount;
  const auto run = mix.field == Field::kM31
                       ? (is_short ? mix_rows<Scalar> : mix_rows<Vector>)
                       : (is_short ? mix_rows<BearScalar> : mix_rows<BearVector>);
  const size_t n_in_column = size_t{1} << (mix.log_block - log_task);
  parallel_for(mix.in.n_columns * n_in_column, [&](size_t task, size_t /*worker*/) {
    const size_t index = task % n_in_column;
    run(mix, task / n_in_column, index << log_task, (index + 1) << log_task);
  });
}

HWY_FLATTEN void convert_integers(const uint32_t* integers, size_t count, uint32_t* words) {
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    store_bears(load_bears(integers + i) * Bears::splat({BabyBear::kRadixSquared}), words + i);
  }
  for (; i < count; ++i) words[i] = BabyBear::from(integers[i]).value;
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(combine_range);
HWY_EXPORT(convert_integers);
HWY_EXPORT(mix_column_blocks);

void integers_to_words(const uint32_t* integers, size_t count, uint32_t* words) {
  HWY_DYNAMIC_DISPATCH(convert_integers)(integers, count, words);
}

void CpuOps::combine(Field field, std::span<const Combination> combinations) {
  constexpr size_t kRowsInTask = 4096;
  const std::vector<JobRange<Combination>> tasks =
      ranges_of(combinations, kRowsInTask, [](const Combination& job) { return job.out.n_rows(); });
  parallel_for(tasks.size(), [&](size_t index, size_t /*worker*/) {
    const auto [job, begin, end] = tasks[index];
    HWY_DYNAMIC_DISPATCH(combine_range)(field, *job, begin, end);
  });
}

void CpuOps::mix_blocks(const BlockMix& mix) { HWY_DYNAMIC_DISPATCH(mix_column_blocks)(mix); }

}  // namespace gyre::cpu
#endif
