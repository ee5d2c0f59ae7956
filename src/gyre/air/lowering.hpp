#pragma once

// Lowers degrees that are too high. A part of an expression becomes an *intermediate* column, and a
// new constraint says that the two are equal. Stored proofs depend on every choice made here: see
// docs/specification/lowering.md.

#include "gyre/air/definition.hpp"

namespace gyre::air {

struct Degrees {
  uint32_t constraint = 0;  // And of a lookup's count.
  uint32_t value = 0;       // Of a lookup's tuple.

  bool operator==(const Degrees&) const = default;
  bool is_within(Degrees limits) const {
    return constraint <= limits.constraint && value <= limits.value;
  }
};

Degrees highest_degrees(const Table& table);
Degrees highest_degrees(const Definition& air);

// A table within the limits stays as it is. Any other keeps its columns and its constraints' order,
// and loses its texts and lets. Its expressions then share nodes, so only their roots mean
// anything.
Definition lowered(Definition air, Degrees limits);

}  // namespace gyre::air
