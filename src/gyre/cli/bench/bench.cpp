// `gyre bench`.

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "gyre/air/parse/air_file.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/numbers.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/cli/bench/reth_workload.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/options.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/jobs/files/outputs.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::cli {
namespace {

template <Workload (*kMake)(uint32_t)>
Workload of_size(const BenchArguments& /*arguments*/, uint32_t log_rows) {
  return kMake(log_rows);
}

RethProfile profile_of(const BenchArguments& arguments) {
  if (!arguments.profile)
    fail_input("reth needs --profile FILE: see docs/reference/performance.md");
  return RethProfile(*arguments.profile);
}

Workload reth_segment(const BenchArguments& arguments, uint32_t log_rows) {
  const std::string text = arguments.segment.value_or("115");
  const std::optional<size_t> index = parse_number<size_t>(text);
  if (!index) fail_input("--segment takes a number or all, not {}", quote(text));
  return reth_workload(profile_of(arguments).segment(*index, log_rows), log_rows);
}

Workload keccak_inputs(const BenchArguments& arguments, uint32_t /*log_rows*/) {
  if (!arguments.inputs) {
    fail_input(
        "keccak needs --inputs FOLDER, from `openvm-cpu-bench keccak --write-inputs FOLDER`");
  }
  return files_workload(*arguments.inputs);
}

Workload exported_inputs(const BenchArguments& arguments, uint32_t /*log_rows*/) {
  if (!arguments.inputs) fail_input("files needs --inputs FOLDER, as gyre-openvm exports one");
  return files_workload(*arguments.inputs);
}

struct Benchmark {
  std::string_view name;
  Protocol protocol;
  Workload (*make)(const BenchArguments& arguments, uint32_t log_rows);
  uint32_t log_rows;
  bool starts_on_host = false;
};

constexpr Benchmark kBenchmarks[] = {
    {"fibonacci", Protocol::kCircle, of_size<fibonacci_workload>, 22},
    {"fibonacci-small", Protocol::kCircle, of_size<fibonacci_workload>, 16},
    {"fibonacci-large", Protocol::kCircle, of_size<fibonacci_workload>, 24},
    {"fibonacci-host", Protocol::kCircle, of_size<fibonacci_workload>, 22, true},
    {"poseidon2", Protocol::kCircle, of_size<poseidon2_workload>, 20},
    {"sha256", Protocol::kCircle, of_size<sha256_workload>, 20, true},
    {"reth", Protocol::kSwirl, reth_segment, kRethLogRows},
    {"keccak", Protocol::kSwirl, keccak_inputs, 17},
    {"files", Protocol::kSwirl, exported_inputs, 17},
    {"vm", Protocol::kSwirl, of_size<vm_workload>, 22}};

const Benchmark& benchmark_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Benchmark& benchmark : kBenchmarks) {
    if (benchmark.name == name) return benchmark;
    names.emplace_back(benchmark.name);
  }
  fail_input("there is no workload {}{}", quote(name), suggest(name, names));
}

// A timed proof. It was verified after the clock stopped.
struct Run {
  double ms = 0;
  ProveReport report;
  std::function<std::string()> exported;
};

void require_accepted(const Verdict& verdict) {
  if (!verdict) fail(ErrorCode::kInternal, "the benchmark's proof is rejected: {}", verdict.reason);
}

Run prove_with_statement(const Air& air, const Prover& prover, const Traces& traces,
                         const ProveOptions& options) {
  const Timer timer;
  const ProveResult result = prover.prove(traces, options);
  const double ms = timer.ms();
  require_accepted(verify(air, result.proof.bytes(), {.key = options.key, .min_security_bits = 0}));
  return {ms, result.report, [proof = result.proof] { return proof.export_proof(); }};
}

Run prove_bare(const Air& air, const Prover& prover, const Traces& traces,
               const ProveOptions& options) {
  const circle::Settings& settings = options.circle;
  const Timer timer;
  const circle::StepProver steps(prover, traces, settings);
  circle::Channel channel(settings.hash);
  channel.mix_root(steps.fixed_root());
  channel.mix_root(steps.commit_main());
  circle::Channel verifier_channel = channel;
  circle::StarkProof proof = steps.finish(channel);
  const double ms = timer.ms();

  circle::StepStatement statement{.settings = steps.settings(), .min_security_bits = 0};
  for (const auto& [name, trace] : traces.tables) statement.n_rows[name] = trace.view.n_rows;
  require_accepted(circle::verify_steps(air, statement, proof, verifier_channel));
  return {ms, steps.report(), [proof = std::move(proof), used = steps.settings()] {
            return circle::to_stwo_json(proof, used);
          }};
}

