#pragma once

// A table's expressions at the zerocheck's random point, from its columns' openings there.

#include <functional>

#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/polynomials.hpp"
#include "gyre/swirl/proof.hpp"

namespace gyre::swirl {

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
