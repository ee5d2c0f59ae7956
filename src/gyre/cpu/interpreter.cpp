// Runs a tape over tiles of rows. An instruction is a short vector loop over the tile, so decoding
// costs little beside it and the tile's slots stay in cache.

#include <algorithm>
#include <bit>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/interpreter.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

constexpr size_t kTileRows = 256;
// The gap keeps the operands of one instruction out of each other's cache sets.
constexpr size_t kSlotWords = kTileRows + 16;

using tape::Opcode;
using tape::Operand;
using tape::Place;

template <class L>
class Interpreter {
 public:
  static size_t scratch_words(const tape::Tape& tape) {
    const auto n_shifted = std::ranges::count_if(
        tape.inputs, [](const tape::Input& input) { return input.offset != 0; });
    return (tape.n_slots + n_shifted) * kSlotWords;
  }

  Interpreter(const tape::Tape& tape, const ProgramRun& run, uint32_t* scratch)
      : tape_(tape),
        run_(run),
        n_rows_(std::min<size_t>(kTileRows, run.n_rows)),
        scratch_(scratch),
        inputs_(tape.inputs.size()) {}

  HWY_FLATTEN void run_tile(uint32_t first_row) {
    find_inputs(first_row);
    // The next tile's inputs are fetched a little at each step, to overlap memory with arithmetic.
    const size_t n_lines = inputs_.size() * kLinesInTile;
    const size_t lines_per_step = n_lines / tape_.instructions.size() + 1;
    size_t line = 0;
    for (const tape::Instruction& instruction : tape_.instructions) {
      for (const size_t end = std::min(n_lines, line + lines_per_step); line < end; ++line) {
        __builtin_prefetch(run_.columns[tape_.inputs[line / kLinesInTile].column] + first_row +
                               kTileRows + line % kLinesInTile * kLineWords,
                           0, 2);
      }
      execute(instruction, first_row);
    }
  }

 private:
  using Field = typename L::Field;
  static constexpr size_t kLineWords = 16;
  static constexpr size_t kLinesInTile = kTileRows / kLineWords;
  static constexpr size_t kUnroll = L::kCount == 1 ? 1 : 4;

