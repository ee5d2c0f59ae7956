#include "gyre/kernels/row_sums.hpp"
#include "gyre/kernels/totals.hpp"

namespace gyre::kernels {
namespace {

// Four rows at one point.
class AtPoints {
 public:
  static constexpr uint32_t kRows = 4;
  static constexpr uint32_t kPoints = 1;

  GYRE_DEVICE AtPoints(const RowSum& rows, uint32_t point, size_t row)
      : cells_(rows.inputs + point * rows.step + row), column_stride_(rows.column_stride) {}

  GYRE_DEVICE void input(uint32_t column, Quartic (&values)[kPoints]) const {
    load_words<4>(values[0].coordinates, cells_ + column * column_stride_);
  }

  GYRE_DEVICE static Quartic uniform(BabyBear x) { return {{x, x, x, x}}; }

  GYRE_DEVICE static Quartic multiply(const Quartic& a, const Quartic& b) {
    return {{a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]}};
  }

  GYRE_DEVICE void add_output(const Quartic (&values)[kPoints], const Multiplier* weights,
                              uint32_t output) {
    Quartic weight;
    load_words<4>(weight.coordinates, &weights[output].plain[0].value);
    GYRE_UNROLL
    for (uint32_t i = 0; i < kRows; ++i) sums_[i].add(values[0][i], weight);
    if (output % 4 != 3) return;
    GYRE_UNROLL
    for (QuarticSum& sum : sums_) sum.make_room();
  }

  GYRE_DEVICE Quartic total(uint32_t /*point*/, uint32_t row) const { return sums_[row].total(); }

 private:
  const uint32_t* cells_;
  size_t column_stride_;
  QuarticSum sums_[kRows];
};

// One row at neighbouring points.
template <uint32_t Points>
class OnLines {
 public:
  static constexpr uint32_t kRows = 1;
  static constexpr uint32_t kPoints = Points;

  GYRE_DEVICE OnLines(const RowSum& rows, uint32_t first_point, size_t row)
      : cells_(rows.inputs + 2 * row),
        column_stride_(static_cast<uint32_t>(rows.column_stride)),
        plane_stride_(rows.step),
        first_point_(first_point) {}

  GYRE_DEVICE void input(uint32_t column, Quartic (&values)[kPoints]) const {
    Quartic one;
    const uint32_t* cell = cells_ + size_t{column} * column_stride_;
    GYRE_UNROLL
    for (int k = 0; k < 4; ++k, cell += plane_stride_) {
      BabyBear pair[2];
      load_words<2>(pair, cell);
      values[0][k] = pair[0];
      one[k] = pair[1];
    }
    if (kPoints == 1 && first_point_ == 0) return;
    const Quartic slope = one - values[0];
    GYRE_KEEP_ROLLED
    for (uint32_t i = 0; i < first_point_; ++i) values[0] = one += slope;
    GYRE_UNROLL
    for (uint32_t i = 1; i < kPoints; ++i) values[i] = one += slope;
  }

  GYRE_DEVICE static Quartic uniform(BabyBear x) { return Quartic::from(x); }
  GYRE_DEVICE static Quartic multiply(const Quartic& a, const Quartic& b) { return a * b; }

  GYRE_DEVICE void add_output(const Quartic (&values)[kPoints], const Multiplier* weights,
                              uint32_t output) {
    Multiplier weight;
    load_words<4>(weight.wrapped, &weights[output].wrapped[0].value);
    load_words<4>(weight.plain, &weights[output].plain[0].value);
    GYRE_UNROLL
    for (uint32_t i = 0; i < kPoints; ++i) sums_[i] += values[i] * weight;
  }

  GYRE_DEVICE Quartic total(uint32_t point, uint32_t /*row*/) const { return sums_[point]; }

 private:
  const uint32_t* cells_;
  uint32_t column_stride_;
  size_t plane_stride_;
  uint32_t first_point_;
  Quartic sums_[kPoints] = {};
};

class Slots {
 public:
  GYRE_DEVICE explicit Slots(const RowSumArgs& args) : args_(args) {}

  template <uint32_t Count>
  GYRE_DEVICE void read(uint32_t slot, Quartic (&values)[Count]) const {
    if (is_shared<Count>(slot)) {
      GYRE_UNROLL
      for (uint32_t i = 0; i < Count; ++i) {
        load_words<4>(values[i].coordinates, shared(Count * slot + i));
      }
      return;
    }
    GYRE_UNROLL
    for (uint32_t i = 0; i < Count; ++i) {
      load_words<4>(values[i].coordinates, other<Count>(slot, i));
    }
  }

  template <uint32_t Count>
  GYRE_DEVICE void write(uint32_t slot, const Quartic (&values)[Count]) const {
    if (is_shared<Count>(slot)) {
      GYRE_UNROLL
      for (uint32_t i = 0; i < Count; ++i) {
        store_words<4>(values[i].coordinates, shared(Count * slot + i));
      }
    } else if (slot != kNoSlot) {
      GYRE_UNROLL
      for (uint32_t i = 0; i < Count; ++i) {
        store_words<4>(values[i].coordinates, other<Count>(slot, i));
      }
    }
  }

