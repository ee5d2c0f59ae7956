#include "gyre/circle/prover/row_program.hpp"

#include <algorithm>
#include <unordered_map>

#include "gyre/air/tape/graph.hpp"
#include "gyre/circle/graph_rules.hpp"

namespace gyre::circle {
namespace {

using tape::Value;
using Ext = Qm31Of<Value>;
using Op = GraphNode::Op;

// Writes nodes when they are first needed, which keeps a tape's values short-lived. A value of M31
// is one whose upper coordinates are the tape's zero, and so costs nothing more.
class TapeWriter {
 public:
  // A sum whose products wait, so that many share one reduction.
  struct Sum {
    Ext start;
    std::vector<std::pair<Value, Ext>> products;
  };

  explicit TapeWriter(const ExpressionGraph& graph, uint32_t log_gap = 0)
      : graph_(graph),
        log_gap_(log_gap),
        degrees_(degrees_of(graph)),
        n_uses_(graph.nodes.size()),
        is_written_(graph.nodes.size()),
        starts_(graph.nodes.size()),
        column_of_mask_(graph.masks.size(), kUnread) {
    for (uint32_t i = 0; i < graph.n_parameters; ++i) parameters_.push_back(tape_.parameter());
    for (const GraphNode& node : graph.nodes) {
      for (const uint32_t operand : operands_of(node)) ++n_uses_[operand];
    }
    for (const uint32_t root : graph.constraints) ++n_uses_[root];
    for (const auto [numerator, denominator] : graph.batches) {
      ++n_uses_[numerator];
      ++n_uses_[denominator];
    }
  }

  Ext from_base(Value value) const { return {{value, zero_, zero_, zero_}}; }
  Ext zero() const { return from_base(zero_); }
  Ext basis(size_t k) {
    Ext element = zero();
    element[k] = tape_.constant(1);
    return element;
  }
  bool is_base(const Ext& value) const {
    return value[1].id == zero_.id && value[2].id == zero_.id && value[3].id == zero_.id;
  }
  Ext new_parameter() {
    return {{tape_.parameter(), tape_.parameter(), tape_.parameter(), tape_.parameter()}};
  }

  // The stack is explicit since chains of nodes can be very long.
  Ext value_of(uint32_t root) {
    std::vector<uint32_t> stack{root};
    while (!stack.empty()) {
      const uint32_t id = stack.back();
      const std::span operands = operands_of(graph_.nodes[id]);
      const auto missing =
          std::ranges::find_if(operands, [&](uint32_t k) { return !is_written_[k]; });
      if (missing != operands.end()) {
        stack.push_back(*missing);
        continue;
      }
      if (!is_written_[id]) keep(id, write(id));
      stack.pop_back();
    }
    return settled(root);
  }

  void add_product(Sum& sum, Value value, const Ext& weight) {
    // A longer sum would save little reduction, and keep more values alive.
    constexpr size_t kProductsInDot = 16;
    sum.products.emplace_back(value, weight);
    if (sum.products.size() == kProductsInDot) total(sum);
  }

  Ext total(Sum& sum) {
    for (size_t k = 0; k < 4 && !sum.products.empty(); ++k) {
      std::vector<tape::Product> products;
      products.reserve(sum.products.size());
      for (const auto& [value, weight] : sum.products) products.emplace_back(value, weight[k]);
      sum.start[k] = tape_.dot(sum.start[k], products);
    }
    sum.products.clear();
    return sum.start;
  }

  // Call it last.
  Value further_column() { return tape_.input({static_cast<uint32_t>(masks_.size())}); }

  void output(Value value) { tape_.output(value); }
  void output(const Ext& value) {
    for (const Value coordinate : value.coordinates) output(coordinate);
  }

  GraphTape finish() && { return {tape_.lower(), std::move(masks_)}; }

 private:
  static constexpr uint32_t kUnread = UINT32_MAX;

