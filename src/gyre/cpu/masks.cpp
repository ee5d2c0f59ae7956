#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

namespace gyre::cpu {

void CpuOps::mask(const MaskJob& job, MatrixView coefficients) {
  constexpr size_t kQuadsInTask = 1 << 12;
  const size_t n_quads = coefficients.n_rows() / 4 - job.first_quad();
  parallel_ranges(coefficients.n_columns * n_quads, kQuadsInTask, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end;) {
      const auto column = static_cast<uint32_t>(i / n_quads);
      auto quad = static_cast<uint32_t>(job.first_quad() + i % n_quads);
      for (const size_t last = std::min(end, (column + 1) * n_quads); i < last; ++i) {
        mask_quad(job, job, column, quad++, coefficients.column(column));
      }
    }
  });
}

}  // namespace gyre::cpu
