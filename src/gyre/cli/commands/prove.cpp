// `gyre prove` and `gyre key`.

#include <future>

#include "gyre/air/heights.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/commands/compile.hpp"
#include "gyre/cli/commands/timeline.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/options.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/gpu/jit/postponed.hpp"
#include "gyre/io/file.hpp"
#include "gyre/jobs/air/air_job.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/protocol/choice.hpp"
#include "gyre/protocol/secrecy.hpp"
#include "gyre/runtime/driver.hpp"
#include "gyre/runtime/prover.hpp"

namespace gyre::cli {
namespace {

struct ProveArguments : Arguments {
  std::optional<std::string> timeline;
  std::optional<std::string> traces;  // Of `key`, which may need none.
};

struct Inputs {
  std::unique_ptr<Prover> prover;
  Traces traces;
  ProveOptions options;
};

void require_stated_heights(const air::Definition& air) {
  for (const air::Table& table : air.tables) {
    if (table.optional || !(table.log_rows || air::first_fixed_file(air, table))) {
      fail_input("give the traces too: only they say how many rows table {} has",
                 quote(table.name));
    }
  }
}

// The quick checks come first, so that a slip of the shell's completion costs no input, and no
// more time than the GPU's start. Only a proof has a device that is `opening`.
Inputs read_inputs(const ProveArguments& arguments, const Air& air, DeviceForJob* opening,
                   const std::function<void(std::string_view)>& on_stage) {
  const bool is_proof = opening != nullptr;
  std::optional<ProfilerRange> range(std::in_place, std::string(stage_name(Stage::kReading)));
  ProveOptions options = jobs::prove_options(arguments.job, air);
  if (is_proof) protocol::require_secrets_kept(state_of(air), options);
  options.on_stage = on_stage;
  if (is_first_process(arguments)) {
    jobs::FileGuard guard = jobs::claim_output(arguments.job, air);
    if (arguments.timeline) {
      guard.claim(*arguments.timeline, "the timeline");
      jobs::require_writable_output(*arguments.timeline);
    }
  }
  const bool has_traces = is_proof || arguments.traces;
  if (!has_traces) require_stated_heights(state_of(air).definition);
  Traces traces;
  std::optional<runtime::HeadStart> head_start;
  if (is_proof) {
    const ScopedShare share(opening->share_meanwhile());
    traces = opening->load_traces(air);
    if (opening->is_early()) head_start.emplace(driver_of(air.protocol()), air, traces, options);
  } else if (has_traces) {
    traces = load_traces(air, arguments.job.traces);
  }
  on_stage(stage_name(Stage::kOpeningDevice));
  range.emplace(std::string(stage_name(Stage::kOpeningDevice)));
  const Device device = is_proof ? opening->take(air, traces, options)
                                 : open_device(arguments, Compilation::kInBackground);
  auto prover = std::make_unique<Prover>(device, air);
  if (head_start) std::move(*head_start).hand_over(state_of(*prover));
  return {std::move(prover), std::move(traces), std::move(options)};
}

std::vector<std::string_view> stages_with_reading(std::span<const Stage> later) {
  std::vector names{stage_name(Stage::kReading), stage_name(Stage::kOpeningDevice)};
  for (const Stage stage : later) names.push_back(stage_name(stage));
  return names;
}

bool run_prove(const ProveArguments& arguments) {
  const std::string& output = arguments.job.output;
  Timeline timeline(stage_name(Stage::kReading));
  // A launcher would end, or wait for, a process that is left behind.
  if (arguments.processes == nullptr) gpu::postpone_compilation();
  DeviceForJob opening(arguments);
  const Air air = jobs::load_air(arguments.job);
  auto bar = std::make_unique<ProgressBar>(stages_with_reading(driver_of(air.protocol()).stages()));
  Inputs inputs = read_inputs(arguments, air, &opening, [&](std::string_view stage) {
    bar->begin(stage);
    timeline.begin(stage);
  });
  runtime::UncheckedResult made =
      runtime::prove_unchecked(state_of(*inputs.prover), inputs.traces, inputs.options);
  // Closing a GPU takes a tenth of a second, which hides all that follows. MPI keeps to one thread.
  [[maybe_unused]] const std::future<void> closing =
      std::async(arguments.processes == nullptr ? std::launch::async | std::launch::deferred
                                                : std::launch::deferred,
                 [&] { inputs.prover.reset(); });
  inputs.options.on_stage(stage_name(Stage::kSelfCheck));
  const ProveResult result = std::move(made).checked(inputs.traces);
  if (!is_first_process(arguments)) return true;
  timeline.begin(stage_name(Stage::kWriting));
  const ProfilerRange range{std::string(stage_name(Stage::kWriting))};
  bar.reset();
  // A result would mix with a file that goes to standard output.
  const bool is_quiet =
      jobs::is_standard_output(output) || jobs::is_standard_output(arguments.timeline.value_or(""));
  jobs::write_output(output, result.proof.bytes());
  if (arguments.timeline) jobs::write_output(*arguments.timeline, timeline.finish(result.report));
  if (const size_t count = result.report.n_interpreted_pieces; count > 0) {
    log(fmt::format(
        "{} pieces of constraints or formulas were interpreted, for want of compiled code", count));
  }
  compile_in_another_process();
  for (const std::string& warning : protocol::warnings_about(state_of(air), inputs.options.key)) {
    log("warning: " + warning);
  }
  for (const std::string& warning : result.report.warnings) log("warning: " + warning);
  const Statement statement = result.proof.statement();
  warn_if_weak(output, statement.security_bits);
  if (is_quiet) return true;
  const Json json = jobs::proved_json(output, result);
  print(arguments.json
            ? json_line(json)
            : fmt::format("wrote {}: {} bytes, proved in {:.1f} ms on {}\n{}", io::display(output),
                          result.proof.bytes().size(), json["ms"].get<double>(),
                          result.report.device, describe(statement)));
  return true;
}

bool run_key(const ProveArguments& given) {
  ProveArguments arguments = given;
  arguments.job.traces = given.traces.value_or("");
  const std::string& output = arguments.job.output;
  auto bar = std::make_unique<ProgressBar>(stages_with_reading(std::array{Stage::kPlan}));
  const Inputs inputs = read_inputs(arguments, jobs::load_air(arguments.job), nullptr,
                                    [&](std::string_view stage) { bar->begin(stage); });
  const Key key = inputs.prover->make_key(inputs.traces, inputs.options);
  if (!is_first_process(arguments)) return true;
  bar.reset();
  const bool is_quiet = jobs::is_standard_output(output);
  jobs::write_output(output, key.bytes());
  const Statement statement = key.statement();
  warn_if_weak(output, statement.security_bits);
  if (is_quiet) return true;
  Json json{{"ok", true}, {"out", output}};
  jobs::add_statement(json, statement);
  json.erase("public");
  print(arguments.json ? json_line(json)
                       : fmt::format("wrote {}\n{}", io::display(output), describe(statement)));
  return true;
}

}  // namespace

void declare_prove(Flags& flags) {
  ProveArguments& arguments = flags.bind(run_prove);
  flags.add_traces();
  flags.add_output("PROOF");
  flags.add_engine();
  flags.add_key("Take the settings from a key, and keep to it");
  flags.text("--timeline", "FILE", arguments.timeline, "Write a Chrome trace of the stages");
}

void declare_key(Flags& flags) {
  ProveArguments& arguments = flags.bind(run_key);
  flags.add_air();
  flags.text("TRACES", "", arguments.traces, "The folder of traces, if the AIR lacks a height");
  flags.add_output("KEY");
  flags.add_engine();
}

}  // namespace gyre::cli
