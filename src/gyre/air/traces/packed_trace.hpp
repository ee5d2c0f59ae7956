#pragma once

// A trace that was packed as its file was read. A GPU's start hides that work, and far less is left
// to hold, to upload and to free.

#include <atomic>
#include <span>
#include <vector>

#include "gyre/io/table_file.hpp"
#include "gyre/math/packed_run.hpp"

namespace gyre {

class PackedTrace final : public io::RunSink {
 public:
  // It declines a table of fewer cells, and one whose sample does not shrink by half.
  explicit PackedTrace(size_t least_cells) : least_cells_(least_cells) {}

  bool accept(size_t n_rows, const io::HostTable& sample, std::string_view origin) override;
  void store(size_t index, Run cells, size_t worker) noexcept override;

  // Both are zero if it took no table.
  size_t n_rows() const { return n_rows_; }
  size_t n_columns() const { return n_columns_; }
  size_t n_runs() const { return n_columns_ * n_rows_ >> kLogRun; }

  // An entry for each run, and then the words that the entries count from this start.
  std::span<const uint32_t> words() const { return {words_, n_words_}; }

  void unpack(uint32_t* columns, size_t stride) const;

 private:
  // A thread's unused words. Threads would queue for one count of them all.
  struct alignas(64) Room {
    size_t begin = 0;
    size_t end = 0;
  };

  PackedRun* entries() const { return reinterpret_cast<PackedRun*>(words_); }

  size_t least_cells_;
  size_t n_rows_ = 0;
  size_t n_columns_ = 0;
  io::HostTable memory_;  // For the worst case. Pages that are never touched cost nothing.
  uint32_t* words_ = nullptr;
  std::atomic<size_t> n_words_ = 0;
  std::vector<Room> rooms_;
};

}  // namespace gyre
