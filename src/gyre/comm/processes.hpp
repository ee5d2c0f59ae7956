#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

#include "gyre/base/error.hpp"
#include "gyre/comm/mpi.hpp"

namespace gyre::comm {

// The processes that one launcher started, which succeed or fail together. Any thread may call it.
//
// A thread of its own tells the others that this process is alive. When one fails or falls silent,
// that thread ends this process, wherever the rest of it is: neither MPI nor a GPU can be relied on
// to come back from waiting for a dead peer. So no call here throws for a peer's failure.
class Processes {
 public:
  // How a failure ends the process. Any thread may call these.
  struct Ending {
    // Shows the error, and returns the exit code. Only the first process calls it, unless that
    // one was lost or had finished.
    std::function<int(const Error&)> report;
    std::function<void(int code)> exit;
    // If given, it is told that the job has failed for a known cause. A launcher may then end this
    // process before it ends itself.
    std::function<void()> on_failure;
  };

  // GYRE_PEER_TIMEOUT has the seconds of silence after which a process counts as dead.
  Processes(std::unique_ptr<Mpi> mpi, Ending ending);

  uint32_t rank() const { return mpi_->rank(); }
  uint32_t size() const { return mpi_->size(); }
  // This process's number, and the count, among the processes of this host.
  uint32_t local_rank() const;
  uint32_t local_size() const;
  const std::string& host() const { return hosts_[rank()]; }

  // Every process makes these calls, in the same order and from one thread. Messages and results
  // are indexed by rank.
  void all_to_all(std::span<const std::span<const std::byte>> outgoing,
                  std::span<const std::span<std::byte>> incoming);
  std::vector<std::string> all_gather(std::string_view text);

  // Neither waits. A process may write to itself.
  void post(Letter letter);
  std::optional<Letter> poll();

  // From now on an Error that `check` throws ends the job. It is called on the watching thread.
  void keep_checking(std::function<void()> check);

  // Each process ends with one of these, and exits with the first one's code. `finish` waits for
  // all, and returns that code.
  int finish(int code);
  [[noreturn]] void fail(const Error& error);

 private:
  using Clock = std::chrono::steady_clock;

  struct Peer {
    Clock::time_point heard_at = Clock::now();
    bool is_lost = false;
    std::optional<int> exit_code;  // Once it has said farewell.
  };

  void watch(const std::stop_token& stop);
  // These need the lock.
  void listen();
  void tell_all(const std::string& status);
  void note_failure(const Error& error);
  std::string name_of(uint32_t peer) const;
  // Says farewell, and waits for the others'. It returns the exit code if no process has failed. If
  // several threads call it, all but the first stay in it for ever.
  int leave_job(int code, std::optional<Error> error);

  std::unique_ptr<Mpi> mpi_;
  Ending ending_;
  Clock::duration timeout_;
  std::vector<std::string> hosts_;

  std::mutex mutex_;  // For MPI, and for the members from here on.
  Mailbox statuses_;
  Mailbox letters_;
  std::vector<Peer> peers_;
  std::function<void()> check_;
  std::optional<Error> failure_;  // The first that was heard of.
  Clock::time_point failed_at_;
  bool is_leaving_ = false;

  std::jthread watcher_;
};

}  // namespace gyre::comm
