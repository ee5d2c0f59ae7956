#pragma once

// What the rest of Gyre asks of compute/: see sweep.hpp.

#include "gyre/air/compute/sweep.hpp"
#include "gyre/air/heights.hpp"

namespace gyre::air {

// host.cpp.

// Of a formula that reads nothing.
uint64_t compute_constant(const Formula& formula, Field field);
void compute_fixed(const FixedFormulas& cycle, Field field, std::span<uint32_t> column);

// The sweeps must outlive it.
std::unique_ptr<Sweeper> host_sweeper(const Sweeps& sweeps);

// fill.cpp.

// What a plain AIR's whole traces are made from. The traces are in host memory.
struct Ingredients {
  const Definition& air;
  const Sweeps& sweeps;
  Heights heights;
  std::vector<TraceView> inputs;
  std::vector<TraceView> tables;  // One that was not given has no rows.
  std::function<std::span<const uint32_t>(FixedColumn)> fixed_column;
  std::vector<std::optional<uint32_t>> public_values;  // Those that are missing are computed.
};

struct Filled {
  std::vector<Placed> tables;
  std::vector<uint32_t> public_values;
};

Filled fill(const Ingredients& ingredients, Sweeper& sweeper);
// The memory that it needs besides the tables.
size_t scratch_bytes_to_fill(const Ingredients& ingredients);

}  // namespace gyre::air
