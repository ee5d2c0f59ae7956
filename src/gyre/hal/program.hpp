#pragma once

#include <span>
#include <utility>

#include "gyre/air/tape/tape.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/witness/code.hpp"

namespace gyre {

// A tape as one backend prepared it. It must not outlive its Ops.
class Program : public Polymorphic {
 public:
  explicit Program(tape::Tape tape) : tape_(std::move(tape)) {}

  const tape::Tape& tape() const { return tape_; }

  // Waits for whatever the backend compiles for it in the background.
  virtual void finish_compiling() {}

 private:
  tape::Tape tape_;
};

struct ProgramRun {
  Program* program = nullptr;
  std::span<const uint32_t* const> columns;  // As tall as `out`.
  std::span<const uint32_t> uniforms;
  // An input's offset is in rows of the trace, each of which is 2^log_step rows of these columns.
  uint32_t log_step = 0;
  // An aligned block of rows to compute.
  uint32_t first_row = 0;
  uint32_t n_rows = 0;
  MatrixView out{};  // Its first block: see Tape::outputs_per_block.
};

// A row program on some rows of one table.
struct RowRun {
  const witness::Code& code;
  std::span<const witness::BoundArray> arrays;
  std::span<const uint32_t> parameters;
  witness::RowFrame frame;
};

}  // namespace gyre