  void find_inputs(uint32_t first_row) {
    uint32_t* spare = scratch_ + tape_.n_slots * kSlotWords;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const auto [column, offset] = tape_.inputs[i];
      inputs_[i] = offset == 0 ? run_.columns[column] + first_row : spare;
      if (offset == 0) continue;
      copy_shifted(run_.columns[column], first_row, offset * (1 << run_.log_step), spare);
      spare += kSlotWords;
    }
  }

  // Unless the shift carries into the bits that tell a tile's rows apart, its even rows come from
  // one other tile and its odd rows from another.
  void copy_shifted(const uint32_t* column, uint32_t first_row, int32_t steps, uint32_t* to) const {
    const uint32_t even = shift_row(first_row, run_.out.log_rows, steps);
    const uint32_t odd = shift_row(first_row + 1, run_.out.log_rows, steps);
    if (n_rows_ == kTileRows && even % kTileRows == 0 && odd % kTileRows == 1) {
      const uint32_t* even_rows = column + even;
      const uint32_t* odd_rows = column + odd - 1;
      for (size_t i = 0; i < kTileRows; i += L::kCount) {
        L::store(L::alternate(L::load(even_rows + i), L::load(odd_rows + i), i), to + i);
      }
      return;
    }
    for (uint32_t i = 0; i < n_rows_; ++i) {
      to[i] = column[shift_row(first_row + i, run_.out.log_rows, steps)];
    }
  }

  const uint32_t* rows_of(const Operand& operand) const {
    return operand.place == Place::kInput ? inputs_[operand.index]
                                          : scratch_ + operand.index * kSlotWords;
  }

  // Calls `use` with a function from a row to the operand's value there.
  template <class Use>
  void with_reader(const Operand& operand, Use use) const {
    if (operand.place == Place::kUniform) {
      use([value = splat<L>(run_.uniforms[operand.index])](size_t /*row*/) { return value; });
    } else {
      use([rows = rows_of(operand)](size_t row) { return Field{L::load(rows + row)}; });
    }
  }

  template <class Compute>
  void fill(uint32_t* out, Compute compute) const {
    for (size_t first = 0, end = n_rows_; first < end; first += kUnroll * L::kCount) {
      GYRE_UNROLL
      for (size_t k = 0; k < kUnroll; ++k) {
        L::store(compute(first + k * L::kCount).value, out + first + k * L::kCount);
      }
    }
  }

  template <class Operation>
  void binary(const Operand* operands, uint32_t* out, Operation operation) const {
    with_reader(operands[0], [&](auto a) {
      with_reader(operands[1], [&](auto b) {
        fill(out, [&](size_t row) { return operation(a(row), b(row)); });
      });
    });
  }

  void invert(const uint32_t* rows, uint32_t* out) const {
    Field values[kTileRows / L::kCount];
    Field scratch[kTileRows / L::kCount];
    values[0].value = L::load(rows);
    for (size_t i = 1; i < n_rows_ / L::kCount; ++i)
      values[i].value = L::load(rows + i * L::kCount);
    invert_all(values, scratch, n_rows_ / L::kCount);
    fill(out, [&](size_t row) { return values[row / L::kCount]; });
  }

  void add_product(typename L::Sum (&sums)[kUnroll], Operand a, Operand b, size_t first) const {
    if (a.place == Place::kUniform) std::swap(a, b);
    with_reader(a, [&](auto read) {
      if (b.place == Place::kUniform) {
        const M31 factor = run_.uniforms[b.index];
        GYRE_UNROLL
        for (size_t k = 0; k < kUnroll; ++k) sums[k].add(read(first + k * L::kCount), factor);
      } else {
        const uint32_t* rows = rows_of(b) + first;
        GYRE_UNROLL
        for (size_t k = 0; k < kUnroll; ++k) {
          sums[k].add(read(first + k * L::kCount), Field{L::load(rows + k * L::kCount)});
        }
      }
    });
  }

  void dot(std::span<const Operand> operands, uint32_t* out) const {
    for (size_t first = 0; first < n_rows_; first += kUnroll * L::kCount) {
      typename L::Sum sums[kUnroll];
      with_reader(operands[0], [&](auto start) {
        GYRE_UNROLL
        for (size_t k = 0; k < kUnroll; ++k)
          sums[k] = typename L::Sum(start(first + k * L::kCount));
      });
      for (size_t i = 1; i < operands.size(); i += 2) {
        if (i % 8 == 1 && i > 1) {
          GYRE_UNROLL
          for (auto& sum : sums) sum.make_room();
        }
        add_product(sums, operands[i], operands[i + 1], first);
      }
      GYRE_UNROLL
      for (size_t k = 0; k < kUnroll; ++k) {
        L::store(sums[k].total().value, out + first + k * L::kCount);
      }
    }
  }

  void execute(const tape::Instruction& instruction, uint32_t first_row) const {
    const Operand* operands = &tape_.operands[instruction.first_operand];
    uint32_t* out = instruction.opcode == Opcode::kStore
                        ? run_.out.column(instruction.destination) + first_row
                        : scratch_ + instruction.destination * kSlotWords;
    switch (instruction.opcode) {
      case Opcode::kAdd: return binary(operands, out, [](Field a, Field b) { return a + b; });
      case Opcode::kSub: return binary(operands, out, [](Field a, Field b) { return a - b; });
      case Opcode::kMul: return binary(operands, out, [](Field a, Field b) { return b * a; });
      case Opcode::kInverse: return invert(rows_of(operands[0]), out);
      case Opcode::kDot: return dot({operands, instruction.n_operands}, out);
      case Opcode::kStore: return with_reader(operands[0], [&](auto read) { fill(out, read); });
    }
  }

  const tape::Tape& tape_;
  const ProgramRun& run_;
  size_t n_rows_;
  uint32_t* scratch_;  // The slots, then copies of the shifted inputs.
  std::vector<const uint32_t*> inputs_;
};

template <class L>
void run_tiles(const tape::Tape& tape, const ProgramRun& run, MemoryPool& pool) {
  const size_t scratch_words = Interpreter<L>::scratch_words(tape);
  const Buffer<uint32_t> scratch(pool, n_workers() * scratch_words);
  std::vector<Interpreter<L>> interpreters;
  for (size_t worker = 0; worker < n_workers(); ++worker) {
    interpreters.emplace_back(tape, run, scratch.data() + worker * scratch_words);
  }
  const size_t n_tiles = std::max<size_t>(1, run.n_rows / kTileRows);
  const size_t tiles_in_task = std::bit_floor(std::clamp<size_t>(n_tiles / n_workers() / 8, 1, 32));
  parallel_for(n_tiles / tiles_in_task, [&](size_t task, size_t worker) {
    for (size_t tile = task * tiles_in_task; tile < (task + 1) * tiles_in_task; ++tile) {
      interpreters[worker].run_tile(run.first_row + static_cast<uint32_t>(tile * kTileRows));
    }
  });
}

void run_tape(const tape::Tape& tape, const ProgramRun& run, MemoryPool& pool) {
  if (run.n_rows < 4 * Vector::kCount) return run_tiles<Scalar>(tape, run, pool);
  run_tiles<Vector>(tape, run, pool);
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(run_tape);

std::unique_ptr<Program> CpuOps::prepare(tape::Tape tape, uint32_t /*log_rows*/) {
  return std::make_unique<Program>(std::move(tape));
}

void CpuOps::run(Program& program, const ProgramRun& run) {
  HWY_DYNAMIC_DISPATCH(run_tape)(program.tape(), run, pool_);
}

}  // namespace gyre::cpu
#endif
