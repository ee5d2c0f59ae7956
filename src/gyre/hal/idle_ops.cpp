#include "gyre/hal/idle_ops.hpp"

#include <algorithm>
#include <bit>

#include "gyre/hal/row_hashing.hpp"
#include "gyre/air/traces/trace_layout.hpp"

namespace gyre {
namespace {

constexpr size_t kProductsInExtension = 16;

class IdleStopwatch final : public Stopwatch {
 public:
  void mark() override { ++n_marks_; }
  std::vector<double> take_intervals() override {
    return std::vector<double>(std::max<size_t>(std::exchange(n_marks_, 0), 1) - 1);
  }

 private:
  size_t n_marks_ = 0;
};

void fill_nothing(uint32_t* /*forward*/, uint32_t* /*inverse*/, size_t /*count*/) {}

size_t n_cells(ConstMatrixView matrix) { return matrix.n_columns * matrix.n_rows(); }

void add(double& total, size_t count) { total += static_cast<double>(count); }

size_t n_operations(const Program& program) {
  return program.tape().instructions.size() + program.tape().operands.size() / 2;
}

}  // namespace

void* IdlePool::address() {
  return reinterpret_cast<void*>(uintptr_t{1} << 60);  // NOLINT(performance-no-int-to-ptr)
}

IdleOps::IdleOps(Memory kind, size_t batch_bytes)
    : kind_(kind),
      batch_bytes_(batch_bytes),
      twiddles_(pool_, Field::kM31, fill_nothing),
      subgroup_twiddles_(pool_, Field::kBabyBear, fill_nothing) {}

std::unique_ptr<Stopwatch> IdleOps::make_stopwatch() { return std::make_unique<IdleStopwatch>(); }

std::unique_ptr<Ops> IdleOps::make_stand_in() const {
  return std::make_unique<IdleOps>(kind_, batch_bytes_);
}

std::optional<ConstMatrixView> IdleOps::borrow(const TraceView& trace) {
  if (trace.memory != kind_ || trace.layout != Layout::kColumnMajor ||
      trace.order != RowOrder::kStored) {
    return std::nullopt;
  }
  return ConstMatrixView{trace.data, runs_of(trace).stride, static_cast<uint32_t>(trace.n_columns),
                         static_cast<uint32_t>(std::countr_zero(trace.n_rows))};
}

void IdleOps::import(const TraceView& trace, MatrixView out, const ColumnsReady& ready,
                     Import /*how*/) {
  if (trace.memory != kind_) add(work_.uploaded_bytes, 4 * n_cells(out));
  stream(2 * n_cells(out));
  ready(0, out.n_columns);
}

bool IdleOps::import_loose(std::span<const uint32_t* const> /*columns*/, MatrixView out,
                           const ColumnsReady& ready) {
  ready(0, out.n_columns);
  return true;
}

void IdleOps::write(std::span<const uint32_t> words, uint32_t* /*to*/) { stream(words.size()); }
void IdleOps::clear(uint32_t* /*words*/, size_t count) { stream(count); }

std::vector<uint32_t> IdleOps::download(ConstMatrixView matrix) {
  wait();
  return std::vector<uint32_t>(n_cells(matrix));
}

std::vector<uint32_t> IdleOps::gather(std::span<const WordRun> runs) {
  wait();
  size_t n_words = 0;
  for (const WordRun& run : runs) n_words += run.count;
  return std::vector<uint32_t>(n_words);
}

void IdleOps::copy(std::span<const RegionCopy> copies) {
  for (const RegionCopy& copy : copies) stream(2 * copy.from.n_words());
}

void IdleOps::transform(const Transform& transform) {
  (transform.field == Field::kM31 ? twiddles_ : subgroup_twiddles_)
      .covering(transform.largest_domain());
  const size_t n_values = (transform.from ? n_cells(transform.in) : 0) +
                          (transform.evaluates ? n_cells(transform.out) : 0);
  add(work_.butterflies, n_values / 2 * transform.in.log_rows);
}

void IdleOps::combine(Field /*field*/, std::span<const Combination> combinations) {
  for (const Combination& job : combinations) stream((job.columns.size() + 4) * job.out.n_rows());
}

void IdleOps::mix_blocks(const BlockMix& mix) { stream(n_cells(mix.in) + n_cells(mix.out)); }

std::vector<QM31> IdleOps::sample(std::span<const SampleBatch> batches) {
  wait();
  size_t n_samples = 0;
  for (const SampleBatch& batch : batches) {
    twiddles_.covering(batch.domain);
    stream((batch.columns.size() + 8) * batch.domain.size());
    n_samples += batch.columns.size();
  }
  return std::vector<QM31>(n_samples);
}

void IdleOps::count_hashes(Hash hash, size_t count) {
  add(hash == Hash::kPoseidon252 ? work_.poseidon252_permutations : work_.blake2s_blocks, count);
}

void IdleOps::hash_rows(Hash hash, std::span<const ConstMatrixView> matrices, MatrixView out) {
  hash_rows_in_passes(pool_, hash, matrices, out,
                      [&](RowPass pass, std::span<const uint32_t* const> /*rest*/) {
                        count_hashes(hash, (pass.n_columns + 15) / 16 * pass.out.n_rows());
                      });
}

void IdleOps::hash_quads(Hash hash, ConstMatrixView /*values*/, MatrixView out) {
  count_hashes(hash, out.n_rows());
}

void IdleOps::hash_layer(Hash hash, ConstMatrixView /*children*/, MatrixView out) {
  count_hashes(hash, out.n_rows());
}

Digest IdleOps::hash_heap(Hash hash, MatrixView heap) {
  wait();
  count_hashes(hash, heap.n_rows() / 2);
  return {};
}

// Ranks search ranges that come to half the expected work, and here the first always succeeds.
uint64_t IdleOps::grind(const GrindJob& job) {
  wait();
  count_hashes(job.hash,
               std::min(uint64_t{1} << job.n_bits, 2 * (job.end_index - job.first_index)));
  return 0;
}

std::unique_ptr<Program> IdleOps::prepare(tape::Tape tape, uint32_t /*log_rows*/) {
  return std::make_unique<Program>(std::move(tape));
}

void IdleOps::run(std::span<const ProgramRun> runs) {
  for (const ProgramRun& run : runs) {
    add(work_.products, n_operations(*run.program) * run.n_rows);
    stream(size_t{run.program->tape().n_outputs} * run.n_rows);
  }
}

void IdleOps::shift_rows(ConstMatrixView /*sources*/, uint32_t /*log_rows*/, uint32_t /*first_row*/,
                         int32_t /*steps*/, MatrixView out) {
  stream(2 * n_cells(out));
}

QM31 IdleOps::running_sum(MatrixView values) {
  wait();
  stream(6 * n_cells(values));
  return {};
}

void IdleOps::add_lifted(ConstMatrixView /*shorter*/, MatrixView sum) { stream(3 * n_cells(sum)); }

void IdleOps::sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                            MatrixView out) {
  twiddles_.covering(domain);
  add(work_.products, 2 * kProductsInExtension * fractions.size() * out.n_rows());
}

