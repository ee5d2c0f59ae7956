#include "gyre/jobs/worker.hpp"

#include <algorithm>
#include <numeric>

#include "gyre/api/verifier.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/timer.hpp"

namespace gyre::detail {
namespace {

void require_portable(const Traces& traces, const ProveOptions& options) {
  if (!options.cached.empty()) {
    fail_input("a batch's job may run on any device, so it cannot take CachedColumns");
  }
  for (const auto& [name, trace] : traces.tables) {
    if (trace.view.memory != Memory::kHost) {
      fail_input("a batch's job may run on any device, so the trace of {} must be in host memory",
                 quote(name));
    }
  }
}

// Reordering rows and checking values take kernels, which would wait behind another lane's while
// the link stood idle. So columns go up as they are, and the proof does both.
Traces upload_verbatim(const Device& device, const Air& air, const Traces& traces) {
  const auto is_verbatim = [](const TraceView& view) {
    return view.layout == Layout::kColumnMajor && !view.is_montgomery;
  };
  Traces relabelled = traces;
  for (auto& [name, trace] : relabelled.tables) {
    if (!is_verbatim(trace.view)) continue;
    if (air.protocol() == Protocol::kCircle) trace.view.order = RowOrder::kStored;
    trace.view.known_canonical = true;
  }
  Traces uploaded = upload_traces(device, air, relabelled);
  for (const auto& [name, trace] : traces.tables) {
    if (!is_verbatim(trace.view)) continue;
    TraceView& copy = uploaded.tables.at(name).view;
    copy.order = trace.view.order;
    copy.known_canonical = trace.view.known_canonical;
  }
  return uploaded;
}

void self_check(const Air& air, const Key& key, ProveResult& result) {
  const Timer timer;
  const Verdict verdict = verify(air, result.proof.bytes(), {.key = key, .min_security_bits = 0});
  if (!verdict) {
    fail(ErrorCode::kInternal, "the proof failed its self-check, so the device may be faulty: {}",
         verdict.reason);
  }
  result.report.stages.push_back({"self-check", timer.ms()});
}

// Adds to a total for as long as it lives.
class Holding {
 public:
  Holding(std::atomic<size_t>& total, size_t bytes) : total_(total), bytes_(bytes) {
    total_ += bytes_;
  }
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() { total_ -= bytes_; }

 private:
  std::atomic<size_t>& total_;
  size_t bytes_;
};

}  // namespace

size_t bytes_of(const Traces& traces) {
  size_t n_cells = 0;
  for (const auto& [name, trace] : traces.tables)
    n_cells += trace.view.n_rows * trace.view.n_columns;
  return n_cells * sizeof(uint32_t);
}

void require_not_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) fail(ErrorCode::kCancelled, "the work was cancelled");
}

BatchWorker::BatchWorker(const jobs::WorkerPlan& plan, const DeviceOptions& options)
    : name_(plan.traits.device),
      plan_(plan),
      lanes_(plan.n_lanes, name_, options, plan.traits.free_bytes / 2) {
  feeder_.run([&] {
    const ScopedShare share(share_now());
    const Lanes::Lease lane = lanes_.take_all();
    description_ = lane->device().description();
    notes_ = lane->device().notes();
  });
}

// Traces that were in memory before the workers opened would be counted twice, so they never take
// more than half.
ResourceShare BatchWorker::share_now() const {
  return {plan_.n_threads,
          plan_.host_bytes - std::min(held_trace_bytes_.load(), plan_.host_bytes / 2)};
}

ResourceShare BatchWorker::share_while_reading(const Traces& traces) const {
  ResourceShare share = share_now();
  if (plan_.traits.is_cpu) share.reserved_bytes = bytes_of(traces);
  return share;
}

BatchWorker::Unchecked BatchWorker::prove_unchecked(const Prover& prover, const Traces& traces,
                                                    const ProveOptions& options) {
  ProveResult result = prover.prove(traces, options);
  // The plan is kept, so the key costs no work.
  return {std::move(result), options.key ? *options.key
                                         : prover.make_key(traces, {.circle = options.circle,
                                                                    .swirl = options.swirl})};
}

Prover BatchWorker::prover_in(Lane& lane, const Air& air, const Traces& traces,
                              const ProveOptions& options) const {
  return in_stage(kOpeningStage, {.stop_token = options.stop_token},
                  [&] { return lane.prover_for(air, traces, options); });
}

