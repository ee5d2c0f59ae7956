#pragma once

#include <optional>

#include "gyre/circle/fixed_columns.hpp"
#include "gyre/circle/prover/row_program.hpp"

namespace gyre::circle {

struct ComponentPrograms {
  TableGraph table;
  std::optional<RowProgram> added_columns;
  std::optional<RowProgram> lookup_fractions;
  RowProgram constraints;
};

// All that depends on the AIR, the heights and the settings, but not on the traces. It stays on the
// device, for any number of proofs.
struct Setup {
  StarkLayout layout;
  std::vector<ComponentPrograms> programs;
  Commitment fixed;  // It keeps its values.
};

Commitment commit_fixed(shard::Rank& rank, const StarkLayout& layout,
                        const FixedValues& fixed_values);

Setup make_setup(shard::Rank& rank, StarkLayout layout, const FixedValues& fixed_values);

}  // namespace gyre::circle
