#include "gyre/cli/terminal/output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "gyre/base/current_error.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/proof_parts.hpp"
#include "gyre/cli/terminal/statement_text.hpp"
#include "gyre/cli/terminal/status_line.hpp"
#include "gyre/io/file.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::cli {
namespace {

void add_fingerprints(Json& json, const Fingerprints& fingerprints) {
  json["key_hash"] = to_hex(fingerprints.key_hash);
  json["trace_root"] = to_hex(fingerprints.trace_root);
}

void add_report(Json& json, const ProveReport& report) {
  json["device"] = report.device;
  json["ranks"] = report.n_ranks;
  json["peak_bytes"] = report.peak_bytes;
  json["tier"] = tier_name(report.tier);
  json["spilled_bytes"] = report.spilled_bytes;
  json["interpreted_pieces"] = report.n_interpreted_pieces;
  json["stages"] = Json::array();
  for (const auto& [name, ms] : report.stages) {
    const auto sent = report.sent_bytes.find(name);  // A batch adds stages of its own.
    json["stages"].push_back({{"name", name},
                              {"ms", ms},
                              {"sent_bytes", sent == report.sent_bytes.end() ? 0 : sent->second}});
  }
}

double total_ms(const ProveReport& report) {
  double total = 0;
  for (const StageTime& stage : report.stages) total += stage.ms;
  return total;
}

}  // namespace

std::string_view tier_name(MemoryTier tier) {
  if (tier == MemoryTier::kResident) return "resident";
  return tier == MemoryTier::kRecomputed ? "recomputed" : "spilled";
}

void log(const std::string& message) {
  const std::unique_lock empty_line = clear_status();
  std::fputs(("gyre: " + message + "\n").c_str(), stderr);
}

bool is_standard_output(const std::string& path) {
  struct stat file {};
  struct stat standard {};
  return stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         file.st_dev == standard.st_dev && file.st_ino == standard.st_ino;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail_input("cannot write to standard output: {}", std::strerror(errno));
  }
}

void print_binary(std::string_view bytes) {
  if (isatty(STDOUT_FILENO) != 0) {
    fail_input("OpenVM's encoding is binary, so send standard output to a file or a pipe");
  }
  print(bytes);
}

void warn_if_weak(const std::string& output, const Statement& statement) {
  if (statement.security_bits >= kDefaultMinSecurityBits) return;
  log(
      fmt::format("warning: {0} has {1} bits of security, and `gyre verify` rejects fewer than {2} "
                  "unless it is "
                  "given --min-security {1}",
                  io::display(output), statement.security_bits, kDefaultMinSecurityBits));
}

Json proved_json(const std::string& output, const ProveResult& result) {
  Json json{{"ok", true},
            {"out", output},
            {"bytes", result.proof.bytes().size()},
            {"ms", total_ms(result.report)}};
  add_statement(json, result.proof.statement());
  add_report(json, result.report);
  return json;
}

void print_proved(const Arguments& arguments, const ProveResult& result) {
  if (arguments.json) return print(json_line(proved_json(arguments.output, result)));
  print(fmt::format("wrote {}: {} bytes, proved in {:.1f} ms on {}\n{}",
                    io::display(arguments.output), result.proof.bytes().size(),
                    total_ms(result.report), result.report.device,
                    describe(result.proof.statement())));
}

void print_key(const Arguments& arguments, const Key& key) {
  if (!arguments.json) {
    return print(
        fmt::format("wrote {}\n{}", io::display(arguments.output), describe(key.statement())));
  }
  Json json{{"ok", true}, {"out", arguments.output}};
  add_statement(json, key.statement());
  json.erase("public");
  print(json_line(json));
}

void print_verdict(const Arguments& arguments, const Verdict& verdict) {
  if (!verdict) {
    log(fmt::format("{} is rejected: {}", io::display(arguments.proof.value_or("")),
                    verdict.reason));
  }
  if (!arguments.json)
    return print(verdict ? "accepted\n" + describe(verdict.statement) : "rejected\n");
  Json json{{"ok", verdict.accepted}, {"accepted", verdict.accepted}};
  if (verdict) {
    add_statement(json, verdict.statement);
  } else {
    json["error"] = verdict.reason;
  }
  print(json_line(json));
}

