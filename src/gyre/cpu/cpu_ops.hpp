#pragma once

// cpu/ implements Ops on the host's cores. OpenMP runs the loops, and Highway compiles each
// operation once for every vector instruction set and picks the best at run time.
//
// - A *worker* is one of the threads of a parallel loop, and a *task* is one turn of that loop.
// - *Lanes* are what an operation is a template over: a vector of words, or one word where a column
//   is too short for a vector. See lanes_inl.hpp.
// - A *tile* is as many rows as keep an operation's data in cache.
// - *Scratch* is memory that each worker takes from the pool for the length of one operation.

#include <cstddef>
#include <cstdint>
#include <limits>
#include "gyre/cpu/host_pool.hpp"
#include "gyre/hal/ops.hpp"
#include "gyre/hal/twiddle_cache.hpp"

namespace gyre::cpu {

struct CpuOptions {
  size_t budget_bytes = std::numeric_limits<size_t>::max();
  // An FFT works on blocks of this many rows in the second-level cache, and crosses them in strips.
  uint32_t log_fft_block = 16;
  size_t batch_bytes = size_t{16} << 20;
};

// Every call has finished when it returns. Each group of operations is implemented in a file of its
// own.
class CpuOps : public Ops {
 public:
  explicit CpuOps(const CpuOptions& options = {});

  std::string name() const override { return "cpu"; }
  std::string description() const override;
  Memory memory_kind() const override { return Memory::kHost; }
  std::unique_ptr<Stopwatch> make_stopwatch() override;
  void wait() override {}

  MemoryPool& pool() override { return pool_; }
  MemoryPool& spill_pool() override { return spill_pool_; }
  size_t capacity_bytes() override { return pool_.budget_bytes(); }
  void trim() override;
  std::unique_ptr<Ops> make_stand_in() const override;

  void require_readable(const TraceView& trace, Field field) override;
  std::optional<ConstMatrixView> borrow(const TraceView& trace, Field field) override;
  void import(const TraceView& trace, MatrixView out, const ColumnsReady& ready,
              Import how) override;
  bool import_loose(std::span<const uint32_t* const> columns, MatrixView out,
                    const ColumnsReady& ready) override;
  void write(std::span<const uint32_t> words, uint32_t* to) override;
  void clear(uint32_t* words, size_t count) override;
  std::vector<uint32_t> download(ConstMatrixView matrix) override;
  void lend_gathered(std::span<const WordRun> runs, const UseWords& use) override;
  void copy(std::span<const RegionCopy> copies) override;
  void copy_from(Ops& owner, std::span<const RegionCopy> copies) override;

  void transform(const Transform& transform) override;
  void combine(Field field, std::span<const Combination> combinations) override;
  void mix_blocks(const BlockMix& mix) override;
  std::vector<QM31> sample(std::span<const SampleBatch> batches) override;
  void mask(const MaskJob& job, MatrixView coefficients) override;

  void hash_rows(RowHashing how, std::span<const ConstMatrixView> matrices,
                 MatrixView out) override;
  void hash_quads(Hash hash, ConstMatrixView values, MatrixView out) override;
  void hash_layer(Hash hash, ConstMatrixView children, MatrixView out) override;
  std::vector<Digest> hash_heap(Hash hash, MatrixView heap, uint32_t log_roots) override;
  uint64_t grind(const GrindJob& job) override;

  std::unique_ptr<Program> prepare(tape::Tape tape, uint32_t log_rows) override;
  void run(std::span<const ProgramRun> runs) override;
  void write_rows(const RowRun& run) override;

  void shift_rows(ConstMatrixView sources, uint32_t log_rows, uint32_t first_row, int32_t steps,
                  MatrixView out) override;
  QM31 running_sum(MatrixView values) override;
  void add_lifted(ConstMatrixView shorter, MatrixView sum) override;
  void sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                     MatrixView out) override;
  void fold(ConstMatrixView values, uint32_t node, bool from_circle, const QM31& alpha,
            MatrixView out) override;

  void hash_codeword(ConstMatrixView codeword, uint32_t log_fold, MatrixView out) override;
  void hash_halves(ConstMatrixView children, MatrixView out) override;
  uint32_t find_witness(const WitnessJob& job) override;

  void map_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                  std::span<const ChunkMap> maps) override;
  void tensor(std::span<const Quartic> seed, std::span<const BitWeights> factors,
              std::span<const TensorProduct> products) override;
  std::vector<Quartic> dot_columns(std::span<const ColumnDot> dots) override;
  void bind_pairs(ConstPlanesView in, const BitWeights& weights, PlanesView out) override;
  std::array<Quartic, 4> multiply_pairs(ConstPlanesView a, ConstPlanesView b) override;
  void add_powers(std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                  PlanesView sum) override;

  void add_fractions(const FractionsView& children, PlanesView parents) override;
  QuadraticEnds sum_fraction_round(const FractionRound& round) override;
  void bind_fractions(const FractionBinding& binding) override;
  std::vector<Quartic> sum_fraction_grid(const FractionBinding& binding,
                                         const FractionGrid& grid) override;

  std::unique_ptr<Program> prepare_sum(tape::Tape tape) override;
  std::vector<Quartic> sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                size_t n_totals) override;
  size_t batch_bytes() const override { return within_scratch_limit(options_.batch_bytes); }

 private:
  CpuOptions options_;
  HostPool pool_;
  FilePool spill_pool_;
  TwiddleCache twiddles_;
  TwiddleCache subgroup_twiddles_;
};

// The scratch that each worker takes during an operation. The stand-in takes as much, so that a dry
// run counts it.
size_t transform_scratch_words(const Transform& transform, uint32_t log_block);
size_t tape_scratch_words(const tape::Tape& tape);
size_t row_scratch_words(const witness::Code& code);
size_t sum_scratch_words(RowForm form, const tape::Tape& tape);

// Converts integers to BabyBear's Montgomery form. It may work in place.
void integers_to_words(const uint32_t* integers, size_t count, uint32_t* words);

}  // namespace gyre::cpu