BatchWorker::Unchecked BatchWorker::prove_in_lane(Lane& lane, const Air& air, const Traces& traces,
                                                  const ProveOptions& options) {
  const Prover prover = prover_in(lane, air, traces, options);
  ResourceShare of_lane = share_while_reading(traces).split(plan_.n_lanes);
  // A GPU's lanes seldom use the cores.
  if (!plan_.traits.is_cpu) of_lane.n_threads = plan_.n_threads;
  const ScopedShare share(of_lane);
  StageTime upload{"upload"};
  try {
    const Traces uploaded = feeder_.run([&] {
      return in_stage(upload.name, options, [&] {
        const Timer timer;
        Traces copy = upload_verbatim(lane.device(), air, traces);
        upload.ms = timer.ms();
        return copy;
      });
    });
    Unchecked made = prove_unchecked(prover, uploaded, options);
    made.result.report.stages.insert(made.result.report.stages.begin(), upload);
    return made;
  } catch (const Error& error) {
    if (!is_bad_input(error)) throw;
    // That verdict was on the device's copy. If the traces are at fault, this throws it again.
    prover.prove(traces, options);
    throw Error(ErrorCode::kInternal,
                "the traces satisfy the AIR, yet their uploaded copy did not, so the device may be "
                "faulty",
                error.stage(), name_);
  }
}

BatchWorker::Unchecked BatchWorker::prove_alone(const Air& air, const Traces& traces,
                                                const ProveOptions& options) {
  const Lanes::Lease lane = lanes_.take_all();
  const auto prove = [&] {
    return prove_unchecked(prover_in(*lane, air, traces, options), traces, options);
  };
  return feeder_.run([&] {
    try {
      const ScopedShare share(share_while_reading(traces));
      return prove();
    } catch (const Error& error) {
      const bool can_make_room = plan_.traits.is_cpu || lane->n_provers() > 1;
      if (error.code() != ErrorCode::kOutOfMemory || !can_make_room) throw;
    }
    // Other jobs' keys, or the room for the next job, took some of the memory.
    const ScopedShare share(share_now());
    lane->close();
    return prove();
  });
}

BatchWorker::Unchecked BatchWorker::prove_on_device(const Air& air, const Traces& traces,
                                                    const ProveOptions& options) {
  if (const Lanes::Lease lane = lanes_.share(jobs::estimated_need_bytes(bytes_of(traces)))) {
    try {
      return prove_in_lane(*lane, air, traces, options);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kOutOfMemory) throw;
      lanes_.note_crowding();
    }
  }
  return prove_alone(air, traces, options);
}

ProveResult BatchWorker::prove(const Air& air, const Traces& traces, const ProveOptions& options) {
  require_portable(traces, options);
  const Holding holding(held_trace_bytes_, bytes_of(traces));
  ProveOptions unchecked = options;
  unchecked.self_check = false;
  std::string stage = kOpeningStage;  // For a fault between the stages of the prover's own.
  unchecked.on_stage = [&](std::string_view begun) {
    stage = begun;
    if (options.on_stage) options.on_stage(begun);
  };
  try {
    Unchecked made = prove_on_device(air, traces, unchecked);
    in_stage("self-check", options, [&] {
      self_check(air, made.key, made.result);
      made.result.report.warnings = require_integer_balance(air, traces, options);
    });
    return std::move(made.result);
  } catch (...) {
    const Error error = current_error();
    if (is_device_fault(error)) lanes_.note_fault();
    throw error.at(error.stage().empty() && !is_bad_input(error) ? stage : error.stage(), name_);
  }
}

void BatchWorker::check_health() {
  constexpr size_t kRows = 32;
  const Air counter = Air::parse(R"json({"gyre_air": 1, "tables": [{"name": "counter",
      "columns": ["n"], "constraints": ["(1 - last) * (next(n) - n - 1)"]}]})json");
  const auto column = std::make_shared<std::vector<uint32_t>>(kRows);
  std::iota(column->begin(), column->end(), 0);
  const Traces traces{{{"counter", {{column->data(), kRows, 1}, column}}}};
  // Queries enough to open nearly every row, so that the self-check sees any wrong value.
  prove(counter, traces, {.circle = {.pow_bits = 0, .n_queries = 256}});
}

}  // namespace gyre::detail
