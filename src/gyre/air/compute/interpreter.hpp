#pragma once

// Runs sweeps on the host's cores.

#include "gyre/air/compute/sweep.hpp"

namespace gyre::air {

// The result of an opcode that depends on its operands alone.
uint64_t fold(Field field, sweep::Opcode opcode, uint64_t a, uint64_t b, uint64_t c);

// The rows are `spacing` apart, unless the sweep has runs.
void interpret(const Sweep& sweep, std::span<const sweep::Array> arrays, RowRange rows,
               uint32_t spacing = 1);

}  // namespace gyre::air
