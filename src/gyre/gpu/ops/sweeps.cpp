// Runs sweeps, as compiled kernels only: the host interprets them faster than a GPU's one thread
// could a long run.

#include <algorithm>
#include <bit>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/jit/pieces.hpp"
#include "gyre/gpu/jit/sweep_source.hpp"
#include "gyre/io/table_file.hpp"
#include "gyre/kernels/sweep_frame.hpp"

namespace gyre::gpu {

class GpuOps::CompiledSweeper final : public air::Sweeper {
 public:
  // With no sweeps it only places traces, which takes no compiler.
  CompiledSweeper(GpuOps& gpu, const air::Sweeps& none) : gpu_(gpu), sweeps_(none) {}

  CompiledSweeper(GpuOps& gpu, const air::Sweeps& sweeps, Jit& jit)
      : gpu_(gpu), jit_(&jit), sweeps_(sweeps) {
    constexpr uint32_t kLongestUnscoutedRun = 256;
    for (const air::Sweep& sweep : sweeps_.all) {
      const auto request = [&](SweepKernel kernel) {
        return &jit.request(sweep_source(sweep, kernel));
      };
      const bool is_scouted = sweep.run > kLongestUnscoutedRun;
      kernels_.push_back({request(sweep.run == 0 ? SweepKernel::kRows : SweepKernel::kRuns),
                          is_scouted ? request(SweepKernel::kScout) : nullptr});
    }
  }

  Memory memory() const override { return Memory::kGpu; }

  bool is_ready() override {
    const auto is_missing = [&](const Kernels& own) {
      return function(*own.main) == nullptr ||
             (own.scout != nullptr && function(*own.scout) == nullptr);
    };
    const size_t n_missing = std::ranges::count_if(kernels_, is_missing);
    gpu_.n_interpreted_pieces_ += n_missing;
    return n_missing == 0;
  }

  air::Placed place(const TraceView& given, size_t n_rows, size_t n_columns,
                    std::string_view name) override {
    const size_t stride = padded_stride(n_rows);
    const auto words = std::make_shared<Buffer<uint32_t>>(gpu_.pool_, n_columns * stride);
    if (given.packed != nullptr) {
      gpu_.uploader_.unpack(*given.packed,
                            {words->data(), stride, static_cast<uint32_t>(given.n_columns),
                             floor_log2(given.n_rows)});
    } else if (air::is_sweepable(given) || given.n_rows == 0) {
      upload(given, words->data(), stride);
    } else {
      io::HostTable table = io::allocate_table(given.n_rows, given.n_columns, name);
      copy_in_execution_order(given, table.column(0).data(), given.n_rows);
      upload({table.data(), given.n_rows, given.n_columns}, words->data(), stride);
    }
    return {words->data(), stride, words};
  }

  void clear(sweep::Array array) override { gpu_.clear(array.words, array.size); }

  std::vector<uint32_t> read(sweep::Array array) override {
    const std::span<const uint32_t> words = gpu_.queue_.receive(array.words, array.size);
    return {words.begin(), words.end()};
  }

  void run(size_t index, std::span<const sweep::Array> arrays, air::RowRange rows) override {
    using namespace kernels;
    const air::Sweep& sweep = sweeps_.all[index];
    const auto [main, scout] = kernels_[index];
    const uint32_t run = std::clamp(sweep.run, 1U, rows.count);
    const size_t n_runs = divide_up(rows.count, run);
    const size_t segments_in_run = scout == nullptr ? 1 : divide_up(run, kSegmentRows);
    const size_t n_segments = n_runs * segments_in_run;
    const Buffer<uint32_t> checkpoints(
        gpu_.pool_,
        scout == nullptr ? 0 : n_segments * std::max<size_t>(sweep.registers.size(), 1));
    const Buffer<sweep::Array> bound = gpu_.queue_.send(arrays);
    const SweepFrame frame{bound.data(),
                           rows.height,
                           rows.first,
                           rows.count,
                           static_cast<uint32_t>(segments_in_run),
                           checkpoints.data()};
    const std::span<const std::byte> args = std::as_bytes(std::span(&frame, 1));
    if (scout != nullptr) {
      gpu_.queue_.launch(function(*scout), n_runs, kSegmentRows,
                         sizeof(uint32_t) * kMostStagedCells * kSegmentRows, args);
    }
    gpu_.queue_.launch(function(*main), divide_up(n_segments, kSweepThreads), kSweepThreads, 0,
                       args);
  }

 private:
  struct Kernels {
    Jit::Kernel* main;
    Jit::Kernel* scout;  // It may be null.
  };

  Driver::Function function(Jit::Kernel& kernel) {
    return jit_->function(kernel, kPieceEntry, gpu_.options_.waits_for_jit);
  }

  // An import takes a power of two of rows. It copies the words as they are if they are said to be
  // canonical, and in the device's order.
  void upload(TraceView columns, uint32_t* to, size_t stride) {
    columns.stride = runs_of(columns).stride;
    columns.order = RowOrder::kStored;
    columns.known_canonical = true;
    for (size_t n_left = columns.n_rows; n_left > 0; n_left -= columns.n_rows) {
      columns.n_rows = std::bit_floor(n_left);
      gpu_.import(
          columns,
          {to, stride, static_cast<uint32_t>(columns.n_columns), floor_log2(columns.n_rows)},
          [](uint32_t /*first*/, uint32_t /*count*/) {}, {});
      columns.data += columns.n_rows;
      to += columns.n_rows;
    }
  }

  GpuOps& gpu_;
  Jit* jit_ = nullptr;
  const air::Sweeps& sweeps_;
  std::vector<Kernels> kernels_;
};

std::unique_ptr<air::Sweeper> GpuOps::make_sweeper(const air::Sweeps& sweeps, uint32_t log_rows) {
  // NVRTC would take minutes over more.
  constexpr size_t kMostSweeps = 256;
  constexpr size_t kMostSteps = size_t{1} << 14;
  const auto is_long = [](const air::Sweep& sweep) { return sweep.steps.size() > kMostSteps; };
  if (sweeps.all.empty()) return std::make_unique<CompiledSweeper>(*this, sweeps);
  if (!jit_ || log_rows < options_.log_least_compiled_rows || sweeps.all.size() > kMostSweeps ||
      std::ranges::any_of(sweeps.all, is_long)) {
    return nullptr;
  }
  return std::make_unique<CompiledSweeper>(*this, sweeps, *jit_);
}

}  // namespace gyre::gpu
