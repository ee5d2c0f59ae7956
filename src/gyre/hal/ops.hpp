#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gyre/air/tape/tape.hpp"
#include "gyre/hal/matrix.hpp"
#include "gyre/hal/trace_view.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/math/quotient.hpp"

namespace gyre {

// A tape as one backend prepared it. It must not outlive its Ops.
class Program {
 public:
  explicit Program(tape::Tape tape) : tape_(std::move(tape)) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  const tape::Tape& tape() const { return tape_; }

 private:
  tape::Tape tape_;
};

// Times a device's work without waiting for it. It must not outlive its Ops.
class Stopwatch {
 public:
  Stopwatch() = default;
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  virtual ~Stopwatch() = default;

  // Notes when the device reaches this call.
  virtual void mark() = 0;
  // Waits for the marks, returns the milliseconds between successive ones, and forgets them.
  virtual std::vector<double> take_intervals() = 0;
};

struct ProgramRun {
  std::span<const uint32_t* const> columns;  // As tall as `out`.
  std::span<const M31> uniforms;
  // An input's offset is in rows of the trace, each of which is 2^log_step rows of these columns.
  uint32_t log_step = 0;
  // An aligned block of rows to compute.
  uint32_t first_row = 0;
  uint32_t n_rows = 0;
  MatrixView out{};
};

// An inverse FFT, a forward FFT, or one after the other.
struct Transform {
  ConstMatrixView in{};
  std::optional<Domain> from;  // Where `in` holds values. Without it, `in` holds coefficients.
  // Whether `out` takes values, on the canonical domain of its height, which may be greater than
  // that of `in`. Otherwise it takes coefficients.
  bool evaluates = false;
  MatrixView out{};

  // The one whose twiddles cover the other's.
  Domain largest_domain() const {
    const Domain to = Domain::canonical(out.log_rows);
    return from && from->node_of_row(0) > to.node_of_row(0) ? *from : to;
  }
};

struct SampleBatch {
  Domain domain{};
  CirclePoint<QM31> point{};
  std::vector<const uint32_t*> columns;  // Values on the domain, of polynomials that it determines.
};

// Grinding tries nonces high·2^32 + low, for every low below 2^log_block, in ascending order.
struct GrindJob {
  Hash hash = Hash::kBlake2s;
  Digest seed{};
  uint32_t n_bits = 0;     // At most 32.
  uint32_t log_block = 0;  // At least 12.

  // The bits that must be zero in the hash's lowest word.
  uint32_t mask() const { return static_cast<uint32_t>((uint64_t{1} << n_bits) - 1); }
  uint64_t nonce_at(uint64_t index) const {
    return (index >> log_block) << 32 | (index & ((uint64_t{1} << log_block) - 1));
  }
};

// Coarse, batched operations on one device's memory. They never see a transcript or a peer.
//
// Calls take effect in order, but may return before they have run; one that returns data waits for
// it. Spans and references need only last for the call. Rows are in stored order, and an output
// overlaps no input. One thread at a time may call an Ops.
class Ops {
 public:
  using ColumnsReady = std::function<void(uint32_t first, uint32_t count)>;

  Ops() = default;
  Ops(const Ops&) = delete;
  Ops& operator=(const Ops&) = delete;
  virtual ~Ops() = default;

  // "cpu" or "gpu:0", and then a longer form for people.
  virtual std::string name() const = 0;
  virtual std::string description() const = 0;
  virtual Memory memory_kind() const = 0;
  virtual MemoryPool& pool() = 0;
  virtual std::unique_ptr<Stopwatch> make_stopwatch() = 0;

  // Transfers.

  // A view of the trace itself, if the other operations can read it where it lies.
  virtual std::optional<ConstMatrixView> borrow(const TraceView& trace) = 0;
  // Calls `ready` for each range of columns as soon as work on it may be queued, so that the work
  // overlaps the rest of the transfer.
  virtual void import(const TraceView& trace, MatrixView out, const ColumnsReady& ready) = 0;
  // Column after column, without gaps.
  virtual std::vector<uint32_t> download(ConstMatrixView matrix) = 0;
  virtual std::vector<uint32_t> gather(std::span<const WordRun> runs) = 0;

  // Polynomials, one for each column. Coefficients are in the order of BasisFactors.

  virtual void transform(const Transform& transform) = 0;
  // The value of each batch's columns at its point.
  virtual std::vector<QM31> sample(std::span<const SampleBatch> batches) = 0;

  // Merkle trees. A layer of digests is a matrix of eight columns.

  // Hashes each row of the matrices, which ascend in height to that of `out`. Shorter ones are
  // lifted.
  virtual void hash_rows(Hash hash, std::span<const ConstMatrixView> matrices, MatrixView out) = 0;
  // Hashes each four neighbouring rows of four columns.
  virtual void hash_quads(Hash hash, ConstMatrixView values, MatrixView out) = 0;
  // Hashes neighbouring children if `out` is half as tall, and each child with itself if as tall.
  virtual void hash_layer(Hash hash, ConstMatrixView children, MatrixView out) = 0;
  // Given the leaves in the second half of `heap`, fills in each row i > 0 from rows 2i and 2i + 1.
  virtual Digest hash_heap(Hash hash, MatrixView heap) = 0;
  // The least nonce that passes.
  virtual uint64_t grind(const GrindJob& job) = 0;

  // Tapes.

  // The height of the runs to come tells whether compiling would pay.
  virtual std::unique_ptr<Program> prepare(tape::Tape tape, uint32_t log_rows) = 0;
  virtual void run(Program& program, const ProgramRun& run) = 0;
  // How many pieces of programs were interpreted so far for want of compiled code.
  virtual size_t n_interpreted_pieces() const { return 0; }

  // Columns of QM31.

  // Replaces each value by the sum, down to its row in execution order, of the values less their
  // mean. Returns the total of the old values.
  virtual QM31 running_sum(MatrixView values) = 0;
  virtual void add_lifted(ConstMatrixView shorter, MatrixView sum) = 0;
  // Σ coefficient · column, over columns of M31.
  virtual void combine(std::span<const uint32_t* const> columns, std::span<const QM31> coefficients,
                       MatrixView out) = 0;
  virtual void sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                             MatrixView out) = 0;
  // One FRI fold: of values on a canonical domain if `from_circle`, else on the line below one.
  virtual void fold(ConstMatrixView values, bool from_circle, const QM31& alpha,
                    MatrixView out) = 0;
};

}  // namespace gyre
