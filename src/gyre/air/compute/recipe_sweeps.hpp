#pragma once

#include "gyre/air/compute/sweep.hpp"

namespace gyre::air {

// Those of the formulas: for the padding, the keys, and each table's passes and public values.
std::vector<Sweep> recipe_sweeps(const Definition& air, Field field);

}  // namespace gyre::air