  Sum write(uint32_t id) {
    const auto [a, b, c, d] = graph_.nodes[id].operands;
    switch (graph_.nodes[id].op) {
      case Op::kConstant: return {from_base(tape_.constant(a))};
      case Op::kParameter: return {from_base(parameters_[a])};
      case Op::kCell: return {from_base(cell(a, b))};
      case Op::kAdd: return add(a, b);
      case Op::kSubtract: return subtract(a, b);
      case Op::kMultiply: return multiply(a, b, degrees_[id] == 0);
      case Op::kJoin: break;
    }
    return {{{settled(a)[0], settled(b)[0], settled(c)[0], settled(d)[0]}}};
  }

  Value cell(uint32_t mask, uint32_t position) {
    if (column_of_mask_[mask] == kUnread) {
      column_of_mask_[mask] = static_cast<uint32_t>(masks_.size());
      masks_.push_back(mask);
    }
    // No table has over 2^29 rows, and a backend doubles an offset.
    return tape_.input({column_of_mask_[mask], graph_.masks[mask][position] << log_gap_ << 2 >> 2});
  }

  Sum add(uint32_t left, uint32_t right) {
    Sum sum = take(left);
    const Sum other = take(right);
    sum.start = sum.start + other.start;
    for (const auto& [value, weight] : other.products) add_product(sum, value, weight);
    return sum;
  }

  Sum subtract(uint32_t left, uint32_t right) {
    Sum sum = take(left);
    sum.start = sum.start - settled(right);
    return sum;
  }

  // A product that is the same on every row goes to the tape's setup, and so must not wait.
  Sum multiply(uint32_t left, uint32_t right, bool is_uniform) {
    Ext a = settled(left);
    Ext b = settled(right);
    if (is_base(a)) std::swap(a, b);
    if (!is_base(b)) return {a * b};
    if (is_base(a)) return {from_base(a[0] * b[0])};
    if (is_uniform) return {a * b[0]};
    return {zero(), {{b[0], a}}};
  }

  void keep(uint32_t id, Sum sum) {
    for (size_t k = 0; k < 4; ++k) starts_[id][k] = sum.start[k].id;
    if (!sum.products.empty()) waiting_[id] = std::move(sum.products);
    is_written_[id] = true;
  }

  // Moves the node's waiting products out.
  Sum unpack(uint32_t id) {
    Sum sum{zero()};
    for (size_t k = 0; k < 4; ++k) sum.start[k].id = starts_[id][k];
    if (auto entry = waiting_.extract(id)) sum.products = std::move(entry.mapped());
    return sum;
  }

  Ext settled(uint32_t id) {
    Sum sum = unpack(id);
    keep(id, {total(sum)});
    return sum.start;
  }

  Sum take(uint32_t id) { return n_uses_[id] == 1 ? unpack(id) : Sum{settled(id)}; }

