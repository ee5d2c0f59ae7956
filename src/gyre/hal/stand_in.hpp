#pragma once

// A *stand-in* is a device for dry runs. It takes memory as a true one would, computes nothing and
// returns zeros, so that the prover's own code tells what a proof will need.

#include <algorithm>
#include <bit>

#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/hal/circle_ops.hpp"
#include "gyre/hal/ops.hpp"
#include "gyre/hal/twiddle_cache.hpp"

namespace gyre {

// Counts memory, and hands out addresses that nothing may use.
class StandInPool final : public MemoryPool {
 public:
  StandInPool() : MemoryPool(std::numeric_limits<size_t>::max()) {}

  void trim() override {}

  static void* address() {
    return reinterpret_cast<void*>(uintptr_t{1} << 60);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  void* take(size_t /*bytes*/) override { return address(); }
  void give_back(void* /*memory*/, size_t /*bytes*/) noexcept override {}
};

// What a device was asked to do, in the units that its time depends on.
struct Work {
  double butterflies = 0;
  double blake2s_blocks = 0;
  double poseidon252_permutations = 0;
  double poseidon2_permutations = 0;
  double products = 0;        // Of base-field elements, in tapes and sumchecks.
  double streamed_bytes = 0;  // Read or written by operations that do little else.
  double uploaded_bytes = 0;
  double round_trips = 0;
};

// It counts the work, and takes the memory that every backend takes. A backend's own stand-in adds
// that backend's scratch memory.
class StandInOps : public Ops {
 public:
  StandInOps(Memory kind, size_t batch_bytes) : kind_(kind), batch_bytes_(batch_bytes) {}

  const Work& work() const { return work_; }

  std::string name() const override { return "stand-in"; }
  std::string description() const override { return name(); }
  Memory memory_kind() const override { return kind_; }
  std::unique_ptr<Stopwatch> make_stopwatch() override { return std::make_unique<StoppedClock>(); }
  void wait() override { ++work_.round_trips; }

  MemoryPool& pool() override { return pool_; }
  MemoryPool& spill_pool() override { return spill_pool_; }
  size_t capacity_bytes() override { return pool_.budget_bytes(); }
  void trim() override {}
  std::unique_ptr<Ops> make_stand_in() const override {
    return std::make_unique<StandInOps>(kind_, batch_bytes_);
  }

  size_t batch_bytes() const override { return within_scratch_limit(batch_bytes_); }

  void require_readable(const TraceView& /*trace*/, Field /*field*/) override {}
  std::optional<ConstMatrixView> borrow(const TraceView& trace, Field field) override {
    if (trace.memory != kind_ || trace.layout != Layout::kColumnMajor ||
        Import{field}.reorders(trace)) {
      return std::nullopt;
    }
    return ConstMatrixView{trace.data, runs_of(trace).stride,
                           static_cast<uint32_t>(trace.n_columns),
                           static_cast<uint32_t>(std::countr_zero(trace.n_rows))};
  }

  void import(const TraceView& trace, MatrixView out, const ColumnsReady& ready,
              Import /*how*/) override {
    if (trace.memory != kind_) add(work_.uploaded_bytes, 4 * n_cells(out));
    stream(2 * n_cells(out));
    ready(0, out.n_columns);
  }

  bool import_loose(std::span<const uint32_t* const> /*columns*/, MatrixView out,
                    const ColumnsReady& ready) override {
    ready(0, out.n_columns);
    return true;
  }

  void write(std::span<const uint32_t> words, uint32_t* /*to*/) override { stream(words.size()); }
  void clear(uint32_t* /*words*/, size_t count) override { stream(count); }
  std::vector<uint32_t> download(ConstMatrixView matrix) override {
    wait();
    return std::vector<uint32_t>(n_cells(matrix));
  }

  void lend_gathered(std::span<const WordRun> runs, const UseWords& use) override {
    wait();
    size_t n_words = 0;
    for (const WordRun& run : runs) n_words += run.n_words();
    use(std::vector<uint32_t>(n_words));
  }

  void copy(std::span<const RegionCopy> copies) override {
    for (const RegionCopy& copy : copies) stream(2 * copy.from.n_words());
  }

  void copy_from(Ops& /*owner*/, std::span<const RegionCopy> copies) override { copy(copies); }

