#include "gyre/gpu/driver/exit_hold.hpp"

#include <unistd.h>

#include <atomic>

#include "gyre/base/fail.hpp"

namespace gyre::gpu {
namespace {

// None has a destructor, so threads may use them to the very end.
std::atomic<int> n_holds = 0;
std::atomic<bool> is_exiting = false;
std::atomic<pid_t> holding_process = 0;

void let_go() {
  --n_holds;
  n_holds.notify_all();
}

struct ExitWaiter {
  ~ExitWaiter() {
    // Another thread's end is not the process's.
    if (gettid() != getpid()) return;
    is_exiting = true;
    // A forked child has the count, but not the threads that would lower it.
    if (holding_process != getpid()) return;
    for (int count = n_holds; count != 0; count = n_holds) n_holds.wait(count);
  }
};

// A handler for `atexit` would run after the destructors of what NVRTC makes during a compilation.
// The exiting thread's own objects go before them all.
[[gnu::constructor]] void wait_when_this_thread_exits() {
  [[maybe_unused]] thread_local const ExitWaiter kWaiter;
}

}  // namespace

ExitHold::ExitHold() {
  holding_process = getpid();
  ++n_holds;
  if (!is_exiting) return;
  let_go();
  fail(ErrorCode::kCancelled, "the process is exiting");
}

ExitHold::~ExitHold() { let_go(); }

}  // namespace gyre::gpu