  const ExpressionGraph& graph_;
  uint32_t log_gap_;
  tape::Graph tape_;
  Value zero_ = tape_.constant(0);
  std::vector<Value> parameters_;
  std::vector<uint32_t> degrees_;
  std::vector<uint32_t> n_uses_;
  std::vector<bool> is_written_;
  std::vector<std::array<uint32_t, 4>> starts_;
  std::unordered_map<uint32_t, decltype(Sum::products)> waiting_;
  std::vector<uint32_t> column_of_mask_;
  std::vector<uint32_t> masks_;
};

shard::Table run_in_blocks(shard::Rank& rank, const BoundComponent& component,
                           const TreeColumns& trees, std::span<const std::vector<M31>> parameters) {
  std::vector<shard::TableView> views;
  for (const ColumnId id : component.columns_read()) views.push_back(column_of(trees, id));
  if (component.program.scaling.log_gap != 0) views.push_back(component.program.scales.view());
  const uint32_t log_step = floor_log2(parameters.size());
  return shard::run_program(rank, component.program.prepared, views, parameters,
                            component.program.log_rows + log_step, log_step);
}

}  // namespace

GraphTape constraints_tape(const ExpressionGraph& graph, Scaling scaling) {
  TapeWriter writer(graph, scaling.log_gap);
  TapeWriter::Sum sum{writer.zero()};
  for (const uint32_t constraint : graph.constraints) {
    const Ext value = writer.value_of(constraint);
    const Ext weight = writer.new_parameter();
    // Its coordinates are as many constraints, whose weights the tape's setup derives.
    writer.add_product(sum, value[0], weight);
    for (size_t k = 1; k < 4 && !writer.is_base(value); ++k) {
      writer.add_product(sum, value[k], writer.basis(k) * weight);
    }
  }
  const Ext total = writer.total(sum);
  writer.output(scaling.log_gap == 0 ? total : total * writer.further_column());
  return std::move(writer).finish();
}

GraphTape lookups_tape(const ExpressionGraph& graph) {
  TapeWriter writer(graph);
  Ext sum = writer.zero();
  for (const GraphFraction& batch : graph.batches) {
    const Ext denominator = writer.value_of(batch.denominator);
    const Ext numerator = writer.value_of(batch.numerator);
    sum = sum + numerator * inverse(denominator);
    writer.output(sum);
  }
  return std::move(writer).finish();
}

GraphTape values_tape(const ExpressionGraph& graph, std::span<const uint32_t> nodes) {
  TapeWriter writer(graph);
  for (const uint32_t node : nodes) writer.output(writer.value_of(node)[0]);
  return std::move(writer).finish();
}

std::vector<ColumnId> BoundComponent::columns_read() const {
  return map_vector(program.masks, [&](uint32_t mask) { return columns[mask]; });
}

shard::Table BoundComponent::run(shard::Rank& rank, const TreeColumns& values) const {
  return run_in_blocks(rank, *this, values, {&parameters, 1});
}

shard::Table BoundComponent::run_weighted(
    shard::Rank& rank, const TreeColumns& trees,
    std::span<const std::vector<QM31>> weights_by_block) const {
  std::vector<std::vector<M31>> sets;
  for (const std::vector<QM31>& weights : weights_by_block) {
    std::vector<M31>& set = sets.emplace_back(parameters);
    for (const QM31& weight : weights) {
      set.insert(set.end(), std::begin(weight.coordinates), std::end(weight.coordinates));
    }
  }
  return run_in_blocks(rank, *this, trees, sets);
}

ProgramCache ProgramCache::for_stand_in() const {
  ProgramCache cache;
  cache.lowered_ = lowered_;
  return cache;
}

uint32_t ProgramCache::number_of(const ExpressionGraph& graph) {
  const auto next = static_cast<uint32_t>(lowered_->numbers.size());
  return lowered_->numbers.try_emplace(graph, next).first->second;
}

BoundComponent ProgramCache::bind(shard::Rank& rank, const GraphComponent& component, Kind kind) {
  const ExpressionGraph& graph = component.graph;
  const std::pair key(number_of(graph), kind);
  if (!lowered_->tapes.contains(key)) {
    lowered_->tapes[key] =
        kind == Kind::kConstraints ? constraints_tape(graph) : lookups_tape(graph);
  }
  const uint32_t log_rows = component.log_rows;
  const auto program = programs_[key].try_emplace({log_rows, rank.cut_for(log_rows)}, rank,
                                                  lowered_->tapes[key], log_rows);
  return {graph, component.columns, component.parameters, program.first->second};
}

void ProgramCache::compile(shard::Rank& rank, std::span<const GraphComponent> components) {
  std::vector<const RowProgram*> programs;
  for (const GraphComponent& component : components) {
    programs.push_back(&bind(rank, component, Kind::kConstraints).program);
    if (component.graph.batches.empty()) continue;
    programs.push_back(&bind(rank, component, Kind::kLookups).program);
  }
  for (const RowProgram* program : programs) program->prepared.program->finish_compiling();
}

}  // namespace gyre::circle