  void transform(const Transform& transform) override {
    (transform.field == Field::kM31 ? twiddles_ : subgroup_twiddles_)
        .covering(transform.largest_domain());
    const size_t n_values = (transform.from ? n_cells(transform.in) : 0) +
                            (transform.evaluates ? n_cells(transform.out) : 0);
    add(work_.butterflies, n_values / 2 * transform.in.log_rows);
  }

  void combine(Field /*field*/, std::span<const Combination> combinations) override {
    for (const Combination& job : combinations) stream((job.columns.size() + 4) * job.out.n_rows());
  }

  void mix_blocks(const BlockMix& mix) override { stream(n_cells(mix.in) + n_cells(mix.out)); }
  std::vector<QM31> sample(std::span<const SampleBatch> batches) override {
    wait();
    size_t n_samples = 0;
    for (const SampleBatch& batch : batches) {
      twiddles_.covering(batch.domain);
      stream((batch.columns.size() + 8) * batch.domain.size());
      n_samples += batch.columns.size();
    }
    return std::vector<QM31>(n_samples);
  }

  void hash_rows(RowHashing how, std::span<const ConstMatrixView> matrices,
                 MatrixView out) override {
    hash_rows_in_passes(pool_, how, matrices, out,
                        [&](RowPass pass, std::span<const uint32_t* const> /*rest*/) {
                          count_hashes(how.hash, (pass.n_columns + 15) / 16 * pass.out.n_rows());
                        });
  }

  void hash_quads(Hash hash, ConstMatrixView /*values*/, MatrixView out) override {
    count_hashes(hash, out.n_rows());
  }

  void hash_layer(Hash hash, ConstMatrixView /*children*/, MatrixView out) override {
    count_hashes(hash, out.n_rows());
  }

  std::vector<Digest> hash_heap(Hash hash, MatrixView heap, uint32_t log_roots) override {
    wait();
    count_hashes(hash, heap.n_rows() / 2);
    return std::vector<Digest>(size_t{1} << log_roots);
  }

  // Ranks search ranges that come to half the expected work, and here the first always succeeds.
  uint64_t grind(const GrindJob& job) override {
    wait();
    count_hashes(job.hash,
                 std::min(uint64_t{1} << job.n_bits, 2 * (job.end_index - job.first_index)));
    return 0;
  }

  std::unique_ptr<Program> prepare(tape::Tape tape, uint32_t /*log_rows*/) override {
    return std::make_unique<Program>(std::move(tape));
  }

  void run(std::span<const ProgramRun> runs) override {
    for (const ProgramRun& run : runs) {
      add(work_.products, n_operations(*run.program) * run.n_rows);
      stream(size_t{run.program->tape().n_outputs} * run.n_rows);
    }
  }

  void write_rows(const RowRun& run) override {
    add(work_.products, run.code.steps.size() * run.frame.n_rows);
    stream(size_t{run.code.n_columns} * run.frame.n_rows);
  }

  void shift_rows(ConstMatrixView /*sources*/, uint32_t /*log_rows*/, uint32_t /*first_row*/,
                  int32_t /*steps*/, MatrixView out) override {
    stream(2 * n_cells(out));
  }

  void mask(const MaskJob& /*job*/, MatrixView coefficients) override {
    stream(n_cells(coefficients));
  }

  QM31 running_sum(MatrixView values) override {
    wait();
    stream(6 * n_cells(values));
    return {};
  }

  void add_lifted(ConstMatrixView /*shorter*/, MatrixView sum) override {
    stream(3 * n_cells(sum));
  }
  void sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                     MatrixView out) override {
    twiddles_.covering(domain);
    add(work_.products, 2 * kProductsInExtension * fractions.size() * out.n_rows());
  }

  void fold(ConstMatrixView values, uint32_t node, bool from_circle, const QM31& /*alpha*/,
            MatrixView out) override {
    twiddles_.covering(fold_domain(values.log_rows, node, from_circle));
    stream(3 * n_cells(out));
  }

  void hash_codeword(ConstMatrixView codeword, uint32_t /*log_fold*/, MatrixView out) override {
    add(work_.poseidon2_permutations, (codeword.n_columns + 7) / 8 * out.n_rows());
  }

  void hash_halves(ConstMatrixView /*children*/, MatrixView out) override {
    add(work_.poseidon2_permutations, out.n_rows());
  }

