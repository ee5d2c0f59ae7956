#pragma once

// This folder is the seam between the protocols and the hardware. A backend (cpu/, gpu/) implements
// `Ops`, the operations on one device's memory, and a transport (comm/) implements `Group`, which
// joins the devices of one proof. Neither knows a protocol.
//
//   word      One element of the base field: M31 as an integer, or BabyBear in Montgomery form.
//   matrix    Columns of words, of one height that is a power of two.
//   planes    A vector of any length over an extension field, with one array for each coordinate.
//   program   A tape (air/tape/tape.hpp) that a backend has prepared to run on every row.
//   spill     To keep data off the device: in pinned host memory, or for the CPU in a file.
//   stand-in  A device that takes memory and computes nothing: see stand_in.hpp.

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gyre/air/compute/sweep.hpp"
#include "gyre/air/traces/trace_view.hpp"
#include "gyre/base/stage.hpp"
#include "gyre/hal/circle_ops.hpp"
#include "gyre/hal/memory.hpp"
#include "gyre/hal/swirl_ops.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/word_run.hpp"

namespace gyre {

// Times a device's work without waiting for it. It must not outlive its Ops.
class Stopwatch : public Polymorphic {
 public:
  // Notes when the device reaches this call.
  virtual void mark() = 0;
  // Waits for the marks, returns the milliseconds between successive ones, and forgets them.
  virtual std::vector<double> take_intervals() = 0;
  // For a device that uploads traces on a stream of their own: waits for the uploads since the
  // first mark, and returns their times from that mark. Call it before `take_intervals`.
  virtual std::vector<StreamSpan> take_uploads() { return {}; }
};

// An inverse FFT, a forward FFT, or one after the other.
struct Transform {
  ConstMatrixView in{};
  std::optional<Domain> from;  // Where `in` holds values. Without it, `in` holds coefficients.
  // Whether `out` takes values, on a domain of its height, which may be greater than that of `in`.
  // Otherwise it takes coefficients.
  bool evaluates = false;
  MatrixView out{};  // It may be `in` itself.
  // Over BabyBear it only evaluates coefficients, on a subgroup in bit-reversed order.
  Field field = Field::kM31;
  // Which block of a canonical domain or of a subgroup `out` is, numbered as in Domain.
  uint32_t out_node = 1;

  // Of the input's domain and the output's, the one whose twiddles cover the other's.
  Domain largest_domain() const {
    const Domain to{out.log_rows, out_node};
    return from && from->node_of_row(0) > to.node_of_row(0) ? *from : to;
  }

  // `out_node`, as the field's table of twiddles numbers it.
  uint32_t out_twiddle_node() const {
    return field == Field::kM31 ? out_node : out_node - (1U << floor_log2(out_node));
  }
};

// Cuts each column into blocks, and makes block i of `out` Σ matrix[i][k] · block k of `in`.
struct BlockMix {
  Field field = Field::kM31;
  uint32_t log_block = 0;  // At least 2.
  ConstMatrixView in{};
  std::span<const uint32_t> matrix;  // Words, row by row.
  MatrixView out{};
};

// How a caller's integers become a device's words. Rows take the field's order: see row_order.hpp.
struct Import {
  Field field = Field::kM31;
  // Leaves them as integers, so that the copy is a trace again.
  bool keeps_integers = false;

  bool reorders(const TraceView& trace) const {
    return field == Field::kM31 && trace.order == RowOrder::kExecution;
  }
  bool converts(const TraceView& trace) const {
    return field == Field::kBabyBear && !keeps_integers && !trace.is_montgomery;
  }
};

// Σ coefficient · column, in the field's extension of degree four.
struct Combination {
  std::span<const uint32_t* const> columns;
  std::span<const uint32_t> coefficients;  // Four words each.
  MatrixView out{};
};

// Coarse, batched operations on one device's memory. They never see a transcript or a peer.
//
// Calls take effect in order, but may return before they have run; one that returns data waits for
// it. Spans and references need only last for the call. An output overlaps no input, and on a
// GPU a column of four rows or more starts on 16 bytes. One thread at a time may call an Ops.
class Ops : public CircleOps, public SwirlOps, public Polymorphic {
 public:
  using ColumnsReady = std::function<void(uint32_t first, uint32_t count)>;
  using UseWords = std::function<void(std::span<const uint32_t> words)>;

