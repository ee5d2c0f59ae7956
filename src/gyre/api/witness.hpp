#pragma once

// Traces that a device writes itself, from row programs: see witness/program.hpp. A TreeBuilder
// commits to them where they lie.

#include "gyre/api/device.hpp"
#include "gyre/witness/program.hpp"

namespace gyre::witness {

// Each table's cells on the host, column after column, in stored order. If a row faults it throws
// kInvalidInput, with the table and the row.
GYRE_API std::vector<std::vector<uint32_t>> write(const Device& device, const Witness& witness);

}  // namespace gyre::witness
