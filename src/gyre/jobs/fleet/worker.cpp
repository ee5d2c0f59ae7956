// A fleet's worker: each slot of its devices takes one job at a time from the queue.

#include <fmt/chrono.h>

#include <future>
#include <random>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_name.hpp"
#include "gyre/base/stage.hpp"
#include "gyre/base/text.hpp"
#include "gyre/jobs/files/claims.hpp"
#include "gyre/jobs/fleet/fleet.hpp"
#include "gyre/jobs/fleet/history.hpp"
#include "gyre/jobs/fleet/monitor.hpp"
#include "gyre/jobs/fleet/queue.hpp"
#include "gyre/jobs/fleet/result_message.hpp"

namespace gyre::jobs {
namespace {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

constexpr auto kRenewal = 2s;
constexpr auto kShortJob = 200ms;
constexpr double kRestoringMs = 5000;
// They take about a lease, in which a larger worker may restart or get its connection back.
constexpr uint64_t kMostVainCalls = 15;
// Past these, a job is taken to be the cause.
constexpr size_t kMostFailingWorkers = 3;
constexpr uint64_t kMostLostDeliveries = 10;

// Containers may share a host's name and a process's number.
std::string unique_name() { return fmt::format("{}-{:08x}", host_name(), std::random_device()()); }

Roots roots_of(const std::vector<std::string>& given) {
  return map_vector(given.empty() ? Roots{"."} : given, [](const std::string& folder) {
    if (std::error_code absent; !std::filesystem::is_directory(folder, absent)) {
      fail_input("--root: {} is no folder", io::display(folder));
    }
    return io::resolved(folder).string();
  });
}

class FleetWorker {
 public:
  FleetWorker(JobKind& kind, const FleetWorkerOptions& options, const std::atomic<bool>& drains)
      : kind_(kind),
        options_(options),
        drains_(drains),
        roots_(roots_of(options.roots)),
        monitor_(options.metrics_address),
        queue_(options.url, kind.program(), name_, notes_),
        devices_(start_devices()),
        executor_(devices_, options.schedule, notes_) {
    monitor_.add_devices(devices_.traits);
    for (const WorkerTraits& device : devices_.traits) {
      memory_bytes_ = std::max(memory_bytes_, device.free_bytes);
      n_slots_ += device.n_slots;
    }
  }

  void run() {
    const Subscription roll_calls = queue_.open_roll_calls();
    std::deque<std::future<void>> slots;
    try {
      for (uint32_t i = 0; i < 2 * n_slots_; ++i) {
        slots.push_back(std::async(std::launch::async, [this, i] { serve_slot(i >= n_slots_); }));
      }
    } catch (...) {
      has_failed_ = true;  // Or the slots that have started would never end.
      throw;
    }
    log({{"event", "ready"}, {"slots", n_slots_}, {"roots", roots_}});
    for (Timer since_restoring; takes_jobs();) {
      const bool is_connected = queue_.connection().is_connected();
      monitor_.set_trouble(is_connected ? nullptr : "the queue is away");
      if (const NatsMessage call = next_message(roll_calls, 100ms))
        queue_.answer(call, description());
      if (is_connected && since_restoring.ms() > kRestoringMs) {
        queue_.restore();
        since_restoring = {};
      }
    }
    monitor_.set_trouble("draining");
    log({{"event", "draining"}});
    for (std::future<void>& slot : slots) {
      // After a lease without the queue, its jobs are no longer its own.
      for (Clock::time_point seen = Clock::now();
           slot.wait_for(100ms) != std::future_status::ready;) {
        if (queue_.connection().is_connected()) seen = Clock::now();
        if (Clock::now() - seen > Delivery::kLease) queue_.connection().give_up();
      }
      slot.get();
    }
    natsConnection_FlushTimeout(queue_.connection().get(), 1000);
    if (!executor_.has_workers()) fail(ErrorCode::kDevice, "every device is retired");
    log({{"event", "stopped"}});
  }

 private:
  // One delivery, and what this worker makes of it.
  struct Turn {
    Delivery delivery;
    std::string holder;
    Clock::time_point taken = Clock::now();
    History history;
    Json label = Json::object();
    std::atomic<bool> is_lost = false;  // It was cancelled, replaced, or given to another worker.
  };

  FileWorkers start_devices() const {
    ProcessOptions processes = options_.processes;
    processes.log = notes_;
    return start_worker_processes(options_.choice, processes, {});
  }

