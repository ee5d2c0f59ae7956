// From a graph to a tape: drops what no output needs, moves what is the same on every row into the
// setup, and reuses slots by liveness.

#include <algorithm>

#include "gyre/air/tape/graph.hpp"

namespace gyre::tape {

class Graph::Lowering {
 public:
  explicit Lowering(const Graph& graph)
      : nodes_(graph.nodes_), last_user_(nodes_.size(), kUnused), homes_(nodes_.size()) {
    tape_.field = graph.field_;
    tape_.n_parameters = graph.n_parameters_;
    tape_.n_outputs = graph.n_outputs_;
  }

  Tape run() && {
    find_last_users();
    // Constants go first, since the other uniforms are numbered after them.
    for (uint32_t id = 0; id < nodes_.size(); ++id) {
      if (last_user_[id] != kUnused && nodes_[id]->kind == Kind::kConstant) {
        homes_[id] = {Place::kUniform, static_cast<uint32_t>(tape_.constants.size())};
        tape_.constants.push_back(word_of(tape_.field, nodes_[id]->payload));
      }
    }
    for (uint32_t id = 0; id < nodes_.size(); ++id) {
      if (last_user_[id] != kUnused) place(id);
    }
    return std::move(tape_);
  }

 private:
  // Node 0 is a constant, so it is nobody's user.
  static constexpr uint32_t kUnused = 0;

  void find_last_users() {
    for (auto id = static_cast<uint32_t>(nodes_.size()); id-- > 0;) {
      if (nodes_[id]->opcode == Opcode::kStore) last_user_[id] = id;
      if (last_user_[id] == kUnused) continue;
      for (const uint32_t operand : nodes_[id]->operands) {
        last_user_[operand] = std::max(last_user_[operand], id);
      }
    }
  }

  void place(uint32_t id) {
    const Node& node = *nodes_[id];
    if (node.kind == Kind::kParameter) {
      homes_[id] = {Place::kUniform, static_cast<uint32_t>(tape_.constants.size()) + node.payload};
    } else if (node.kind == Kind::kInput) {
      homes_[id] = {Place::kInput, static_cast<uint32_t>(tape_.inputs.size())};
      tape_.inputs.push_back({node.payload, node.offset});
    } else if (node.kind == Kind::kOperation) {
      emit(id);
    }
  }

  void emit(uint32_t id) {
    const Node& node = *nodes_[id];
    Instruction instruction{node.opcode, node.payload, static_cast<uint32_t>(tape_.operands.size()),
                            static_cast<uint32_t>(node.operands.size())};
    bool is_uniform = node.opcode != Opcode::kStore;
    for (const uint32_t operand : node.operands) {
      tape_.operands.push_back(homes_[operand]);
      is_uniform = is_uniform && homes_[operand].place == Place::kUniform;
    }
    if (is_uniform) {
      instruction.destination =
          static_cast<uint32_t>(tape_.constants.size() + tape_.n_parameters + tape_.setup.size());
      homes_[id] = {Place::kUniform, instruction.destination};
      tape_.setup.push_back(instruction);
      return;
    }
    if (node.opcode != Opcode::kStore) {
      instruction.destination = take_slot();
      homes_[id] = {Place::kSlot, instruction.destination};
    }
    tape_.instructions.push_back(instruction);
    for (const uint32_t operand : node.operands) {
      if (homes_[operand].place == Place::kSlot && last_user_[operand] == id) {
        free_slots_.push_back(homes_[operand].index);
        last_user_[operand] = kUnused;  // An operand may appear twice.
      }
    }
  }

  // The slot freed last is the likeliest to be in cache.
  uint32_t take_slot() {
    if (free_slots_.empty()) return tape_.n_slots++;
    const uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  const std::vector<const Node*>& nodes_;
  std::vector<uint32_t> last_user_;
  std::vector<Operand> homes_;
  std::vector<uint32_t> free_slots_;
  Tape tape_;
};

Tape Graph::lower() const { return Lowering(*this).run(); }

}  // namespace gyre::tape
