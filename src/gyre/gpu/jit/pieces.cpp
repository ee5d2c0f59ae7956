#include "gyre/gpu/jit/pieces.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "gyre/base/parallel.hpp"
#include "gyre/base/utility.hpp"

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

// Writes the arithmetic, in a type F. Each kind of kernel says where the values come from.
class BodyWriter : public Polymorphic {
 public:
  explicit BodyWriter(const tape::Tape& tape) : tape_(tape) {}

 protected:
  const tape::Tape& tape() const { return tape_; }
  const std::string& body() const { return body_; }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(body_), format, std::forward<Args>(args)...);
    body_ += '\n';
  }

  // Returns the name of its result, or of what it stores.
  std::string write(const Instruction& instruction) {
    std::vector<std::string> in;
    for (const Operand& operand : tape_.operands_of(instruction)) in.push_back(read(operand));
    if (instruction.opcode == Opcode::kStore) return in[0];
    return slots_[instruction.destination] = define(expression(instruction.opcode, in));
  }

 private:
  // Each of these gives an expression for a word.
  virtual std::string input(const tape::Input& input) = 0;
  virtual std::string uniform(uint32_t index) = 0;

  std::string define(const std::string& expression) {
    line("const F v{} = {};", n_values_, expression);
    return fmt::format("v{}", n_values_++);
  }

  std::string read(const Operand& operand) {
    if (operand.place == Place::kUniform) {
      const bool is_constant = operand.index < tape_.constants.size();
      return fmt::format("F{{{}}}", is_constant ? std::to_string(tape_.constants[operand.index])
                                                : uniform(operand.index));
    }
    std::string& name = (operand.place == Place::kSlot ? slots_ : inputs_)[operand.index];
    if (!name.empty()) return name;
    if (operand.place == Place::kSlot) {  // An earlier piece wrote it.
      return name = define(fmt::format("{{frame.slots.column({})[index]}}", operand.index));
    }
    return name = define("{" + input(tape_.inputs[operand.index]) + "}");
  }

  std::string expression(Opcode opcode, const std::vector<std::string>& in) {
    if (opcode == Opcode::kAdd) return in[0] + " + " + in[1];
    if (opcode == Opcode::kSub) return in[0] + " - " + in[1];
    // M31 doubles the second factor, and constants come first.
    if (opcode == Opcode::kMul) return in[1] + " * " + in[0];
    if (opcode == Opcode::kInverse) return "inverse(" + in[0] + ")";
    const std::string sum = fmt::format("s{}", n_values_);
    line("F::Sum {}({});", sum, in[0]);
    for (size_t i = 1; i < in.size(); i += 2) {
      if (i % 8 == 1 && i > 1) line("{}.make_room();", sum);
      line("{}.add({}, {});", sum, in[i], in[i + 1]);
    }
    return sum + ".total()";
  }

  const tape::Tape& tape_;
  std::string body_;
  size_t n_values_ = 0;
  std::map<uint32_t, std::string> slots_;
  std::map<uint32_t, std::string> inputs_;
};

class PieceWriter final : public BodyWriter {
 public:
  PieceWriter(const tape::Tape& tape, Piece& piece) : BodyWriter(tape), piece_(piece) {}

  std::string source(const std::vector<size_t>& last_reader) {
    for (size_t i = piece_.begin; i < piece_.end; ++i) {
      const Instruction& instruction = tape().instructions[i];
      const std::string value = write(instruction);
      if (instruction.opcode == Opcode::kStore) {
        line("tape::output_column(frame.out, {}U, {})[row] = {}.value;", tape().outputs_per_block,
             instruction.destination, value);
      } else if (last_reader[i] >= piece_.end) {
        // Whatever the slot held before has been read by now.
        line("frame.slots.column({})[index] = {}.value;", instruction.destination, value);
      }
    }
    return fmt::format(kTemplate, tape().field == Field::kM31 ? "M31" : "BabyBear",
                       std::max<size_t>(piece_.columns.size(), 1),
                       std::max<size_t>(piece_.uniforms.size(), 1), kPieceEntry, kPieceThreads,
                       body());
  }

