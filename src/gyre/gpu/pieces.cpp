#include "gyre/gpu/pieces.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace gyre::gpu {
namespace {

using tape::Instruction;
using tape::Opcode;
using tape::Operand;
using tape::Place;

// CUDA allows 4 KiB of arguments, of which the frame takes some.
constexpr size_t kMostArgumentBytes = 4096 - 128;

// For each instruction, the last one that reads its result.
std::vector<size_t> find_last_readers(const tape::Tape& tape) {
  std::vector<size_t> last_reader(tape.instructions.size());
  std::vector<size_t> writer(tape.n_slots);
  for (size_t i = 0; i < tape.instructions.size(); ++i) {
    const Instruction& instruction = tape.instructions[i];
    last_reader[i] = i;
    for (const Operand& operand : tape.operands_of(instruction)) {
      if (operand.place == Place::kSlot) last_reader[writer[operand.index]] = i;
    }
    if (instruction.opcode != Opcode::kStore) writer[instruction.destination] = i;
  }
  return last_reader;
}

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

// No name from a user's file reaches the source: it is made of numbers alone.
class SourceWriter {
 public:
  SourceWriter(const tape::Tape& tape, Piece& piece) : tape_(tape), piece_(piece) {}

  void write(const std::vector<size_t>& last_reader) {
    for (size_t i = piece_.begin; i < piece_.end; ++i) {
      const Instruction& instruction = tape_.instructions[i];
      const std::string value = write_instruction(instruction);
      if (instruction.opcode == Opcode::kStore) {
        line("frame.out.column({})[row] = {}.value;", instruction.destination, value);
        continue;
      }
      slots_[instruction.destination] = value;
      // Whatever the slot held before has been read by now.
      if (last_reader[i] >= piece_.end) {
        line("frame.slots.column({})[index] = {}.value;", instruction.destination, value);
      }
    }
    piece_.source =
        fmt::format(kTemplate, std::max<size_t>(piece_.columns.size(), 1),
                    std::max<size_t>(piece_.uniforms.size(), 1), kPieceEntry, kPieceThreads, body_);
  }

 private:
  static constexpr const char* kTemplate = R"(#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/tape_frame.hpp"
namespace gyre::kernels {{
struct Args {{ TapeFrame frame; const uint32_t* columns[{}]; M31 uniforms[{}]; }};
GYRE_ENTRY({}, Args, {}, 4) {{
const TapeFrame& frame = args.frame;
const auto index = static_cast<uint32_t>(global_index());
if (index >= frame.n_rows) return;
const uint32_t row = frame.first_row + index;
{}}}
}}
)";

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  std::string define(const std::string& expression) {
    line("const M31 v{} = {};", n_values_, expression);
    return fmt::format("v{}", n_values_++);
  }

  static size_t argument(std::map<uint32_t, size_t>& positions, std::vector<uint32_t>& list,
                         uint32_t item) {
    const auto [entry, is_new] = positions.try_emplace(item, list.size());
    if (is_new) list.push_back(item);
    return entry->second;
  }

  std::string read(const Operand& operand) {
    if (operand.place == Place::kUniform) {
      if (operand.index < tape_.constants.size()) {
        return fmt::format("M31{{{}}}", tape_.constants[operand.index]);
      }
      return fmt::format("args.uniforms[{}]", argument(uniforms_, piece_.uniforms, operand.index));
    }
    std::string& name = (operand.place == Place::kSlot ? slots_ : inputs_)[operand.index];
    if (!name.empty()) return name;
    if (operand.place == Place::kSlot) {
      return name = define(fmt::format("{{frame.slots.column({})[index]}}", operand.index));
    }
    const auto [column, offset] = tape_.inputs[operand.index];
    return name = define(fmt::format("{{load_read_only(args.columns[{}] + {})}}",
                                     argument(columns_, piece_.columns, column), row_at(offset)));
  }

  std::string row_at(int32_t offset) {
    if (offset == 0) return "row";
    const auto [entry, is_new] = shifted_rows_.try_emplace(offset, shifted_rows_.size());
    if (is_new) line("const uint32_t row{} = frame.row_at(index, {});", entry->second, offset);
    return fmt::format("row{}", entry->second);
  }

  std::string write_instruction(const Instruction& instruction) {
    std::vector<std::string> in;
    for (const Operand& operand : tape_.operands_of(instruction)) in.push_back(read(operand));
    switch (instruction.opcode) {
      case Opcode::kAdd: return define(in[0] + " + " + in[1]);
      case Opcode::kSub: return define(in[0] + " - " + in[1]);
      // The second factor is doubled, and constants come first.
      case Opcode::kMul: return define(in[1] + " * " + in[0]);
      case Opcode::kInverse: return define("inverse(" + in[0] + ")");
      case Opcode::kStore: return in[0];
      case Opcode::kDot: break;
    }
    const std::string sum = fmt::format("s{}", n_values_);
    line("ProductSum {}({});", sum, in[0]);
    for (size_t i = 1; i < in.size(); i += 2) {
      if (i % 8 == 1 && i > 1) line("{}.make_room();", sum);
      line("{}.add({}, {});", sum, in[i], in[i + 1]);
    }
    return define(sum + ".total()");
  }

  const tape::Tape& tape_;
  Piece& piece_;
  std::string body_;
  size_t n_values_ = 0;
  std::map<uint32_t, std::string> slots_;
  std::map<uint32_t, std::string> inputs_;
  std::map<int32_t, size_t> shifted_rows_;
  std::map<uint32_t, size_t> columns_;
  std::map<uint32_t, size_t> uniforms_;
};

}  // namespace

std::vector<Piece> cut_into_pieces(const tape::Tape& tape, size_t max_cost) {
  const std::vector<size_t> last_reader = find_last_readers(tape);
  const std::vector<ptrdiff_t> live = count_live_values(last_reader);
  std::vector<Piece> pieces;
  for (size_t begin = 0; begin < tape.instructions.size(); begin = pieces.back().end) {
    pieces.push_back({begin, find_end(tape, begin, max_cost, live)});
    SourceWriter(tape, pieces.back()).write(last_reader);
  }
  return pieces;
}

}  // namespace gyre::gpu
