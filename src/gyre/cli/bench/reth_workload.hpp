#pragma once

// Synthetic tables with the shapes of an Ethereum block's proof: see docs/reference/performance.md.
// The block's *profile* is a file with the shapes of one segment's tables on each line.

#include <span>

#include "gyre/cli/bench/workloads.hpp"

namespace gyre::cli {

inline constexpr uint32_t kRethLogRows = 22;
inline constexpr uint32_t kRethMaxTupleLength = 127;

struct TableShape {
  struct Lookup {
    uint32_t tuple_length = 0;
    uint32_t weight = 0;
  };

  uint32_t log_rows = 0;
  uint32_t n_columns = 0;  // More than any tuple's length.
  uint32_t n_constraints = 0;
  uint32_t degree = 0;
  uint32_t n_buses = 0;
  std::vector<Lookup> lookups;
};

using Segment = std::vector<TableShape>;

class RethProfile {
 public:
  explicit RethProfile(const std::filesystem::path& path);

  size_t n_segments() const { return lines_.size(); }
  // Every table shrinks by the factor that takes 2^22 rows to 2^`log_rows`, down to 2 rows.
  Segment segment(size_t index, uint32_t log_rows) const;

 private:
  std::string origin_;
  std::vector<std::string> lines_;
};

Workload reth_workload(const Segment& segment, uint32_t log_rows);

// Traces for many segments, made and uploaded once. A cell's value depends only on its row and
// column, so the widest table of each height holds all others of that height.
class SharedRethTraces {
 public:
  SharedRethTraces(const Device& device, std::span<const Segment> segments);

  // As `reth_workload`, with the traces on the device.
  Workload workload(const Segment& segment, uint32_t log_rows) const;

 private:
  std::map<uint32_t, Trace> widest_of_height_;
};

}  // namespace gyre::cli