  void log(const Json& fields) const {
    const std::time_t now = std::time(nullptr);
    Json line{{"time", fmt::format("{:%FT%TZ}", fmt::gmtime(now))}, {"worker", name_}};
    line.update(fields);
    std::string text = json_line(line);
    text.pop_back();
    options_.processes.log(text);
  }

  bool takes_jobs() const { return !drains_ && !has_failed_ && executor_.has_workers(); }

  Json description() const {
    return {
        {"worker", name_}, {"roots", roots_}, {"memory_bytes", memory_bytes_}, {"slots", n_slots_}};
  }

  // Spare slots keep the devices busy while the others talk to the queue. That matters only for
  // short jobs, and a long one should not wait here while another worker is idle.
  void serve_slot(bool is_spare) {
    try {
      const Subscription jobs = queue_.open_jobs();
      while (takes_jobs()) {
        if (is_spare && !has_short_jobs()) {
          std::this_thread::sleep_for(kShortJob / 4);
        } else if (std::optional<Delivery> delivery = queue_.take(jobs)) {
          Turn turn{std::move(*delivery), fmt::format("{}/{}", name_, ++n_turns_)};
          try_to_serve(turn);
        }
      }
    } catch (...) {
      has_failed_ = true;
      throw;
    }
  }

  bool has_short_jobs() const { return Clock::now() - latest_start_.load() < kShortJob; }

  // What the queue refuses of one job does not end the worker. The job is delivered again.
  void try_to_serve(Turn& turn) {
    try {
      serve(turn);
    } catch (const Error& error) {
      notes_(fmt::format("the job {}: {}", turn.delivery.ticket().name, error.what()));
    }
  }

  void serve(Turn& turn) {
    const Delivery& delivery = turn.delivery;
    if (!delivery.ticket().has_sound_name()) {
      notes_(fmt::format("dropped the job {}: a name is up to 128 letters, digits, - and _",
                         quote(delivery.ticket().name)));
      return delivery.finish();
    }
    if (delivery.number() > 1) {
      // Its worker may have been lost just before it took the job off the queue.
      if (!queue_.get(Topic::kResults, delivery.ticket()).is_null()) return delivery.finish();
      turn.history = History::of(queue_.get(Topic::kAttempts, delivery.ticket()));
      turn.history.holder = turn.holder;
      queue_.put(Topic::kAttempts, delivery.ticket(), turn.history.json());
    }
    const auto running = monitor_.begin_job(delivery.waited_seconds());
    const bool is_repeated = turn.history.has_failed_on(name_);
    const Outcome outcome = attempt(turn);
    latest_start_ = turn.taken;
    const std::string_view ending = settle(turn, outcome);
    monitor_.end_job(ending, is_repeated ? Json::object() : outcome.result, delivery.number() > 1);
    Json fields{{"event", "job"}, {"job", delivery.ticket().name}, {"outcome", ending}};
    fields.update(turn.label);
    for (const char* key : {"error", "device", "ms"}) {
      if (outcome.result.contains(key)) fields[key] = outcome.result[key];
    }
    log(fields);
  }

  Outcome attempt(Turn& turn) {
    try {
      const FileJob job = admit(turn);
      if (const Outcome* earlier = turn.history.failure_on(name_)) return *earlier;
      if (turn.history.n_lost(turn.delivery.number()) >= kMostLostDeliveries) {
        fail(ErrorCode::kDevice, "{} workers were lost while they held it", kMostLostDeliveries);
      }
      return prove(turn, job);
    } catch (const Error& error) {
      return Outcome::of_refusal(error);
    }
  }

  FileJob admit(Turn& turn) {
    const JobFile file{"-", JobFile::Queued{turn.delivery.folder(), roots_}};
    const JobLine line{0, std::string(turn.delivery.text())};
    const io::Json json = file.parse(line);
    turn.label = label_of(json, 0);
    for (const char* key : {"ok", "line"}) turn.label.erase(key);
    file.require_sound_id(json);
    const std::scoped_lock lock(kind_mutex_);
    FileJob job = kind_.read(file, line);
    job.roots = roots_;
    require_within_roots(job);
    Claims claims(file, kind_);
    claims.protect_inputs(job);
    claims.claim_outputs(job, "the job");
    return job;
  }

  Outcome prove(Turn& turn, const FileJob& job) {
    // A worker that was cut off learns here that the job is no longer its own.
    const Gate gate = [&](std::string_view stage) {
      return stage == stage_name(Stage::kWriting) ? holds(turn) : !turn.is_lost;
    };
    const auto promise = std::make_shared<std::promise<Outcome>>();
    std::future<Outcome> outcome = promise->get_future();
    executor_.submit(job, gate, [promise](Outcome own) { promise->set_value(std::move(own)); });
    while (outcome.wait_for(kRenewal) != std::future_status::ready) {
      if (holds(turn)) turn.delivery.renew();
    }
    return outcome.get();
  }

