#include "gyre/kernels/row_sums.hpp"
#include "gyre/kernels/totals.hpp"

namespace gyre::kernels {
namespace {

using tape::Opcode;

// Four rows at one point.
class AtPoints {
 public:
  static constexpr uint32_t kRows = 4;

  GYRE_DEVICE AtPoints(const RowSum& rows, uint32_t point, size_t row)
      : cells_(rows.inputs + point * rows.step + row), column_stride_(rows.column_stride) {}

  GYRE_DEVICE Quartic input(uint32_t column) const {
    Quartic value;
    load_words<4>(value.coordinates, cells_ + column * column_stride_);
    return value;
  }

  GYRE_DEVICE static Quartic uniform(BabyBear x) { return {{x, x, x, x}}; }

  GYRE_DEVICE static Quartic multiply(const Quartic& a, const Quartic& b) {
    return {{a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]}};
  }

  GYRE_DEVICE void add_output(const Quartic& values, const Multiplier* weights, uint32_t output) {
    Quartic weight;
    load_words<4>(weight.coordinates, &weights[output].plain[0].value);
    GYRE_UNROLL
    for (uint32_t i = 0; i < kRows; ++i) sums_[i].add(values[i], weight);
    if (output % 4 != 3) return;
    GYRE_UNROLL
    for (QuarticSum& sum : sums_) sum.make_room();
  }

  GYRE_DEVICE Quartic total(uint32_t row) const { return sums_[row].total(); }

 private:
  const uint32_t* cells_;
  size_t column_stride_;
  QuarticSum sums_[kRows];
};

class OnLines {
 public:
  static constexpr uint32_t kRows = 1;

  GYRE_DEVICE OnLines(const RowSum& rows, uint32_t point, size_t row)
      : cells_(rows.inputs + 2 * row),
        column_stride_(rows.column_stride),
        plane_stride_(rows.step),
        point_(point) {}

  GYRE_DEVICE Quartic input(uint32_t column) const {
    Quartic zero;
    Quartic one;
    const uint32_t* cell = cells_ + column * column_stride_;
    GYRE_UNROLL
    for (int k = 0; k < 4; ++k, cell += plane_stride_) {
      BabyBear pair[2];
      load_words<2>(pair, cell);
      zero[k] = pair[0];
      one[k] = pair[1];
    }
    return line_at_point(zero, one, point_);
  }

  GYRE_DEVICE static Quartic uniform(BabyBear x) { return Quartic::from(x); }
  GYRE_DEVICE static Quartic multiply(const Quartic& a, const Quartic& b) { return a * b; }

  GYRE_DEVICE void add_output(const Quartic& value, const Multiplier* weights, uint32_t output) {
    Multiplier weight;
    load_words<4>(weight.wrapped, &weights[output].wrapped[0].value);
    load_words<4>(weight.plain, &weights[output].plain[0].value);
    sum_.add(value, weight);
    sum_.make_room();
  }

  GYRE_DEVICE Quartic total(uint32_t /*row*/) const { return sum_.total(); }

 private:
  const uint32_t* cells_;
  size_t column_stride_;
  size_t plane_stride_;
  uint32_t point_;
  QuarticSum sum_;
};

class Slots {
 public:
  GYRE_DEVICE explicit Slots(const RowSumArgs& args) : args_(args) {}

  GYRE_DEVICE Quartic read(uint32_t slot) const {
    Quartic value;
    if (slot < args_.n_shared_slots) {
      load_words<4>(value.coordinates, shared(slot));
    } else {
      load_words<4>(value.coordinates, other(slot));
    }
    return value;
  }

  GYRE_DEVICE void write(uint32_t slot, const Quartic& value) const {
    if (slot < args_.n_shared_slots) {
      store_words<4>(value.coordinates, shared(slot));
    } else if (slot != kNoSlot) {
      store_words<4>(value.coordinates, other(slot));
    }
  }

 private:
  GYRE_DEVICE static uint32_t* shared(uint32_t slot) {
    return shared_words() + 4 * (slot * kSumAtPoints.n_threads + thread_index());
  }
  GYRE_DEVICE uint32_t* other(uint32_t slot) const {
    const size_t n_threads = size_t{grid_size()} * block_size();
    return args_.other_slots + 4 * ((slot - args_.n_shared_slots) * n_threads + global_index());
  }

  const RowSumArgs& args_;
};

template <class Form>
GYRE_DEVICE Quartic weighted_rows(const SumJob& job, const Slots& slots, uint32_t point,
                                  size_t row) {
  Form form(job.rows, point, row);
  const uint32_t* uniforms = job.rows.uniforms;
  const Multiplier* weights = job.rows.output_weights;
  Quartic result{};
  const auto read = [&](uint32_t operand) {
    const auto source = static_cast<Source>(operand >> kSourceShift);
    const uint32_t index = operand & ((1U << kSourceShift) - 1);
    if (source == Source::kLastResult) return result;
    if (source == Source::kColumn) return form.input(index);
    return source == Source::kSlot ? slots.read(index) : Form::uniform(BabyBear{uniforms[index]});
  };

  const SumStep* end = job.steps + job.n_steps;
  SumStep ahead = *job.steps;
  for (const SumStep* next = job.steps + 1; next <= end; ++next) {
    const SumStep step = ahead;
    ahead = *next;
    const Quartic left = read(step.left);
    if (step.opcode == Opcode::kStore) {
      form.add_output(left, weights, step.destination);
      continue;
    }
    const Quartic right = read(step.right);
    if (step.opcode == Opcode::kAdd) {
      result = left + right;
    } else if (step.opcode == Opcode::kSub) {
      result = left - right;
    } else if (Form::kRows == 1 &&
               static_cast<Source>(step.right >> kSourceShift) == Source::kUniform) {
      result = left * right[0];
    } else {
      result = Form::multiply(left, right);
    }
    slots.write(step.destination, result);
  }

  Quartic total{};
  GYRE_UNROLL
  for (uint32_t i = 0; i < Form::kRows; ++i) {
    if (row + i < job.rows.row_weights.size)
      total += form.total(i) * job.rows.row_weights.at(row + i);
  }
  return total;
}

// Points vary fastest: they share their rows, and add to different totals.
template <class Form>
GYRE_DEVICE void sum_rows(const RowSumArgs& args) {
  const size_t n_warps = size_t{grid_size()} * block_size() / 32;
  for (size_t task = global_index() / 32; task < args.n_tasks; task += n_warps) {
    const Listed<SumJob>& listed = args.jobs.find(task);
    const SumJob& job = listed.job;
    const auto index = static_cast<uint32_t>(task - listed.first_task);
    const uint32_t point = index % job.rows.n_points;
    const size_t row = (size_t{index / job.rows.n_points} * 32 + thread_index() % 32) * Form::kRows;
    Quartic total{};
    if (row < job.rows.row_weights.size) total = weighted_rows<Form>(job, Slots(args), point, row);
    add_warp_total(total, args.totals + 4 * size_t{job.rows.first_total + point});
  }
}

}  // namespace

GYRE_KERNEL(gyre_row_sums_at_points, kSumAtPoints) { sum_rows<AtPoints>(args); }
GYRE_KERNEL(gyre_row_sums_on_lines, kSumOnLines) { sum_rows<OnLines>(args); }

}  // namespace gyre::kernels
