#pragma once

// A long FFT is a few passes over memory, each of which applies many layers to tiles held in
// registers and shared memory. The *low* pass takes contiguous tiles. A *strided* pass takes short
// runs from many of those; at the top of an extension it does the inverse's last layers and the
// forward's first together, so that the coefficients never reach memory.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::kernels {

struct FftArgs {
  ConstMatrixView in;  // May be the first rows of `out`.
  MatrixView out;
  const uint32_t* forward_twiddles;
  const uint32_t* inverse_twiddles;
  uint32_t in_node;  // The Domain of `in`, for inverse layers.
  // Forward layers write the out.n_rows() / in.n_rows() blocks that make up this one.
  uint32_t out_node;

  // A strided tile spans the layers from `tile_layer` up, and applies those from `first_layer`.
  uint32_t tile_layer;
  uint32_t first_layer;
  uint32_t log_divisor;  // Applied after a strided pass's inverse layers.
};

// One block of threads for each column and block of the result. Any height up to 2^12.
struct SmallFftArgs {
  FftArgs fft;
  bool interpolates;
  bool evaluates;
};

inline constexpr uint32_t kLogSmallFft = 12;
inline constexpr Kernel<SmallFftArgs> kSmallFft{"gyre_fft_small", 512, 4 << kLogSmallFft};

// Each thread holds 32 values. Four words pad every 32 in shared memory.
template <uint32_t LogTile>
constexpr Kernel<FftArgs> low_fft(const char* name) {
  constexpr uint32_t kThreads = 1U << (LogTile - 5);
  return {name, kThreads, kThreads * 36 * 4, 1024 / kThreads};
}

inline constexpr Kernel<FftArgs> kLowInverse12 = low_fft<12>("gyre_fft_low_inverse_12");
inline constexpr Kernel<FftArgs> kLowForward12 = low_fft<12>("gyre_fft_low_forward_12");
inline constexpr Kernel<FftArgs> kLowInverse14 = low_fft<14>("gyre_fft_low_inverse_14");
inline constexpr Kernel<FftArgs> kLowForward14 = low_fft<14>("gyre_fft_low_forward_14");

// 2^(2·LogRadix) runs of 2^LogWidth words, taken in two rounds.
template <uint32_t LogRadix, uint32_t LogWidth, uint32_t MinBlocks>
struct StridedShape {
  static constexpr uint32_t kLogRadix = LogRadix;
  static constexpr uint32_t kLogWidth = LogWidth;
  static constexpr uint32_t kLayers = 2 * LogRadix;
  static constexpr uint32_t kLogTile = kLayers + LogWidth;
  // Where a warp spans two groups of runs, one run of padding puts them in different banks.
  static constexpr uint32_t kGroupWords = ((1U << LogRadix) + (LogWidth < 5 ? 1 : 0)) << LogWidth;

  static constexpr Kernel<FftArgs> kernel(const char* name) {
    return {name, 1U << (LogRadix + LogWidth), 4 * kGroupWords << LogRadix, MinBlocks};
  }
};

using Strided8 = StridedShape<4, 5, 2>;
using Strided10 = StridedShape<5, 4, 1>;

inline constexpr Kernel<FftArgs> kStridedInverse8 = Strided8::kernel("gyre_fft_strided_inverse_8");
inline constexpr Kernel<FftArgs> kStridedForward8 = Strided8::kernel("gyre_fft_strided_forward_8");
inline constexpr Kernel<FftArgs> kStridedBoth8 = Strided8::kernel("gyre_fft_strided_both_8");
inline constexpr Kernel<FftArgs> kStridedInverse10 =
    Strided10::kernel("gyre_fft_strided_inverse_10");
inline constexpr Kernel<FftArgs> kStridedForward10 =
    Strided10::kernel("gyre_fft_strided_forward_10");
inline constexpr Kernel<FftArgs> kStridedBoth10 = Strided10::kernel("gyre_fft_strided_both_10");

// Over BabyBear there are only forward passes.
inline constexpr Kernel<SmallFftArgs> kSubgroupSmall{"gyre_fft_subgroup_small", kSmallFft.n_threads,
                                                     kSmallFft.shared_bytes};
inline constexpr Kernel<FftArgs> kSubgroupLow12 = low_fft<12>("gyre_fft_subgroup_low_12");
inline constexpr Kernel<FftArgs> kSubgroupLow14 = low_fft<14>("gyre_fft_subgroup_low_14");
inline constexpr Kernel<FftArgs> kSubgroupStrided8 =
    Strided8::kernel("gyre_fft_subgroup_strided_8");
inline constexpr Kernel<FftArgs> kSubgroupStrided10 =
    Strided10::kernel("gyre_fft_subgroup_strided_10");

struct TwiddleArgs {
  uint32_t* forward;
  uint32_t* inverse;
  size_t count;
};

inline constexpr Kernel<TwiddleArgs> kFillTwiddles{"gyre_fft_fill_twiddles"};
inline constexpr Kernel<TwiddleArgs> kFillSubgroupTwiddles{"gyre_fft_fill_subgroup_twiddles"};

}  // namespace gyre::kernels
