// Runs tapes whose outputs are summed over the rows. They share one launch of the interpreter,
// except those that have so many base-field rows that compiling pays.

#include "gyre/kernels/row_sums.hpp"

#include <algorithm>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/jit/pieces.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/compiled_sum.hpp"

namespace gyre::gpu {
namespace {

using kernels::Source;
using kernels::SumStep;

class SumProgram final : public Program {
 public:
  using Program::Program;

  Buffer<SumStep> steps;
  uint32_t n_slots = 0;  // Those that the steps write.
  uint64_t number = 0;   // Unlike its address, no later program has it.
  // The kernels of the bundles that begin with it, by their programs' numbers.
  std::map<std::vector<uint64_t>, Jit::Kernel*> bundles;
};

// A value that is only read while it is the last result takes no slot.
std::vector<SumStep> encode_steps(const tape::Tape& tape, uint32_t& n_slots) {
  std::vector<SumStep> steps;
  std::vector<size_t> writer(tape.n_slots);
  size_t last_result = 0;
  const auto encode = [&](const tape::Operand& operand) {
    const auto pack = [](Source source, uint32_t index) {
      return static_cast<uint32_t>(source) << kernels::kSourceShift | index;
    };
    if (operand.place == tape::Place::kUniform) return pack(Source::kUniform, operand.index);
    if (operand.place == tape::Place::kInput) {
      return pack(Source::kColumn, tape.inputs[operand.index].column);
    }
    if (writer[operand.index] == last_result) return pack(Source::kLastResult, 0);
    steps[writer[operand.index]].destination = operand.index;
    n_slots = std::max(n_slots, operand.index + 1);
    return pack(Source::kSlot, operand.index);
  };
  for (const tape::Instruction& instruction : tape.instructions) {
    const std::span<const tape::Operand> operands = tape.operands_of(instruction);
    if (instruction.opcode == tape::Opcode::kStore) {
      steps.push_back({instruction.opcode, instruction.destination, encode(operands[0])});
      continue;
    }
    SumStep step{instruction.opcode, kernels::kNoSlot, encode(operands[0]), encode(operands[1])};
    if (step.opcode == tape::Opcode::kMul && operands[0].place == tape::Place::kUniform) {
      std::swap(step.left, step.right);
    }
    writer[instruction.destination] = last_result = steps.size();
    steps.push_back(step);
  }
  steps.emplace_back();
  return steps;
}

size_t n_cells(const RowSum& rows) { return rows.n_points * rows.row_weights.size; }

SumProgram& program_of(const ProgramSum& sum) { return dynamic_cast<SumProgram&>(*sum.program); }
size_t cost_of(const ProgramSum& sum) { return sum.program->tape().instructions.size(); }

// Neighbouring sums that add the same rows to the same totals, and share a compiled kernel.
struct Bundle {
  std::span<const ProgramSum> sums;
  size_t cost = 0;
  Jit::Kernel* kernel = nullptr;
  Driver::Function function = nullptr;  // Without one, they are interpreted.
};

// A kernel of several functions compiles faster than one function of that length.
std::vector<Bundle> bundles_of(std::span<const ProgramSum> sums, size_t max_piece_cost) {
  const auto can_join = [&](const Bundle& bundle, const ProgramSum& sum) {
    const RowSum& rows = bundle.sums[0].rows;
    return rows.first_total == sum.rows.first_total && rows.inputs == sum.rows.inputs &&
           rows.row_weights.data == sum.rows.row_weights.data &&
           bundle.sums.size() < kernels::kMostBundledTapes &&
           std::max(cost_of(bundle.sums[0]), cost_of(sum)) <= max_piece_cost &&
           bundle.cost + cost_of(sum) <= 2 * max_piece_cost;
  };
  std::vector<Bundle> bundles;
  for (const ProgramSum& sum : sums) {
    if (bundles.empty() || !can_join(bundles.back(), sum)) bundles.push_back({{&sum, 0}});
    Bundle& bundle = bundles.back();
    bundle.sums = {bundle.sums.data(), bundle.sums.size() + 1};
    bundle.cost += cost_of(sum);
  }
  return bundles;
}

Jit::Kernel& kernel_of(Jit& jit, std::span<const ProgramSum> bundle) {
  const auto number_of = [](const ProgramSum& sum) { return program_of(sum).number; };
  Jit::Kernel*& kernel = program_of(bundle[0]).bundles[map_vector(bundle, number_of)];
  if (kernel != nullptr) return *kernel;
  const auto tape_of = [](const ProgramSum& sum) { return &sum.program->tape(); };
  return *(kernel = &jit.request(sum_source(map_vector(bundle, tape_of))));
}

void launch_compiled(Queue& queue, const Bundle& bundle, uint64_t* totals) {
  const RowSum& rows = bundle.sums[0].rows;
  // More turns mean fewer atomic additions, so take as many as still fill the card.
  constexpr size_t kCellsInFlight = size_t{1} << 19;
  const size_t n_turns = std::clamp<size_t>(n_cells(rows) / kCellsInFlight, 1, 8);
  const size_t n_warps = rows.n_points * divide_up(rows.row_weights.size, 32 * n_turns);
  const size_t n_blocks = divide_up(32 * n_warps, kPieceThreads);
  kernels::SumFrame frame{rows, static_cast<uint32_t>(n_turns), static_cast<uint32_t>(n_blocks),
                          totals};
  std::ranges::transform(bundle.sums, frame.tapes, [](const ProgramSum& sum) {
    return kernels::TapeConstants{sum.rows.uniforms, sum.rows.output_weights};
  });
  queue.launch(bundle.function, n_blocks * bundle.sums.size(), kPieceThreads, 0,
               std::as_bytes(std::span(&frame, 1)));
}

}  // namespace

std::unique_ptr<Program> GpuOps::prepare_sum(tape::Tape tape) {
  auto program = std::make_unique<SumProgram>(std::move(tape));
  program->steps = queue_.send(encode_steps(program->tape(), program->n_slots));
  program->number = n_sum_programs_++;
  return program;
}

std::vector<Quartic> GpuOps::sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                      size_t n_totals) {
  const bool at_points = form == RowForm::kAtPoints;
  const auto deserves_compiling = [&](const Bundle& bundle) {
    return at_points && n_cells(bundle.sums[0].rows) >> options_.log_least_compiled_cells != 0 &&
           cost_of(bundle.sums[0]) <= options_.max_piece_cost;
  };
  // All are requested before any is waited for.
  std::vector<Bundle> bundles = bundles_of(sums, options_.max_piece_cost);
  for (Bundle& bundle : bundles) {
    if (jit_ && deserves_compiling(bundle)) bundle.kernel = &kernel_of(*jit_, bundle.sums);
  }
  std::vector<const ProgramSum*> interpreted;
  for (Bundle& bundle : bundles) {
    if (jit_ && bundle.kernel != nullptr) {
      bundle.function = jit_->function(*bundle.kernel, kPieceEntry, options_.waits_for_jit);
    }
    if (bundle.function != nullptr) continue;
    if (deserves_compiling(bundle)) ++n_interpreted_pieces_;
    for (const ProgramSum& sum : bundle.sums) interpreted.push_back(&sum);
  }

  // The longest tapes start first, so that the short ones fill in beside them.
  std::ranges::stable_sort(interpreted, std::greater(),
                           [](const ProgramSum* sum) { return cost_of(*sum); });
  JobBuilder<kernels::SumJob> jobs;
  uint32_t n_slots = 0;
  for (const ProgramSum* sum : interpreted) {
    const SumProgram& program = program_of(*sum);
    n_slots = std::max(n_slots, program.n_slots);
    jobs.add({sum->rows, program.steps.data(), cost_of(*sum)},
             sum->rows.n_points * divide_up(sum->rows.row_weights.size, at_points ? 128 : 32));
  }

  const auto [parcel, list, totals] =
      queue_.send_together(jobs.jobs(), std::vector<uint64_t>(4 * n_totals));
  const auto& kernel = at_points ? kernels::kSumAtPoints : kernels::kSumOnLines;
  const uint32_t n_shared = std::min({n_slots, options_.n_shared_slots, kernels::kMostSharedSlots});
  const size_t other_words = size_t{4} * kernel.n_threads * (n_slots - n_shared);
  const size_t most_blocks = divide_up(32 * jobs.n_tasks(), kernel.n_threads);
  // It is not rounded down to whole blocks, so that it never grows when fewer tapes are interpreted
  // than a plan assumed.
  const Buffer<uint32_t> other_slots(
      pool_, std::min(most_blocks * other_words, std::max(other_words, most_slot_bytes() / 4)));
  const size_t n_blocks = other_words == 0 ? most_blocks : other_slots.size() / other_words;
  queue_.launch_blocks(kernel, n_blocks,
                       {jobs.list(list), jobs.n_tasks(), n_shared, other_slots.data(), totals},
                       16 * kernel.n_threads * n_shared);
  for (const Bundle& bundle : bundles) {
    if (bundle.function != nullptr) launch_compiled(queue_, bundle, totals);
  }
  return queue_.receive_reduced<Quartic>(totals, n_totals);
}

}  // namespace gyre::gpu