  // It does not throw, since a job that is under way refers to its turn.
  bool holds(Turn& turn) {
    const Ticket& ticket = turn.delivery.ticket();
    try {
      if (turn.is_lost) return false;
      const std::string holder = History::of(queue_.get(Topic::kAttempts, ticket)).holder;
      const bool has_other_holder = !holder.empty() && holder != turn.holder;
      if (has_other_holder || queue_.ticket_of(ticket.name) != ticket) turn.is_lost = true;
    } catch (...) {
      notes_(current_error().what());
      turn.is_lost = true;
    }
    return !turn.is_lost;
  }

  // Returns the outcome's name, or what else became of the job.
  std::string_view settle(Turn& turn, Outcome outcome) {
    const Delivery& delivery = turn.delivery;
    // A proof has passed the gate. Anything else might replace the result of the job's new holder.
    if (outcome_name(outcome) != "proved" && !holds(turn)) return "abandoned";
    if (outcome.failure && !turn.history.has_failed_on(name_))
      turn.history.failures.push_back({name_, outcome});
    if (outcome.failure && may_fit_another(turn.history, outcome)) {
      turn.history.holder.clear();
      ++turn.history.n_handed_back;
      queue_.put(Topic::kAttempts, delivery.ticket(), turn.history.json());
      delivery.hand_back();
      return "handed_back";
    }
    outcome = turn.history.summed_up(outcome, delivery.number());
    if (outcome.failure == ErrorCode::kOutOfMemory) {
      outcome.result["error"] = outcome.result.value("error", "") + "; it fits no live worker";
    }
    outcome.result["worker"] = name_;
    queue_.put(Topic::kResults, delivery.ticket(), message_within_limit(turn.label, outcome));
    delivery.finish();
    return outcome_name(outcome);
  }

  bool may_fit_another(History& history, const Outcome& outcome) const {
    if (!executor_.has_workers()) return true;  // One may yet come.
    const bool is_admitted = outcome.result.at("attempts") > 0;
    const ErrorCode code = outcome.failure.value_or(ErrorCode::kInternal);
    const bool is_fault = is_device_fault(Error(code, ""));
    if (is_admitted && exit_code_of(code) < 3) return false;
    if (is_fault && (!is_admitted || history.failures.size() >= kMostFailingWorkers)) return false;
    const Json own = Json::parse(json_line(description()));
    const std::vector<Json> live = queue_.call_roll();
    const auto is_this = [&](Json other) { return other["worker"] == name_; };
    if (std::ranges::none_of(live, is_this)) return true;  // The call went astray.
    const auto may_fit = [&](Json other) {
      if (!other["worker"].is_string() || other["worker"] == name_ ||
          history.has_failed_on(other["worker"])) {
        return false;
      }
      if (!is_admitted) return other["roots"] != own["roots"];
      return is_fault || other["memory_bytes"] > own["memory_bytes"];
    };
    history.n_vain_calls = std::ranges::any_of(live, may_fit) ? 0 : history.n_vain_calls + 1;
    return history.n_vain_calls < (code == ErrorCode::kOutOfMemory ? kMostVainCalls : 1);
  }

  Json message_within_limit(Json label, Outcome outcome) const {
    if (json_line(message_of(outcome)).size() > queue_.most_message_bytes() / 2) {
      for (const char* key : {"public", "output", "faults"}) outcome.result.erase(key);
      outcome.notes = {"the result was too long for the queue, so it lacks its public values"};
    }
    label.update(message_of(outcome));
    return label;
  }

  JobKind& kind_;
  std::mutex kind_mutex_;
  const FleetWorkerOptions& options_;
  const std::atomic<bool>& drains_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<uint64_t> n_turns_ = 0;
  std::atomic<Clock::time_point> latest_start_{Clock::time_point()};  // Of the job that ended last.
  std::string name_ = unique_name();
  Log notes_ = [this](const std::string& message) {
    log({{"event", "note"}, {"message", message}});
  };
  Roots roots_;
  Monitor monitor_;
  Queue queue_;
  FileWorkers devices_;
  LocalExecutor executor_;
  size_t memory_bytes_ = 0;
  uint32_t n_slots_ = 0;
};

}  // namespace

void run_fleet_worker(JobKind& kind, const FleetWorkerOptions& options,
                      const std::atomic<bool>& drains) {
  FleetWorker(kind, options, drains).run();
}

}  // namespace gyre::jobs
