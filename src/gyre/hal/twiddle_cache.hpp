#pragma once

#include <functional>

#include "gyre/hal/memory_pool.hpp"
#include "gyre/math/twiddles.hpp"

namespace gyre {

struct Twiddles {
  const uint32_t* forward = nullptr;
  const uint32_t* inverse = nullptr;
};

// One device's twiddle tables. Those of a larger domain begin with those of every smaller one, so
// only the largest are kept.
class TwiddleCache {
 public:
  using Fill = std::function<void(uint32_t* forward, uint32_t* inverse, size_t count)>;

  TwiddleCache(MemoryPool& pool, Fill fill) : pool_(pool), fill_(std::move(fill)) {}

  // Valid for work that is queued before the next call.
  Twiddles covering(Domain domain) {
    const size_t count = twiddle_count(domain);
    const size_t stride = count + 32;  // A vector load may pass a table's end.
    if (2 * stride > tables_.size()) {
      tables_ = {};
      Buffer<uint32_t> larger(pool_, 2 * stride);
      fill_(larger.data(), larger.data() + stride, count);
      tables_ = std::move(larger);
    }
    return {tables_.data(), tables_.data() + tables_.size() / 2};
  }

 private:
  MemoryPool& pool_;
  Fill fill_;
  Buffer<uint32_t> tables_;
};

}  // namespace gyre