// Under SWIRL every proof takes a key, so that none is timed making it. Nor is one timed
// committing to cached columns, which OpenVM does beforehand too.
ProveOptions keyed_options(const BenchArguments& arguments, const Workload& workload,
                           const Air& air, const Prover& prover) {
  ProveOptions options = workload.prove_options(arguments.job.settings, air.protocol());
  if (workload.log_stacked_height) {
    options.key = prover.make_key(workload.traces, options);
  }
  for (const std::string& table : workload.cached_tables) {
    options.cached.push_back(prover.commit_cached(workload.traces, table, options));
  }
  return options;
}

// A peer that grinds differently makes another proof, so these two show that it had the same
// inputs. OpenVM's codec opens with its version and then the common traces' root.
Json fingerprints_of(const Run& run, const Key& key) {
  Digest root;
  std::memcpy(root.data(), run.exported().data() + sizeof(uint32_t), sizeof(root));
  return {{"key_hash", to_hex(key.statement().key_hash)}, {"trace_root", to_hex(root)}};
}

double gigabytes(size_t bytes) { return static_cast<double>(bytes) / 1e9; }

void require_flags_of(const Benchmark& benchmark, const BenchArguments& arguments) {
  const auto require = [&](std::string_view owner, std::string_view name, const auto& flag) {
    if (flag && benchmark.name != owner) fail_input("only the workload {} takes {}", owner, name);
  };
  require("reth", "--profile", arguments.profile);
  require("reth", "--segment", arguments.segment);
  const bool reads_inputs = benchmark.name == "keccak" || benchmark.name == "files";
  if (arguments.inputs && !reads_inputs) fail_input("only keccak and files take --inputs");
  if (reads_inputs && arguments.log_rows) {
    fail_input("{} takes its height from --inputs, so leave out --log-rows", benchmark.name);
  }
  if (arguments.hides &&
      (!proof_system_of(benchmark.protocol).traits.can_hide || arguments.n_batch_jobs)) {
    fail_input("--hide is for a workload under circle, without --batch");
  }
  if (arguments.n_repeats() == 0) fail_input("--repeats must be at least 1");
  if (!arguments.n_batch_jobs && (arguments.n_workers || arguments.n_lanes || arguments.schedule)) {
    fail_input("--workers, --lanes and --schedule need --batch");
  }
  if (arguments.n_batch_jobs &&
      (arguments.export_path || arguments.air_path || arguments.segment == "all")) {
    fail_input("--batch takes no --export, --save-air or --segment all");
  }
  // Refuses wrong settings before any slow work.
  protocol::options_from(arguments.job.settings, benchmark.protocol);
}

// The same hardware, opened again so that the traces are no part of the proof's memory.
Device holder_of_traces(const Device& device) {
  if (device.name().find(',') != std::string::npos) {
    fail_input("the ranks are on several GPUs, so give --start-in pinned or host");
  }
  return Device::open(device.name(), {.compilation = Compilation::kNever});
}

