#pragma once

// The benchmarks' AIRs and traces: see docs/reference/performance.md. They take the same path as any other.

#include <filesystem>
#include <optional>
#include <string>

#include "gyre/cli/arguments.hpp"
#include "gyre/gyre.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::cli {

struct Workload {
  std::string air_json;
  AirOptions air_options;
  std::optional<Air> loaded_air;  // One from a file, whose fixed columns lie beside it.
  Traces traces;

  // Under Circle: whether Gyre's transcript binds the statement. Otherwise the channel sees only
  // the roots, as in Stwo's own example.
  bool binds_statement = true;

  // Under SWIRL: either a key, or the stacked height to use and a degree that settings must allow.
  std::optional<Key> key;
  uint32_t log_stacked_height = 0;
  uint32_t degree = 0;
  std::vector<std::string> cached_tables;  // Those present that have cached columns.

  Air air() const { return loaded_air ? *loaded_air : Air::parse(air_json, air_options); }
  void add_table(const std::string& name, io::HostTable table,
                 RowOrder order = RowOrder::kExecution);
  // The settings of the flags, completed by the workload's own.
  ProveOptions prove_options(const SettingsFlags& flags, Protocol protocol) const;
};

// Moves traces from ordinary host memory to pinned.
void pin(const Device& device, Traces& traces);

Workload fibonacci_workload(uint32_t log_rows);
Workload poseidon2_workload(uint32_t log_rows);
Workload vm_workload(uint32_t log_rows);
// Reads what `openvm-cpu-bench keccak --write-inputs` or gyre-openvm's `export` wrote.
Workload files_workload(const std::filesystem::path& folder);

}  // namespace gyre::cli
