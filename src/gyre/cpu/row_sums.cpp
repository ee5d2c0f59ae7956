// Runs tapes whose outputs are weighted and summed. A tile has some rows at one evaluation point.
// Where rows are few, it has all of them at several points.

#include <algorithm>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/row_sums.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/tile_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

// Outputs wait in these planes, so that their weighted sum is taken in registers.
constexpr size_t kWaitingPlanes = 16;

template <size_t Planes>
class Summer {
 public:
  using Machine = Tile<BearVector, Planes>;

  static size_t scratch_words(const tape::Tape& tape) {
    return kWaitingPlanes * Machine::kPlaneWords +
           (tape.n_slots + tape.inputs.size()) * Machine::kSlotWords;
  }

  static size_t n_tiles(const RowSum& rows) {
    return (rows.n_points * rows.row_weights.size + Machine::kMostRows - 1) / Machine::kMostRows;
  }

  Summer(const ProgramSum& sum, uint32_t* scratch, const uint32_t** inputs)
      : tape_(sum.program->tape()),
        rows_(sum.rows),
        height_(rows_.row_weights.size),
        waiting_(scratch),
        slots_(waiting_ + kWaitingPlanes * Machine::kPlaneWords),
        inputs_(inputs) {}

  // Cells are numbered by point and then row. Neighbouring tiles take the same rows.
  HWY_FLATTEN void run_tile(size_t index, Quartic* totals) {
    first_ = height_ < Machine::kMostRows
                 ? index * Machine::kMostRows
                 : index % rows_.n_points * height_ + index / rows_.n_points * Machine::kMostRows;
    count_ = std::min(Machine::kMostRows, rows_.n_points * height_ - first_);
    for (size_t i = 0; i < tape_.inputs.size(); ++i) {
      inputs_[i] = find_input(rows_.inputs + tape_.inputs[i].column * rows_.column_stride,
                              slots_ + (tape_.n_slots + i) * Machine::kSlotWords);
    }
    const size_t n_rows = (count_ + Machine::kRowStep - 1) / Machine::kRowStep * Machine::kRowStep;
    const Machine machine(tape_, rows_.uniforms, inputs_, slots_, n_rows);
    QuarticSumOf<Bears> sums[Machine::kMostRows / kLanes];
    for (const tape::Instruction& instruction : tape_.instructions) {
      machine.execute(instruction, waiting_ + n_waiting_ * Machine::kPlaneWords);
      if (instruction.opcode != tape::Opcode::kStore) continue;
      const Multiplier& weight = rows_.output_weights[instruction.destination];
      for (size_t i = 0; i < Planes; ++i) {
        for (size_t k = 0; k < 4; ++k) weights_[n_waiting_][k] = weight.entry(k, i);
        ++n_waiting_;
      }
      if (n_waiting_ == kWaitingPlanes) add_waiting(sums);
    }
    add_waiting(sums);
    weigh_rows(sums, totals + rows_.first_total);
  }

 private:
  const uint32_t* find_input(const uint32_t* column, uint32_t* spare) const {
    if (Planes == 1 && rows_.step == height_ && count_ % Machine::kRowStep == 0) {
      return column + first_;
    }
    for (size_t i = 0; i < count_;) {
      const size_t point = (first_ + i) / height_;
      const size_t row = (first_ + i) & (height_ - 1);
      const size_t n_rows = std::min(count_ - i, height_);
      if constexpr (Planes == 1) {
        std::copy_n(column + point * rows_.step + row, n_rows, spare + i);
      } else {
        for (size_t k = 0; k < Planes; ++k) {
          follow_lines(column + k * rows_.step + 2 * row, n_rows, point,
                       spare + k * Machine::kPlaneWords + i);
        }
      }
      i += n_rows;
    }
    return spare;
  }

  static void follow_lines(const uint32_t* pairs, size_t count, size_t point, uint32_t* out) {
    for (size_t i = 0; i + kLanes <= count; i += kLanes) {
      Bears pair[2];
      load_dealt(pairs + 2 * i, pair);
      store_bears(line_at_point(pair[0], pair[1], point), out + i);
    }
    for (size_t i = 0; count < kLanes && i < count; ++i) {
      out[i] = line_at_point(BabyBear{pairs[2 * i]}, BabyBear{pairs[2 * i + 1]}, point).value;
    }
  }

