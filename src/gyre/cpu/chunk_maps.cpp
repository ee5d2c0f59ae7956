// Ops::map_chunks, with one chunk in each lane.

#include <algorithm>

#include "gyre/base/job_ranges.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/chunk_maps.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/baby_bear_lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

class Mapper {
 public:
  Mapper(uint32_t log_chunk, std::span<const BabyBear> matrix, const ChunkMap& map,
         uint32_t* scratch)
      : chunk_size_(size_t{1} << log_chunk), matrix_(matrix), map_(map), rows_(scratch) {}

  HWY_FLATTEN void run(size_t first, size_t count) {
    // Lanes that share a column move as vectors, and the others a word at a time.
    const bool is_regular = size_t{1} << map_.log_chunks >= kLanes;
    const size_t end_row = row_of(first) + kLanes * chunk_size_ + (map_.is_next ? 1 : 0);
    if (is_regular && chunk_size_ == kCommonSize && end_row <= map_.in.n_rows()) {
      return run_in_registers(first);
    }
    for (size_t lane = 0; lane < count; ++lane) {
      const uint32_t* column = column_of(first + lane);
      const size_t row = row_of(first + lane) + (map_.is_next ? 1 : 0);
      for (size_t i = 0; i < chunk_size_; ++i) {
        rows_[i * kLanes + lane] = column[(row + i) & (map_.in.n_rows() - 1)];
      }
    }
    for (size_t output = 0; output < map_.n_outputs; ++output) {
      const Bears values = multiply(output, chunk_size_, [this](size_t i) HWY_ATTR {
        return load_bears(rows_ + i * kLanes);
      });
      if (is_regular && map_.chunk_stride == 1) {
        store_bears(values, destination(first, output));
        continue;
      }
      uint32_t words[kLanes];
      store_bears(values, words);
      for (size_t lane = 0; lane < count; ++lane) *destination(first + lane, output) = words[lane];
    }
  }

 private:
  static constexpr size_t kCommonSize = 16;

  size_t chunk_of(size_t index) const { return index & ((size_t{1} << map_.log_chunks) - 1); }
  size_t row_of(size_t index) const { return (map_.first_chunk + chunk_of(index)) * chunk_size_; }
  const uint32_t* column_of(size_t index) const { return map_.in.column(index >> map_.log_chunks); }

  uint32_t* destination(size_t index, size_t output) const {
    return map_.out + (index >> map_.log_chunks) * map_.column_stride +
           output * map_.output_stride + chunk_of(index) * map_.chunk_stride;
  }

  template <class Read>
  Bears multiply(size_t output, size_t size, Read read) const {
    BearVector::Sum sum;
    _Pragma("GCC unroll 16") for (size_t i = 0; i < size; ++i) {
      if (i % 4 == 0 && i != 0) sum.make_room();
      sum.add(read(i), matrix_[output * size + i]);
    }
    return sum.total();
  }

  void run_in_registers(size_t first) const {
    Bears rows[kCommonSize];
    load_dealt(column_of(first) + row_of(first) + (map_.is_next ? 1 : 0), rows);
    Bears outputs[kCommonSize];
    for (size_t output = 0; output < map_.n_outputs; ++output) {
      const Bears values =
          multiply(output, kCommonSize, [&](size_t i) HWY_ATTR { return rows[i]; });
      if (map_.chunk_stride == 1) {
        store_bears(values, destination(first, output));
      } else {
        outputs[output] = values;
      }
    }
    if (map_.chunk_stride != 1) store_dealt(outputs, destination(first, 0));
  }

  size_t chunk_size_;
  std::span<const BabyBear> matrix_;
  const ChunkMap& map_;
  uint32_t* rows_;
};

void map_all_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                    std::span<const ChunkMap> maps) {
  constexpr size_t kChunksInTask = 1024;
  // A map's chunks are counted through one column after another.
  const std::vector<JobRange<ChunkMap>> tasks =
      ranges_of(maps, kChunksInTask,
                [](const ChunkMap& map) { return size_t{map.in.n_columns} << map.log_chunks; });
  const size_t scratch_words = padded_stride(kLanes << log_chunk);
  std::vector<uint32_t> scratch(n_workers() * scratch_words);
  parallel_for(tasks.size(), [&](size_t index, size_t worker) {
    const auto [map, begin, end] = tasks[index];
    Mapper mapper(log_chunk, matrix, *map, scratch.data() + worker * scratch_words);
    for (size_t first = begin; first < end; first += kLanes) {
      mapper.run(first, std::min(kLanes, end - first));
    }
  });
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(map_all_chunks);

void CpuOps::map_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                        std::span<const ChunkMap> maps) {
  HWY_DYNAMIC_DISPATCH(map_all_chunks)(log_chunk, matrix, maps);
}

}  // namespace gyre::cpu
#endif