 private:
  template <uint32_t Count>
  GYRE_DEVICE bool is_shared(uint32_t slot) const {
    return slot < args_.n_shared_slots / Count;
  }
  GYRE_DEVICE static uint32_t* shared(uint32_t place) {
    return shared_words() + 4 * (place * kSumAtPoints.n_threads + thread_index());
  }
  template <uint32_t Count>
  GYRE_DEVICE uint32_t* other(uint32_t slot, uint32_t i) const {
    const size_t place = Count * (slot - args_.n_shared_slots / Count) + i;
    return args_.other_slots + 4 * (place * grid_size() * block_size() + global_index());
  }

  const RowSumArgs& args_;
};

template <class Form>
GYRE_DEVICE void run_steps(const SumJob& job, uint32_t segment, const Slots& slots, Form& form) {
  using Values = Quartic[Form::kPoints];
  const auto for_each_point = [](auto work) {
    GYRE_UNROLL
    for (uint32_t i = 0; i < Form::kPoints; ++i) work(i);
  };
  const uint32_t* uniforms = job.rows.uniforms;
  const Multiplier* weights = job.rows.output_weights;
  Values accumulator = {};
  const auto read = [&](uint32_t operand, Values& values) {
    const auto source = static_cast<Source>(operand >> kSourceShift);
    const uint32_t index = operand & ((1U << kSourceShift) - 1);
    if (source == Source::kAccumulator) {
      for_each_point([&](uint32_t i) { values[i] = accumulator[i]; });
    } else if (source == Source::kColumn) {
      form.input(index, values);
    } else if (source == Source::kSlot) {
      slots.read(index, values);
    } else {
      const Quartic uniform = Form::uniform(BabyBear{uniforms[index]});
      for_each_point([&](uint32_t i) { values[i] = uniform; });
    }
  };

  const SumStep* next = job.steps + job.bounds[segment];
  const SumStep* end = job.steps + job.bounds[segment + 1];
  for (SumStep ahead = *next; next != end;) {
    const SumStep step = ahead;
    ahead = *++next;
    read(step.start, accumulator);
    Values operand;
    read(step.operand, operand);
    if (step.opcode == SumOpcode::kAdd) {
      for_each_point([&](uint32_t i) { accumulator[i] += operand[i]; });
    } else if (step.opcode == SumOpcode::kMultiply) {
      for_each_point(
          [&](uint32_t i) { accumulator[i] = Form::multiply(accumulator[i], operand[i]); });
    } else if (step.opcode == SumOpcode::kSubtract) {
      for_each_point([&](uint32_t i) { accumulator[i] = accumulator[i] - operand[i]; });
    } else if (step.opcode == SumOpcode::kSubtractFrom) {
      for_each_point([&](uint32_t i) { accumulator[i] = operand[i] - accumulator[i]; });
    } else if (step.opcode == SumOpcode::kScale) {
      for_each_point([&](uint32_t i) { accumulator[i] = accumulator[i] * operand[0][0]; });
    } else {
      form.add_output(operand, weights, step.destination);
      continue;
    }
    slots.write(step.destination, accumulator);
  }
}

// Points vary fastest: they share their rows, and add to different totals.
template <class Form>
GYRE_DEVICE void run_task(const RowSumArgs& args, const SumJob& job, uint32_t task) {
  const ConstPlanesView& row_weights = job.rows.row_weights;
  const uint32_t n_turns = job.rows.n_points / Form::kPoints;
  const uint32_t first_point = task % n_turns * Form::kPoints;
  const uint32_t segment = task / n_turns % job.n_segments;
  const size_t row =
      (size_t{task / n_turns / job.n_segments} * 32 + thread_index() % 32) * Form::kRows;
  Form form(job.rows, first_point, row);
  if (row < row_weights.size) run_steps(job, segment, Slots(args), form);
  GYRE_UNROLL
  for (uint32_t point = 0; point < Form::kPoints; ++point) {
    Quartic total{};
    GYRE_UNROLL
    for (uint32_t i = 0; i < Form::kRows; ++i) {
      if (row + i < row_weights.size) total += form.total(point, i) * row_weights.at(row + i);
    }
    add_warp_total(total, args.totals + 4 * size_t{job.rows.first_total + first_point + point});
  }
}

template <class... Forms>
GYRE_DEVICE void sum_rows(const RowSumArgs& args) {
  const size_t n_warps = size_t{grid_size()} * block_size() / 32;
  for (size_t task = global_index() / 32; task < args.n_tasks; task += n_warps) {
    const auto& [job, first_task] = args.jobs.find(task);
    const auto own_task = static_cast<uint32_t>(task - first_task);
    ((job.n_points_at_once == Forms::kPoints ? run_task<Forms>(args, job, own_task) : void()), ...);
  }
}

}  // namespace

GYRE_KERNEL(gyre_row_sums_at_points, kSumAtPoints) { sum_rows<AtPoints>(args); }
GYRE_KERNEL(gyre_row_sums_on_lines, kSumOnLines) { sum_rows<OnLines<1>>(args); }
GYRE_KERNEL(gyre_row_sums_along_lines, kSumAlongLines) {
  static_assert(kMostPointsAtOnce == 3);
  sum_rows<OnLines<1>, OnLines<2>, OnLines<3>>(args);
}

}  // namespace gyre::kernels
