// The first process sends {"ticket", "worker", "job"} to a worker's process, which may be itself,
// and is answered with {"ticket", "reply"}. A null ends the batch.

#include "gyre/jobs/processes/worker_process.hpp"

#include <list>
#include <map>
#include <thread>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/jobs/processes/messages.hpp"

namespace gyre::jobs {
namespace {

// A worker holds several jobs, which hides this wait.
constexpr std::chrono::milliseconds kPollTime{2};

// One process's end of the calls between them. It runs the jobs that are sent to its own workers,
// and hands each reply to the thread that waits for it.
class Endpoint {
 public:
  Endpoint(comm::Processes& processes, const FileWorkers& own) : processes_(processes), own_(own) {}

  // Any thread may call.
  Reply call(uint32_t process, uint32_t worker, const std::optional<FileJob>& job) {
    std::unique_lock lock(mutex_);
    const uint64_t ticket = ++n_tickets_;
    std::future<Reply> reply = unanswered_[ticket].get_future();
    lock.unlock();
    processes_.post({process, encode({{"ticket", ticket}, {"worker", worker}, {"job", job}})});
    return reply.get();
  }

  // Until a stop, or the message that ends the batch.
  void serve(const std::stop_token& stop) {
    failing_together([&] {
      while (!stop.stop_requested()) {
        const std::optional<comm::Letter> letter = processes_.poll();
        if (letter && !take(decode(letter->bytes))) return;
        if (!letter) std::this_thread::sleep_for(kPollTime);
      }
    });
  }

 private:
  // Another process may be waiting for what this one failed to do.
  template <class Work>
  void failing_together(Work work) {
    try {
      work();
    } catch (...) {
      processes_.fail(current_error());
    }
  }

  bool take(const Message& message) {
    if (message.contains("job")) {
      answers_.remove_if([](const std::future<void>& answer) {
        return answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      answers_.push_back(std::async(
          std::launch::async, [this, message] { failing_together([&] { answer(message); }); }));
    } else if (message.contains("reply")) {
      const uint64_t ticket = message.at("ticket");
      const std::scoped_lock lock(mutex_);
      unanswered_.at(ticket).set_value(message.at("reply").get<Reply>());
      unanswered_.erase(ticket);
    }
    return !message.is_null();
  }

  void answer(const Message& request) {
    FileWorker& worker = *own_.workers.at(request.at("worker"));
    Reply reply;
    try {
      reply = worker.run(request.at("job").get<std::optional<FileJob>>(), {});
    } catch (...) {
      reply = Reply::of_current_error();
    }
    processes_.post({0, encode({{"ticket", request.at("ticket")}, {"reply", reply}})});
  }

  comm::Processes& processes_;
  const FileWorkers& own_;
  std::mutex mutex_;
  uint64_t n_tickets_ = 0;
  std::map<uint64_t, std::promise<Reply>> unanswered_;
  std::list<std::future<void>> answers_;  // Last, so that they end first.
};

class RemoteWorker final : public FileWorker {
 public:
  RemoteWorker(Endpoint& endpoint, uint32_t process, uint32_t index, std::string name)
      : endpoint_(endpoint), process_(process), index_(index), name_(std::move(name)) {}

  // The reply names the device without its host.
  Reply run(const std::optional<FileJob>& job, const Gate& /*gate*/) override {
    Reply reply = endpoint_.call(process_, index_, job);
    if (reply.failure) {
      reply.failure->device = name_;
    } else if (job && !reply.is_skipped) {
      Json json = Json::parse(reply.text);
      json["device"] = name_;
      reply.text = json_line(json);
    }
    return reply;
  }

 private:
  Endpoint& endpoint_;
  uint32_t process_;
  uint32_t index_;
  std::string name_;
};

// Each process introduces itself with its host and its workers, or with the reason why it has none.
FileWorkers workers_of_all(const std::vector<std::string>& introductions, bool needs_all,
                           Endpoint& endpoint, const Log& log) {
  FileWorkers all;
  for (uint32_t process = 0; process < introductions.size(); ++process) {
    const Message introduction = decode(introductions[process]);
    const std::string host = printable(introduction.at("host").get<std::string>());
    try {
      introduction.at("start").get<Reply>().throw_failure();
    } catch (const Error& error) {
      if (is_bad_input(error)) throw;
      if (needs_all) fail(error.code(), "rank {} on {}: {}", process, host, error.what());
      log(fmt::format("rank {} on {} is left out: {}", process, host, error.what()));
    }
    uint32_t index = 0;
    for (WorkerTraits traits : introduction.at("workers")) {
      traits.device = fmt::format("{}/{}", host, traits.device);
      all.workers.push_back(
          std::make_unique<RemoteWorker>(endpoint, process, index++, traits.device));
      all.traits.push_back(std::move(traits));
    }
  }
  if (all.workers.empty()) fail(ErrorCode::kDevice, "no rank has a worker");
  return all;
}

}  // namespace

void share_workers(comm::Processes& processes, std::string_view choice,
                   const ProcessOptions& options,
                   const std::function<void(const FileWorkers&)>& lead) {
  FileWorkers own;
  Reply start;
  try {
    own = start_worker_processes(choice, options, {processes.local_rank(), processes.local_size()});
  } catch (...) {
    start = Reply::of_current_error();
  }
  const std::vector<std::string> introductions = processes.all_gather(
      encode({{"host", processes.host()}, {"start", start}, {"workers", own.traits}}));

  Endpoint endpoint(processes, own);
  if (processes.rank() != 0) return endpoint.serve({});
  const std::jthread server([&](const std::stop_token& stop) { endpoint.serve(stop); });
  lead(workers_of_all(introductions, choice.starts_with("gpu:"), endpoint, options.log));
  for (uint32_t peer = 1; peer < processes.size(); ++peer) processes.post({peer, encode({})});
}

}  // namespace gyre::jobs
