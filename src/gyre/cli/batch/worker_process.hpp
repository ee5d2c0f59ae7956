#pragma once

#include <condition_variable>
#include <mutex>

#include "gyre/cli/batch/child.hpp"
#include "gyre/cli/batch/socket.hpp"

namespace gyre::cli {

// A worker in a process of its own, since only a new process recovers from a sticky CUDA error.
// It is started again after one, and after it dies.
class WorkerProcess final : public Worker {
 public:
  // Waits until its device is open.
  WorkerProcess(const Arguments& batch, jobs::WorkerPlan plan);
  ~WorkerProcess() override;

  const std::string& description() const { return ready_.description; }
  const std::vector<std::string>& notes() const { return ready_.notes; }

  // No more calls at once than the plan has slots.
  Done run(const JobLine& line) override;

 private:
  void start();
  Socket take_socket();
  void give_back(Socket socket, bool spoils);
  // Follows the stages, and returns the first other reply. A death is a fatal error, and
  // lateness ends the process.
  Reply await_reply(const Socket& socket, std::string stage);

  const Arguments& batch_;
  jobs::WorkerPlan plan_;
  Ready ready_;

  std::mutex mutex_;
  std::condition_variable is_idle_;
  std::optional<Child> child_;  // Before its sockets, whose closing ends it.
  std::optional<Socket> control_;
  std::vector<Socket> free_sockets_;
  size_t n_running_ = 0;
  bool is_spoilt_ = false;
};

// The process's side: `gyre batch --serve SOCKET`.
void serve_batch(const Arguments& batch, int control_socket);

}  // namespace gyre::cli
