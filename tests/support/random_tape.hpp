#pragma once

#include <vector>

#include "gyre/air/tape/tape.hpp"
#include "tests/support/columns.hpp"

namespace gyre::test {

struct TapeShape {
  uint32_t seed = 1;  // With `n_operations`, it alone decides the tape.
  size_t n_operations = 0;
  uint32_t log_rows = 0;
  uint32_t log_step = 0;
};

// A tape with every kind of operation and operand, and what it must compute. The outputs come from
// plain integer arithmetic beside the graph, so they check its simplifications and lowering too.
struct RandomTape {
  tape::Tape tape;
  std::vector<uint32_t> uniforms;
  Columns inputs;
  Columns outputs;
};

RandomTape random_tape(const TapeShape& shape);

}  // namespace gyre::test
