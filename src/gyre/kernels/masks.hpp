#pragma once

#include "gyre/kernels/launch.hpp"
#include "gyre/math/masks.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::kernels {

// A thread for each quad that changes.
struct MaskArgs {
  MaskJob job;
  MatrixView coefficients;

  GYRE_HD size_t n_quads() const { return coefficients.n_rows() / 4 - job.first_quad(); }
};

inline constexpr Kernel<MaskArgs> kMask{"gyre_masks_fill"};

}  // namespace gyre::kernels
