#pragma once

// Small polynomials that the prover and the verifier both evaluate. D is the subgroup of 2^log_size
// elements. Multilinear variables are listed from the lowest bit of an index.

#include <functional>
#include <span>
#include <vector>

#include "gyre/math/quartic.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/proof.hpp"

namespace gyre::swirl {

using Point = std::span<const Quartic>;

inline constexpr Quartic kOne = Quartic::one();

inline Quartic from_integer(uint32_t integer) { return Quartic::from(BabyBear::from(integer)); }
BabyBear inverse_power_of_two(uint32_t log);

// 1, x, x², ...
std::vector<Quartic> powers(const Quartic& x, size_t count);
// x, x², x⁴, ...
std::vector<Quartic> repeated_squares(const Quartic& x, size_t count);

// Σ values[i] · entries[first + i · step].
Quartic dot(std::span<const Quartic> values, std::span<const BabyBear> entries, size_t first,
            size_t step);

Quartic evaluate_coefficients(std::span<const Quartic> coefficients, const Quartic& x);
// The polynomial with these values at 0, 1, 2, ...
Quartic evaluate_values(std::span<const Quartic> values, const Quartic& x);
Quartic sum_over_subgroup(std::span<const Quartic> coefficients, uint32_t log_size);

inline Quartic interpolate(const Quartic& at_zero, const Quartic& at_one, const Quartic& x) {
  return at_zero + (at_one - at_zero) * x;
}

// On the hypercube, 1 where the arguments are equal and 0 elsewhere.
inline Quartic eq(const Quartic& x, const Quartic& y) { return interpolate(kOne - x, x, y); }
Quartic eq(Point x, Point y);
Quartic eq(Point x, uint64_t bits);
// eq(x, i) for every index i.
std::vector<Quartic> eq_table(Point x);

// On D, 1 where the arguments are equal and 0 elsewhere.
Quartic subgroup_eq(uint32_t log_size, const Quartic& x, const Quartic& y);
// For each point of D in order, its Lagrange polynomial at x.
std::vector<Quartic> lagrange_basis(uint32_t log_size, const Quartic& x);

// A table's expressions at the zerocheck's random point, from its columns' openings there.

// What a table's nodes read.
struct NodeInputs {
  std::function<Quartic(const Cell&)> cell;
  std::function<Quartic(uint32_t index)> public_value;
  Quartic first{};
  Quartic last{};
};

std::vector<Quartic> evaluate_nodes(const TableKey& table, const NodeInputs& inputs);

// The coordinate of a trace's own low rows, given that of the lifted ones.
Quartic own_coordinate(const TraceLayout& trace, const Quartic& lifted);

// The value of each node. `point` is the univariate round's challenge and then the others'. The
// openings must have the key's shape.
std::vector<Quartic> evaluate_nodes(const Layout& layout, const TraceLayout& trace,
                                    std::span<const BabyBear> public_values,
                                    const TableOpenings& openings, Point point);

}  // namespace gyre::swirl
