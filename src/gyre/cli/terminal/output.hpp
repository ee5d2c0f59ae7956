#pragma once

// What the commands print on standard output: JSON with --json, and otherwise text.

#include <string>
#include <string_view>
#include <vector>

#include "gyre/cli/arguments.hpp"
#include "gyre/cli/terminal/statement_text.hpp"
#include "gyre/gyre.hpp"

namespace gyre::cli {

// Under SWIRL, what shows that a peer had the same inputs although it grinds differently.
struct Fingerprints {
  Digest key_hash{};
  Digest trace_root{};
};

struct BenchResult {
  std::string workload;
  std::string description;  // Of the device.
  uint32_t log_rows = 0;
  double median_ms = 0;
  std::vector<double> runs_ms;
  double cold_ms = 0;  // Starting the device, and the first proof.
  double upload_ms = 0;
  ProveReport report;  // Of the median run.
  std::optional<Fingerprints> fingerprints;
  std::optional<Forecast> plan;
};

struct SegmentResult {
  double ms = 0;
  size_t peak_bytes = 0;
  Fingerprints fingerprints;
};

std::string_view tier_name(MemoryTier tier);

// A line on standard error. Failing to write it is no reason to stop.
void log(const std::string& message);

// A command prints no result where it would mix with a file that it writes.
bool is_standard_output(const std::string& path);

// Throws if it cannot be written whole.
void print(std::string_view text);
// The same, but it refuses a terminal.
void print_binary(std::string_view bytes);

// Says so on standard error if a default verifier would reject this proof, or this key's proofs.
void warn_if_weak(const std::string& output, const Statement& statement);

Json proved_json(const std::string& output, const ProveResult& result);
// With the device and the stage, unless the input is at fault.
std::string error_text(const Error& error);

void print_proved(const Arguments& arguments, const ProveResult& result);
void print_key(const Arguments& arguments, const Key& key);
void print_verdict(const Arguments& arguments, const Verdict& verdict);
void print_check(const Arguments& arguments, const CheckReport& report);
void print_inspection(const Arguments& arguments, const Proof& proof);
void print_bench(const Arguments& arguments, const BenchResult& result);
void print_replay(const Arguments& arguments, const std::string& device,
                  const std::vector<SegmentResult>& segments);

// On standard error, and with --json on standard output too.
void print_error(const Error& error, bool json);

}  // namespace gyre::cli
