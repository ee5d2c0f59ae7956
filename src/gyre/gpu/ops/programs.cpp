// Runs tapes that store their outputs. Each piece of a tall table's tape runs compiled if its code
// is ready, and is interpreted otherwise. Short tables are always interpreted, several to a launch.

#include <algorithm>
#include <bit>
#include <cstring>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/jit/pieces.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/interpreter.hpp"

namespace gyre::gpu {
namespace {

class GpuProgram final : public Program {
 public:
  using Program::Program;

  void finish_compiling() override {
    for (Jit::Kernel* kernel : kernels) jit->function(*kernel, kPieceEntry, true);
  }

  Jit* jit = nullptr;
  // Without a compiler, or for a short table, there are none, and the whole tape is interpreted.
  std::vector<Piece> pieces;
  std::vector<Jit::Kernel*> kernels;
  bool deserves_compiling = false;
  // For the interpreter.
  Buffer<tape::Instruction> instructions;
  Buffer<tape::Operand> operands;
};

// One launch for each block of rows: a compiled piece, or some instructions to interpret.
struct Step {
  Driver::Function function = nullptr;
  std::vector<std::byte> args;  // A TapeFrame's room, then the piece's own.
  size_t begin = 0;
  size_t end = 0;
};

std::vector<std::byte> piece_arguments(const Piece& piece, const ProgramRun& run) {
  // As the piece's source declares them. Neither array can be empty.
  const size_t columns_at = sizeof(kernels::TapeFrame);
  const size_t uniforms_at = columns_at + 8 * std::max<size_t>(piece.columns.size(), 1);
  std::vector<std::byte> args(uniforms_at +
                              8 * (std::max<size_t>(piece.uniforms.size(), 1) / 2 + 1));
  for (size_t i = 0; i < piece.columns.size(); ++i) {
    std::memcpy(&args[columns_at + 8 * i], &run.columns[piece.columns[i]], 8);
  }
  for (size_t i = 0; i < piece.uniforms.size(); ++i) {
    std::memcpy(&args[uniforms_at + 4 * i], &run.uniforms[piece.uniforms[i]], 4);
  }
  return args;
}

// The work of one launch of the interpreter.
class Interpretation {
 public:
  void add(const ProgramRun& run, const kernels::TapeFrame& frame, size_t begin, size_t end) {
    const auto& program = dynamic_cast<const GpuProgram&>(*run.program);
    const tape::Tape& tape = program.tape();
    field_ = tape.field;
    jobs_.add({frame, program.instructions.data() + begin, end - begin, program.operands.data(),
               tape.outputs_per_block, inputs_.size(), uniforms_.size()},
              divide_up(frame.n_rows, kernels::kInterpretM31.n_threads));
    for (const auto [column, offset] : tape.inputs)
      inputs_.push_back({run.columns[column], offset});
    uniforms_.insert(uniforms_.end(), run.uniforms.begin(), run.uniforms.end());
  }

  void launch(Queue& queue) const {
    const auto [parcel, list, inputs, uniforms] =
        queue.send_together(jobs_.jobs(), inputs_, uniforms_);
    queue.launch_blocks(
        field_ == Field::kM31 ? kernels::kInterpretM31 : kernels::kInterpretBabyBear,
        jobs_.n_tasks(), {jobs_.list(list), inputs, uniforms});
  }

