#include "gyre/gpu/uploader.hpp"

#include <algorithm>

namespace gyre::gpu {
namespace {

// Copies the words [first, first + count) of the runs as if they had no gaps.
bool stage(const TraceView& trace, Field field, size_t first, size_t count, uint32_t* to) {
  constexpr size_t kWordsInTask = size_t{1} << 14;
  const TraceRuns runs = runs_of(trace);
  bool is_canonical = true;
#pragma omp parallel for reduction(&& : is_canonical) if (count > kWordsInTask)
  for (size_t begin = 0; begin < count; begin += kWordsInTask) {
    const size_t end = std::min(count, begin + kWordsInTask);
    for (size_t done = begin; done < end;) {
      const size_t position = (first + done) % runs.length;
      const std::span<const uint32_t> part(
          trace.data + (first + done) / runs.length * runs.stride + position,
          std::min(runs.length - position, end - done));
      std::ranges::copy(part, to + done);
      is_canonical = is_canonical && (trace.known_canonical || all_canonical(part, field));
      done += part.size();
    }
  }
  return is_canonical;
}

}  // namespace

Uploader::Chunk& Uploader::next_chunk(size_t bytes) {
  constexpr size_t kChunks = 3;
  const size_t index = n_used_ % kChunks;
  if (index == chunks_.size()) chunks_.push_back({PinnedBuffer(driver_), OwnedEvent(driver_)});
  ++n_used_;
  driver_.wait_on_host(chunks_[index].drained.get());
  chunks_[index].memory.reserve(bytes);
  return chunks_[index];
}

void Uploader::copy(uint32_t* to, const uint32_t* staged, size_t count) {
  constexpr Driver::Stream kStream = Driver::Stream::kCopy;
  const std::shared_ptr<std::vector<TimedCopy>> log = log_.lock();
  if (!log) return driver_.copy(to, staged, 4 * count, kStream);
  TimedCopy timed{OwnedEvent(driver_), OwnedEvent(driver_)};
  driver_.record(timed.begun.get(), kStream);
  driver_.copy(to, staged, 4 * count, kStream);
  driver_.record(timed.ended.get(), kStream);
  log->push_back(std::move(timed));
}

void Uploader::upload(const TraceView& trace, Field field, size_t first_run, size_t n_runs,
                      uint32_t* to) {
  const size_t length = runs_of(trace).length;
  for (size_t done = 0; done < n_runs * length;) {
    const size_t count = std::min(chunk_bytes_ / 4, n_runs * length - done);
    const Chunk& chunk = next_chunk(4 * count);
    auto* staged = reinterpret_cast<uint32_t*>(chunk.memory.data());
    if (!stage(trace, field, first_run * length + done, count, staged))
      require_canonical(trace, field);
    copy(to + done, staged, count);
    driver_.record(chunk.drained.get(), Driver::Stream::kCopy);
    done += count;
  }
}

}  // namespace gyre::gpu
