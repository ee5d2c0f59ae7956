// `gyre bench --batch`.

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/cli/bench/workloads.hpp"
#include "gyre/cli/options.hpp"
#include "gyre/cli/terminal/output.hpp"

namespace gyre::cli {
namespace {

// OpenMP's threads last as long as the thread that started them, and slow any later team by their
// number alone.
template <class Work>
auto on_a_new_thread(Work work) {
  return std::async(std::launch::async, work).get();
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// After one run to warm up.
template <class Work>
double median_ms(uint32_t n_repeats, Work work) {
  std::vector<double> runs_ms;
  for (work(); runs_ms.size() < n_repeats;) {
    const Timer timer;
    work();
    runs_ms.push_back(timer.ms());
  }
  return median_of(runs_ms);
}

struct Alone {
  double upload_ms = 0;
  double proof_ms = 0;
};

Alone time_alone(const Device& device, const BatchJob& job, uint32_t n_repeats) {
  const auto upload = [&] { return upload_traces(device, job.air, job.traces); };
  const double upload_ms = median_ms(n_repeats, upload);
  const Traces uploaded = upload();
  const Prover prover(device, job.air);
  return {upload_ms, median_ms(n_repeats, [&] { prover.prove(uploaded, job.options); })};
}

BatchResult prove_all(const Workers& workers, const std::vector<BatchJob>& jobs,
                      Schedule schedule) {
  BatchResult result = prove_batch(workers, jobs, {.schedule = schedule});
  for (const JobResult& job : result.jobs) {
    if (job.error) throw Error(*job.error);
    if (!job.faults.empty()) throw Error(job.faults.front());
  }
  return result;
}

// The medians over a batch's jobs, which show what sharing the device costs each part.
Json times_within(const BatchResult& batch) {
  std::map<std::string, std::vector<double>> parts;
  for (const JobResult& job : batch.jobs) {
    std::map<std::string, double> ms{{"upload_ms", 0}};
    for (const auto& [name, stage_ms] : job.report.stages) {
      ms[name == stage_name(Stage::kUpload)      ? "upload_ms"
         : name == stage_name(Stage::kSelfCheck) ? "verify_ms"
                                                 : "proof_ms"] += stage_ms;
    }
    for (const auto& [part, value] : ms) parts[part].push_back(value);
  }
  Json json;
  for (const auto& [part, values] : parts) json[part] = median_of(values);
  return json;
}

void print_figures(const BenchArguments& arguments, const Json& json) {
  if (arguments.json) return print(json_line(json));
  const auto of = [](const Json& object, const char* key) { return object[key].get<double>(); };
  const Json& within = json["within_batch"];
  print(fmt::format(
      "{} jobs of {} from host memory: {:.1f} proofs a second, the median of {} warm batches\n"
      "                  alone    in the batch\n"
      "  upload  {:>10.2f} ms   {:>10.2f} ms\n"
      "  proof   {:>10.2f} ms   {:>10.2f} ms\n"
      "  verify                  {:>10.2f} ms\n"
      "the slower of uploading and proving allows {:.1f} a second, and the batch reaches {:.1f}%\n",
      json["jobs"].get<uint32_t>(), arguments.operand, of(json, "proofs_per_second"),
      arguments.n_repeats(), of(json, "upload_ms"), of(within, "upload_ms"), of(json, "proof_ms"),
      of(within, "proof_ms"), of(within, "verify_ms"), of(json, "allowed_per_second"),
      100 * of(json, "ratio")));
}

}  // namespace

void time_batch(const BenchArguments& arguments, const std::function<Workload()>& make_workload) {
  constexpr uint32_t kMostJobs = 4096;
  const uint32_t n_jobs = arguments.n_batch_jobs.value_or(0);
  require_range("--batch", n_jobs, 1, kMostJobs);
  if (arguments.processes != nullptr)
    fail_input("--batch times one process, so run it without a launcher");
  const std::string start_in = arguments.start_in.value_or("host");
  if (start_in != "host" && start_in != "pinned") {
    fail_input("with --batch, --start-in takes host or pinned, not {}", quote(start_in));
  }
  const Schedule schedule = schedule_of(arguments);
  const WorkerOptions options = worker_options(arguments, Compilation::kBeforeUse);
  const Workers workers = Workers::open(arguments.device, options);
  const std::vector<std::string> names = workers.names();
  log(fmt::format("using {}", fmt::join(names, ", ")));
  for (const std::string& note : workers.notes()) log(note);

  const Workload workload = on_a_new_thread(make_workload);
  const Air air = workload.air();
  BatchJob job{.air = air,
               .traces = workload.traces,
               .options = workload.prove_options(arguments.job.settings, air.protocol())};
  const Device device = Device::open(names.front(), options.device);
  if (start_in == "pinned") on_a_new_thread([&] { pin(device, job.traces); });

  // A host's links vary from second to second, so the parts are timed again beside each batch.
  const std::vector jobs(n_jobs, job);
  BatchResult batch = prove_all(workers, jobs, schedule);
  std::vector<double> rates;
  std::vector<double> uploads_ms;
  std::vector<double> proofs_ms;
  while (rates.size() < arguments.n_repeats()) {
    const Alone beside =
        on_a_new_thread([&] { return time_alone(device, job, arguments.n_repeats()); });
    uploads_ms.push_back(beside.upload_ms);
    proofs_ms.push_back(beside.proof_ms);
    batch = prove_all(workers, jobs, schedule);
    rates.push_back(batch.report.proofs_per_second());
  }
  const Alone alone{median_of(uploads_ms), median_of(proofs_ms)};
  const auto n_devices = static_cast<double>(std::set(names.begin(), names.end()).size());
  const double allowed = 1000 * n_devices / std::max(alone.upload_ms, alone.proof_ms);
  print_figures(arguments, {{"workload", arguments.operand},
                            {"jobs", n_jobs},
                            {"start_in", start_in},
                            {"workers", names},
                            {"upload_ms", alone.upload_ms},
                            {"proof_ms", alone.proof_ms},
                            {"within_batch", times_within(batch)},
                            {"rates", rates},
                            {"proofs_per_second", median_of(rates)},
                            {"allowed_per_second", allowed},
                            {"ratio", median_of(rates) / allowed}});
}

}  // namespace gyre::cli