 private:
  Field field_ = Field::kM31;
  JobBuilder<kernels::InterpretJob> jobs_;
  std::vector<kernels::BoundInput> inputs_;
  std::vector<uint32_t> uniforms_;
};

size_t slot_words(const ProgramRun& run) {
  return size_t{run.program->tape().n_slots} * run.n_rows;
}

void interpret_together(Queue& queue, MemoryPool& pool, std::span<const ProgramRun* const> runs) {
  if (runs.empty()) return;
  size_t n_words = 0;
  for (const ProgramRun* run : runs) n_words += slot_words(*run);
  const Buffer<uint32_t> slots(pool, n_words);
  Interpretation interpretation;
  uint32_t* free_slots = slots.data();
  for (const ProgramRun* run : runs) {
    interpretation.add(
        *run, {run->first_row, run->n_rows, run->log_step, {free_slots, run->n_rows}, run->out}, 0,
        run->program->tape().instructions.size());
    free_slots += slot_words(*run);
  }
  interpretation.launch(queue);
}

}  // namespace

std::unique_ptr<Program> GpuOps::prepare(tape::Tape tape, uint32_t log_rows) {
  auto program = std::make_unique<GpuProgram>(std::move(tape));
  program->instructions = queue_.send(program->tape().instructions);
  program->operands = queue_.send(program->tape().operands);
  program->deserves_compiling = log_rows >= options_.log_least_compiled_rows;
  if (jit_ && program->deserves_compiling) {
    program->jit = &*jit_;
    program->pieces = cut_into_pieces(program->tape(), options_.max_piece_cost);
    for (Piece& piece : program->pieces) {
      program->kernels.push_back(&jit_->request(std::exchange(piece.source, {})));
    }
  }
  return program;
}

// Short tables share launches, as many as the slots' memory allows.
void GpuOps::run(std::span<const ProgramRun> runs) {
  std::vector<const ProgramRun*> batch;
  size_t n_bytes = 0;
  for (const ProgramRun& run : runs) {
    const size_t own_bytes = sizeof(uint32_t) * slot_words(run);
    if (dynamic_cast<GpuProgram&>(*run.program).deserves_compiling ||
        own_bytes > most_slot_bytes()) {
      run_in_steps(run);
      continue;
    }
    if (n_bytes + own_bytes > most_slot_bytes()) {
      interpret_together(queue_, pool_, std::exchange(batch, {}));
      n_bytes = 0;
    }
    batch.push_back(&run);
    n_bytes += own_bytes;
  }
  interpret_together(queue_, pool_, batch);
}

void GpuOps::run_in_steps(const ProgramRun& run) {
  const auto& prepared = dynamic_cast<GpuProgram&>(*run.program);
  const tape::Tape& tape = prepared.tape();
  std::vector<Step> steps;
  for (size_t i = 0; jit_ && i < prepared.pieces.size(); ++i) {
    const Piece& piece = prepared.pieces[i];
    steps.push_back({jit_->function(*prepared.kernels[i], kPieceEntry, options_.waits_for_jit),
                     piece_arguments(piece, run), piece.begin, piece.end});
  }
  if (steps.empty()) steps.push_back({.end = tape.instructions.size()});

  const size_t n_interpreted = std::ranges::count(steps, nullptr, &Step::function);
  if (prepared.deserves_compiling) n_interpreted_pieces_ += n_interpreted;

  const size_t n_slots = n_interpreted > 0 || steps.size() > 1 ? tape.n_slots : 0;
  const size_t most_rows = n_slots == 0 ? run.n_rows : most_slot_bytes() / 4 / n_slots;
  const auto n_rows =
      static_cast<uint32_t>(std::bit_floor(std::clamp<size_t>(most_rows, 1, run.n_rows)));
  Matrix slots(pool_, n_slots, floor_log2(n_rows));
  for (uint32_t done = 0; done < run.n_rows; done += n_rows) {
    const kernels::TapeFrame frame{run.first_row + done, n_rows, run.log_step, slots.view(),
                                   run.out};
    for (Step& step : steps) {
      if (step.function == nullptr) {
        Interpretation interpretation;
        interpretation.add(run, frame, step.begin, step.end);
        interpretation.launch(queue_);
      } else {
        std::memcpy(step.args.data(), &frame, sizeof frame);
        queue_.launch(step.function, divide_up(n_rows, kPieceThreads), kPieceThreads, 0, step.args);
      }
    }
  }
}

}  // namespace gyre::gpu
