#pragma once

// gpu/ implements Ops on one NVIDIA GPU. It is all host code: the device code is in kernels/.
//
// - driver/ is the thin layer over CUDA, behind which the tests put a simulator: see driver.hpp.
// - ops/ turns each operation into launches: see queue.hpp.
// - jit/ compiles tapes and sweeps to kernels at run time: see jit.hpp.
// - transfer/ moves data to the GPU, from it and between GPUs: see uploader.hpp.
//
// Kernels run in order on the *compute stream*, and a call returns before they finish unless it has
// a result. Traces arrive on the *copy stream* meanwhile, and peers' rows on a third stream.

#include <limits>
#include <map>

#include "gyre/gpu/jit/jit.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/gpu/transfer/peers.hpp"
#include "gyre/gpu/transfer/pinned_memory.hpp"
#include "gyre/gpu/transfer/uploader.hpp"
#include "gyre/hal/ops.hpp"
#include "gyre/hal/twiddle_cache.hpp"
#include "gyre/kernels/poseidon2.hpp"

namespace gyre::gpu {

// Results never depend on these. Tests shrink the sizes so that small inputs reach every path.
struct GpuOptions {
  size_t budget_bytes = std::numeric_limits<size_t>::max();

  // Tapes are interpreted on shorter tables, and while their pieces compile unless `waits_for_jit`.
  uint32_t log_least_compiled_rows = 14;
  uint32_t log_least_compiled_cells = 16;  // Rows times points, for a summed tape.
  bool waits_for_jit = false;
  size_t max_piece_cost = 1200;
  size_t max_slot_bytes = size_t{256} << 20;  // Taller runs go in blocks of rows.

  size_t upload_chunk_bytes = size_t{16} << 20;
  size_t upload_batch_bytes = size_t{32} << 20;

  // A peer's region goes to a copy engine, beside the kernels, if its rectangles are this large and
  // its runs a 256th of that.
  size_t least_engine_copy_bytes = size_t{1} << 20;

  // FFTs of more layers than these use the larger tile, in the low pass and in the top one.
  uint32_t most_layers_with_small_low_tile = 20;
  uint32_t most_top_layers = 10;

  // Merkle levels up to this size are hashed several to a launch.
  uint32_t log_most_subtree_nodes = 16;

  size_t batch_bytes = size_t{1} << 30;
  // Warps keep this many of a summed tape's slots in shared memory, and the rest in global memory.
  uint32_t n_shared_slots = 12;
  uint32_t log_least_busy_warps = 13;  // Fewer leave the interpreter of sums waiting for memory.
  uint32_t log_most_grid_nodes = 17;
  size_t least_compact_leaves = size_t{1} << 24;

  bool takes_slower_poseidon2 = false;  // Of its two forms, so that tests reach both on any GPU.

  bool reads_traces = true;  // False in a stand-in, whose imports only take their memory.
};

// How data comes from another GPU: by peer access, or else through host memory.
struct PeerRoute {
  bool is_direct = false;
  std::string fault;  // Why the peer access that CUDA offers is not used, or else empty.
};

// One GPU. Each group of operations is implemented in a file of its own.
class GpuOps : public Ops {
 public:
  // Without a compiler every tape is interpreted.
  GpuOps(std::unique_ptr<Driver> driver, std::unique_ptr<Compiler> compiler,
         std::optional<KernelCache> cache, const GpuOptions& options = {});

  std::string name() const override;
  std::string description() const override;
  Memory memory_kind() const override { return Memory::kGpu; }
  std::unique_ptr<Stopwatch> make_stopwatch() override;
  void wait() override;

  MemoryPool& pool() override { return pool_; }
  MemoryPool& spill_pool() override { return spill_pool_; }
  size_t capacity_bytes() override;
  void trim() override;
  void warm_up() override;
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
  size_t n_interpreted_pieces() const override { return n_interpreted_pieces_; }
  void write_rows(const RowRun& run) override;
  std::unique_ptr<air::Sweeper> make_sweeper(const air::Sweeps& sweeps, uint32_t log_rows) override;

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
  void hash_crown(MatrixView heap) override;
  uint32_t find_witness(const WitnessJob& job) override;

  void map_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                  std::span<const ChunkMap> maps) override;
  void tensor(std::span<const Quartic> seed, std::span<const BitWeights> factors,
              std::span<const TensorProduct> products) override;
  std::vector<Quartic> dot_columns(std::span<const ColumnDot> dots) override;
  void bind_pairs(ConstPlanesView in, const BitWeights& weights, PlanesView out) override;
  std::array<Quartic, 4> multiply_pairs(ConstPlanesView a, ConstPlanesView b) override;
  std::array<Quartic, 4> bind_and_multiply(const PairBinding& a, const PairBinding& b) override;
  void add_powers(std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                  PlanesView sum) override;

  void add_fractions(const FractionsView& children, PlanesView parents) override;
  QuadraticEnds sum_fraction_round(const FractionRound& round) override;
  void bind_fractions(const FractionBinding& binding) override;
  std::vector<Quartic> sum_fraction_grid(const FractionBinding& binding,
                                         const FractionGrid& grid) override;
  uint32_t log_most_grid_nodes() const override { return options_.log_most_grid_nodes; }
  size_t least_compact_leaves() const override { return options_.least_compact_leaves; }

  std::unique_ptr<Program> prepare_sum(tape::Tape tape) override;
  std::vector<Quartic> sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                size_t n_totals) override;
  size_t batch_bytes() const override { return within_scratch_limit(options_.batch_bytes); }

  Driver& driver() { return *driver_; }
  // Readies copies from `owner`. The first call for each GPU tests its peer access, and waits for
  // both devices. The copies call it themselves.
  const PeerRoute& connect(GpuOps& owner);
  // Copies from `owner` in the order of both GPUs' work, without waiting. No other thread may use
  // either GPU meanwhile.
  void copy_in_order(GpuOps& owner, const uint32_t* from, uint32_t* to, size_t n_words);

 private:
  class CompiledSweeper;

  void require_usable_on_device(const TraceView& trace, Field field);
  size_t upload_batch_bytes() const { return within_scratch_limit(options_.upload_batch_bytes); }
  size_t most_slot_bytes() const { return within_scratch_limit(options_.max_slot_bytes); }
  void run_in_steps(const ProgramRun& run);
  const kernels::Poseidon2Kernels& poseidon2_kernels() const;
  // The grid of a kernel whose blocks loop over their work: no more blocks than run at once.
  size_t resident_blocks(size_t n_threads, uint32_t block_size, size_t n_side_by_side = 2) const;

  GpuOptions options_;
  std::unique_ptr<Driver> driver_;
  DevicePool pool_;
  PinnedPool spill_pool_;
  Queue queue_;
  Uploader uploader_;
  Relay relay_;
  std::map<int, PeerRoute> routes_;  // By the owner's ordinal.
  bool has_engine_copies_ = false;   // From peers, since the last `wait`.
  TwiddleCache twiddles_;
  TwiddleCache subgroup_twiddles_;
  Buffer<uint64_t> tally_;  // All zeros between launches: see kernels::Tally.
  std::optional<Jit> jit_;
  size_t n_interpreted_pieces_ = 0;
  uint64_t n_sum_programs_ = 0;
};

}  // namespace gyre::gpu
