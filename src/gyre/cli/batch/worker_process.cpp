#include "gyre/cli/batch/worker_process.hpp"

#include "gyre/jobs/worker.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/terminal/output.hpp"

namespace gyre::cli {
namespace {

// To the batch no error is fatal, since the process is replaced.
Error survivable(const Error& error) {
  return {error.code(), error.what(), error.stage(), error.device()};
}

}  // namespace

WorkerProcess::WorkerProcess(const Arguments& batch, jobs::WorkerPlan plan)
    : batch_(batch), plan_(std::move(plan)) {
  start();
}

// Told to stop, it lets the compilations that have started reach the cache.
WorkerProcess::~WorkerProcess() {
  if (is_spoilt_ && child_) child_->kill();
  if (control_) control_->send_bytes({});
}

void WorkerProcess::start() {
  is_spoilt_ = true;
  if (child_) child_->kill();
  free_sockets_.clear();
  {
    std::vector<Socket> theirs;
    Briefing briefing{plan_};
    for (uint32_t i = 0; i <= plan_.traits.n_slots; ++i) {
      auto [near, far] = Socket::make_pair();
      free_sockets_.push_back(std::move(near));
      briefing.sockets.push_back(theirs.emplace_back(std::move(far)).number());
    }
    std::vector<std::string> words = batch_.words;
    words.insert(words.begin() + 2, {"--serve", std::to_string(briefing.sockets.back())});
    child_.emplace(words, briefing.sockets);
    briefing.sockets.pop_back();
    control_ = std::move(free_sockets_.back());
    free_sockets_.pop_back();
    control_->send(briefing);
  }
  Reply reply = await_reply(*control_, detail::kOpeningStage);
  if (const auto* error = std::get_if<Error>(&reply)) {
    throw survivable(error->at(detail::kOpeningStage, plan_.traits.device));
  }
  // Not the fault of a job, so it is thrown as any other error.
  if (const auto* late = std::get_if<jobs::TimedOut>(&reply)) throw survivable(*late);
  ready_ = std::get<Ready>(std::move(reply));
  is_spoilt_ = false;
}

// The jobs that a spoilt process holds end first: each has an error of its own, or may succeed.
Socket WorkerProcess::take_socket() {
  std::unique_lock lock(mutex_);
  if (!child_ || child_->has_ended()) is_spoilt_ = true;
  is_idle_.wait(lock, [&] { return !is_spoilt_ || n_running_ == 0; });
  if (is_spoilt_) {
    log(fmt::format("starting the worker process of {} again", plan_.traits.device));
    start();
    is_idle_.notify_all();
  }
  ++n_running_;
  Socket socket = std::move(free_sockets_.back());
  free_sockets_.pop_back();
  return socket;
}

void WorkerProcess::give_back(Socket socket, bool spoils) {
  const std::scoped_lock lock(mutex_);
  free_sockets_.push_back(std::move(socket));
  is_spoilt_ = is_spoilt_ || spoils;
  --n_running_;
  is_idle_.notify_all();
}

Reply WorkerProcess::await_reply(const Socket& socket, std::string stage) {
  const uint32_t seconds = batch_.timeout_seconds.value_or(0);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (true) {
    const bool is_late = seconds > 0 && !socket.wait_until(deadline);
    std::optional<Reply> reply = is_late ? std::nullopt : socket.receive(read_reply);
    if (!reply) {
      const std::string ending = child_ ? child_->kill() : "";
      const std::string& device = plan_.traits.device;
      if (!is_late) return Error::fatal("the worker process " + ending).at(stage, device);
      return jobs::TimedOut(
          {ErrorCode::kDevice,
           "the worker process was ended after the timeout of " + counted(seconds, "second"), stage,
           device});
    }
    auto* begun = std::get_if<StageBegun>(&*reply);
    if (begun == nullptr) return std::move(*reply);
    stage = std::move(begun->name);
  }
}

Done WorkerProcess::run(const JobLine& line) {
  Socket socket = take_socket();
  Reply reply;
  try {
    socket.send(line);
    reply = await_reply(socket, "reading");
  } catch (...) {
    reply = Error::fatal(current_error().what());  // The socket may hold half a message.
  }
  const auto* error = std::get_if<Error>(&reply);
  const auto* late = std::get_if<jobs::TimedOut>(&reply);
  give_back(std::move(socket), late != nullptr || (error != nullptr && error->is_fatal()));
  if (late != nullptr) throw jobs::TimedOut(*late);
  if (error != nullptr) throw survivable(*error);
  return std::get<Done>(std::move(reply));
}

}  // namespace gyre::cli
