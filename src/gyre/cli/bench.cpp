#include <algorithm>
#include <chrono>
#include <functional>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/commands.hpp"
#include "gyre/cli/output.hpp"
#include "gyre/cli/setup.hpp"
#include "gyre/cli/signals.hpp"
#include "gyre/cli/workloads.hpp"

namespace gyre::cli {
namespace {

struct Benchmark {
  std::string_view name;
  Workload (*make)(uint32_t log_rows);
  uint32_t log_rows;
  bool starts_on_host;
};

constexpr Benchmark kBenchmarks[] = {{"fibonacci", fibonacci_workload, 22, false},
                                     {"fibonacci-small", fibonacci_workload, 16, false},
                                     {"fibonacci-large", fibonacci_workload, 24, false},
                                     {"fibonacci-host", fibonacci_workload, 22, true},
                                     {"poseidon2", poseidon2_workload, 20, false}};

const Benchmark& benchmark_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Benchmark& benchmark : kBenchmarks) {
    if (benchmark.name == name) return benchmark;
    names.emplace_back(benchmark.name);
  }
  fail_input("there is no workload {}{}", quote(name), suggest(name, names));
}

class Timer {
 public:
  double ms() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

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
                         const circle::Settings& settings) {
  const Timer timer;
  const ProveResult result = prover.prove(traces, {.circle = settings, .self_check = false});
  const double ms = timer.ms();
  require_accepted(verify(air, result.proof.bytes(), {.min_security_bits = 0}));
  return {ms, result.report, [proof = result.proof] { return proof.export_proof(); }};
}

Run prove_bare(const Air& air, const Prover& prover, const Traces& traces,
               const circle::Settings& settings) {
  const Timer timer;
  const circle::StepProver steps(prover, traces, settings);
  circle::Channel channel(settings.hash);
  channel.mix_root(steps.fixed_root());
  channel.mix_root(steps.commit_main());
  circle::Channel verifier_channel = channel;
  circle::StarkProof proof = steps.finish(channel);
  const double ms = timer.ms();

  circle::StepStatement statement{steps.settings()};
  for (const auto& [name, trace] : traces.tables) statement.n_rows[name] = trace.view.n_rows;
  require_accepted(circle::verify_steps(air, statement, proof, verifier_channel));
  return {ms, steps.report(), [proof = std::move(proof), used = steps.settings()] {
            return circle::to_stwo_json(proof, used);
          }};
}

// Returns the bytes that they take on the device.
size_t move_to_device(const Device& device, Traces& traces) {
  size_t n_bytes = 0;
  for (auto& [name, trace] : traces.tables) {
    const auto uploaded = std::make_shared<circle::Evaluations>(circle::upload(device, trace.view));
    trace = {uploaded->view(), uploaded};
    n_bytes += sizeof(uint32_t) * trace.view.stride * trace.view.n_columns;
  }
  return n_bytes;
}

}  // namespace

void run_bench(const Arguments& arguments) {
  constexpr uint32_t kMostLogRows = 29;
  const Benchmark& benchmark = benchmark_named(arguments.workload);
  const circle::Settings settings = settings_from(arguments.settings);
  BenchResult result{.workload = arguments.workload,
                     .log_rows = arguments.log_rows.value_or(benchmark.log_rows)};
  if (result.log_rows < 1 || result.log_rows > kMostLogRows) {
    fail_input("--log-rows is {}, but must be from 1 to {}", result.log_rows, kMostLogRows);
  }
  if (arguments.n_repeats == 0) fail_input("--repeats must be at least 1");
  if (arguments.export_path) require_writable_output(*arguments.export_path);

  const Timer start;
  const Device device = open_device(arguments, Compilation::kBeforeUse);
  const double start_ms = start.ms();
  result.description = device.description();

  Workload workload = benchmark.make(result.log_rows);
  if (arguments.air_path) write_output(*arguments.air_path, workload.air_json);
  const Air air = Air::parse(workload.air_json);
  Traces traces;
  for (const auto& [name, table] : workload.tables) {
    traces.tables[name].view = {.data = table.data(),
                                .n_rows = table.n_rows(),
                                .n_columns = table.n_columns(),
                                .order = workload.order};
  }
  size_t trace_bytes = 0;
  if (!benchmark.starts_on_host) {
    const Timer upload;
    trace_bytes = move_to_device(device, traces);
    result.upload_ms = upload.ms();
    workload.tables.clear();
  }

  const Prover prover(device, air);
  const auto prove = workload.binds_statement ? prove_with_statement : prove_bare;
  result.cold_ms = start_ms + prove(air, prover, traces, settings).ms;
  std::vector<Run> runs;
  while (runs.size() < arguments.n_repeats) {
    result.runs_ms.push_back(runs.emplace_back(prove(air, prover, traces, settings)).ms);
  }
  std::ranges::sort(runs, {}, &Run::ms);
  const Run& median = runs[runs.size() / 2];
  result.median_ms = median.ms;
  result.report = median.report;
  result.report.peak_bytes -= trace_bytes;
  const bool is_quiet = arguments.export_path && is_standard_output(*arguments.export_path);
  if (arguments.export_path) write_output(*arguments.export_path, median.exported());
  if (!is_quiet) print_bench(arguments, result);
}

}  // namespace gyre::cli
