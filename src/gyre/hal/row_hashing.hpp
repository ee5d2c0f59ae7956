#pragma once

// How both backends hash the rows of columns of mixed heights. Rows that share their values in the
// shorter columns share a prefix, so it is hashed once, at the shorter height, and its state kept.

#include <functional>
#include <span>
#include <vector>

#include "gyre/hal/matrix.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/math/row_pass.hpp"

namespace gyre {

// A backend's kernel. It is given the pass without `rest`, which it points at these columns.
using RowPassKernel = std::function<void(RowPass pass, std::span<const uint32_t* const> rest)>;

void hash_rows_in_passes(MemoryPool& pool, Hash hash, std::span<const ConstMatrixView> matrices,
                         MatrixView out, const RowPassKernel& kernel);

// The one pass of Ops::hash_quads.
RowPass quad_pass(Hash hash, ConstMatrixView values, MatrixView out);

}  // namespace gyre
