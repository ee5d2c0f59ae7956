#pragma once

// This folder is `gyre bench`. A *workload* is an AIR with its traces, built in or read from files:
// see docs/reference/performance.md. It is proved through the public interface, like any other.

#include <filesystem>
#include <optional>
#include <string>

#include "gyre/cli/arguments.hpp"
#include "gyre/gyre.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::cli {

struct BenchArguments : Arguments {
  std::optional<std::string> start_in;
  std::optional<uint32_t> log_rows;
  std::optional<uint32_t> repeats;
  bool wants_forecast = false;
  bool hides = false;
  std::optional<std::string> export_path;
  std::optional<std::string> air_path;
  std::optional<std::string> profile;
  std::optional<std::string> segment;  // A number, or "all".
  std::optional<std::string> inputs;
  std::optional<uint32_t> n_batch_jobs;

  uint32_t n_repeats() const { return repeats.value_or(5); }
};

struct Workload {
  std::string air_json;
  AirOptions air_options;
  std::optional<Air> loaded_air;  // One from a file, whose fixed columns lie beside it.
  Traces traces;

  // Under Circle: whether Gyre's transcript binds the statement. Otherwise the channel sees only
  // the roots, as in Stwo's own example.
  bool binds_statement = true;
  bool hides = false;

  // A SWIRL workload has either a key, or the stacked height to use and a degree that the settings
  // must allow.
  std::optional<Key> key;
  std::optional<uint32_t> log_stacked_height;
  uint32_t degree = 0;
  std::vector<std::string> cached_tables;  // Those present that have cached columns.

  Air air() const { return loaded_air ? *loaded_air : Air::parse(air_json, air_options); }
  // Makes its traces secret.
  void hide();
  void add_table(const std::string& name, io::HostTable table,
                 RowOrder order = RowOrder::kExecution);
  // The settings of the flags, completed by the workload's own.
  ProveOptions prove_options(const jobs::SettingsFlags& flags, Protocol protocol) const;
};

// Moves traces from ordinary host memory to pinned.
void pin(const Device& device, Traces& traces);

Workload fibonacci_workload(uint32_t log_rows);
Workload poseidon2_workload(uint32_t log_rows);
Workload sha256_workload(uint32_t log_rows);
Workload vm_workload(uint32_t log_rows);
// Reads what `openvm-cpu-bench keccak --write-inputs` or gyre-openvm's `export` wrote.
Workload files_workload(const std::filesystem::path& folder);

// Times `--batch` jobs of a workload from host memory, beside one upload and one proof.
void time_batch(const BenchArguments& arguments, const std::function<Workload()>& make_workload);

}  // namespace gyre::cli