  uint32_t find_witness(const WitnessJob& job) override {
    wait();
    add(work_.poseidon2_permutations, std::min(1U << job.n_bits, 2 * (job.end - job.first)));
    return 0;
  }

  void map_chunks(uint32_t log_chunk, std::span<const BabyBear> /*matrix*/,
                  std::span<const ChunkMap> maps) override {
    for (const ChunkMap& map : maps) {
      stream((size_t{map.in.n_columns} << map.log_chunks) * (map.n_outputs + (1U << log_chunk)));
    }
  }

  void tensor(std::span<const Quartic> /*seed*/, std::span<const BitWeights> /*factors*/,
              std::span<const TensorProduct> products) override {
    for (const TensorProduct& product : products) stream(4 * product.out.size);
  }

  std::vector<Quartic> dot_columns(std::span<const ColumnDot> dots) override {
    wait();
    size_t n_columns = 0;
    for (const ColumnDot& dot : dots) {
      stream(n_cells(dot.columns));
      n_columns += dot.columns.n_columns;
    }
    return std::vector<Quartic>(n_columns);
  }

  void bind_pairs(ConstPlanesView /*in*/, const BitWeights& /*weights*/, PlanesView out) override {
    stream(12 * out.size);
  }

  std::array<Quartic, 4> multiply_pairs(ConstPlanesView a, ConstPlanesView /*b*/) override {
    wait();
    stream(8 * a.size);
    return {};
  }

  void add_powers(std::span<const BabyBear> points, std::span<const Quartic> /*coefficients*/,
                  PlanesView sum) override {
    add(work_.products, 5 * points.size() * sum.size);
  }

  void add_fractions(const FractionsView& /*children*/, PlanesView parents) override {
    stream(24 * parents.size);
  }

  QuadraticEnds sum_fraction_round(const FractionRound& round) override {
    wait();
    add(work_.products, kProductsInExtension * round.n_groups() * 8 << round.n_bound);
    return {};
  }

  void bind_fractions(const FractionBinding& binding) override {
    add(work_.products, 2 * kProductsInExtension * binding.in.size());
  }

  std::vector<Quartic> sum_fraction_grid(const FractionBinding& binding,
                                         const FractionGrid& grid) override {
    wait();
    bind_fractions(binding);
    const size_t n_points = n_grid_points(grid.n_variables);
    add(work_.products, 5 * kProductsInExtension * n_points * grid.n_groups());
    return std::vector<Quartic>(n_points);
  }

  std::unique_ptr<Program> prepare_sum(tape::Tape tape) override {
    return prepare(std::move(tape), 0);
  }

  std::vector<Quartic> sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                size_t n_totals) override {
    wait();
    for (const auto& [program, rows] : sums) {
      add(work_.products, (form == RowForm::kAtPoints ? 1 : kProductsInExtension) *
                              n_operations(*program) * rows.n_points * rows.row_weights.size);
    }
    return std::vector<Quartic>(n_totals);
  }

 private:
  class StoppedClock final : public Stopwatch {
   public:
    void mark() override { ++n_marks_; }
    std::vector<double> take_intervals() override {
      return std::vector<double>(std::max<size_t>(std::exchange(n_marks_, 0), 1) - 1);
    }

   private:
    size_t n_marks_ = 0;
  };

  static constexpr size_t kProductsInExtension = 16;

  static void fill_nothing(uint32_t* /*forward*/, uint32_t* /*inverse*/, size_t /*count*/) {}
  static size_t n_cells(ConstMatrixView matrix) { return matrix.n_columns * matrix.n_rows(); }
  static size_t n_operations(const Program& program) {
    return program.tape().instructions.size() + program.tape().operands.size() / 2;
  }
  static void add(double& total, size_t count) { total += static_cast<double>(count); }

  void stream(size_t n_words) { add(work_.streamed_bytes, 4 * n_words); }
  void count_hashes(Hash hash, size_t count) {
    add(traits_of(hash).is_slow ? work_.poseidon252_permutations : work_.blake2s_blocks, count);
  }

  Memory kind_;
  size_t batch_bytes_;
  StandInPool pool_;
  StandInPool spill_pool_;
  TwiddleCache twiddles_{pool_, Field::kM31, fill_nothing};
  TwiddleCache subgroup_twiddles_{pool_, Field::kBabyBear, fill_nothing};
  Work work_;
};

}  // namespace gyre
