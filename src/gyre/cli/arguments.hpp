#pragma once

// The command line, parsed but not yet judged.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gyre/api/verifier.hpp"

namespace gyre::comm {
class Processes;
}

namespace gyre::cli {

enum class Command {
  kProve,
  kVerify,
  kKey,
  kCheck,
  kPlan,
  kInspect,
  kExport,
  kBench,
  kDevices,
  kBatch
};

struct SettingsFlags {
  std::optional<std::string> hash;
  std::optional<uint32_t> pow_bits;
  std::optional<uint32_t> n_queries;
  std::optional<uint32_t> log_blowup;
  std::optional<uint32_t> fold_step;
  std::optional<uint32_t> log_last_layer;
  std::optional<uint32_t> log_lifting;

  std::optional<std::string> preset;
  std::optional<uint32_t> log_stack;
  std::optional<std::string> params;
};

struct Arguments {
  Command command = Command::kProve;
  bool json = false;
  std::vector<std::string> words;  // As they were given.

  std::string air;
  std::string traces;
  std::optional<std::string> proof;
  std::string output;
  std::optional<std::string> key;
  std::optional<std::string> protocol;
  SettingsFlags settings;

  std::string device = "auto";
  comm::Processes* processes = nullptr;  // Those that a launcher started, if they work together.
  std::optional<uint32_t> n_ranks;
  std::optional<std::string> memory;
  std::optional<std::string> compile;
  std::optional<std::string> timeline;

  std::optional<std::string> public_values;
  uint32_t min_security_bits = kDefaultMinSecurityBits;

  bool exports_statement = false;

  bool measures = false;

  std::string jobs;
  std::optional<uint32_t> n_workers;
  std::optional<uint32_t> n_lanes;
  std::optional<std::string> schedule;
  std::optional<uint32_t> timeout_seconds;
  std::optional<std::string> report;
  std::optional<uint32_t> served_socket;  // Set in a worker process.

  std::string workload;
  std::optional<std::string> start_in;
  std::optional<uint32_t> log_rows;
  uint32_t n_repeats = 5;
  bool plans = false;
  std::optional<std::string> export_path;
  std::optional<std::string> air_path;
  std::optional<std::string> profile;
  std::optional<std::string> segment;  // A number, or "all".
  std::optional<std::string> inputs;
  std::optional<uint32_t> n_batch_jobs;
};

// Nothing, if it has printed the help or the version. Throws kInvalidInput for a wrong call.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace gyre::cli
