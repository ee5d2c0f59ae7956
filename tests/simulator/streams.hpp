#pragma once

#include <array>
#include <deque>
#include <functional>

#include "gyre/gpu/driver.hpp"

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
  void run_until(Position position);
  void run_all();

 private:
  struct Queue {
    std::deque<std::function<void()>> pending;
    size_t n_pushed = 0;
    size_t n_finished = 0;
  };

  std::array<Queue, 2> queues_;
};

}  // namespace gyre::simulator