void IdleOps::fold(ConstMatrixView values, uint32_t node, bool from_circle, const QM31& /*alpha*/,
                   MatrixView out) {
  twiddles_.covering(fold_domain(values.log_rows, node, from_circle));
  stream(3 * n_cells(out));
}

void IdleOps::hash_codeword(ConstMatrixView codeword, uint32_t /*log_fold*/, MatrixView out) {
  add(work_.poseidon2_permutations, (codeword.n_columns + 7) / 8 * out.n_rows());
}

void IdleOps::hash_halves(ConstMatrixView /*children*/, MatrixView out) {
  add(work_.poseidon2_permutations, out.n_rows());
}

uint32_t IdleOps::find_witness(const WitnessJob& job) {
  wait();
  add(work_.poseidon2_permutations, std::min(1U << job.n_bits, 2 * (job.end - job.first)));
  return 0;
}

void IdleOps::map_chunks(uint32_t log_chunk, std::span<const BabyBear> /*matrix*/,
                         std::span<const ChunkMap> maps) {
  for (const ChunkMap& map : maps) {
    stream((size_t{map.in.n_columns} << map.log_chunks) * (map.n_outputs + (1U << log_chunk)));
  }
}

void IdleOps::tensor(std::span<const Quartic> /*seed*/, std::span<const BitWeights> /*factors*/,
                     std::span<const TensorProduct> products) {
  for (const TensorProduct& product : products) stream(4 * product.out.size);
}

std::vector<Quartic> IdleOps::dot_columns(std::span<const ColumnDot> dots) {
  wait();
  size_t n_columns = 0;
  for (const ColumnDot& dot : dots) {
    stream(n_cells(dot.columns));
    n_columns += dot.columns.n_columns;
  }
  return std::vector<Quartic>(n_columns);
}

void IdleOps::bind_pairs(ConstPlanesView /*in*/, const BitWeights& /*weights*/, PlanesView out) {
  stream(12 * out.size);
}

std::array<Quartic, 4> IdleOps::multiply_pairs(ConstPlanesView a, ConstPlanesView /*b*/) {
  wait();
  stream(8 * a.size);
  return {};
}

void IdleOps::add_powers(std::span<const BabyBear> points,
                         std::span<const Quartic> /*coefficients*/, PlanesView sum) {
  add(work_.products, 5 * points.size() * sum.size);
}

void IdleOps::add_fractions(const FractionsView& /*children*/, PlanesView parents) {
  stream(24 * parents.size);
}

QuadraticEnds IdleOps::sum_fraction_round(const FractionRound& round) {
  wait();
  add(work_.products, (round.binds ? 16 : 8) * kProductsInExtension * round.n_groups());
  return {};
}

std::unique_ptr<Program> IdleOps::prepare_sum(tape::Tape tape) {
  return prepare(std::move(tape), 0);
}

std::vector<Quartic> IdleOps::sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                       size_t n_totals) {
  wait();
  for (const auto& [program, rows] : sums) {
    add(work_.products, (form == RowForm::kAtPoints ? 1 : kProductsInExtension) *
                            n_operations(*program) * rows.n_points * rows.row_weights.size);
  }
  return std::vector<Quartic>(n_totals);
}

}  // namespace gyre
