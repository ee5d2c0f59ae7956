#include "gyre/kernels/blocks.hpp"

#include <algorithm>
#include <bit>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/ops/queue.hpp"

namespace gyre::gpu {
namespace {

bool is_in_fours(ConstRegion region) {
  const size_t first_word = reinterpret_cast<uintptr_t>(region.data) / sizeof(uint32_t);
  return (first_word | region.length | region.strides[0] | region.strides[1]) % 4 == 0;
}

uint32_t ceil_log2(size_t count) { return floor_log2(std::bit_ceil(count)); }

}  // namespace

void GpuOps::copy(std::span<const RegionCopy> copies) {
  const auto& kernel = kernels::kCopyRegions;
  JobBuilder<kernels::CopyJob> jobs;
  for (const RegionCopy& copy : copies) {
    if (copy.from.n_words() == 0) continue;
    const uint32_t log_unit = is_in_fours(copy.from) && is_in_fours(copy.to) ? 2 : 0;
    const kernels::CopyJob job{copy, log_unit, ceil_log2(copy.from.length >> log_unit),
                               ceil_log2(copy.from.counts[0])};
    jobs.add(job, divide_up(copy.from.counts[1] << (job.log_units + job.log_runs),
                            size_t{kernels::kUnitsInCopyThread} * kernel.n_threads));
  }
  const auto list = queue_.send(jobs.jobs());
  queue_.launch_blocks(kernel, jobs.n_tasks(), jobs.list(list.data()));
}

void GpuOps::mix_blocks(const BlockMix& mix) {
  const auto& kernel = mix.field == Field::kM31 ? kernels::kMixM31 : kernels::kMixBabyBear;
  const uint32_t log_outputs = mix.out.log_rows - mix.log_block;
  const uint32_t log_groups = log_outputs - std::min(log_outputs, kernels::kLogMixedAtOnce);
  const size_t n_threads = size_t{mix.in.n_columns} << (mix.log_block - 2);
  const Buffer<uint32_t> matrix = queue_.send(mix.matrix);
  queue_.launch_blocks(kernel, divide_up(n_threads, kernel.n_threads) << log_groups,
                       {mix.in, mix.log_block, matrix.data(), log_groups, mix.out});
}

void GpuOps::shift_rows(ConstMatrixView sources, uint32_t log_rows, uint32_t first_row,
                        int32_t steps, MatrixView out) {
  queue_.launch_threads(kernels::kShiftRows, out.n_columns * out.n_rows(),
                        {sources, log_rows, first_row, steps, out});
}

}  // namespace gyre::gpu
