#pragma once

// Row orders, domains and polynomials, straight from their definitions. Of the engine they use only
// field arithmetic and the circle's group law.

#include <vector>

#include "gyre/math/circle.hpp"
#include "tests/support/columns.hpp"

namespace gyre::test::reference {

// For each stored row, its index in execution order; and the other way round.
std::vector<uint32_t> execution_rows(uint32_t log_rows);
std::vector<uint32_t> stored_rows(uint32_t log_rows);

// The columns, in stored order, that repeat the given ones down 2^log_rows rows of execution.
Columns lift(const Columns& columns, uint32_t log_rows);

// A canonical domain's points, in stored order.
std::vector<CirclePoint<M31>> domain_points(uint32_t log_size);
CirclePoint<M31> domain_point(uint32_t log_size, uint32_t stored_row);

// Bit k of a coefficient's index multiplies its basis function by y, x, 2x² - 1, and so on.
QM31 value_at(const Column& coefficients, const CirclePoint<QM31>& point);
M31 value_at(const Column& coefficients, const CirclePoint<M31>& point);

// Each polynomial's values on the first 2^log_head points of a canonical domain.
Columns evaluate(const Columns& coefficients, uint32_t log_size, uint32_t log_head);

}  // namespace gyre::test::reference
