#include <sys/prctl.h>

#include <thread>

#include "gyre/cli/batch/job_runner.hpp"
#include "gyre/cli/batch/worker_process.hpp"
#include "gyre/cli/commands/setup.hpp"
#include "gyre/cli/signals.hpp"

namespace gyre::cli {
namespace {

void serve_slot(const Socket& socket, JobRunner& runner, detail::BatchWorker& worker) {
  const auto on_stage = [&](std::string_view stage) {
    socket.send(Reply(StageBegun{std::string(stage)}));
  };
  while (const std::optional<JobLine> line = socket.receive(read_line)) {
    socket.send(reply_of([&] {
      if (line->number != kHealthCheckLine) return runner.run(*line, on_stage);
      worker.check_health();
      return Done{.is_skipped = true, .json = "{}"};
    }));
  }
}

}  // namespace

void serve_batch(const Arguments& batch, int control_socket) {
  prctl(PR_SET_NAME, "gyre");  // Or `ps` would call it "exe".
  const Socket control(control_socket);
  const std::optional<Briefing> briefing = control.receive(read_briefing);
  if (!briefing) return;
  std::optional<detail::BatchWorker> worker;
  try {
    worker.emplace(briefing->plan, device_options(batch, Compilation::kInBackground));
  } catch (...) {
    return control.send(Reply(current_error()));
  }
  JobRunner runner(batch, *worker);
  std::vector<std::jthread> slots;
  slots.reserve(briefing->sockets.size());
  try {
    for (const int socket : briefing->sockets) {
      slots.emplace_back([&, socket] { serve_slot(Socket(socket), runner, *worker); });
    }
  } catch (...) {
    control.send(Reply(current_error()));
    exit_between_writes();  // The slots that have started would wait for jobs.
  }
  control.send(Reply(Ready{worker->description(), worker->notes()}));
  // Without a last message the batch has died, and nothing may be written in its name.
  if (!control.receive_bytes()) exit_between_writes();
}

}  // namespace gyre::cli
