#include "gyre/jobs/device_worker.hpp"

#include <algorithm>
#include <asio/packaged_task.hpp>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <numeric>

#include "gyre/base/text.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/protocol/secrecy.hpp"
#include "gyre/runtime/prover.hpp"

namespace gyre::jobs {
namespace {

using runtime::bytes_of;
using runtime::UncheckedResult;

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

// Those of computed traces that are worth a GPU's time. The host computes smaller ones while the
// lanes prove other jobs.
std::optional<Traces> large_shapes(const Air& air, const Traces& traces,
                                   const ProveOptions& options) {
  constexpr size_t kLeastBytes = size_t{16} << 20;
  if (!protocol::computes_traces(state_of(air), options)) return std::nullopt;
  Traces shapes = protocol::outline(air, traces, options).traces;
  return bytes_of(shapes) >= kLeastBytes ? std::optional(std::move(shapes)) : std::nullopt;
}

size_t room_in(Lane& lane) {
  runtime::Ranks ranks(state_of(lane.device()));
  return runtime::room_of(ranks);
}

// Adds to a total for as long as it lives.
class Holding : public Immovable {
 public:
  Holding(std::atomic<size_t>& total, size_t bytes) : total_(total), bytes_(bytes) {
    total_ += bytes_;
  }
  ~Holding() { total_ -= bytes_; }

 private:
  std::atomic<size_t>& total_;
  size_t bytes_;
};

}  // namespace

// One thread does all the work that takes many cores, in the order of asking. Uploads then take
// turns at the link's full speed, and there is one OpenMP team: with more threads than cores,
// OpenMP sleeps at every barrier.
struct DeviceWorker::Feeder {
  asio::thread_pool thread{1};

