#pragma once

#include <array>
#include <deque>
#include <functional>
#include <vector>

#include "gyre/gpu/driver/driver.hpp"

namespace gyre::simulator {

// Does queued work as late as CUDA could: only when something waits for it. So whatever relies on
// an order that it did not ask for goes wrong every time.
class Streams {
 public:
  using Stream = gpu::Driver::Stream;

  // The point after a stream's first `n_tasks` tasks.
  struct Position {
    Stream stream = Stream::kCompute;
    size_t n_tasks = 0;
  };

  void push(Stream stream, std::function<void()> task);
  Position end_of(Stream stream) const;
  bool has_reached(Position position) const;
  // Of a position that is reached. The clock ticks as each task of any stream finishes.
  size_t time_of(Position position) const;
  void run_until(Position position);
  void run_all();

 private:
  struct Queue {
    std::deque<std::function<void()>> pending;
    size_t n_pushed = 0;
    std::vector<size_t> finish_times;
  };

  std::array<Queue, gpu::Driver::kStreams> queues_;
  size_t clock_ = 0;
};

}  // namespace gyre::simulator
