#include "gyre/air/tape/graph.hpp"

#include <algorithm>

namespace gyre::tape {

size_t Graph::NodeHash::operator()(const Node& node) const {
  uint64_t hash = 0;
  const auto mix = [&hash](uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  };
  mix(static_cast<uint32_t>(node.kind) << 8 | static_cast<uint32_t>(node.opcode));
  mix(node.payload);
  mix(static_cast<uint32_t>(node.offset));
  std::ranges::for_each(node.operands, mix);
  return hash;
}

Graph::Graph(Field field) : field_(field) {
  constant(0);
  constant(1);
}

Value Graph::intern(Node node) {
  const auto [entry, is_new] =
      ids_.try_emplace(std::move(node), static_cast<uint32_t>(nodes_.size()));
  if (is_new) nodes_.push_back(&entry->first);
  return {this, entry->second};
}

Value Graph::operation(Opcode opcode, std::vector<uint32_t> operands) {
  return intern({.kind = Kind::kOperation, .opcode = opcode, .operands = std::move(operands)});
}

Value Graph::constant(uint32_t value) {
  return intern({.kind = Kind::kConstant, .payload = value});
}

Value Graph::parameter() { return intern({.kind = Kind::kParameter, .payload = n_parameters_++}); }

Value Graph::input(Input input) {
  return intern({.kind = Kind::kInput, .payload = input.column, .offset = input.offset});
}

Value Graph::add(Value a, Value b) {
  if (a.id > b.id) std::swap(a, b);
  return a.id == kZero ? b : operation(Opcode::kAdd, {a.id, b.id});
}

Value Graph::subtract(Value a, Value b) {
  return b.id == kZero ? a : operation(Opcode::kSub, {a.id, b.id});
}

Value Graph::multiply(Value a, Value b) {
  if (a.id > b.id) std::swap(a, b);
  if (a.id == kZero) return a;
  return a.id == kOne ? b : operation(Opcode::kMul, {a.id, b.id});
}

Value Graph::invert(Value a) { return operation(Opcode::kInverse, {a.id}); }

Value Graph::dot(Value start, std::span<const Product> products) {
  std::vector<uint32_t> operands{kZero};
  for (auto [a, b] : products) {
    if (a.id > b.id) std::swap(a, b);
    if (a.id == kOne) {
      start = add(start, b);
    } else if (a.id != kZero) {
      operands.insert(operands.end(), {a.id, b.id});
    }
  }
  if (operands.size() == 1) return start;
  if (operands.size() == 3) return add(start, multiply({this, operands[1]}, {this, operands[2]}));
  operands[0] = start.id;
  return operation(Opcode::kDot, std::move(operands));
}

void Graph::output(Value value) {
  intern({.kind = Kind::kOperation,
          .opcode = Opcode::kStore,
          .payload = n_outputs_++,
          .operands = {value.id}});
}

// From a graph to a tape: drops what no output needs, moves what is the same on every row into the
// setup, and reuses slots by liveness.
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
