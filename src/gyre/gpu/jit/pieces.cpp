#include "gyre/gpu/jit/pieces.hpp"

#include <set>

#include "gyre/gpu/jit/source_writer.hpp"

namespace gyre::gpu {
namespace {

using tape::Instruction;
using tape::Opcode;
using tape::Operand;
using tape::Place;

// CUDA allows 4 KiB of arguments, of which the frame takes some.
constexpr size_t kMostArgumentBytes = 4096 - 128;

// For each position, how many values a cut there would send through memory.
std::vector<ptrdiff_t> count_live_values(const std::vector<size_t>& last_reader) {
  std::vector<ptrdiff_t> live(last_reader.size() + 1);
  for (size_t i = 0; i < last_reader.size(); ++i) {
    ++live[i + 1];
    --live[last_reader[i] + 1];
  }
  for (size_t i = 1; i < live.size(); ++i) live[i] += live[i - 1];
  return live;
}

size_t cost_of(const Instruction& instruction) {
  constexpr size_t kProductsInInverse = 37;
  if (instruction.opcode == Opcode::kInverse) return kProductsInInverse;
  return std::max<size_t>(1, instruction.n_operands / 2);
}

size_t find_end(const tape::Tape& tape, size_t begin, size_t max_cost,
                const std::vector<ptrdiff_t>& live) {
  std::set<uint32_t> columns;
  std::set<uint32_t> uniforms;
  size_t cost = 0;
  size_t end = begin;
  for (; end < tape.instructions.size(); ++end) {
    for (const Operand& operand : tape.operands_of(tape.instructions[end])) {
      if (operand.place == Place::kInput) columns.insert(tape.inputs[operand.index].column);
      if (operand.place == Place::kUniform) uniforms.insert(operand.index);
    }
    cost += cost_of(tape.instructions[end]);
    const bool is_full =
        cost > max_cost || 8 * columns.size() + 4 * uniforms.size() > kMostArgumentBytes;
    if (is_full && end > begin) break;
  }
  if (end == tape.instructions.size()) return end;
  size_t best = end;
  for (size_t cut = end; cut > end - (end - begin) / 3; --cut) {
    if (live[cut] < live[best]) best = cut;
  }
  return best;
}

}  // namespace

std::vector<Piece> cut_into_pieces(const tape::Tape& tape, size_t max_cost) {
  const std::vector<size_t> last_reader = tape::find_last_readers(tape);
  const std::vector<ptrdiff_t> live = count_live_values(last_reader);
  std::vector<Piece> pieces;
  for (size_t begin = 0; begin < tape.instructions.size(); begin = pieces.back().end) {
    pieces.push_back({begin, find_end(tape, begin, max_cost, live)});
    write_piece(tape, last_reader, pieces.back());
  }
  return pieces;
}

}  // namespace gyre::gpu
