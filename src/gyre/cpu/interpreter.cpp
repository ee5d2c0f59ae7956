// Runs tapes that store their outputs.

#include <algorithm>
#include <bit>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/interpreter.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/tile_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

constexpr size_t kTileRows = Tile<Vector>::kMostRows;
constexpr size_t kSlotWords = Tile<Vector>::kSlotWords;

size_t scratch_words(const tape::Tape& tape) {
  const auto n_shifted = std::ranges::count_if(
      tape.inputs, [](const tape::Input& input) { return input.offset != 0; });
  return (tape.n_slots + n_shifted) * kSlotWords;
}

template <class L>
class Interpreter {
 public:
  Interpreter(const ProgramRun& run, uint32_t* scratch, const uint32_t** inputs)
      : tape_(run.program->tape()),
        run_(run),
        n_rows_(std::min<size_t>(kTileRows, run.n_rows)),
        scratch_(scratch),
        inputs_(inputs) {}

  HWY_FLATTEN void run_tile(uint32_t first_row) {
    find_inputs(first_row);
    const Tile<L> tile(tape_, run_.uniforms.data(), inputs_, scratch_, n_rows_);
    // The next tile's inputs are fetched a little at each step, to overlap memory with arithmetic.
    const size_t n_lines = tape_.inputs.size() * kLinesInTile;
    const size_t lines_per_step = n_lines / tape_.instructions.size() + 1;
    size_t line = 0;
    for (const tape::Instruction& instruction : tape_.instructions) {
      for (const size_t end = std::min(n_lines, line + lines_per_step); line < end; ++line) {
        __builtin_prefetch(run_.columns[tape_.inputs[line / kLinesInTile].column] + first_row +
                               kTileRows + line % kLinesInTile * kLineWords,
                           0, 2);
      }
      const bool stores = instruction.opcode == tape::Opcode::kStore;
      tile.execute(instruction, stores ? tape::output_column(run_.out, tape_.outputs_per_block,
                                                             instruction.destination) +
                                             first_row
                                       : nullptr);
    }
  }

 private:
  static constexpr size_t kLineWords = 16;
  static constexpr size_t kLinesInTile = kTileRows / kLineWords;
  static constexpr Field kField = kFieldOf<typename L::Single>;

  void find_inputs(uint32_t first_row) {
    uint32_t* spare = scratch_ + tape_.n_slots * kSlotWords;
    for (size_t i = 0; i < tape_.inputs.size(); ++i) {
      const auto [column, offset] = tape_.inputs[i];
      inputs_[i] = offset == 0 ? run_.columns[column] + first_row : spare;
      if (offset == 0) continue;
      copy_shifted(run_.columns[column], first_row, offset * (1 << run_.log_step), spare);
      spare += kSlotWords;
    }
  }

  // In stored order, unless the shift carries into the bits that tell a tile's rows apart, its even
  // rows come from one other tile and its odd rows from another.
  void copy_shifted(const uint32_t* column, uint32_t first_row, int32_t steps, uint32_t* to) const {
    const uint32_t even = shift_row(kField, first_row, run_.out.log_rows, steps);
    const uint32_t odd = shift_row(kField, first_row + 1, run_.out.log_rows, steps);
    const bool is_regular = kField == Field::kM31 ? even % kTileRows == 0 && odd % kTileRows == 1
                                                  : even + kTileRows <= run_.out.n_rows();
    if (n_rows_ == kTileRows && is_regular) {
      const uint32_t* even_rows = column + even;
      const uint32_t* odd_rows = column + odd - 1;
      for (size_t i = 0; i < kTileRows; i += L::kCount) {
        L::store(L::alternate(L::load(even_rows + i), L::load(odd_rows + i), i), to + i);
      }
      return;
    }
    for (uint32_t i = 0; i < n_rows_; ++i) {
      to[i] = column[shift_row(kField, first_row + i, run_.out.log_rows, steps)];
    }
  }

  const tape::Tape& tape_;
  const ProgramRun& run_;
  size_t n_rows_;
  uint32_t* scratch_;  // The slots, then copies of the shifted inputs.
  const uint32_t** inputs_;
};

struct Task {
  const ProgramRun* run;
  size_t first_tile;
  size_t n_tiles;
};

template <class L>
// NOLINTNEXTLINE(readability-non-const-parameter): the interpreter writes to it.
void run_tiles(const Task& task, uint32_t* scratch, const uint32_t** inputs) {
  Interpreter<L> interpreter(*task.run, scratch, inputs);
  for (size_t tile = task.first_tile; tile < task.first_tile + task.n_tiles; ++tile) {
    interpreter.run_tile(task.run->first_row + static_cast<uint32_t>(tile * kTileRows));
  }
}

void run_tapes(std::span<const ProgramRun> runs, MemoryPool& pool) {
  std::vector<Task> tasks;
  size_t most_words = 0;
  size_t most_inputs = 0;
  for (const ProgramRun& run : runs) {
    most_words = std::max(most_words, scratch_words(run.program->tape()));
    most_inputs = std::max(most_inputs, run.program->tape().inputs.size());
    const size_t n_tiles = std::max<size_t>(1, run.n_rows / kTileRows);
    const size_t step = std::bit_floor(std::clamp<size_t>(n_tiles / n_workers() / 8, 1, 32));
    for (size_t first = 0; first < n_tiles; first += step) tasks.push_back({&run, first, step});
  }
  const Buffer<uint32_t> scratch(pool, n_workers() * most_words);
  const size_t inputs_stride = padded_stride(most_inputs);
  std::vector<const uint32_t*> inputs(n_workers() * inputs_stride);
  parallel_for(tasks.size(), [&](size_t index, size_t worker) {
    const Task& task = tasks[index];
    const bool is_short = task.run->n_rows < Tile<Vector>::kRowStep;
    const auto run = task.run->program->tape().field == Field::kM31
                         ? (is_short ? run_tiles<Scalar> : run_tiles<Vector>)
                         : (is_short ? run_tiles<BearScalar> : run_tiles<BearVector>);
    run(task, scratch.data() + worker * most_words, inputs.data() + worker * inputs_stride);
  });
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(run_tapes);
HWY_EXPORT(scratch_words);

size_t tape_scratch_words(const tape::Tape& tape) {
  return HWY_DYNAMIC_DISPATCH(scratch_words)(tape);
}

std::unique_ptr<Program> CpuOps::prepare(tape::Tape tape, uint32_t /*log_rows*/) {
  return std::make_unique<Program>(std::move(tape));
}

void CpuOps::run(std::span<const ProgramRun> runs) { HWY_DYNAMIC_DISPATCH(run_tapes)(runs, pool_); }

}  // namespace gyre::cpu
#endif