  // Waits for `work`, and returns or throws what it does.
  template <class Work>
  auto run(Work work) {
    return asio::post(thread, std::packaged_task<decltype(work())()>(std::move(work))).get();
  }
};

struct DeviceWorker::Job {
  const Air& air;
  const Traces& traces;
  ProveOptions options;
  ReadingTurn turn;
  // If the lane is to compute the traces: what from. `traces` then has only their shapes.
  const Traces* inputs = nullptr;
};

DeviceWorker::DeviceWorker(const WorkerSpec& spec, const DeviceOptions& options)
    : spec_(spec),
      lanes_(spec.n_lanes, spec.traits.device, options),
      feeder_(std::make_unique<Feeder>()) {
  feeder_->run([&] {
    const ScopedShare share(share_now());
    const Lanes::Lease lease = lanes_.lend();
    description_ = lease.lane->device().description();
    notes_ = lease.lane->device().notes();
    lanes_.set_capacity(std::min(spec.traits.free_bytes, room_in(*lease.lane)));
  });
}

DeviceWorker::~DeviceWorker() = default;

DeviceWorker::ReadingTurn DeviceWorker::await_reading_turn() {
  return spec_.traits.is_cpu ? ReadingTurn(reading_) : ReadingTurn();
}

// Traces that were in memory before the workers started would be counted twice, so they are never
// taken to be more than half.
ResourceShare DeviceWorker::share_now() const {
  const size_t most_bytes = spec_.most_host_bytes;
  return {spec_.n_threads, most_bytes - std::min(held_trace_bytes_.load(), most_bytes / 2)};
}

// On the CPU the next job may be read meanwhile. It is taken to be as large as this one.
ResourceShare DeviceWorker::share_for_proof(const Job& job) const {
  ResourceShare share = share_now();
  if (spec_.traits.is_cpu && !job.turn) share.reserved_bytes = bytes_of(job.traces);
  return share;
}

Prover DeviceWorker::prover_in(Lane& lane, const Job& job) const {
  return in_stage(Stage::kOpeningDevice, {.stop_token = job.options.stop_token},
                  [&] { return lane.prover_for(job.air, job.traces, job.options); });
}

UncheckedResult DeviceWorker::prove_on_device(Job& job) {
  // The proof's peak and one more copy of the traces: the uploaded one, or the next job's.
  const auto need_in = [&](Lane& lane, size_t enough_bytes) {
    const size_t trace_bytes = bytes_of(job.traces);
    const Prover prover = prover_in(lane, job);
    if (job.inputs != nullptr) runtime::outline_traces(state_of(prover), *job.inputs, job.options);
    const runtime::Task task = runtime::task_of(state_of(prover), job.traces, job.options);
    return trace_bytes + runtime::peak_bytes(state_of(lane.device()), task,
                                             enough_bytes - std::min(enough_bytes, trace_bytes));
  };
  const ScopedShare share(share_now());
  const auto [lane, is_alone] = lanes_.lend(need_in);
  if (job.turn) {
    const size_t room_bytes =
        in_stage(Stage::kOpeningDevice, {}, [&, &own = *lane] { return room_in(own); });
    if (need_in(*lane, room_bytes) <= room_bytes) job.turn.unlock();
  }
  return is_alone || job.inputs != nullptr ? prove_alone(*lane, job)
                                           : prove_beside_others(*lane, job);
}

// The traces go up whole before the proof starts, so that the upload overlaps other lanes' proofs.
UncheckedResult DeviceWorker::prove_beside_others(Lane& lane, const Job& job) {
  const Prover prover = prover_in(lane, job);
  ResourceShare of_lane = share_for_proof(job);
  // A GPU's lanes seldom use the cores, so only the CPU's divide them.
  if (spec_.traits.is_cpu) of_lane.n_threads = of_lane.split(spec_.n_lanes).n_threads;
  const ScopedShare share(of_lane);
  StageTime upload{std::string(stage_name(Stage::kUpload))};
  try {
    const Traces uploaded = feeder_->run([&] {
      return in_stage(Stage::kUpload, job.options, [&] {
        const Timer timer;
        Traces copy = runtime::upload_verbatim(lane.device(), job.air, job.traces);
        upload.ms = timer.ms();
        return copy;
      });
    });
    UncheckedResult made = runtime::prove_unchecked(state_of(prover), uploaded, job.options);
    made.result.report.stages.insert(made.result.report.stages.begin(), upload);
    return made;
  } catch (const Error& error) {
    if (!is_bad_input(error)) throw;
    // That verdict was on the device's copy. If the traces are at fault, this throws it again.
    runtime::prove_unchecked(state_of(prover), job.traces, job.options);
    throw Error(ErrorCode::kInternal,
                "the traces satisfy the AIR, yet their uploaded copy did not, so the device may be "
                "faulty",
                error.stage(), spec_.traits.device);
  }
}

// As a proof outside a batch: the traces stay on the host, and the planner picks the tier.
UncheckedResult DeviceWorker::prove_alone(Lane& lane, const Job& job) {
  const auto prove_with = [&](const ResourceShare& given) {
    const ScopedShare share(given);
    const Prover prover = prover_in(lane, job);
    const Traces& traces = job.inputs != nullptr ? *job.inputs : job.traces;
    return runtime::prove_unchecked(state_of(prover), traces, job.options);
  };
  return feeder_->run([&] {
    try {
      return prove_with(share_for_proof(job));
    } catch (const Error& error) {
      const bool can_make_room = spec_.traits.is_cpu || lane.n_provers() > 1;
      if (error.code() != ErrorCode::kOutOfMemory || !can_make_room) throw;
    }
    // No tier fits beside other jobs' setups, or beside the room for the next job's traces.
    lane.close();
    return prove_with(share_now());
  });
}

ProveResult DeviceWorker::prove(const Air& air, const Traces& traces, const ProveOptions& options,
                                ReadingTurn turn) {
  require_portable(traces, options);
  protocol::require_secrets_kept(state_of(air), options);
  const std::optional<Traces> shapes =
      spec_.traits.is_cpu ? std::nullopt : large_shapes(air, traces, options);
  const protocol::Completed whole = [&] {
    if (shapes) return protocol::Completed{air, *shapes};
    const ScopedShare share(share_now());
    return protocol::complete(air, traces, options);
  }();
  const Holding holding(held_trace_bytes_, bytes_of(shapes ? traces : whole.traces));
  Job job{whole.air, whole.traces, options, std::move(turn), shapes ? &traces : nullptr};
  // For a fault between the prover's own stages.
  std::string stage(stage_name(Stage::kOpeningDevice));
  job.options.on_stage = [&](std::string_view begun) {
    stage = begun;
    // The caller hears of the self-check once, when the lane is free.
    if (options.on_stage && begun != stage_name(Stage::kSelfCheck)) options.on_stage(begun);
  };
  try {
    UncheckedResult made = prove_on_device(job);
    job.turn = {};
    return in_stage(Stage::kSelfCheck, options,
                    [&] { return std::move(made).checked(whole.traces); });
  } catch (...) {
    const Error error = current_error();
    if (is_device_fault(error)) lanes_.note_fault();
    throw error.at(error.stage().empty() && !is_bad_input(error) ? stage : error.stage(),
                   spec_.traits.device);
  }
}

void DeviceWorker::check_health() {
  constexpr size_t kRows = 32;
  const Air counter = Air::parse(R"json({"gyre_air": 1, "tables": [{"name": "counter",
      "columns": ["n"], "constraints": ["(1 - last) * (next(n) - n - 1)"]}]})json");
  const auto column = std::make_shared<std::vector<uint32_t>>(kRows);
  std::iota(column->begin(), column->end(), 0);
  const Traces traces{{{"counter", {{column->data(), kRows, 1}, column}}}};
  // Queries enough to open nearly every row, so that the self-check sees any wrong value.
  prove(counter, traces, {.circle = {.pow_bits = 0, .n_queries = 256}, .reveal = true});
}

}  // namespace gyre::jobs
