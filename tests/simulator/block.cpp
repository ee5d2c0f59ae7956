#include "tests/simulator/block.hpp"

#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <deque>
#include <numeric>
#include <random>
#include <utility>

#include "gyre/kernels/kernel.hpp"
#include "tests/simulator/checks.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace gyre::simulator {
namespace {

namespace context = boost::context;

constexpr uint32_t kWarpThreads = 32;

enum class Stop { kStart, kWarpBarrier, kBlockBarrier, kExit };

class Thread;

// What the running thread sees.
struct Running {
  const HostKernel* kernel;
  const void* args;
  uint32_t* shared_words;
  uint32_t block_size;
  uint32_t grid_size;
  uint32_t block_index;
  uint32_t thread_index;
  Thread* thread;
};

thread_local Running running;

#ifdef __SANITIZE_ADDRESS__
// A fiber's outermost frames never return, so their red zones would outlive its stack.
struct Stacks : context::protected_fixedsize_stack {
  using context::protected_fixedsize_stack::protected_fixedsize_stack;

  void deallocate(context::stack_context& stack) noexcept {
    constexpr size_t kOutermostBytes = 16 << 10;
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack.sp) - kOutermostBytes, kOutermostBytes);
    context::protected_fixedsize_stack::deallocate(stack);
  }
};
#else
using Stacks = context::protected_fixedsize_stack;
#endif

// A fiber that runs one kernel after another, so that its stack is made only once.
class Thread {
 public:
  Thread()
      : fiber_(std::allocator_arg, Stacks(kStackBytes),
               [this](context::fiber&& scheduler) { return serve(std::move(scheduler)); }) {}
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() {
    is_needed_ = false;
    if (stop_ == Stop::kExit) resume();
  }

  Stop stop() const { return stop_; }
  void restart() { stop_ = Stop::kStart; }

  void resume() { fiber_ = std::move(fiber_).resume(); }
  void suspend(Stop reason) {
    stop_ = reason;
    scheduler_ = std::move(scheduler_).resume();
  }

 private:
  // Pieces are compiled without optimisation, which gives them large frames.
  static constexpr size_t kStackBytes = size_t{1} << 20;

  context::fiber serve(context::fiber&& scheduler) {
    scheduler_ = std::move(scheduler);
    while (is_needed_) {
      running.kernel->entry(running.args);
      suspend(Stop::kExit);
    }
    return std::move(scheduler_);
  }

  context::fiber fiber_;
  context::fiber scheduler_;
  bool is_needed_ = true;
  Stop stop_ = Stop::kExit;
};

class Scheduler {
 public:
  void run_block(uint32_t n_threads, uint32_t order) {
    while (threads_.size() < n_threads) threads_.emplace_back();
    for (uint32_t i = 0; i < n_threads; ++i) threads_[i].restart();
    const uint32_t n_warps = n_threads / kWarpThreads;
    const bool descends = (order / kWarpThreads & 1) != 0;
    const uint32_t first_warp = order / (2 * kWarpThreads);
    for (bool is_waiting = true; is_waiting;) {
      is_waiting = false;
      for (uint32_t turn = 0; turn < n_warps; ++turn) {
        const uint32_t warp = (first_warp + (descends ? n_warps - turn : turn)) % n_warps;
        is_waiting = run_warp(warp, order % kWarpThreads) == Stop::kBlockBarrier || is_waiting;
      }
    }
  }

 private:
  // Runs through warp barriers, so that one cannot stand in for a block barrier. As on a GPU,
  // nobody waits for a thread that has exited.
  Stop run_warp(uint32_t warp, uint32_t lane_flips) {
    Stop common = Stop::kWarpBarrier;
    while (common == Stop::kWarpBarrier) {
      common = Stop::kExit;
      for (uint32_t turn = 0; turn < kWarpThreads; ++turn) {
        const Stop stop = run_thread(warp * kWarpThreads + (turn ^ lane_flips));
        if (stop == Stop::kExit) continue;
        if (common != Stop::kExit && stop != common) {
          fault("{}: a warp is split between a warp and a block barrier", running.kernel->name);
        }
        common = stop;
      }
    }
    return common;
  }

  Stop run_thread(uint32_t index) {
    Thread& thread = threads_[index];
    if (thread.stop() != Stop::kExit) {
      running.thread = &thread;
      running.thread_index = index;
      thread.resume();
    }
    return thread.stop();
  }

  std::deque<Thread> threads_;
};

}  // namespace

void run_blocks(const HostKernel& kernel, const Grid& grid, const void* args, uint32_t seed) {
  thread_local Scheduler scheduler;
  const GuardedBlock shared(grid.shared_bytes);
  std::minstd_rand random(seed);
  running = {&kernel, args, reinterpret_cast<uint32_t*>(shared.data()), grid.n_threads,
             grid.n_blocks};
  for (uint32_t turn = 0; turn < grid.n_blocks; ++turn) {
    running.block_index = seed % 2 == 0 ? turn : grid.n_blocks - 1 - turn;
    shared.poison();
    scheduler.run_block(grid.n_threads, static_cast<uint32_t>(random()));
  }
  if (!shared.has_intact_guards()) fault("{}: a write outside shared memory", kernel.name);
}

}  // namespace gyre::simulator

namespace gyre::kernels {

using simulator::running;

uint32_t thread_index() { return running.thread_index; }
uint32_t block_index() { return running.block_index; }
uint32_t block_size() { return running.block_size; }
uint32_t grid_size() { return running.grid_size; }
void sync_block() { running.thread->suspend(simulator::Stop::kBlockBarrier); }
void sync_warp() { running.thread->suspend(simulator::Stop::kWarpBarrier); }
uint32_t* shared_words() { return running.shared_words; }

namespace {

using WarpWords = std::array<uint32_t, simulator::kWarpThreads>;

// A warp runs up to a block barrier before another starts, so one set of words serves them all.
const WarpWords& words_of_warp(uint32_t own) {
  thread_local WarpWords given{};
  thread_local WarpWords finished{};
  thread_local uint32_t n_given = 0;
  given[thread_index() % simulator::kWarpThreads] = own;
  if (++n_given == simulator::kWarpThreads) {
    finished = given;
    n_given = 0;
  }
  const uint32_t n_earlier = n_given;
  sync_warp();
  if (n_earlier != 0 && n_given >= n_earlier) {
    simulator::fault("{}: only part of a warp takes part in a sum or swap", running.kernel->name);
  }
  return finished;
}

}  // namespace

uint32_t warp_sum(uint32_t term) {
  const WarpWords& terms = words_of_warp(term);
  return std::accumulate(terms.begin(), terms.end(), 0U);
}

uint32_t swap_in_warp(uint32_t word, uint32_t bits) {
  return words_of_warp(word)[thread_index() % simulator::kWarpThreads ^ bits];
}

void check_alignment(const void* address, size_t bytes) {
  if ((reinterpret_cast<uintptr_t>(address) & (bytes - 1)) != 0) {
    simulator::fault("{}: a misaligned access of {} bytes", running.kernel->name, bytes);
  }
}

}  // namespace gyre::kernels