void print_check(const Arguments& arguments, const CheckReport& report) {
  const bool holds = report.failures.empty();
  if (arguments.json) {
    return print(
        json_line({{"ok", holds}, {"failures", report.failures}, {"warnings", report.warnings}}));
  }
  std::string text;
  for (const std::string& warning : report.warnings) text += "warning: " + warning + '\n';
  for (const std::string& failure : report.failures) text += failure + '\n';
  print(text + (holds ? "the traces satisfy the AIR\n" : "the traces break the AIR\n"));
}

void print_inspection(const Arguments& arguments, const Proof& proof) {
  const Statement statement = with_printable_names(proof.statement());
  const size_t total_bytes = proof.bytes().size();
  if (arguments.json) {
    Json json{{"ok", true}, {"verified", false}, {"bytes", total_bytes}};
    add_statement(json, statement);
    for (const auto& [name, size_bytes] : parts_of(proof)) {
      json["parts"].push_back({{"name", name}, {"bytes", size_bytes}});
    }
    return print(json_line(json));
  }
  std::string text = fmt::format("{} is not verified; it claims\n{}  settings: {}\n{} bytes\n",
                                 io::display(arguments.proof.value_or("")), describe(statement),
                                 settings_text(statement), total_bytes);
  for (const auto& [name, size_bytes] : parts_of(proof)) {
    text += fmt::format("  {:<20}{:>10}{:>7.1f}%\n", name, size_bytes,
                        100 * static_cast<double>(size_bytes) / static_cast<double>(total_bytes));
  }
  print(text);
}

void print_bench(const Arguments& arguments, const BenchResult& result) {
  if (arguments.json) {
    Json json{{"workload", result.workload},       {"log_rows", result.log_rows},
              {"description", result.description}, {"ms", result.median_ms},
              {"runs_ms", result.runs_ms},         {"cold_ms", result.cold_ms},
              {"upload_ms", result.upload_ms}};
    if (const std::optional<Forecast>& plan = result.plan) {
      json["plan"] = {{"planned_bytes", plan->planned_bytes},
                      {"least_bytes", plan->least_bytes},
                      {"ms", plan->ms}};
    }
    if (result.fingerprints) add_fingerprints(json, *result.fingerprints);
    add_report(json, result.report);
    return print(json_line(json));
  }
  std::string text =
      fmt::format("{} at 2^{} rows on {}: {:.2f} ms, the median of {} warm runs\n", result.workload,
                  result.log_rows, result.report.device, result.median_ms, result.runs_ms.size());
  for (const auto& [name, ms] : result.report.stages)
    text += fmt::format("  {:<16}{:>10.2f} ms\n", name, ms);
  if (result.fingerprints) {
    text += fmt::format("key hash   {}\ntrace root {}\n", to_hex(result.fingerprints->key_hash),
                        to_hex(result.fingerprints->trace_root));
  }
  print(text + fmt::format("cold {:.0f} ms, upload {:.0f} ms, peak memory {:.2f} GB\n",
                           result.cold_ms, result.upload_ms,
                           static_cast<double>(result.report.peak_bytes) / 1e9));
}

void print_replay(const Arguments& arguments, const std::string& device,
                  const std::vector<SegmentResult>& segments) {
  Json list = Json::array();
  double total_ms = 0;
  size_t most_bytes = 0;
  for (const auto& [ms, peak_bytes, fingerprints] : segments) {
    list.push_back({{"ms", ms}, {"peak_bytes", peak_bytes}});
    add_fingerprints(list.back(), fingerprints);
    total_ms += ms;
    most_bytes = std::max(most_bytes, peak_bytes);
  }
  if (arguments.json) {
    return print(json_line({{"workload", "reth"},
                            {"device", device},
                            {"total_ms", total_ms},
                            {"peak_bytes", most_bytes},
                            {"segments", list}}));
  }
  print(fmt::format("reth on {}: {} proved in {:.0f} ms, and verified; peak memory {:.2f} GB\n",
                    device, counted(segments.size(), "segment"), total_ms,
                    static_cast<double>(most_bytes) / 1e9));
}

std::string error_text(const Error& error) {
  if (is_bad_input(error) || error.stage().empty()) return error.what();
  return fmt::format("{} (on {}, in the stage {})", error.what(), error.device(), error.stage());
}

void print_error(const Error& error, bool json) {
  const std::string message = error_text(error);
  log(message);
  if (json) std::fputs(json_line({{"ok", false}, {"error", message}}).c_str(), stdout);
}

}  // namespace gyre::cli
