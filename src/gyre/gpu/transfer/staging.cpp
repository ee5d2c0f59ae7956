#include "gyre/gpu/transfer/uploader.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "gyre/base/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/gpu/transfer/staging.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gyre::gpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLine = 16;  // Words in a cache line.
constexpr hn::CappedTag<uint32_t, kLine> kWords;
// Loops prefetch this far ahead, since the processor's own prefetching stops at each page.
constexpr size_t kWordsAhead = 512;

// Returns the greatest word. Only the GPU reads the copy, so its whole lines bypass the cache,
// which spares reading them first.
uint32_t copy_words(const uint32_t* from, size_t count, uint32_t* to) {
  const size_t n_ahead_of_lines = -(reinterpret_cast<uintptr_t>(to) / sizeof *to) % kLine;
  const size_t begin = std::min(count, n_ahead_of_lines);
  const size_t end = count - (count - begin) % kLine;

  auto lanes = hn::Zero(kWords);
  for (size_t i = begin; i < end; i += hn::Lanes(kWords)) {
    hwy::Prefetch(from + std::min(i + kWordsAhead, count));
    const auto words = hn::LoadU(kWords, from + i);
    lanes = hn::Max(lanes, words);
    hn::Stream(words, kWords, to + i);
  }
  uint32_t greatest = hn::GetLane(hn::MaxOfLanes(kWords, lanes));
  for (size_t i = 0; i < begin; ++i) greatest = std::max(greatest, to[i] = from[i]);
  for (size_t i = end; i < count; ++i) greatest = std::max(greatest, to[i] = from[i]);
  return greatest;
}

}  // namespace
}  // namespace gyre::gpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::gpu {

HWY_EXPORT(copy_words);

uint32_t stage(const TraceView& trace, size_t first, size_t count, uint32_t* to) {
  constexpr size_t kWordsInTask = size_t{1} << 14;
  TraceRuns runs = runs_of(trace);
  if (runs.stride == runs.length) runs = {1, runs.count * runs.length, 0};
  uint32_t greatest = 0;
#pragma omp parallel for schedule(dynamic) reduction(max : greatest) \
    num_threads(usable_threads_if(count > kWordsInTask))
  for (size_t begin = 0; begin < count; begin += kWordsInTask) {
    const size_t end = std::min(count, begin + kWordsInTask);
    for (size_t done = begin; done < end;) {
      const size_t position = (first + done) % runs.length;
      const uint32_t* from = trace.data + (first + done) / runs.length * runs.stride + position;
      const size_t n_words = std::min(runs.length - position, end - done);
      greatest = std::max(greatest, HWY_DYNAMIC_DISPATCH(copy_words)(from, n_words, to + done));
      done += n_words;
    }
    hwy::FlushStream();
  }
  return greatest;
}

}  // namespace gyre::gpu
#endif
