#include <algorithm>
#include <bit>
#include <cstring>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/pieces.hpp"
#include "gyre/kernels/interpreter.hpp"

namespace gyre::gpu {
namespace {

class GpuProgram final : public Program {
 public:
  using Program::Program;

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

std::vector<kernels::BoundInput> bound_inputs(const tape::Tape& tape, const ProgramRun& run) {
  std::vector<kernels::BoundInput> inputs;
  inputs.reserve(tape.inputs.size());
  for (const auto [column, offset] : tape.inputs) inputs.push_back({run.columns[column], offset});
  return inputs;
}

}  // namespace

std::unique_ptr<Program> GpuOps::prepare(tape::Tape tape, uint32_t log_rows) {
  auto program = std::make_unique<GpuProgram>(std::move(tape));
  program->instructions = queue_.send(program->tape().instructions);
  program->operands = queue_.send(program->tape().operands);
  program->deserves_compiling = log_rows >= options_.log_least_compiled_rows;
  if (jit_ && program->deserves_compiling) {
    program->pieces = cut_into_pieces(program->tape(), options_.max_piece_cost);
    for (Piece& piece : program->pieces) {
      program->kernels.push_back(&jit_->request(std::exchange(piece.source, {})));
    }
  }
  return program;
}

void GpuOps::run(Program& program, const ProgramRun& run) {
  const auto& prepared = dynamic_cast<GpuProgram&>(program);
  const tape::Tape& tape = program.tape();
  std::vector<Step> steps;
  for (size_t i = 0; jit_ && i < prepared.pieces.size(); ++i) {
    const Piece& piece = prepared.pieces[i];
    steps.push_back({jit_->function(*prepared.kernels[i], kPieceEntry, options_.waits_for_jit),
                     piece_arguments(piece, run), piece.begin, piece.end});
  }
  if (steps.empty()) steps.push_back({.end = tape.instructions.size()});

  const size_t n_interpreted = std::ranges::count(steps, nullptr, &Step::function);
  Buffer<kernels::BoundInput> inputs;
  Buffer<M31> uniforms;
  if (n_interpreted > 0) {
    inputs = queue_.send(bound_inputs(tape, run));
    uniforms = queue_.send(run.uniforms);
    if (prepared.deserves_compiling) n_interpreted_pieces_ += n_interpreted;
  }

  const size_t n_slots = n_interpreted > 0 || steps.size() > 1 ? tape.n_slots : 0;
  const size_t most_rows = n_slots == 0 ? run.n_rows : options_.max_slot_bytes / 4 / n_slots;
  const auto n_rows =
      static_cast<uint32_t>(std::bit_floor(std::clamp<size_t>(most_rows, 1, run.n_rows)));
  Matrix slots(pool_, n_slots, floor_log2(n_rows));
  for (uint32_t done = 0; done < run.n_rows; done += n_rows) {
    const kernels::TapeFrame frame{run.first_row + done, n_rows, run.log_step, slots.view(),
                                   run.out};
    for (Step& step : steps) {
      if (step.function == nullptr) {
        queue_.launch_threads(
            kernels::kInterpret, n_rows,
            {frame, prepared.instructions.data() + step.begin, step.end - step.begin,
             prepared.operands.data(), inputs.data(), uniforms.data()});
      } else {
        std::memcpy(step.args.data(), &frame, sizeof frame);
        queue_.launch(step.function, (n_rows + kPieceThreads - 1) / kPieceThreads, kPieceThreads, 0,
                      step.args);
      }
    }
  }
}

}  // namespace gyre::gpu
