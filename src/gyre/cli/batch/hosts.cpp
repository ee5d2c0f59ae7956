#include "gyre/cli/batch/hosts.hpp"

#include <list>
#include <map>
#include <thread>

#include "gyre/base/current_error.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/batch/messages.hpp"
#include "gyre/cli/terminal/output.hpp"

namespace gyre::cli {
namespace {

// A worker holds several jobs, which hides this wait.
constexpr std::chrono::milliseconds kPollTime{2};

enum class Subject : uint32_t { kRequest, kReply, kEnd };

ByteWriter letter_about(Subject subject, uint64_t ticket) {
  ByteWriter out;
  out.u32(static_cast<uint32_t>(subject));
  out.u64(ticket);
  return out;
}

// A process's letters: it answers requests for its own workers, and hands replies to those who ask.
class Desk {
 public:
  Desk(comm::Processes& processes, const Roster& own) : processes_(processes), own_(own) {}

  // Any thread may ask.
  Reply ask(uint32_t process, uint32_t worker, const JobLine& line) {
    std::unique_lock lock(mutex_);
    ByteWriter out = letter_about(Subject::kRequest, ++n_tickets_);
    std::future<Reply> reply = unanswered_[n_tickets_].get_future();
    lock.unlock();
    out.u32(worker);
    write(out, line);
    processes_.post({process, out.take()});
    return reply.get();
  }

  // Until a stop, or the letter that ends the batch.
  void attend(const std::stop_token& stop) {
    failing_together([&] {
      while (!stop.stop_requested()) {
        const std::optional<comm::Letter> letter = processes_.poll();
        if (letter && !open(*letter)) return;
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

  bool open(const comm::Letter& letter) {
    ByteReader in(letter.bytes);
    const auto subject = static_cast<Subject>(in.u32());
    const uint64_t ticket = in.u64();
    if (subject == Subject::kRequest) {
      answers_.remove_if([](const std::future<void>& answer) {
        return answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      Worker* worker = own_.workers.at(in.u32()).get();
      answers_.push_back(
          std::async(std::launch::async, [this, ticket, worker, line = read_line(in)] {
            failing_together([&] { answer(ticket, *worker, line); });
          }));
    } else if (subject == Subject::kReply) {
      const std::scoped_lock lock(mutex_);
      unanswered_.at(ticket).set_value(read_reply(in));
      unanswered_.erase(ticket);
    }
    return subject != Subject::kEnd;
  }

  void answer(uint64_t ticket, Worker& worker, const JobLine& line) {
    ByteWriter out = letter_about(Subject::kReply, ticket);
    write(out, reply_of([&] { return worker.run(line); }));
    processes_.post({0, out.take()});
  }

  comm::Processes& processes_;
  const Roster& own_;
  std::mutex mutex_;
  uint64_t n_tickets_ = 0;
  std::map<uint64_t, std::promise<Reply>> unanswered_;
  std::list<std::future<void>> answers_;  // Last, so that they end first.
};

class RemoteWorker final : public Worker {
 public:
  RemoteWorker(Desk& desk, uint32_t process, uint32_t index, std::string name)
      : desk_(desk), process_(process), index_(index), name_(std::move(name)) {}

  Done run(const JobLine& line) override {
    Reply reply = desk_.ask(process_, index_, line);
    if (const auto* error = std::get_if<Error>(&reply)) throw error->at(error->stage(), name_);
    if (const auto* late = std::get_if<jobs::TimedOut>(&reply)) {
      throw jobs::TimedOut(late->at(late->stage(), name_));
    }
    const Done done = std::get<Done>(std::move(reply));
    Json json = Json::parse(done.json);
    if (!done.is_skipped) json["device"] = name_;
    return {done.is_skipped, json_line(json)};
  }

 private:
  Desk& desk_;
  uint32_t process_;
  uint32_t index_;
  std::string name_;
};

// Each introduction has a process's host, whether it has started, and its workers.
Roster enlist(const std::vector<std::string>& introductions, bool needs_all, Desk& desk) {
  Roster all;
  for (uint32_t process = 0; process < introductions.size(); ++process) {
    ByteReader in(introductions[process]);
    const std::string host = printable(in.string());
    const Reply outcome = read_reply(in);
    if (const auto* error = std::get_if<Error>(&outcome)) {
      if (is_bad_input(*error)) throw Error(*error);
      if (needs_all) fail(error->code(), "rank {} on {}: {}", process, host, error->what());
      log(fmt::format("rank {} on {} is left out: {}", process, host, error->what()));
    }
    uint32_t index = 0;
    for (jobs::WorkerTraits traits : in.list([&] { return read_traits(in); })) {
      traits.device = fmt::format("{}/{}", host, traits.device);
      all.workers.push_back(std::make_unique<RemoteWorker>(desk, process, index++, traits.device));
      all.traits.push_back(std::move(traits));
    }
  }
  if (all.workers.empty()) fail(ErrorCode::kDevice, "no rank has a worker");
  return all;
}

}  // namespace

bool share_batch(comm::Processes& processes, bool needs_all, const std::function<Roster()>& start,
                 const std::function<bool(const Roster&)>& lead) {
  Roster own;
  ByteWriter introduction;
  introduction.string(processes.host());
  write(introduction, reply_of([&] {
          own = start();
          return Ready{};
        }));
  introduction.list(own.traits, [&](const auto& traits) { write(introduction, traits); });
  const std::vector<std::string> introductions = processes.all_gather(introduction.bytes());

  Desk desk(processes, own);
  if (processes.rank() != 0) {
    desk.attend({});
    return true;
  }
  const std::jthread attendant([&](const std::stop_token& stop) { desk.attend(stop); });
  const bool is_done = lead(enlist(introductions, needs_all, desk));
  for (uint32_t peer = 1; peer < processes.size(); ++peer) {
    processes.post({peer, letter_about(Subject::kEnd, 0).take()});
  }
  return is_done;
}

}  // namespace gyre::cli
