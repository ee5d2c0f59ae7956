#include "tests/simulator/streams.hpp"

namespace gyre::simulator {
namespace {

size_t index_of(Streams::Stream stream) { return static_cast<size_t>(stream); }

}  // namespace

void Streams::push(Stream stream, std::function<void()> task) {
  Queue& queue = queues_[index_of(stream)];
  queue.pending.push_back(std::move(task));
  ++queue.n_pushed;
}

Streams::Position Streams::end_of(Stream stream) const {
  return {stream, queues_[index_of(stream)].n_pushed};
}

bool Streams::has_reached(Position position) const {
  return queues_[index_of(position.stream)].finish_times.size() >= position.n_tasks;
}

size_t Streams::time_of(Position position) const {
  if (position.n_tasks == 0) return 0;
  return queues_[index_of(position.stream)].finish_times[position.n_tasks - 1];
}

// A task may call this for another stream, of any GPU. It can only wait for what was pushed before
// it, so there is no cycle.
void Streams::run_until(Position position) {
  Queue& queue = queues_[index_of(position.stream)];
  while (!has_reached(position)) {
    queue.pending.front()();
    queue.pending.pop_front();
    queue.finish_times.push_back(++clock_);
  }
}

void Streams::run_all() {
  run_until(end_of(Stream::kCompute));
  run_until(end_of(Stream::kCopy));
  run_until(end_of(Stream::kPeerCopy));
}

}  // namespace gyre::simulator
