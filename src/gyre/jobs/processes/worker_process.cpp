// A child has a control socket, and one more socket for each slot. On the first it is sent its
// spec, and answers once its device is open. On the others it is sent {"job"}, and answers with a
// {"stage"} as each begins. Every answer ends with a {"reply"}. A job that is "gated" may be
// sent a {"go"} after any stage, and waits for one before it writes.

#include "gyre/jobs/processes/worker_process.hpp"

#include <sys/prctl.h>

#include <cerrno>

#include "gyre/base/fail.hpp"
#include "gyre/base/stage.hpp"
#include "gyre/base/text.hpp"
#include "gyre/jobs/files/outputs.hpp"
#include "gyre/jobs/processes/child.hpp"
#include "gyre/jobs/processes/messages.hpp"
#include "gyre/runtime/devices/choice.hpp"

namespace gyre::jobs {
namespace {

class WorkerProcess final : public FileWorker {
 public:
  // Waits until the child's device is open.
  WorkerProcess(WorkerSpec spec, ProcessOptions options)
      : spec_(std::move(spec)), options_(std::move(options)) {
    start();
    options_.log(fmt::format("using {} ({})", spec_.traits.device, started_.text));
  }

  // A child that is told to stop lets the compilations that have started reach the cache.
  ~WorkerProcess() override {
    if (must_restart_ && child_) child_->kill();
    if (control_) control_->send("stop");
  }

  const std::vector<std::string>& notes() const { return started_.notes; }

  Reply run(const std::optional<FileJob>& job, const Gate& gate) override {
    Socket socket = take_socket();
    Reply reply;
    try {
      socket.send({{"job", job}, {"gated", gate != nullptr}});
      reply = await_reply(socket, Stage::kReading, gate);
    } catch (...) {
      // The socket may hold half a message.
      reply.failure = {ErrorCode::kDevice, current_error().what(), {}, spec_.traits.device, true};
    }
    const std::scoped_lock lock(mutex_);
    free_sockets_.push_back(std::move(socket));
    if (reply.failure && reply.failure->is_fatal) must_restart_ = true;
    --n_running_;
    changed_.notify_all();
    return reply;
  }

 private:
  void start() {
    must_restart_ = true;
    if (child_) child_->kill();
    free_sockets_.clear();
    {
      std::vector<Socket> theirs;
      std::vector<int> numbers;
      for (uint32_t i = 0; i <= spec_.traits.n_slots; ++i) {
        auto [near, far] = Socket::make_pair();
        free_sockets_.push_back(std::move(near));
        numbers.push_back(theirs.emplace_back(std::move(far)).number());
      }
      std::vector<std::string> words = options_.command;
      words.push_back(std::to_string(numbers.back()));
      std::vector<std::string> variables;
      if (options_.demands.has_own_gpu_code) {
        variables.push_back("CUDA_VISIBLE_DEVICES=" +
                            runtime::visible_devices(runtime::Choice(spec_.traits.device).named()));
      }
      child_.emplace(words, numbers, variables);
      numbers.pop_back();
      control_ = std::move(free_sockets_.back());
      free_sockets_.pop_back();
      control_->send({{"spec", spec_}, {"device", options_.workers.device}, {"slots", numbers}});
    }
    Reply reply = await_reply(*control_, Stage::kOpeningDevice);
    // No job is to blame for a late start, so that is not thrown as a TimedOut.
    if (const std::optional<Failure>& failure = reply.failure) {
      throw Error(failure->code, failure->message, std::string(stage_name(Stage::kOpeningDevice)),
                  spec_.traits.device);
    }
    started_ = std::move(reply);
    must_restart_ = false;
  }

  // A child is replaced only when the jobs that it holds have ended: each of them has an error of
  // its own, or may yet succeed.
  Socket take_socket() {
    std::unique_lock lock(mutex_);
    if (!child_ || child_->has_ended()) must_restart_ = true;
    changed_.wait(lock, [&] { return !must_restart_ || n_running_ == 0; });
    if (must_restart_) {
      options_.log(fmt::format("starting the worker process of {} again", spec_.traits.device));
      start();
      changed_.notify_all();
    }
    ++n_running_;
    Socket socket = std::move(free_sockets_.back());
    free_sockets_.pop_back();
    return socket;
  }