 private:
  static constexpr const char* kTemplate = R"(#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/tape_frame.hpp"
#include "gyre/math/instruction.hpp"
namespace gyre::kernels {{
using F = {};
struct Args {{ TapeFrame frame; const uint32_t* columns[{}]; uint32_t uniforms[{}]; }};
GYRE_ENTRY({}, Args, {}, 4) {{
const TapeFrame& frame = args.frame;
const auto index = static_cast<uint32_t>(global_index());
if (index >= frame.n_rows) return;
const uint32_t row = frame.first_row + index;
{}}}
}}
)";

  static size_t argument(std::map<uint32_t, size_t>& positions, std::vector<uint32_t>& list,
                         uint32_t item) {
    const auto [entry, is_new] = positions.try_emplace(item, list.size());
    if (is_new) list.push_back(item);
    return entry->second;
  }

  std::string input(const tape::Input& input) override {
    return fmt::format("load_read_only(args.columns[{}] + {})",
                       argument(columns_, piece_.columns, input.column), row_at(input.offset));
  }

  std::string uniform(uint32_t index) override {
    return fmt::format("args.uniforms[{}]", argument(uniforms_, piece_.uniforms, index));
  }

  std::string row_at(int32_t offset) {
    if (offset == 0) return "row";
    const auto [entry, is_new] = shifted_rows_.try_emplace(offset, shifted_rows_.size());
    if (is_new) {
      line("const uint32_t row{} = frame.row_at(kFieldOf<F>, index, {});", entry->second, offset);
    }
    return fmt::format("row{}", entry->second);
  }

  Piece& piece_;
  std::map<int32_t, size_t> shifted_rows_;
  std::map<uint32_t, size_t> columns_;
  std::map<uint32_t, size_t> uniforms_;
};

class SumWriter final : public BodyWriter {
 public:
  using BodyWriter::BodyWriter;

  std::string function(size_t number) {
    for (const Instruction& instruction : tape().instructions) {
      const std::string value = write(instruction);
      if (instruction.opcode != Opcode::kStore) continue;
      line("sum.add({}, output_weight(constants.output_weights, {}));", value,
           instruction.destination);
      if (instruction.destination % 4 == 3) line("sum.make_room();");
    }
    return fmt::format(kTemplate, number, body());
  }

 private:
  // Inlined into the loop over rows, the body would have all its weights hoisted into registers.
  static constexpr const char* kTemplate = R"(
GYRE_CALLED Quartic evaluate{}(const uint32_t* cells, uint32_t stride, TapeConstants constants) {{
QuarticSum sum;
{}return sum.total();
}}
)";

  std::string input(const tape::Input& input) override {
    return fmt::format("load_read_only(cells + size_t{{{}}} * stride)", input.column);
  }

  std::string uniform(uint32_t index) override {
    return fmt::format("constants.uniforms[{}]", index);
  }
};

}  // namespace

std::vector<Piece> cut_into_pieces(const tape::Tape& tape, size_t max_cost) {
  const std::vector<size_t> last_reader = tape::find_last_readers(tape);
  const std::vector<ptrdiff_t> live = count_live_values(last_reader);
  std::vector<Piece> pieces;
  for (size_t begin = 0; begin < tape.instructions.size(); begin = pieces.back().end) {
    pieces.push_back({begin, find_end(tape, begin, max_cost, live)});
  }
  // Even a kernel that is cached is found by its source.
  in_parallel(pieces.size(), [&](size_t i) {
    pieces[i].source = PieceWriter(tape, pieces[i]).source(last_reader);
  });
  return pieces;
}

std::string sum_source(std::span<const tape::Tape* const> tapes) {
  constexpr const char* kTemplate = R"(#include "gyre/kernels/compiled_sum.hpp"
namespace gyre::kernels {{
using F = BabyBear;
{}GYRE_ENTRY({}, SumFrame, {}, 5) {{ sum_compiled<{}>(args); }}
}}
)";
  std::string functions;
  std::string names;
  for (size_t i = 0; i < tapes.size(); ++i) {
    functions += SumWriter(*tapes[i]).function(i);
    names += fmt::format("{}evaluate{}", i == 0 ? "" : ", ", i);
  }
  return fmt::format(kTemplate, functions, kPieceEntry, kPieceThreads, names);
}

}  // namespace gyre::gpu
