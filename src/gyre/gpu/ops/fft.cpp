// Cuts a transform into the passes of kernels/fft.hpp.

#include "gyre/kernels/fft.hpp"

#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::gpu {
namespace {

using kernels::FftArgs;
using FftKernel = kernels::Kernel<FftArgs>;

struct LowKernels {
  uint32_t n_layers;
  FftKernel inverse;
  FftKernel forward;
  FftKernel subgroup;
};

struct StridedKernels {
  uint32_t n_layers;
  uint32_t log_tile;
  FftKernel inverse;
  FftKernel forward;
  FftKernel both;
  FftKernel subgroup;
};

constexpr LowKernels kSmallLow{12, kernels::kLowInverse12, kernels::kLowForward12,
                               kernels::kSubgroupLow12};
constexpr LowKernels kLargeLow{14, kernels::kLowInverse14, kernels::kLowForward14,
                               kernels::kSubgroupLow14};
constexpr StridedKernels kSmallStrided{kernels::Strided8::kLayers, kernels::Strided8::kLogTile,
                                       kernels::kStridedInverse8,  kernels::kStridedForward8,
                                       kernels::kStridedBoth8,     kernels::kSubgroupStrided8};
constexpr StridedKernels kLargeStrided{kernels::Strided10::kLayers, kernels::Strided10::kLogTile,
                                       kernels::kStridedInverse10,  kernels::kStridedForward10,
                                       kernels::kStridedBoth10,     kernels::kSubgroupStrided10};

void launch_pass(Queue& queue, const FftKernel& kernel, uint32_t log_tile, const FftArgs& args) {
  queue.launch_blocks(kernel, size_t{args.in.n_columns} << (args.in.log_rows - log_tile), args);
}

// Applies the layers [first, end).
void launch_strided(Queue& queue, FftKernel StridedKernels::*direction, uint32_t first,
                    uint32_t end, FftArgs args) {
  const StridedKernels& kernels =
      end - first <= kSmallStrided.n_layers ? kSmallStrided : kLargeStrided;
  args.tile_layer = end - kernels.n_layers;
  args.first_layer = first;
  launch_pass(queue, kernels.*direction, kernels.log_tile, args);
}

}  // namespace

void GpuOps::transform(const Transform& transform) {
  const bool is_circle = transform.field == Field::kM31;
  const Twiddles twiddles =
      (is_circle ? twiddles_ : subgroup_twiddles_).covering(transform.largest_domain());
  const uint32_t n_layers = transform.in.log_rows;
  FftArgs args{transform.in,
               transform.out,
               twiddles.forward,
               twiddles.inverse,
               transform.from ? transform.from->node : 1,
               transform.out_twiddle_node()};
  if (n_layers <= kernels::kLogSmallFft) {
    const size_t n_blocks = size_t{args.in.n_columns} << (args.out.log_rows - n_layers);
    return queue_.launch_blocks(is_circle ? kernels::kSmallFft : kernels::kSubgroupSmall, n_blocks,
                                {args, transform.from.has_value(), transform.evaluates});
  }

  // The low pass, a middle one if the top one cannot take all the rest, and the top one.
  const LowKernels& low =
      n_layers <= options_.most_layers_with_small_low_tile ? kSmallLow : kLargeLow;
  const bool has_middle = n_layers - low.n_layers > options_.most_top_layers;
  const uint32_t top = has_middle
                           ? n_layers - std::min(options_.most_top_layers, kSmallStrided.n_layers)
                           : low.n_layers;

  if (transform.from) {
    launch_pass(queue_, low.inverse, low.n_layers, args);
    args.in = transform.out.block(n_layers, 0);
    if (has_middle) launch_strided(queue_, &StridedKernels::inverse, low.n_layers, top, args);
  }
  args.log_divisor = n_layers;
  if (!transform.evaluates)
    return launch_strided(queue_, &StridedKernels::inverse, top, n_layers, args);
  const auto forward = is_circle ? &StridedKernels::forward : &StridedKernels::subgroup;
  launch_strided(queue_, transform.from ? &StridedKernels::both : forward, top, n_layers, args);
  args.in = transform.out;
  if (has_middle) launch_strided(queue_, forward, low.n_layers, top, args);
  launch_pass(queue_, is_circle ? low.forward : low.subgroup, low.n_layers, args);
}

}  // namespace gyre::gpu