  // "cpu" or "gpu:0", and then a longer form for people.
  virtual std::string name() const = 0;
  virtual std::string description() const = 0;
  virtual Memory memory_kind() const = 0;
  virtual std::unique_ptr<Stopwatch> make_stopwatch() = 0;
  // Returns once all work so far has finished.
  virtual void wait() = 0;

  // Memory.

  virtual MemoryPool& pool() = 0;
  // Slower memory outside the budget, which every operation can read and write.
  virtual MemoryPool& spill_pool() = 0;
  // The most that `pool` could hold now, if the device were otherwise left as it is.
  virtual size_t capacity_bytes() = 0;
  // Frees the twiddles, and gives unused memory back to the system.
  virtual void trim() = 0;
  // Pays now for what a first upload and launch would set up, for a caller that has other work.
  virtual void warm_up() {}
  // Operations and their callers cut their work so that a batch's memory stays near this.
  void limit_scratch(size_t bytes) { scratch_limit_ = bytes; }
  // A device that takes memory as this one would, with no budget. It computes nothing, reads no
  // trace and returns zeros.
  virtual std::unique_ptr<Ops> make_stand_in() const = 0;

  // Transfers.

  // Refuses a trace that does not lie where it says, or that has a value at or above the modulus.
  virtual void require_readable(const TraceView& trace, Field field) = 0;

  // A trace as a matrix, without a copy, if the other operations can read it where it lies. Its
  // words keep their form.
  virtual std::optional<ConstMatrixView> borrow(const TraceView& trace, Field field) = 0;
  // Calls `ready` for each range of columns as soon as work on it may be queued, so that the work
  // overlaps the rest of the transfer.
  virtual void import(const TraceView& trace, MatrixView out, const ColumnsReady& ready,
                      Import how) = 0;
  // The same for columns over M31 that are separate arrays in host memory, in stored order. A word
  // may be the modulus, which stands for zero. Returns false if one is greater.
  virtual bool import_loose(std::span<const uint32_t* const> columns, MatrixView out,
                            const ColumnsReady& ready) = 0;
  virtual void write(std::span<const uint32_t> words, uint32_t* to) = 0;
  virtual void clear(uint32_t* words, size_t count) = 0;
  // Returns column after column, without gaps.
  virtual std::vector<uint32_t> download(ConstMatrixView matrix) = 0;
  // `use` sees the runs' words, one run after another, and may not call the device.
  virtual void lend_gathered(std::span<const WordRun> runs, const UseWords& use) = 0;
  std::vector<uint32_t> gather(std::span<const WordRun> runs) {
    std::vector<uint32_t> copy;
    lend_gathered(
        runs, [&](std::span<const uint32_t> words) { copy.assign(words.begin(), words.end()); });
    return copy;
  }
  virtual void copy(std::span<const RegionCopy> copies) = 0;
  // From the memory of another rank's device, once both devices have finished their work on the
  // regions. Alone among the operations it may run beside later ones, until the next `wait`.
  virtual void copy_from(Ops& owner, std::span<const RegionCopy> copies) = 0;

  // Columns.

  // Each column is a polynomial. Over M31, coefficients are in the order of BasisFactors.
  virtual void transform(const Transform& transform) = 0;
  virtual void combine(Field field, std::span<const Combination> combinations) = 0;
  virtual void mix_blocks(const BlockMix& mix) = 0;

  // Tapes.

  // `log_rows` is the height of the runs to come, which tells whether compiling would pay.
  virtual std::unique_ptr<Program> prepare(tape::Tape tape, uint32_t log_rows) = 0;
  // The runs are independent and in one field, so short ones may share a launch.
  virtual void run(std::span<const ProgramRun> runs) = 0;
  // How many pieces of programs were interpreted so far for want of compiled code.
  virtual size_t n_interpreted_pieces() const { return 0; }

  // Row programs. A row that faults goes on, and a read outside an array gives it 0.
  virtual void write_rows(const RowRun& run) = 0;

  // Sweeps, on tables of up to 2^log_rows rows. It returns null if they are the host's to
  // interpret. They and the Ops must outlive the sweeper.
  virtual std::unique_ptr<air::Sweeper> make_sweeper(const air::Sweeps& /*sweeps*/,
                                                     uint32_t /*log_rows*/) {
    return nullptr;
  }

 protected:
  size_t within_scratch_limit(size_t bytes) const {
    return bytes < scratch_limit_ ? bytes : scratch_limit_;
  }

 private:
  size_t scratch_limit_ = std::numeric_limits<size_t>::max();
};

}  // namespace gyre
