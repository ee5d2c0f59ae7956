#include "gyre/cli/commands/commands.hpp"

#include <algorithm>

#include "gyre/protocol/state.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/profiler_range.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/commands/file_guard.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/cli/terminal/progress_bar.hpp"
#include "gyre/cli/commands/setup.hpp"
#include "gyre/cli/signals.hpp"
#include "gyre/cli/commands/timeline.hpp"
#include "gyre/io/file.hpp"

namespace gyre::cli {
namespace {

constexpr std::string_view kCircleStages[] = {
    "reading",      "opening the device", "plan",        "main extension", "main tree", "grinding",
    "lookup trace", "lookup tree",        "constraints", "composition",    "samples",   "quotients",
    "fri",          "grinding",           "openings",    "self-check"};
// Without those that come round again and again, which would move the bar too early.
constexpr std::string_view kSwirlStages[] = {
    "reading",           "opening the device", "plan",
    "main import",       "main extension",     "main tree",
    "lookup tree",       "lookup sumchecks",   "constraints",
    "constraint rounds", "column openings",    "stacking",
    "whir folding",      "openings",           "self-check"};
constexpr std::string_view kKeyStages[] = {"reading", "opening the device", "plan"};
constexpr std::string_view kCheckStages[] = {"reading", "checking"};
constexpr std::string_view kVerifyStages[] = {"reading", "verifying"};

// A slip of the shell's completion must not cost the user an input.
void require_sound_outputs(const Arguments& arguments, const Air& air) {
  FileGuard guard;
  guard.protect_inputs(arguments, fixed_files_of(state_of(air).definition));
  guard.claim(arguments.output, "the proof");
  require_writable_output(arguments.output);
  if (!arguments.timeline) return;
  guard.claim(*arguments.timeline, "the timeline");
  require_writable_output(*arguments.timeline);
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

struct Job {
  Prover prover;
  Traces traces;
  ProveOptions options;
};

// The quick checks come first.
Job prepare_job(const Arguments& arguments, const Air& air,
                const std::function<void(std::string_view)>& on_stage) {
  std::optional<ProfilerRange> range("reading");
  ProveOptions options = checked_options(arguments, air);
  options.on_stage = on_stage;
  Traces traces = load_traces(air, arguments.traces);
  on_stage("opening the device");
  range.emplace("opening the device");
  const Device device = arguments.command == Command::kProve
                            ? open_device_for(arguments, air, traces, options)
                            : open_device(arguments, Compilation::kInBackground);
  return {Prover(device, air), std::move(traces), std::move(options)};
}

}  // namespace

ProveOptions checked_options(const Arguments& arguments, const Air& air) {
  ProveOptions options = settings_and_key(arguments, air);
  if (is_first_process(arguments)) require_sound_outputs(arguments, air);
  return options;
}

void run_prove(const Arguments& arguments) {
  Timeline timeline("reading");
  const Air air = Air::load(arguments.air, air_options(arguments));
  auto bar = air.protocol() == Protocol::kSwirl ? std::make_unique<ProgressBar>(kSwirlStages)
                                                : std::make_unique<ProgressBar>(kCircleStages);
  const Job job = prepare_job(arguments, air, [&](std::string_view stage) {
    bar->begin(stage);
    timeline.begin(stage);
  });
  const ProveResult result = job.prover.prove(job.traces, job.options);
  if (!is_first_process(arguments)) return;
  timeline.begin("writing");
  const ProfilerRange range("writing");
  bar.reset();
  const bool is_quiet =
      is_standard_output(arguments.output) || is_standard_output(arguments.timeline.value_or(""));
  write_output(arguments.output, result.proof.bytes());
  if (arguments.timeline) write_output(*arguments.timeline, timeline.finish(result.report));
  if (const size_t count = result.report.n_interpreted_pieces; count > 0) {
    log(fmt::format("{} pieces of constraints were interpreted, for want of compiled code", count));
  }
  for (const std::string& warning : result.report.warnings) log("warning: " + warning);
  warn_if_weak(arguments.output, result.proof.statement());
  if (!is_quiet) print_proved(arguments, result);
}

void run_key(const Arguments& arguments) {
  auto bar = std::make_unique<ProgressBar>(kKeyStages);
  const Air air = Air::load(arguments.air, air_options(arguments));
  const Job job = prepare_job(arguments, air, [&](std::string_view stage) { bar->begin(stage); });
  const Key key = job.prover.make_key(job.traces, job.options);
  if (!is_first_process(arguments)) return;
  bar.reset();
  const bool is_quiet = is_standard_output(arguments.output);
  write_output(arguments.output, key.bytes());
  warn_if_weak(arguments.output, key.statement());
  if (!is_quiet) print_key(arguments, key);
}

bool run_verify(const Arguments& arguments) {
  auto bar = std::make_unique<ProgressBar>(kVerifyStages);
  const Air air = Air::load(arguments.air, air_options(arguments));
  VerifyOptions options{.min_security_bits = arguments.min_security_bits};
  if (arguments.key) options.key = Key::load(*arguments.key);
  if (arguments.public_values)
    options.public_values = load_public_values(air, *arguments.public_values);
  bar->begin("verifying");
  const Verdict verdict = verify_file(air, arguments.proof.value_or(""), options);
  bar.reset();
  if (verdict && arguments.public_values) {
    note_free_values(*arguments.public_values, options.public_values, verdict.statement);
  }
  print_verdict(arguments, verdict);
  return verdict.accepted;
}

bool run_check(const Arguments& arguments) {
  auto bar = std::make_unique<ProgressBar>(kCheckStages);
  const Air air = Air::load(arguments.air, air_options(arguments));
  const std::optional<Key> key =
      arguments.key ? std::optional(Key::load(*arguments.key)) : std::nullopt;
  const Traces traces = load_traces(air, arguments.traces);
  bar->begin("checking");
  const CheckReport report = check(air, traces, key);
  bar.reset();
  print_check(arguments, report);
  return report.failures.empty();
}

void run_inspect(const Arguments& arguments) {
  print_inspection(arguments, Proof::load(arguments.proof.value_or("")));
}

void run_export(const Arguments& arguments) {
  const std::optional<Proof> proof =
      arguments.proof ? std::optional(Proof::load(*arguments.proof)) : std::nullopt;
  if (arguments.key) {
    const Key key = Key::load(*arguments.key);
    if (key.statement().protocol == Protocol::kSwirl) return print_binary(key.export_key());
    return print(key.export_key() + '\n');
  }
  if (!proof) fail_input("give a proof to export, or a key with --key");
  if (arguments.exports_statement) return print(proof->export_statement() + '\n');
  if (proof->statement().protocol == Protocol::kSwirl) return print_binary(proof->export_proof());
  print(proof->export_proof());
}

}  // namespace gyre::cli
