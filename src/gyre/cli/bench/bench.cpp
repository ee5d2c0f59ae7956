#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <functional>

#include "gyre/air/parse/air_file.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/range.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/cli/bench/bench_batch.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/commands/file_guard.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/cli/terminal/progress_bar.hpp"
#include "gyre/cli/bench/reth_workload.hpp"
#include "gyre/cli/commands/setup.hpp"
#include "gyre/cli/signals.hpp"
#include "gyre/cli/bench/workloads.hpp"

namespace gyre::cli {
namespace {

constexpr std::string_view kBenchStages[] = {"opening the device", "making the traces",
                                             "cold proof", "warm proofs"};
constexpr std::string_view kReplayStages[] = {"making the traces", "proving the segments"};

template <Workload (*kMake)(uint32_t)>
Workload of_size(const Arguments& /*arguments*/, uint32_t log_rows) {
  return kMake(log_rows);
}

RethProfile profile_of(const Arguments& arguments) {
  if (!arguments.profile) fail_input("reth needs --profile FILE: see docs/reference/performance.md");
  return RethProfile(*arguments.profile);
}

Workload reth_segment(const Arguments& arguments, uint32_t log_rows) {
  const std::string text = arguments.segment.value_or("115");
  size_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail_input("--segment takes a number or all, not {}", quote(text));
  }
  return reth_workload(profile_of(arguments).segment(index, log_rows), log_rows);
}

Workload keccak_inputs(const Arguments& arguments, uint32_t /*log_rows*/) {
  if (!arguments.inputs) {
    fail_input(
        "keccak needs --inputs FOLDER, from `openvm-cpu-bench keccak --write-inputs FOLDER`");
  }
  return files_workload(*arguments.inputs);
}

Workload exported_inputs(const Arguments& arguments, uint32_t /*log_rows*/) {
  if (!arguments.inputs) fail_input("files needs --inputs FOLDER, as gyre-openvm exports one");
  return files_workload(*arguments.inputs);
}

struct Benchmark {
  std::string_view name;
  Protocol protocol;
  Workload (*make)(const Arguments& arguments, uint32_t log_rows);
  uint32_t log_rows;
  bool starts_on_host = false;
};

constexpr Benchmark kBenchmarks[] = {
    {"fibonacci", Protocol::kCircle, of_size<fibonacci_workload>, 22},
    {"fibonacci-small", Protocol::kCircle, of_size<fibonacci_workload>, 16},
    {"fibonacci-large", Protocol::kCircle, of_size<fibonacci_workload>, 24},
    {"fibonacci-host", Protocol::kCircle, of_size<fibonacci_workload>, 22, true},
    {"poseidon2", Protocol::kCircle, of_size<poseidon2_workload>, 20},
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
ProveOptions keyed_options(const Arguments& arguments, const Workload& workload, const Air& air,
                           const Prover& prover) {
  ProveOptions options = workload.prove_options(arguments.settings, air.protocol());
  if (air.protocol() == Protocol::kSwirl && !options.key) {
    options.key = prover.make_key(workload.traces, options);
  }
  for (const std::string& table : workload.cached_tables) {
    options.cached.push_back(prover.commit_cached(workload.traces, table, options));
  }
  return options;
}

// OpenVM's codec opens with its version and then the common traces' root.
Fingerprints fingerprints_of(const Run& run, const Key& key) {
  Digest root;
  std::memcpy(root.data(), run.exported().data() + sizeof(uint32_t), sizeof(root));
  return {key.statement().key_hash, root};
}

void require_flags_of(const Benchmark& benchmark, const Arguments& arguments) {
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
  if (arguments.n_repeats == 0) fail_input("--repeats must be at least 1");
  if (!arguments.n_batch_jobs && (arguments.n_workers || arguments.n_lanes || arguments.schedule)) {
    fail_input("--workers, --lanes and --schedule need --batch");
  }
  if (arguments.n_batch_jobs &&
      (arguments.export_path || arguments.air_path || arguments.segment == "all")) {
    fail_input("--batch takes no --export, --save-air or --segment all");
  }
  // Refuses wrong settings before any slow work.
  options_from(arguments.settings, benchmark.protocol);
}

// The same hardware, opened again so that the traces are no part of the proof's memory.
Device holder_of_traces(const Device& device) {
  if (device.name().find(',') != std::string::npos) {
    fail_input("the ranks are on several GPUs, so give --start-in pinned or host");
  }
  return Device::open(device.name(), {.compilation = Compilation::kNever});
}

// Proves and verifies each segment once.
void replay_block(const Arguments& arguments, uint32_t log_rows) {
  if (arguments.export_path || arguments.air_path || arguments.start_in) {
    fail_input("--export, --save-air and --start-in need one segment, not all");
  }
  auto bar = std::make_unique<ProgressBar>(kReplayStages);
  const RethProfile profile = profile_of(arguments);
  std::vector<Segment> segments(profile.n_segments());
  for (size_t i = 0; i < segments.size(); ++i) segments[i] = profile.segment(i, log_rows);

  const Device device = open_device(arguments, Compilation::kInBackground);
  const SharedRethTraces traces(holder_of_traces(device), segments);
  std::vector<SegmentResult> results;
  bar->begin("proving the segments");
  for (const Segment& segment : segments) {
    const Workload workload = traces.workload(segment, log_rows);
    const Air air = Air::parse(workload.air_json);
    const Prover prover(device, air);
    const ProveOptions options = keyed_options(arguments, workload, air, prover);
    if (!options.key) fail(ErrorCode::kInternal, "a segment has no key");
    const Run run = prove_with_statement(air, prover, workload.traces, options);
    log(fmt::format("segment {} is proved in {:.1f} ms, and verified", results.size(), run.ms));
    results.push_back({run.ms, run.report.peak_bytes, fingerprints_of(run, *options.key)});
  }
  bar.reset();
  print_replay(arguments, device.name(), results);
}

void require_sound_outputs(const Arguments& arguments) {
  if (!arguments.export_path && !arguments.air_path) return;
  FileGuard guard;
  if (arguments.profile) guard.protect(*arguments.profile);
  if (arguments.settings.params) guard.protect(*arguments.settings.params);
  if (arguments.inputs) {
    const std::filesystem::path folder = *arguments.inputs;
    const Arguments read{
        .air = folder / "air.json", .traces = folder / "traces", .key = folder / "key.bin"};
    guard.protect_inputs(read, fixed_files_of(air::load_air(read.air)));
  }
  for (const auto& [path, flag] : {std::pair(arguments.export_path, "--export"),
                                   std::pair(arguments.air_path, "--save-air")}) {
    if (!path) continue;
    guard.claim(*path, flag);
    require_writable_output(*path);
  }
}

void time_workload(const Arguments& arguments, const Benchmark& benchmark, uint32_t log_rows) {
  const std::string start_in =
      arguments.start_in.value_or(benchmark.starts_on_host ? "host" : "device");
  if (start_in != "device" && start_in != "host" && start_in != "pinned") {
    fail_input("--start-in takes device, host or pinned, not {}", quote(start_in));
  }
  const bool writes = is_first_process(arguments);
  if (writes) require_sound_outputs(arguments);
  auto bar = std::make_unique<ProgressBar>(kBenchStages);
  const Timer start;
  const Device device = open_device(arguments, Compilation::kBeforeUse);
  BenchResult result{
      .workload = arguments.workload, .description = device.description(), .cold_ms = start.ms()};

  bar->begin("making the traces");
  Workload workload = benchmark.make(arguments, log_rows);
  if (writes && arguments.air_path) write_output(*arguments.air_path, workload.air_json);
  const Air air = workload.air();
  Traces& traces = workload.traces;
  for (const auto& [name, trace] : traces.tables) {
    result.log_rows = std::max<uint32_t>(result.log_rows, std::countr_zero(trace.view.n_rows));
  }
  if (start_in == "pinned") pin(device, traces);
  if (start_in == "device") {
    const Device holder = holder_of_traces(device);
    const Timer upload;
    Traces uploaded = upload_traces(holder, air, traces);
    result.upload_ms = upload.ms();
    traces = std::move(uploaded);
  }

  if (arguments.plans) {
    result.plan = forecast(Prover(device, air), traces,
                           workload.prove_options(arguments.settings, air.protocol()));
  }

  bar->begin("cold proof");
  const Timer keying;
  const Prover prover(device, air);
  const ProveOptions options = keyed_options(arguments, workload, air, prover);
  result.cold_ms += keying.ms();
  const auto prove = workload.binds_statement ? prove_with_statement : prove_bare;
  result.cold_ms += prove(air, prover, traces, options).ms;
  bar->begin("warm proofs");
  std::vector<Run> runs;
  while (runs.size() < arguments.n_repeats) {
    result.runs_ms.push_back(runs.emplace_back(prove(air, prover, traces, options)).ms);
  }
  bar.reset();

  std::ranges::sort(runs, {}, &Run::ms);
  const Run& median = runs[runs.size() / 2];
  result.median_ms = median.ms;
  result.report = median.report;
  if (options.key) result.fingerprints = fingerprints_of(median, *options.key);
  const bool is_quiet = arguments.export_path && is_standard_output(*arguments.export_path);
  if (writes && arguments.export_path) write_output(*arguments.export_path, median.exported());
  if (!is_quiet) print_bench(arguments, result);
}

}  // namespace

void run_bench(const Arguments& arguments) {
  constexpr uint32_t kMostLogRows = 29;
  const Benchmark& benchmark = benchmark_named(arguments.workload);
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
}

}  // namespace gyre::cli
