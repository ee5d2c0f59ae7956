#include "gyre/gpu/transfer/uploader.hpp"

#include <algorithm>

#include "gyre/gpu/transfer/staging.hpp"

namespace gyre::gpu {

void Uploader::copy(const Driver::RunCopy& runs) {
  constexpr Driver::Stream kStream = Driver::Stream::kCopy;
  const std::shared_ptr<std::vector<TimedCopy>> log = log_.lock();
  if (!log) return driver_.copy_runs(runs, kStream);
  TimedCopy timed{OwnedEvent(driver_), OwnedEvent(driver_)};
  driver_.record(timed.begun.get(), kStream);
  driver_.copy_runs(runs, kStream);
  driver_.record(timed.ended.get(), kStream);
  log->push_back(std::move(timed));
}

// A chunk has whole runs, or else part of one.
void Uploader::upload(const TraceView& trace, Field field, size_t first_run, uint32_t* to,
                      TraceRuns runs) {
  const size_t chunk_words = chunk_bytes_ / 4;
  const size_t most_runs = std::max<size_t>(chunk_words / runs.length, 1);
  for (size_t run = 0; run < runs.count; run += most_runs) {
    for (size_t word = 0; word < runs.length; word += chunk_words) {
      const size_t n_runs = std::min(most_runs, runs.count - run);
      const size_t length = std::min(chunk_words, runs.length - word);
      const PinnedRing::Chunk& chunk = ring_.next_drained(4 * n_runs * length);
      auto* staged = reinterpret_cast<uint32_t*>(chunk.memory.data());
      const uint32_t greatest =
          stage(trace, (first_run + run) * runs.length + word, n_runs * length, staged);
      if (greatest >= modulus_of(field) && !trace.known_canonical) require_canonical(trace, field);
      copy(
          {to + run * runs.stride + word, 4 * runs.stride, staged, 4 * length, 4 * length, n_runs});
      driver_.record(chunk.drained.get(), Driver::Stream::kCopy);
    }
  }
}

void Uploader::upload_pinned(const TraceView& trace, size_t first_run, uint32_t* to,
                             TraceRuns runs) {
  const size_t stride = runs_of(trace).stride;
  copy({to, 4 * runs.stride, trace.data + first_run * stride, 4 * stride, 4 * runs.length,
        runs.count});
}

}  // namespace gyre::gpu
