#pragma once

// All that the memory of a proof, or of a part of one, depends on besides its device.

#include <vector>

#include "gyre/air/traces/trace_view.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/shard/strategy.hpp"

namespace gyre::runtime {

struct TableShape {
  uint32_t log_rows = 0;
  size_t n_columns = 0;  // One that is read at several offsets counts once for each.
  size_t n_lookups = 0;

  bool operator==(const TableShape&) const = default;
};

// How a caller's trace lies, which decides whether it is copied, and through what.
struct TracePlacement {
  Memory memory;
  Layout layout;
  RowOrder order;
  bool is_montgomery;
  bool is_aligned;  // A GPU reads a trace where it lies only if each column starts on 16 bytes.

  explicit TracePlacement(const TraceView& trace)
      : memory(trace.memory),
        layout(trace.layout),
        order(trace.order),
        is_montgomery(trace.is_montgomery),
        is_aligned(reinterpret_cast<uintptr_t>(trace.data) % 16 == 0 && trace.stride % 4 == 0) {}

  bool operator==(const TracePlacement&) const = default;
};

struct ProofShape {
  Digest constraints{};     // The AIR's digest or the key's hash.
  uint32_t log_height = 0;  // Of the polynomial that FRI or WHIR tests.
  uint32_t log_blowup = 0;
  std::vector<TableShape> tables;
  std::vector<TracePlacement> traces;
  // Those under which the commitments that it reads were made.
  std::vector<shard::Strategy> committed;
  // Whatever else tells two shapes apart in the driver's eyes, such as its other settings.
  std::vector<uint32_t> details;
  size_t array_bytes = 0;  // Of witnesses. Every rank holds them whole.

  bool operator==(const ProofShape&) const = default;
};

}  // namespace gyre::runtime
