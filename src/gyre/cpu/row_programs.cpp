// Interprets row programs, a step at a time over a tile of rows.

#include <algorithm>
#include <mutex>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/row_tile.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/row_programs.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

using witness::Fault;
using witness::Opcode;
using witness::Step;

constexpr uint32_t kRows = RowTile::kRows;

// Fails each row for which `excess(a, b)` is not zero.
template <class Excess>
HWY_INLINE void check(RowTile& tile, const Step& step, Fault fault, Excess excess) {
  const uint32_t* a = tile.slot(step.operands[0]);
  const uint32_t* b = tile.slot(step.operands[1]);
  uint32_t any = 0;
#pragma omp simd reduction(| : any)
  for (size_t row = 0; row < kRows; ++row) any |= excess(a[row], b[row]);
  for (uint32_t row = 0; any != 0 && row < kRows; ++row) {
    if (excess(a[row], b[row]) != 0) tile.fail(row, fault);
  }
}

// A result may lie where an operand does, which is safe row by row.
template <class Function>
HWY_INLINE bool apply(const RowTile& tile, const Step& step, Function function) {
  const uint32_t* a = tile.slot(step.operands[0]);
  const uint32_t* b = tile.slot(step.operands[1]);
  const uint32_t* c = tile.slot(step.operands[2]);
  uint32_t* result = tile.slot(step.destination);
#pragma omp simd
  for (size_t row = 0; row < kRows; ++row) result[row] = function(a[row], b[row], c[row]);
  return true;
}

HWY_INLINE void run_field_step(const RowTile& tile, const Step& step) {
  for (size_t row = 0; row < kRows; row += Vector::kCount) {
    const auto operand = [&](size_t k) {
      return Vector::Element{Vector::load(tile.slot(step.operands[k]) + row)};
    };
    Vector::Sum sum;
    for (size_t k = 0; k + 1 < step.n_operands; k += 2) sum.add(operand(k), operand(k + 1));
    Vector::store((step.opcode == Opcode::kFieldDot ? sum.total() : inverse(operand(0))).value,
                  tile.slot(step.destination) + row);
  }
}

HWY_INLINE void run_step(RowTile& tile, const Step& step) {
  using Word = uint32_t;
  if (with_word_function(step, [&](auto function) { return apply(tile, step, function); })) return;
  const RowRun& run = tile.run();
  const uint32_t immediate = step.immediates[0];
  uint32_t* result = tile.slot(step.destination);
  switch (step.opcode) {
    case Opcode::kParameter: std::fill_n(result, kRows, run.parameters[immediate]); return;
    case Opcode::kRow:
      for (uint32_t row = 0; row < kRows; ++row)
        result[row] = run.frame.first_row + tile.first() + row;
      return;
    case Opcode::kJoin:
      check(tile, step, {Fault::Cause::kTooWide, 0},
            [=](Word a, Word b) { return witness::bits_beyond_join(a, b, immediate); });
      apply(tile, step, [=](Word a, Word b, Word) { return a << immediate | b; });
      return;
    case Opcode::kFieldDot:
    case Opcode::kFieldInverse: return run_field_step(tile, step);
    case Opcode::kRead: return tile.read(step);
    case Opcode::kCount: return tile.count(step);
    case Opcode::kWrite: return tile.write(step);
    case Opcode::kStore:
      check(tile, step, {Fault::Cause::kNotCanonical, immediate},
            [](Word a, Word) { return a < M31::kModulus ? 0U : 1U; });
      std::copy_n(tile.slot(step.operands[0]), tile.n_rows(),
                  run.frame.out.column(immediate) + tile.first());
      return;
    case Opcode::kRequire:
      return check(tile, step, {Fault::Cause::kRequirement, 0},
                   [](Word a, Word) { return a == 0 ? 1U : 0U; });
    default: return tile.compute_wide(step);
  }
}

HWY_FLATTEN void run_tile(RowTile& tile) {
  for (const Step& step : tile.run().code.steps) run_step(tile, step);
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(run_tile);

size_t row_scratch_words(const witness::Code& code) {
  return size_t{code.n_slots} * RowTile::kRows;
}

void CpuOps::write_rows(const RowRun& run) {
  const size_t n_tiles = divide_up(run.frame.n_rows, RowTile::kRows);
  const size_t tiles_in_task = std::clamp<size_t>(n_tiles / n_workers() / 8, 1, 64);
  const size_t n_words = row_scratch_words(run.code);
  const Buffer<uint32_t> slots(pool_, n_workers() * n_words);
  // Steps read slots that they do not use, and the rows past a short tile's.
  std::fill_n(slots.data(), slots.size(), 0);
  std::mutex mutex;
  parallel_for(divide_up(n_tiles, tiles_in_task), [&](size_t task, size_t worker) {
    for (size_t i = task * tiles_in_task; i < std::min(n_tiles, (task + 1) * tiles_in_task); ++i) {
      RowTile tile(run, static_cast<uint32_t>(i * RowTile::kRows), slots.data() + worker * n_words);
      HWY_DYNAMIC_DISPATCH(run_tile)(tile);
      if (tile.fault_code() == witness::RowFrame::kNoFault) continue;
      const std::scoped_lock lock(mutex);
      *run.frame.fault = std::min(*run.frame.fault, tile.fault_code());
    }
  });
}

}  // namespace gyre::cpu
#endif
