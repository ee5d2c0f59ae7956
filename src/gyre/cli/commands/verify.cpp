// `gyre verify` and `gyre check`, which give verdicts.

#include <fmt/core.h>

#include <algorithm>

#include "gyre/base/text.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/gyre.hpp"
#include "gyre/io/file.hpp"
#include "gyre/jobs/air/air_job.hpp"

namespace gyre::cli {
namespace {

struct VerifyArguments : Arguments {
  std::optional<std::string> public_values;
  std::optional<uint32_t> min_security_bits;
};

struct CheckArguments : Arguments {
  bool is_strict = false;
};

std::unique_ptr<ProgressBar> bar_for(Stage stage) {
  return std::make_unique<ProgressBar>(std::vector{stage_name(Stage::kReading), stage_name(stage)});
}

std::optional<Key> key_of(const jobs::AirJob& job) {
  return job.key ? std::optional(Key::load(*job.key)) : std::nullopt;
}

// The file may leave values out on purpose, or by a slip.
void note_free_values(const std::string& path, const PublicValues& required,
                      const Statement& proved) {
  const auto is_free = [&](const auto& value) { return !required.contains(value.first); };
  const auto first = std::ranges::find_if(proved.public_values, is_free);
  if (first == proved.public_values.end()) return;
  const size_t n_more = proved.public_values.size() - required.size() - 1;
  log(fmt::format("{} does not require the public value {}{}", io::display(path),
                  quote(first->first), n_more == 0 ? "" : ", nor " + counted(n_more, "other")));
}

bool run_verify(const VerifyArguments& arguments) {
  auto bar = bar_for(Stage::kVerifying);
  const Air air = jobs::load_air(arguments.job);
  VerifyOptions options{key_of(arguments.job),
                        arguments.min_security_bits.value_or(kDefaultMinSecurityBits)};
  const std::optional<std::string>& values_path = arguments.public_values;
  if (values_path) options.public_values = load_public_values(air, *values_path);
  bar->begin(stage_name(Stage::kVerifying));
  const Verdict verdict = verify_file(air, arguments.operand, options);
  bar.reset();
  const Json json = protocol::verdict_json(verdict);
  if (!verdict) {
    log(fmt::format("{} is rejected: {}", io::display(arguments.operand), verdict.reason));
    print(arguments.json ? json_line(json) : "rejected\n");
    return false;
  }
  if (values_path) note_free_values(*values_path, options.public_values, verdict.statement);
  print(arguments.json ? json_line(json) : "accepted\n" + describe(verdict.statement));
  return true;
}

bool run_check(const CheckArguments& arguments) {
  auto bar = bar_for(Stage::kChecking);
  const Air air = jobs::load_air(arguments.job);
  const std::optional<Key> key = key_of(arguments.job);
  const Traces traces = load_traces(air, arguments.job.traces);
  bar->begin(stage_name(Stage::kChecking));
  const CheckReport report = check(air, traces, key);
  bar.reset();
  const bool holds = report.failures.empty();
  std::string text;
  for (const std::string& warning : report.warnings) text += "warning: " + warning + '\n';
  for (const std::string& failure : report.failures) text += failure + '\n';
  text += holds ? "the traces satisfy the AIR\n" : "the traces break the AIR\n";
  const bool passes = holds && (!arguments.is_strict || report.warnings.empty());
  const Json json{{"ok", passes}, {"failures", report.failures}, {"warnings", report.warnings}};
  print(arguments.json ? json_line(json) : text);
  return passes;
}

}  // namespace

void declare_verify(Flags& flags) {
  VerifyArguments& arguments = flags.bind(run_verify);
  flags.add_air();
  flags.required("PROOF", "", arguments.operand, "The proof file");
  flags.text("--public", "FILE", arguments.public_values, "Public values that it must have");
  flags.add_key("A key that it must keep to");
  flags.number("--min-security", arguments.min_security_bits, "Least bits of security (88)");
}

void declare_check(Flags& flags) {
  CheckArguments& arguments = flags.bind(run_check);
  flags.add_traces();
  flags.toggle("--strict", arguments.is_strict, "Exit with 1 after a warning too");
  flags.add_key("SWIRL: take constraints that the AIR leaves out from a key");
}

}  // namespace gyre::cli