// Proves and verifies each segment once.
void replay_block(const BenchArguments& arguments, uint32_t log_rows) {
  if (arguments.export_path || arguments.air_path || arguments.start_in) {
    fail_input("--export, --save-air and --start-in need one segment, not all");
  }
  auto bar = std::make_unique<ProgressBar>(
      std::vector<std::string_view>{"making the traces", "proving the segments"});
  const RethProfile profile = profile_of(arguments);
  std::vector<Segment> segments(profile.n_segments());
  for (size_t i = 0; i < segments.size(); ++i) segments[i] = profile.segment(i, log_rows);

  const Device device = open_device(arguments, Compilation::kInBackground);
  const SharedRethTraces traces(holder_of_traces(device), segments);
  Json results = Json::array();
  double total_ms = 0;
  size_t most_bytes = 0;
  bar->begin("proving the segments");
  for (const Segment& segment : segments) {
    const Workload workload = traces.workload(segment, log_rows);
    const Air air = Air::parse(workload.air_json);
    const Prover prover(device, air);
    const ProveOptions options = keyed_options(arguments, workload, air, prover);
    if (!options.key) fail(ErrorCode::kInternal, "a segment has no key");
    const Run run = prove_with_statement(air, prover, workload.traces, options);
    log(fmt::format("segment {} is proved in {:.1f} ms, and verified", results.size(), run.ms));
    results.push_back({{"ms", run.ms}, {"peak_bytes", run.report.peak_bytes}});
    results.back().update(fingerprints_of(run, *options.key));
    total_ms += run.ms;
    most_bytes = std::max(most_bytes, run.report.peak_bytes);
  }
  bar.reset();
  if (arguments.json) {
    return print(json_line({{"workload", "reth"},
                            {"device", device.name()},
                            {"total_ms", total_ms},
                            {"peak_bytes", most_bytes},
                            {"segments", results}}));
  }
  print(fmt::format("reth on {}: {} proved in {:.0f} ms, and verified; peak memory {:.2f} GB\n",
                    device.name(), counted(segments.size(), "segment"), total_ms,
                    gigabytes(most_bytes)));
}

void require_sound_outputs(const BenchArguments& arguments) {
  if (!arguments.export_path && !arguments.air_path) return;
  jobs::FileGuard guard;
  if (arguments.profile) guard.protect(*arguments.profile);
  if (arguments.job.settings.params) guard.protect(*arguments.job.settings.params);
  if (arguments.inputs) {
    const std::filesystem::path folder = *arguments.inputs;
    const jobs::AirJob read{
        .air = folder / "air.json", .traces = folder / "traces", .key = folder / "key.bin"};
    guard.protect_inputs(jobs::files_of(read, jobs::fixed_files_of(air::load_air(read.air))));
  }
  for (const auto& [path, flag] : {std::pair(arguments.export_path, "--export"),
                                   std::pair(arguments.air_path, "--save-air")}) {
    if (!path) continue;
    guard.claim(*path, flag);
    jobs::require_writable_output(*path);
  }
}

std::string text_of(const Json& json, const ProveReport& report) {
  const auto word = [&](const char* key) { return json[key].get<std::string>(); };
  const auto number = [&](const char* key) { return json[key].get<double>(); };
  std::string text = fmt::format(
      "{} at 2^{:.0f} rows on {}: {:.2f} ms, the median of {} warm runs\n", word("workload"),
      number("log_rows"), report.device, number("ms"), json["runs_ms"].size());
  for (const auto& [name, ms] : report.stages)
    text += fmt::format("  {:<16}{:>10.2f} ms\n", name, ms);
  if (json.contains("key_hash")) {
    text += fmt::format("key hash   {}\ntrace root {}\n", word("key_hash"), word("trace_root"));
  }
  return text + fmt::format("cold {:.0f} ms, upload {:.0f} ms, peak memory {:.2f} GB\n",
                            number("cold_ms"), number("upload_ms"), gigabytes(report.peak_bytes));
}

