#pragma once

// A trace that was packed as its file was read. A GPU's start hides that work, and far less is left
// to hold, to upload and to free.

#include <atomic>
#include <span>
#include <vector>

#include "gyre/io/table_file.hpp"
#include "gyre/math/packed_run.hpp"

namespace gyre {

// The numbers of cells for which a table may be packed.
struct PackedSizes {
  size_t least = 0;
  size_t most = SIZE_MAX;
};

class PackedTrace final : public io::RunSink {
 public:
  // It also declines a table whose sample does not shrink by half.
  explicit PackedTrace(PackedSizes sizes) : sizes_(sizes) {}

  bool accept(size_t n_rows, const io::HostTable& sample, std::string_view origin) override;
  void store(size_t index, Run cells, size_t worker) noexcept override;

  // Both are zero if it took no table.
  size_t n_rows() const { return n_rows_; }
  size_t n_columns() const { return n_columns_; }
  size_t n_runs() const { return n_columns_ * n_rows_ >> kLogRun; }

  // An entry for each run, and then the words that the entries count from this start.
  std::span<const uint32_t> words() const;

  // Unpacks the cells and frees the words, so that the host does not hold the table twice.
  void drain_into(uint32_t* columns, size_t stride);

 private:
  // A thread's unused words. Threads would queue for one count of them all.
  struct alignas(64) Room {
    size_t begin = 0;
    size_t end = 0;
  };

  PackedRun* entries() const { return reinterpret_cast<PackedRun*>(words_); }

  PackedSizes sizes_;
  size_t n_rows_ = 0;
  size_t n_columns_ = 0;
  io::HostTable memory_;  // For the worst case. Pages that are never touched cost nothing.
  uint32_t* words_ = nullptr;
  std::atomic<size_t> n_words_ = 0;
  std::vector<Room> rooms_;
};

}  // namespace gyre
