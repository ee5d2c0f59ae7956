// The calls that take long. Each releases the GIL.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/variant.h>

#include <atomic>

#include "gyre/api/check.hpp"
#include "gyre/api/verifier.hpp"
#include "gyre/jobs/files/results.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/secrecy.hpp"
#include "gyre/python/casters.hpp"
#include "gyre/python/job.hpp"

namespace gyre::python {
namespace {

using namespace nb::literals;

// Lets one thread follow and stop a call that another makes.
struct Watch {
  std::stop_source stop;
  std::atomic<size_t> n_done = 0;
  std::mutex mutex;
  std::string stage;

  ProveOptions over(ProveOptions options) {
    options.stop_token = stop.get_token();
    options.on_stage = [this](std::string_view begun) {
      const std::scoped_lock lock(mutex);
      stage = begun;
    };
    return options;
  }
};

using Proved = std::pair<Proof, std::string>;

Proved proved(const Job& job, const Proof& proof, const ProveReport& report) {
  std::vector<std::string> warnings =
      protocol::warnings_about(state_of(job.air()), job.options().key);
  warnings.insert(warnings.end(), report.warnings.begin(), report.warnings.end());
  jobs::Json json{{"warnings", warnings}};
  jobs::add_report(json, report);
  return {proof, jobs::json_line(json)};
}

Proved prove_job(const Job& job, SharedDevice& on, Watch& watch) {
  protocol::require_secrets_kept(state_of(job.air()), job.options());
  const Traces traces = job.traces_for(on);
  const ProveResult result = on.use_prover(job.air(), [&](const Device&, const Prover& prover) {
    return prover.prove(traces, watch.over(job.options()));
  });
  return proved(job, result.proof, result.report);
}

Key key_of_job(const Job& job, SharedDevice& on, Watch& watch) {
  const Traces traces = job.traces_for(on);
  return on.use_prover(job.air(), [&](const Device&, const Prover& prover) {
    return prover.make_key(traces, watch.over(job.options()));
  });
}

std::string plan_job(const Job& job, SharedDevice& on) {
  const Traces traces = job.traces_for(on);
  return on.use_prover(job.air(), [&](const Device& device, const Prover& prover) {
    return jobs::json_line(jobs::forecast_json(device, forecast(prover, traces, job.options())));
  });
}

std::string check_job(const Job& job) {
  const CheckReport report = check(job.air(), job.host_traces(), job.options().key);
  return jobs::json_line({{"failures", report.failures}, {"warnings", report.warnings}});
}

using Column = nb::ndarray<nb::numpy, const uint32_t, nb::ndim<1>>;
using Tables = std::vector<std::pair<std::string, std::vector<std::pair<std::string, Column>>>>;

std::pair<Tables, PublicValues> trace_job(const Job& job) {
  std::unique_ptr<protocol::Completed> made;
  air::Heights heights;
  {
    const nb::gil_scoped_release released;
    made = std::make_unique<protocol::Completed>(
        protocol::complete(job.air(), job.copied_traces(), std::nullopt));
    heights = protocol::heights_of(state_of(made->air), made->traces);
  }
  const protocol::Completed& whole = *made;
  const nb::capsule owner(
      made.release(), [](void* kept) noexcept { delete static_cast<protocol::Completed*>(kept); });
  Tables tables;
  for (size_t i = 0; i < heights.size(); ++i) {
    if (!heights[i]) continue;
    const air::Table& table = state_of(whole.air).definition.tables[i];
    tables.emplace_back(
        table.name, map_vector(columns_of(whole, table), [&](const auto& column) {
          return std::pair(column.name, Column(column.values, {air::n_rows_of(heights[i])}, owner));
        }));
  }
  return {tables, whole.traces.public_values};
}

std::vector<nb::object> prove_jobs(const std::vector<const Job*>& given, const Workers& workers,
                                   Watch& watch) {
  BatchResult batch;
  {
    const nb::gil_scoped_release released;
    const std::vector<BatchJob> batch_jobs = map_vector(given, [](const Job* job) {
      return BatchJob{.air = job->air(),
                      .make_traces = [job] { return job->host_traces(); },
                      .options = job->options()};
    });
    batch = prove_batch(workers, batch_jobs,
                        {.on_result = [&](const JobResult& /*result*/) { ++watch.n_done; },
                         .stop_token = watch.stop.get_token()});
  }
  std::vector<nb::object> outcomes;
  for (size_t i = 0; i < given.size(); ++i) {
    const JobResult& result = batch.jobs[i];
    if (result.proof) outcomes.push_back(nb::cast(proved(*given[i], *result.proof, result.report)));
    if (result.error) outcomes.push_back(exception_of(*result.error));
  }
  return outcomes;
}

std::string verify_bytes(const Air& air, const nb::bytes& proof, const std::string& public_json,
                         const std::optional<Key>& key, uint32_t min_security_bits) {
  const std::string_view bytes(proof.c_str(), proof.size());
  const nb::gil_scoped_release released;
  const Verdict verdict =
      verify(air, bytes, {key, min_security_bits, public_values_of(air, public_json)});
  jobs::Json json{{"reason", verdict.reason}};
  if (verdict) jobs::add_statement(json["statement"], verdict.statement);
  return jobs::json_line(json);
}

}  // namespace

void bind_proving(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def(nb::init<nb::ndarray<nb::ro>, std::shared_ptr<SharedDevice>>(), "values"_a,
           "gpu"_a.none(),
           nb::sig("def __init__(self, values: object, gpu: OpenDevice | None) -> None"));
  nb::class_<Job>(module, "Job")
      .def(nb::init<Air, Job::Source, std::string, std::string, std::optional<Key>>(), "air"_a,
           "traces"_a, "public"_a, "settings"_a, "key"_a.none());
  nb::class_<Watch>(module, "Watch")
      .def(nb::init<>())
      .def("stop", [](Watch& watch) { watch.stop.request_stop(); })
      .def_prop_ro("done", [](const Watch& watch) { return watch.n_done.load(); })
      .def_prop_ro("stage", [](Watch& watch) {
        const std::scoped_lock lock(watch.mutex);
        return watch.stage;
      });
  module.attr("MIN_SECURITY_BITS") = kDefaultMinSecurityBits;
  module.def("prove", prove_job, WithoutGil())
      .def("make_key", key_of_job, WithoutGil())
      .def("plan", plan_job, WithoutGil())
      .def("check", check_job, WithoutGil())
      .def("trace", trace_job,
           nb::sig("def trace(job: Job, /) -> tuple[list[tuple[str, list[tuple[str, "
                   "numpy.typing.NDArray[numpy.uint32]]]]], dict[str, int]]"))
      .def("prove_batch", prove_jobs,
           nb::sig("def prove_batch(jobs: collections.abc.Sequence[Job], workers: OpenWorkers, "
                   "watch: Watch, /) -> list[tuple[ProofFile, str] | gyre._errors.Error]"))
      .def("verify", verify_bytes, "air"_a, "proof"_a, "public"_a, "key"_a.none(),
           "min_security"_a);
}

}  // namespace gyre::python