void time_workload(const BenchArguments& arguments, const Benchmark& benchmark, uint32_t log_rows) {
  const std::string start_in =
      arguments.start_in.value_or(benchmark.starts_on_host ? "host" : "device");
  if (start_in != "device" && start_in != "host" && start_in != "pinned") {
    fail_input("--start-in takes device, host or pinned, not {}", quote(start_in));
  }
  const bool writes = is_first_process(arguments);
  if (writes) require_sound_outputs(arguments);
  auto bar = std::make_unique<ProgressBar>(std::vector<std::string_view>{
      stage_name(Stage::kOpeningDevice), "making the traces", "cold proof", "warm proofs"});
  const Timer start;
  const Device device = open_device(arguments, Compilation::kBeforeUse);
  double cold_ms = start.ms();  // Opening the device, the key, and the first proof.

  bar->begin("making the traces");
  Workload workload = benchmark.make(arguments, log_rows);
  if (arguments.hides) workload.hide();
  if (writes && arguments.air_path) jobs::write_output(*arguments.air_path, workload.air_json);
  const Air air = workload.air();
  Traces& traces = workload.traces;
  int log_tallest = 0;
  for (const auto& [name, trace] : traces.tables) {
    log_tallest = std::max(log_tallest, std::countr_zero(std::bit_ceil(trace.view.n_rows)));
  }
  double upload_ms = 0;
  if (start_in == "pinned") pin(device, traces);
  if (start_in == "device") {
    const Device holder = holder_of_traces(device);
    const Timer upload;
    Traces uploaded = upload_traces(holder, air, traces);
    upload_ms = upload.ms();
    traces = std::move(uploaded);
  }

  std::optional<Forecast> predicted;
  if (arguments.wants_forecast) {
    predicted = forecast(Prover(device, air), traces,
                         workload.prove_options(arguments.job.settings, air.protocol()));
  }

  bar->begin("cold proof");
  const Timer keying;
  const Prover prover(device, air);
  const ProveOptions options = keyed_options(arguments, workload, air, prover);
  cold_ms += keying.ms();
  const auto prove = workload.binds_statement ? prove_with_statement : prove_bare;
  cold_ms += prove(air, prover, traces, options).ms;
  bar->begin("warm proofs");
  std::vector<Run> runs;
  std::vector<double> runs_ms;
  while (runs.size() < arguments.n_repeats()) {
    runs_ms.push_back(runs.emplace_back(prove(air, prover, traces, options)).ms);
  }
  bar.reset();

  std::ranges::sort(runs, {}, &Run::ms);
  const Run& median = runs[runs.size() / 2];
  const bool is_quiet = arguments.export_path && jobs::is_standard_output(*arguments.export_path);
  if (writes && arguments.export_path)
    jobs::write_output(*arguments.export_path, median.exported());
  if (is_quiet) return;
  Json json{{"workload", arguments.operand},
            {"log_rows", log_tallest},
            {"description", device.description()},
            {"ms", median.ms},
            {"runs_ms", runs_ms},
            {"cold_ms", cold_ms},
            {"upload_ms", upload_ms}};
  if (predicted) {
    json["plan"] = {{"planned_bytes", predicted->planned_bytes},
                    {"least_bytes", predicted->least_bytes},
                    {"ms", predicted->ms}};
  }
  if (options.key) json.update(fingerprints_of(median, *options.key));
  jobs::add_report(json, median.report);
  print(arguments.json ? json_line(json) : text_of(json, median.report));
}

bool run_bench(const BenchArguments& arguments) {
  constexpr uint32_t kMostLogRows = 29;
  const Benchmark& benchmark = benchmark_named(arguments.operand);
  require_flags_of(benchmark, arguments);
  const uint32_t log_rows = arguments.log_rows.value_or(benchmark.log_rows);
  require_range("--log-rows", log_rows, 1, kMostLogRows);
  if (arguments.n_batch_jobs) {
    time_batch(arguments, [&] { return benchmark.make(arguments, log_rows); });
  } else if (arguments.segment == "all") {
    replay_block(arguments, log_rows);
  } else {
    time_workload(arguments, benchmark, log_rows);
  }
  return true;
}

}  // namespace

void declare_bench(Flags& flags) {
  BenchArguments& arguments = flags.bind(run_bench);
  flags.required("WORKLOAD", "", arguments.operand,
                 "fibonacci, fibonacci-small, fibonacci-large, fibonacci-host, poseidon2, sha256, "
                 "reth, keccak, vm or files");
  flags.number("--log-rows", arguments.log_rows, "Log height of the tallest table");
  flags.number("--repeats", arguments.repeats, "Warm runs to take the median of (5)");
  flags.text("--start-in", "MEMORY", arguments.start_in,
             "Where each proof finds the traces: device, host or pinned");
  flags.text("--export", "FILE", arguments.export_path, "Write the proof in upstream's encoding");
  flags.toggle("--plan", arguments.wants_forecast,
               "With --json, also give what `gyre plan` predicts");
  flags.toggle("--hide", arguments.hides, "Time hidden proofs");
  flags.text("--save-air", "FILE", arguments.air_path, "Write the workload's AIR");
  flags.text("--profile", "FILE", arguments.profile, "reth: the shapes of the segments");
  flags.text("--segment", "N|all", arguments.segment, "reth: the segment to replay (115)");
  flags.text("--inputs", "FOLDER", arguments.inputs, "Files that the workload reads");
  flags.number("--batch", arguments.n_batch_jobs, "Instead: the rate of a batch of N jobs");
  flags.add_workers();
  flags.add_engine();
  flags.exclude("--hide", "--reveal");
}

}  // namespace gyre::cli