  HWY_FLATTEN HWY_NOINLINE void add_waiting(QuarticSumOf<Bears>* sums) {
    for (size_t row = 0; row < count_; row += kLanes) {
      QuarticSumOf<Bears> sum = sums[row / kLanes];
      for (size_t i = 0; i < n_waiting_; ++i) {
        sum.add(load_bears(waiting_ + i * Machine::kPlaneWords + row), weights_[i]);
        if (i % 4 == 3) sum.make_room();
      }
      sums[row / kLanes] = sum;
    }
    n_waiting_ = 0;
  }

  void weigh_rows(const QuarticSumOf<Bears>* sums, Quartic* totals) const {
    if (height_ < kLanes) {
      const PlanesView values{waiting_, Machine::kPlaneWords};
      for (size_t i = 0; i < count_; ++i) {
        if (i % kLanes == 0) store_quartics(sums[i / kLanes].total(), values, i);
        totals[(first_ + i) / height_] += values.at(i) * rows_.row_weights.at(i % height_);
      }
      return;
    }
    for (size_t begin = 0; begin < count_; begin += height_) {
      QuarticSumOf<Bears> weighted;
      for (size_t i = begin; i < std::min(count_, begin + height_); i += kLanes) {
        const auto weights = load_quartics(rows_.row_weights, (first_ + i) & (height_ - 1));
        weighted.add(sums[i / kLanes].total(), MultiplierOf<Bears>::from(weights));
        weighted.make_room();
      }
      totals[(first_ + begin) / height_] += add_lanes(weighted.total());
    }
  }

  const tape::Tape& tape_;
  const RowSum& rows_;
  size_t height_;
  uint32_t* waiting_;
  uint32_t* slots_;  // And then room for copies of the inputs.
  const uint32_t** inputs_;

  size_t first_ = 0;
  size_t count_ = 0;
  size_t n_waiting_ = 0;
  Quartic weights_[kWaitingPlanes] = {};
};

struct Task {
  const ProgramSum* sum;
  size_t first_tile;
  size_t end_tile;
};

template <size_t Planes>
std::vector<Quartic> sum_tiles(std::span<const ProgramSum> sums, size_t n_totals,
                               MemoryPool& pool) {
  constexpr size_t kInstructionsInTask = 2048;
  std::vector<Task> tasks;
  size_t most_words = 0;
  size_t most_inputs = 0;
  for (const ProgramSum& sum : sums) {
    const tape::Tape& tape = sum.program->tape();
    most_words = std::max(most_words, Summer<Planes>::scratch_words(tape));
    most_inputs = std::max(most_inputs, tape.inputs.size());
    const size_t n_tiles = Summer<Planes>::n_tiles(sum.rows);
    const size_t step = kInstructionsInTask / (tape.instructions.size() + 8) + 1;
    for (size_t first = 0; first < n_tiles; first += step) {
      tasks.push_back({&sum, first, std::min(n_tiles, first + step)});
    }
  }
  const Buffer<uint32_t> scratch(pool, n_workers() * most_words);
  const size_t inputs_stride = padded_stride(most_inputs);
  std::vector<const uint32_t*> inputs(n_workers() * inputs_stride);
  return parallel_sums(tasks.size(), n_totals, [&](size_t index, size_t worker, Quartic* totals) {
    const auto [sum, first_tile, end_tile] = tasks[index];
    Summer<Planes> summer(*sum, scratch.data() + worker * most_words,
                          inputs.data() + worker * inputs_stride);
    for (size_t tile = first_tile; tile < end_tile; ++tile) summer.run_tile(tile, totals);
  });
}

size_t summer_words(RowForm form, const tape::Tape& tape) {
  return form == RowForm::kAtPoints ? Summer<1>::scratch_words(tape)
                                    : Summer<4>::scratch_words(tape);
}

std::vector<Quartic> sum_tapes(RowForm form, std::span<const ProgramSum> sums, size_t n_totals,
                               MemoryPool& pool) {
  return (form == RowForm::kAtPoints ? sum_tiles<1> : sum_tiles<4>)(sums, n_totals, pool);
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(sum_tapes);
HWY_EXPORT(summer_words);

size_t sum_scratch_words(RowForm form, const tape::Tape& tape) {
  return HWY_DYNAMIC_DISPATCH(summer_words)(form, tape);
}

std::unique_ptr<Program> CpuOps::prepare_sum(tape::Tape tape) {
  return std::make_unique<Program>(std::move(tape));
}

std::vector<Quartic> CpuOps::sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                      size_t n_totals) {
  return HWY_DYNAMIC_DISPATCH(sum_tapes)(form, sums, n_totals, pool_);
}

}  // namespace gyre::cpu
#endif
