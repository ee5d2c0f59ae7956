#include "gyre/kernels/row_programs.hpp"

#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::gpu {

void GpuOps::write_rows(const RowRun& run) {
  // A multiprocessor holds few blocks, so warps with few slots share them.
  constexpr uint32_t kMostSlotsToShare = 48;
  const witness::Code& code = run.code;
  auto kernel = kernels::kRunRowProgram;
  if (code.n_slots > kMostSlotsToShare) kernel.n_threads = kernels::kRowsInWarp;
  const auto [parcel, steps, places, arrays, parameters] =
      queue_.send_together(code.steps, code.places, run.arrays, run.parameters);
  queue_.launch_blocks(
      kernel, divide_up(run.frame.n_rows, kernel.n_threads),
      {run.frame, steps, static_cast<uint32_t>(code.steps.size()), code.n_slots, places, arrays,
       parameters},
      4 * kernels::words_of_warp(code.n_slots) * (kernel.n_threads / kernels::kRowsInWarp));
}

}  // namespace gyre::gpu
