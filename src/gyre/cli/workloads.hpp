#pragma once

// The benchmarks' AIRs and traces: see docs/performance.md. They take the same path as any other.

#include <map>
#include <string>

#include "gyre/gyre.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::cli {

struct Workload {
  std::string air_json;
  std::map<std::string, io::HostTable> tables;
  RowOrder order = RowOrder::kExecution;
  // Whether Gyre's transcript binds the statement. Otherwise the channel sees only the roots, as in
  // Stwo's own example.
  bool binds_statement = true;
};

Workload fibonacci_workload(uint32_t log_rows);
Workload poseidon2_workload(uint32_t log_rows);

}  // namespace gyre::cli
