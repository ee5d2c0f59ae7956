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
  Jit::Kernel* kernel = nullptr;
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

void launch_compiled(Queue& queue, Driver::Function function, const RowSum& rows,
                     uint64_t* totals) {
  // More turns mean fewer atomic additions, so take as many as still fill the card.
  constexpr size_t kCellsInFlight = size_t{1} << 19;
  const size_t n_turns = std::clamp<size_t>(n_cells(rows) / kCellsInFlight, 1, 8);
  const kernels::SumFrame frame{rows, static_cast<uint32_t>(n_turns), totals};
  const size_t n_warps = rows.n_points * divide_up(rows.row_weights.size, 32 * n_turns);
  queue.launch(function, divide_up(32 * n_warps, kPieceThreads), kPieceThreads, 0,
               std::as_bytes(std::span(&frame, 1)));
}

}  // namespace

std::unique_ptr<Program> GpuOps::prepare_sum(tape::Tape tape) {
  auto program = std::make_unique<SumProgram>(std::move(tape));
  program->steps = queue_.send(encode_steps(program->tape(), program->n_slots));
  return program;
}

// All are requested before any is waited for.
std::vector<Driver::Function> GpuOps::compiled_sums(std::span<const ProgramSum> sums) {
  const auto deserves_compiling = [&](const ProgramSum& sum) {
    return n_cells(sum.rows) >> options_.log_least_compiled_cells != 0 &&
           sum.program->tape().instructions.size() <= options_.max_piece_cost;
  };
  for (const ProgramSum& sum : sums) {
    auto& program = dynamic_cast<SumProgram&>(*sum.program);
    if (jit_ && deserves_compiling(sum) && program.kernel == nullptr) {
      program.kernel = &jit_->request(sum_source(program.tape()));
    }
  }
  std::vector<Driver::Function> functions(sums.size());
  for (size_t i = 0; i < sums.size(); ++i) {
    if (!deserves_compiling(sums[i])) continue;
    Jit::Kernel* kernel = dynamic_cast<SumProgram&>(*sums[i].program).kernel;
    if (jit_) functions[i] = jit_->function(*kernel, kPieceEntry, options_.waits_for_jit);
    if (functions[i] == nullptr) ++n_interpreted_pieces_;
  }
  return functions;
}

std::vector<Quartic> GpuOps::sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                      size_t n_totals) {
  const bool at_points = form == RowForm::kAtPoints;
  const std::vector<Driver::Function> functions =
      at_points ? compiled_sums(sums) : std::vector<Driver::Function>(sums.size());

  // The longest tapes start first, so that the short ones fill in beside them.
  std::vector<const ProgramSum*> interpreted;
  for (size_t i = 0; i < sums.size(); ++i) {
    if (functions[i] == nullptr) interpreted.push_back(&sums[i]);
  }
  std::ranges::stable_sort(interpreted, std::greater(), [](const ProgramSum* sum) {
    return sum->program->tape().instructions.size();
  });
  JobBuilder<kernels::SumJob> jobs;
  uint32_t n_slots = 0;
  for (const ProgramSum* sum : interpreted) {
    const auto& program = dynamic_cast<const SumProgram&>(*sum->program);
    n_slots = std::max(n_slots, program.n_slots);
    jobs.add({sum->rows, program.steps.data(), program.tape().instructions.size()},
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
  for (size_t i = 0; i < sums.size(); ++i) {
    if (functions[i] != nullptr) launch_compiled(queue_, functions[i], sums[i].rows, totals);
  }
  return queue_.receive_reduced<Quartic>(totals, n_totals);
}

}  // namespace gyre::gpu
