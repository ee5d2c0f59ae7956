#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/row_programs.hpp"

namespace gyre::kernels {
namespace {

using witness::Fault;
using witness::Opcode;
using witness::RowSlots;
using witness::Step;

// NOLINTBEGIN(readability-static-definition-in-anonymous-namespace): the macro serves both scopes.
GYRE_CALLED bool run_felt(Opcode opcode, const uint16_t* places, uint32_t* slots) {
  return witness::run_felt_step(opcode, places, {slots, kRowsInWarp});
}

GYRE_CALLED bool run_wide(Opcode opcode, uint32_t n, const uint16_t* places, uint32_t* slots) {
  return witness::run_wide_step(opcode, n, places, {slots, kRowsInWarp});
}
// NOLINTEND(readability-static-definition-in-anonymous-namespace)

// All threads take the same path, so the decoding costs time but no divergence.
class Row {
 public:
  GYRE_DEVICE Row(const RowProgramArgs& args, uint32_t index, uint32_t* slots)
      : args_(args), index_(index), slots_{slots, kRowsInWarp} {}

  GYRE_DEVICE void run(const Step& step) {
    const uint32_t a = slots_[step.operands[0]];
    const uint32_t b = slots_[step.operands[1]];
    uint32_t& result = slots_[step.destination];
    if (step.opcode == Opcode::kFieldDot) {
      ProductSum sum;
      sum.add(M31{a}, M31{b});
      GYRE_UNROLL
      for (uint32_t k = 2; k < 2 * witness::kMostProducts; k += 2) {
        // Unused operands are slot 0, so the loads need no branch.
        const uint32_t factor = slots_[step.operands[k]];
        sum.add(M31{k < step.n_operands ? factor : 0}, M31{slots_[step.operands[k + 1]]});
      }
      result = sum.total().value;
      return;
    }
    if (step.opcode >= Opcode::kRead) return run_effect(step, a, b);
    const bool is_done = with_word_function(step, [&](auto function) {
      result = function(a, b, slots_[step.operands[2]]);
      return true;
    });
    if (!is_done) run_other(step, a, b, result);
  }

  GYRE_DEVICE void report() const {
    if (fault_.cause == Fault::Cause::kNone) return;
    atomic_min(args_.frame.fault, args_.frame.code_of(index_, fault_));
  }

 private:
  GYRE_DEVICE bool check(bool holds, Fault::Cause cause, uint32_t subject = 0) {
    if (!holds && fault_.cause == Fault::Cause::kNone) fault_ = {cause, subject};
    return holds;
  }

  GYRE_DEVICE void run_effect(const Step& step, uint32_t a, uint32_t b) {
    const uint32_t subject = step.immediates[0];
    if (step.opcode == Opcode::kStore) {
      check(a < M31::kModulus, Fault::Cause::kNotCanonical, subject);
      args_.frame.out.column(subject)[index_] = a;
      return;
    }
    if (step.opcode == Opcode::kRequire) {
      check(a != 0, Fault::Cause::kRequirement);
      return;
    }
    const witness::BoundArray array = args_.arrays[subject];
    const bool acts = b != 0 && (step.opcode == Opcode::kRead || args_.frame.has_effects) &&
                      check(a < array.n_records, Fault::Cause::kNoRecord, subject);
    uint32_t* const word = array.at(acts ? a : 0, step.immediates[1]);
    if (step.opcode == Opcode::kRead) {
      slots_[step.destination] = acts ? load_read_only(word) : 0;
    } else if (acts && step.opcode == Opcode::kCount) {
      count_together(word);
    } else if (acts) {
      *word = slots_[step.operands[2]];
    }
  }

  GYRE_DEVICE void run_other(const Step& step, uint32_t a, uint32_t b, uint32_t& result) {
    const uint32_t immediate = step.immediates[0];
    switch (step.opcode) {
      case Opcode::kParameter: result = args_.parameters[immediate]; return;
      case Opcode::kRow: result = args_.frame.first_row + index_; return;
      case Opcode::kFieldInverse: result = inverse(M31{a}).value; return;
      case Opcode::kJoin:
        check(witness::bits_beyond_join(a, b, immediate) == 0, Fault::Cause::kTooWide);
        result = a << immediate | b;
        return;
      default:
        const uint16_t* places = args_.places + immediate;
        check(is_felt_step(step.opcode)
                  ? run_felt(step.opcode, places, slots_.first)
                  : run_wide(step.opcode, step.n_operands / 2, places, slots_.first),
              Fault::Cause::kDivisor);
    }
  }

  const RowProgramArgs& args_;
  uint32_t index_;
  RowSlots slots_;
  Fault fault_{};
};

}  // namespace

// Few warps fit a multiprocessor, so none may wait for a step: each batch of them is fetched while
// the one before it runs, and each step is read while the one before it does.
GYRE_KERNEL(gyre_row_programs_run, kRunRowProgram) {
  const uint32_t lane = thread_index() % kRowsInWarp;
  uint32_t* const words =
      shared_words() + thread_index() / kRowsInWarp * words_of_warp(args.n_slots);
  Step* const batch = reinterpret_cast<Step*>(words);
  const auto index = static_cast<uint32_t>(global_index());
  Row row(args, index, words + kRowsInWarp * kWordsInStep + lane);

  Step fetched = lane < args.n_steps ? args.steps[lane] : Step{};
  for (uint32_t first = 0; first < args.n_steps; first += kRowsInWarp) {
    sync_warp();
    batch[lane] = fetched;
    sync_warp();
    const uint32_t n_left = args.n_steps - first;
    if (kRowsInWarp + lane < n_left) fetched = args.steps[first + kRowsInWarp + lane];
    if (index >= args.frame.n_rows) continue;
    Step next = batch[0];
    GYRE_KEEP_ROLLED
    for (uint32_t i = 1, end = n_left < kRowsInWarp ? n_left : kRowsInWarp; i <= end; ++i) {
      const Step step = next;
      next = batch[i % kRowsInWarp];
      row.run(step);
    }
  }
  row.report();
}

}  // namespace gyre::kernels
