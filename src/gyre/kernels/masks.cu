#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/masks.hpp"

namespace gyre::kernels {

GYRE_KERNEL(gyre_masks_fill, kMask) {
  const auto column = static_cast<uint32_t>(global_index() / args.n_quads());
  if (column >= args.coefficients.n_columns) return;
  const uint32_t quad =
      args.job.first_quad() + static_cast<uint32_t>(global_index() % args.n_quads());
  uint32_t* const coefficients = args.coefficients.column(column);
  if (4 * quad < args.job.n_filled)
    return mask_quad(args.job, args.job, column, quad, coefficients);
  const M31 zeros[4] = {};
  store_words<4>(zeros, coefficients + size_t{4} * quad);
}

}  // namespace gyre::kernels
