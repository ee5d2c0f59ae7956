#pragma once

// Matrices in host memory: making them, moving them to and from a device, and comparing them.

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "gyre/hal/ops.hpp"

namespace gyre::test {

using Column = std::vector<uint32_t>;
using Columns = std::vector<Column>;

inline constexpr M31 kLargest{M31::kModulus - 1};

// The same sequence in every run. One field element in eight is zero or the largest.
class Random {
 public:
  explicit Random(uint32_t seed = 1) : engine_(seed) {}

  uint32_t word() { return static_cast<uint32_t>(engine_() >> 32); }
  uint32_t below(size_t bound) { return static_cast<uint32_t>(engine_() % bound); }
  M31 m31();
  QM31 qm31() { return {{m31(), m31(), m31(), m31()}}; }
  Columns columns(size_t n_columns, uint32_t log_rows);

 private:
  std::mt19937_64 engine_;
};

Columns filled_columns(size_t n_columns, uint32_t log_rows, M31 value);

// Four columns are one column of QM31.
QM31 qm31_at(const Columns& columns, size_t row);
void set_qm31(Columns& columns, size_t row, const QM31& value);

// Rows keep their order, and words need not be field elements.
Matrix upload(Ops& ops, const Columns& columns);
Columns download(Ops& ops, ConstMatrixView matrix);
std::vector<const uint32_t*> column_pointers(ConstMatrixView matrix);
std::vector<const uint32_t*> column_pointers(const Columns& columns);

// A failure names the first cell that differs.
testing::AssertionResult holds(Ops& ops, ConstMatrixView matrix, const Columns& expected);

}  // namespace gyre::test

namespace gyre {

inline std::ostream& operator<<(std::ostream& out, M31 x) { return out << x.value; }

inline std::ostream& operator<<(std::ostream& out, const QM31& x) {
  return out << '(' << x[0] << ", " << x[1] << ", " << x[2] << ", " << x[3] << ')';
}

}  // namespace gyre
