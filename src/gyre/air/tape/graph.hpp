#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gyre/air/tape/tape.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::tape {

class Graph;

// A handle with the operations of a field element, so that field code can write a tape.
struct Value {
  Graph* graph = nullptr;
  uint32_t id = 0;
};

using Product = std::pair<Value, Value>;

// Records operations, merging equal ones and dropping those with a zero or a one. The tape keeps
// their order, so make a value close to where it is used.
class Graph : public Immovable {
 public:
  explicit Graph(Field field = Field::kM31);

  Value constant(uint32_t value);  // An integer below the modulus.
  // Parameters are numbered in order of creation. They are never merged, whatever their values will
  // be, so one tape serves every proof.
  Value parameter();
  Value input(Input input);

  Value add(Value a, Value b);
  Value subtract(Value a, Value b);
  Value multiply(Value a, Value b);
  Value invert(Value a);
  Value dot(Value start, std::span<const Product> products);

  // Outputs are numbered in order of creation.
  void output(Value value);

  Tape lower() const;

 private:
  enum class Kind : uint32_t { kConstant, kParameter, kInput, kOperation };

  struct Node {
    Kind kind = Kind::kConstant;
    Opcode opcode = Opcode::kAdd;
    uint32_t payload = 0;  // The constant, or the number of the parameter, column or output.
    int32_t offset = 0;
    std::vector<uint32_t> operands;

    bool operator==(const Node&) const = default;
  };

  struct NodeHash {
    size_t operator()(const Node& node) const;
  };

  class Lowering;

  static constexpr uint32_t kZero = 0;
  static constexpr uint32_t kOne = 1;

  Value intern(Node node);
  Value operation(Opcode opcode, std::vector<uint32_t> operands);

  Field field_;
  std::unordered_map<Node, uint32_t, NodeHash> ids_;
  std::vector<const Node*> nodes_;  // Keys of `ids_`, by id.
  uint32_t n_parameters_ = 0;
  uint32_t n_outputs_ = 0;
};

inline Value operator+(Value a, Value b) { return a.graph->add(a, b); }
inline Value operator-(Value a, Value b) { return a.graph->subtract(a, b); }
inline Value operator-(Value a) { return a.graph->constant(0) - a; }
inline Value operator*(Value a, Value b) { return a.graph->multiply(a, b); }
inline Value inverse(Value a) { return a.graph->invert(a); }

inline Value dot(Value a0, Value b0, Value a1, Value b1) {
  const Product products[] = {{a0, b0}, {a1, b1}};
  return a0.graph->dot(a0.graph->constant(0), products);
}

inline Value dot(Value a0, Value b0, Value a1, Value b1, Value a2, Value b2, Value a3, Value b3) {
  const Product products[] = {{a0, b0}, {a1, b1}, {a2, b2}, {a3, b3}};
  return a0.graph->dot(a0.graph->constant(0), products);
}

}  // namespace gyre::tape
