#include "gyre/kernels/columns.hpp"
#include "gyre/kernels/kernel.hpp"

namespace gyre::kernels {

GYRE_KERNEL(gyre_running_sum_totals, kSumRuns) {
  const RunningSumShape shape = args.shape;
  const size_t k = global_index() >> shape.log_runs;
  if (k >= args.values.n_columns) return;
  const auto lane = static_cast<uint32_t>(global_index() - (k << shape.log_runs));
  uint64_t sum = 0;
  for (uint32_t position = 0; position < shape.run_length(); ++position) {
    sum += args.values.column(k)[RunningSumShape::row(lane, shape.flips(position))];
  }
  args.run_sums.column(k)[shape.run_of(lane)] = M31::reduce(sum).value;
}

GYRE_KERNEL(gyre_running_sum_scan, kScanRuns) {
  uint32_t* sums = args.run_sums.column(block_index());
  const auto n_runs = static_cast<uint32_t>(args.run_sums.n_rows());
  const uint32_t share = (n_runs + block_size() - 1) / block_size();
  const uint32_t begin = thread_index() * share;
  const uint32_t end = begin < n_runs ? begin + share : begin;

  M31 own{0};
  for (uint32_t run = begin; run < end; ++run) own = own + M31{sums[run]};
  M31* scanned = reinterpret_cast<M31*>(shared_words());
  M31 through_own = own;
  scanned[thread_index()] = own;
  sync_block();
  for (uint32_t distance = 1; distance < block_size(); distance *= 2) {
    if (thread_index() >= distance) through_own = through_own + scanned[thread_index() - distance];
    sync_block();
    scanned[thread_index()] = through_own;
    sync_block();
  }

  M31 before = through_own - own;
  for (uint32_t run = begin; run < end; ++run) {
    const M31 sum{sums[run]};
    sums[run] = before.value;
    before = before + sum;
  }
  if (thread_index() + 1 == block_size()) args.total[block_index()] = through_own.value;
}

GYRE_KERNEL(gyre_running_sum_finish, kFinishRuns) {
  const RunningSumShape shape = args.shape;
  const size_t k = global_index() >> shape.log_runs;
  if (k >= args.values.n_columns) return;
  const auto lane = static_cast<uint32_t>(global_index() - (k << shape.log_runs));
  const uint32_t run = shape.run_of(lane);
  const M31 mean = divide_by_power_of_two(M31{args.total[k]}, shape.log_rows);
  M31 sum = M31{args.run_sums.column(k)[run]} - mean * M31{run * shape.run_length()};
  for (uint32_t position = 0; position < shape.run_length(); ++position) {
    uint32_t& value = args.values.column(k)[RunningSumShape::row(lane, shape.flips(position))];
    sum = sum + M31{value} - mean;
    value = sum.value;
  }
}

}  // namespace gyre::kernels
