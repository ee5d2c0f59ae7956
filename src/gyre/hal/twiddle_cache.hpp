#pragma once

#include <functional>

#include "gyre/hal/memory.hpp"
#include "gyre/math/twiddles.hpp"

namespace gyre {

struct Twiddles {
  const uint32_t* forward = nullptr;
  const uint32_t* inverse = nullptr;  // Only over M31.
};

// One device's twiddle tables for one field. Those of a larger domain begin with those of every
// smaller one, so only the largest are kept.
class TwiddleCache {
 public:
  using Fill = std::function<void(uint32_t* forward, uint32_t* inverse, size_t count)>;

  TwiddleCache(MemoryPool& pool, Field field, Fill fill)
      : pool_(pool), n_tables_(field == Field::kM31 ? 2 : 1), fill_(std::move(fill)) {}

  // Valid for work that is queued before the next call.
  Twiddles covering(Domain domain) {
    const size_t count = twiddle_count(domain);
    const size_t stride = count + 32;  // A vector load may pass a table's end.
    if (n_tables_ * stride > tables_.size()) {
      tables_ = {};
      Buffer<uint32_t> larger(pool_, n_tables_ * stride);
      fill_(larger.data(), larger.data() + stride, count);
      tables_ = std::move(larger);
    }
    return {tables_.data(), tables_.data() + tables_.size() / n_tables_};
  }

  void clear() { tables_ = {}; }

 private:
  MemoryPool& pool_;
  size_t n_tables_;
  Fill fill_;
  Buffer<uint32_t> tables_;
};

}  // namespace gyre
