// A batch's side of the queue.

#include <fmt/core.h>

#include <deque>
#include <thread>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"
#include "gyre/jobs/files/receipt.hpp"
#include "gyre/jobs/fleet/fleet.hpp"
#include "gyre/jobs/fleet/queue.hpp"
#include "gyre/jobs/fleet/result_message.hpp"

namespace gyre::jobs {
namespace {

using namespace std::chrono_literals;

// By its output, so that a batch that is run again replaces the jobs that it left.
std::string name_of(const FileJob& job) {
  return checksum(io::resolved(job.outputs.front()).string());
}

class QueueExecutor final : public Executor {
 public:
  QueueExecutor(const std::string& url, JobKind& kind, JobFile file, const Log& log)
      : kind_(kind),
        file_(std::move(file)),
        folder_(io::resolved(file_.folder() / ".")),
        log_(log),
        queue_(url, kind.program(), "batch", log) {}

  ~QueueExecutor() override { queue_.connection().give_up(); }

  void submit(const JobLine& line, const FileJob& job, OnOutcome on_outcome) override {
    const std::string text = kind_.with_defaults(file_, line);
    // Held meanwhile, since the result may come before the ticket does.
    const std::scoped_lock lock(mutex_);
    if (failure_) throw Error(*failure_);
    if (!since_first_job_) since_first_job_.emplace();
    const Ticket ticket = queue_.submit(name_of(job), folder_, text);
    waiting_.push_back({ticket, std::move(on_outcome)});
  }

  // More may come at any time.
  bool has_workers() const override { return true; }

  BatchReport finish() override {
    const std::scoped_lock lock(mutex_);
    return report_;
  }

 private:
  struct Waiting {
    Ticket ticket;
    OnOutcome on_outcome;
  };

  static constexpr double kReviewMs = 1000;
  static constexpr double kRollCallMs = 3000;

  void collect(const std::stop_token& stop) {
    try {
      for (Timer since_review; !stop.stop_requested();) {
        if (const NatsMessage message = next_message(results_, 50ms)) {
          const auto [ticket, result] = Queue::result_of(message);
          end(ticket, outcome_of(result));
        }
        if (since_review.ms() < kReviewMs) continue;
        review();
        since_review = {};
      }
    } catch (...) {
      {
        const std::scoped_lock lock(mutex_);
        failure_ = current_error();
      }
      while (const std::optional<Ticket> ticket = oldest())
        end(*ticket, Outcome::of_refusal(current_error()));
    }
  }

  // Finds the results that were missed, and the jobs that will have none. Since results are printed
  // in order, only the oldest job matters.
  void review() {
    std::optional<Ticket> ticket;
    while ((ticket = oldest()) && queue_.ticket_of(ticket->name) != ticket) {
      // A worker stores the result before it takes the job off the queue.
      const Json result = queue_.get(Topic::kResults, *ticket);
      const Error gone(ErrorCode::kCancelled,
                       "it was cancelled, or replaced by a later job with the same output");
      end(*ticket, result.is_null() ? Outcome::of_refusal(gone) : outcome_of(result));
    }
    if (!ticket) since_news_ = {};
    if (since_news_.ms() < kRollCallMs) return;
    since_news_ = {};
    const bool had_workers = std::exchange(has_live_workers_, !queue_.call_roll().empty());
    if (had_workers && !has_live_workers_ && queue_.connection().is_connected()) {
      log_(fmt::format("no worker is live, so the jobs wait; start `{} worker`", kind_.program()));
    }
  }

  std::optional<Ticket> oldest() {
    const std::scoped_lock lock(mutex_);
    return waiting_.empty() ? std::nullopt : std::optional(waiting_.front().ticket);
  }

  void end(const Ticket& ticket, Outcome outcome) {
    const std::scoped_lock lock(mutex_);
    const auto job = std::ranges::find(waiting_, ticket, &Waiting::ticket);
    if (job == waiting_.end()) return;  // Another batch's.
    since_news_ = {};
    count(outcome);
    job->on_outcome(std::move(outcome));
    waiting_.erase(job);
  }

  void count(const Outcome& outcome) {
    const Json& result = outcome.result;
    const bool is_proved = outcome_name(outcome) == "proved";
    report_.ms = since_first_job_ ? since_first_job_->ms() : 0;
    report_.n_proofs += is_proved ? 1 : 0;
    report_.n_failures += outcome.failure ? 1 : 0;
    report_.n_retries += std::max(result.value("attempts", 0U), 1U) - 1;
    const std::string worker = printable(result.value("worker", ""));
    if (worker.empty()) return;
    auto load = std::ranges::find(report_.loads, worker, &WorkerLoad::device);
    if (load == report_.loads.end()) load = report_.loads.insert(load, {worker});
    load->n_proofs += is_proved ? 1 : 0;
    load->n_faults += result.value("faults", Json::array()).size();
  }

  JobKind& kind_;
  JobFile file_;
  std::string folder_;
  Log log_;
  Queue queue_;
  Subscription results_ = queue_.follow_results();

  std::mutex mutex_;
  std::deque<Waiting> waiting_;
  std::optional<Error> failure_;
  std::optional<Timer> since_first_job_;
  BatchReport report_;

  // Only the collector uses these.
  Timer since_news_;
  bool has_live_workers_ = true;
  std::jthread collector_{[this](const std::stop_token& stop) { collect(stop); }};
};

}  // namespace

std::unique_ptr<Executor> queue_executor(const std::string& url, JobKind& kind, const JobFile& file,
                                         const Log& log) {
  return std::make_unique<QueueExecutor>(url, kind, file, log);
}

void cancel_jobs(const std::string& url, JobKind& kind, const JobFile& file, const Log& log) {
  LineReader reader(file);
  Queue queue(url, kind.program(), "batch", log);
  size_t n_cancelled = 0;
  while (const std::optional<JobLine> line = reader.next()) {
    try {
      if (queue.cancel(name_of(kind.read(file, *line)))) ++n_cancelled;
    } catch (const Error& error) {
      if (!is_bad_input(error)) throw;
      log(fmt::format("passing over a line that is no job: {}", error.what()));
    }
  }
  log("cancelled " + counted(n_cancelled, "job"));
}

}  // namespace gyre::jobs
