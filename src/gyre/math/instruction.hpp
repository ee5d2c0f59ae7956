#pragma once

// One step of a tape (air/tape/tape.hpp), in a form that both the host and the device can read.

#include "gyre/math/field.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::tape {

enum class Opcode : uint32_t {
  kAdd,
  kSub,
  kMul,
  kInverse,  // Of a value that is not zero.
  kDot,      // operand 0 + operand 1 · operand 2 + operand 3 · operand 4 + ...
  kStore,    // Writes its operand to the output `destination`.
};

enum class Place : uint32_t { kSlot, kInput, kUniform };

struct Operand {
  Place place;
  uint32_t index;
};

struct Instruction {
  Opcode opcode;
  uint32_t destination;
  uint32_t first_operand;
  uint32_t n_operands;
};

// Where an output goes: see Tape::outputs_per_block.
GYRE_HD uint32_t* output_column(MatrixView out, uint32_t outputs_per_block, uint32_t output) {
  return out.column(output % outputs_per_block) +
         (size_t{output / outputs_per_block} << out.log_rows);
}

// The meaning of each opcode. `read(k)` gives the value of the k-th operand.
template <class F, class Read>
GYRE_HD F execute(const Instruction& instruction, Read read) {
  const F first = read(0);
  switch (instruction.opcode) {
    case Opcode::kAdd: return first + read(1);
    case Opcode::kSub: return first - read(1);
    case Opcode::kMul: return first * read(1);
    case Opcode::kInverse: return inverse(first);
    case Opcode::kStore: return first;
    case Opcode::kDot: break;
  }
  typename F::Sum sum(first);
  for (uint32_t k = 1; k < instruction.n_operands; k += 2) {
    sum.add(read(k), read(k + 1));
    sum.make_room();
  }
  return sum.total();
}

}  // namespace gyre::tape
