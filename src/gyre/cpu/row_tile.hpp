#pragma once

// A row program on a tile of rows. row_programs.cpp has the steps that run in vectors, and
// row_tile.cpp those that take one row at a time.

#include "gyre/hal/ops.hpp"

namespace gyre::cpu {

class RowTile {
 public:
  static constexpr uint32_t kRows = 64;

  // The tile begins at row `first` of the run. `slots` has kRows words for each slot.
  RowTile(const RowRun& run, uint32_t first, uint32_t* slots);

  const RowRun& run() const { return run_; }
  uint32_t first() const { return first_; }
  // Vector steps also compute the rows past these, which nothing may act on.
  uint32_t n_rows() const { return n_rows_; }
  uint32_t* slot(uint32_t index) const { return slots_ + size_t{index} * kRows; }

  // Of the first row that failed, or RowFrame::kNoFault.
  uint64_t fault_code() const { return fault_code_; }
  void fail(uint32_t row, witness::Fault fault);

  void read(const witness::Step& step);
  void count(const witness::Step& step);
  void write(const witness::Step& step);
  void compute_wide(const witness::Step& step);

 private:
  template <class Act>
  void for_each_record(const witness::Step& step, Act act);
  void divide_felts(const uint16_t* places);

  const RowRun& run_;
  uint32_t first_;
  uint32_t n_rows_;
  uint32_t* slots_;
  uint32_t first_failed_row_ = kRows;
  uint64_t fault_code_ = witness::RowFrame::kNoFault;
};

}  // namespace gyre::cpu