  // Follows the stages, so that it can say in which one the child died or ran out of time.
  Reply await_reply(const Socket& socket, Stage first, const Gate& gate = {}) {
    const uint32_t seconds = options_.timeout_seconds.value_or(0);
    auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
    Failure failure{.code = ErrorCode::kDevice, .device = spec_.traits.device, .is_fatal = true};
    failure.stage = stage_name(first);
    while (true) {
      failure.is_timeout = seconds > 0 && !socket.wait_until(deadline);
      const Message message = failure.is_timeout ? Message() : socket.receive();
      if (message.is_null()) break;
      if (message.contains("reply")) return message.at("reply");
      failure.stage = message.at("stage");
      if (!gate) continue;
      const auto asked = std::chrono::steady_clock::now();
      const bool may_go = gate(failure.stage);
      deadline += std::chrono::steady_clock::now() - asked;
      if (!may_go || failure.stage == stage_name(Stage::kWriting)) socket.send({{"go", may_go}});
    }
    const std::string ending = child_ ? child_->kill() : "";
    failure.message =
        "the worker process " +
        (failure.is_timeout ? "was ended after the timeout of " + counted(seconds, "second")
                            : ending);
    return {std::move(failure)};
  }

  WorkerSpec spec_;
  ProcessOptions options_;
  Reply started_;  // Its text describes the device.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Child> child_;  // Before its sockets, whose closing ends it.
  std::optional<Socket> control_;
  std::vector<Socket> free_sockets_;
  size_t n_running_ = 0;
  bool must_restart_ = false;
};

void send_reply(const Socket& socket, const Reply& reply) { socket.send({{"reply", reply}}); }

void pass_gate(const Socket& socket, std::string_view stage) {
  if (stage != stage_name(Stage::kWriting) &&
      !socket.wait_until(std::chrono::steady_clock::now())) {
    return;
  }
  const Message answer = socket.receive();
  if (answer.is_null() || answer.at("go") == false) fail(ErrorCode::kCancelled, "it was cancelled");
}

void serve_slot(const Socket& socket, JobRunner& runner) {
  for (Message request; !(request = socket.receive()).is_null();) {
    if (request.contains("go")) continue;  // For a job that has ended since.
    const auto on_stage = [&](std::string_view stage) {
      socket.send({{"stage", stage}});
      if (request.at("gated")) pass_gate(socket, stage);
    };
    try {
      const Message& job = request.at("job");
      if (job.is_null()) runner.check_health();
      send_reply(socket, job.is_null() ? Reply() : runner.run(job, on_stage));
    } catch (...) {
      send_reply(socket, Reply::of_current_error());
    }
  }
}

}  // namespace

FileWorkers start_worker_processes(std::string_view choice, const ProcessOptions& options,
                                   HostShare share) {
  DeviceSelection selection(choice, options.workers, share);
  selection.fit_slots(options.demands);
  FileWorkers workers = start_workers<FileWorker>(
      std::move(selection),
      [&](const WorkerSpec& spec) { return std::make_unique<WorkerProcess>(spec, options); });
  for (const std::string& note : workers.notes) options.log(note);
  return workers;
}

void serve_worker(JobKind& kind, int control_socket) {
  prctl(PR_SET_NAME, program_invocation_short_name);  // Or `ps` would call it "exe".
  const Socket control(control_socket);
  const Message first = control.receive();
  if (first.is_null()) return;
  std::unique_ptr<JobRunner> runner;
  try {
    runner = kind.open(first.at("spec"), first.at("device"));
  } catch (...) {
    return send_reply(control, Reply::of_current_error());
  }
  std::vector<std::jthread> slots;
  try {
    for (const int socket : first.at("slots")) {
      slots.emplace_back([&, socket] { serve_slot(Socket(socket), *runner); });
    }
  } catch (...) {
    send_reply(control, Reply::of_current_error());
    exit_between_writes();  // The slots that have started would wait for jobs.
  }
  send_reply(control, runner->introduction());
  // Without a last message the batch has died, and nothing may be written in its name.
  if (control.receive().is_null()) exit_between_writes();
}

}  // namespace gyre::jobs
