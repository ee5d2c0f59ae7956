#pragma once

#include <limits>

#include "gyre/cpu/host_pool.hpp"
#include "gyre/hal/ops.hpp"
#include "gyre/hal/twiddle_cache.hpp"

namespace gyre::cpu {

struct CpuOptions {
  size_t budget_bytes = std::numeric_limits<size_t>::max();
  // An FFT works on blocks of this many rows in the second-level cache, and crosses them in strips.
  uint32_t log_fft_block = 16;
};

// The host's cores, with the best vector instructions that they have. Every call has finished when
// it returns. Each group of operations is implemented in a file of its own.
class CpuOps final : public Ops {
 public:
  explicit CpuOps(const CpuOptions& options = {});

  std::string name() const override { return "cpu"; }
  std::string description() const override;
  Memory memory_kind() const override { return Memory::kHost; }
  MemoryPool& pool() override { return pool_; }
  std::unique_ptr<Stopwatch> make_stopwatch() override;

  std::optional<ConstMatrixView> borrow(const TraceView& trace) override;
  void import(const TraceView& trace, MatrixView out, const ColumnsReady& ready) override;
  std::vector<uint32_t> download(ConstMatrixView matrix) override;
  std::vector<uint32_t> gather(std::span<const WordRun> runs) override;

  void transform(const Transform& transform) override;
  std::vector<QM31> sample(std::span<const SampleBatch> batches) override;

  void hash_rows(Hash hash, std::span<const ConstMatrixView> matrices, MatrixView out) override;
  void hash_quads(Hash hash, ConstMatrixView values, MatrixView out) override;
  void hash_layer(Hash hash, ConstMatrixView children, MatrixView out) override;
  Digest hash_heap(Hash hash, MatrixView heap) override;
  uint64_t grind(const GrindJob& job) override;

  std::unique_ptr<Program> prepare(tape::Tape tape, uint32_t log_rows) override;
  void run(Program& program, const ProgramRun& run) override;

  QM31 running_sum(MatrixView values) override;
  void add_lifted(ConstMatrixView shorter, MatrixView sum) override;
  void combine(std::span<const uint32_t* const> columns, std::span<const QM31> coefficients,
               MatrixView out) override;
  void sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                     MatrixView out) override;
  void fold(ConstMatrixView values, bool from_circle, const QM31& alpha, MatrixView out) override;

 private:
  CpuOptions options_;
  HostPool pool_;
  TwiddleCache twiddles_;
};

}  // namespace gyre::cpu
