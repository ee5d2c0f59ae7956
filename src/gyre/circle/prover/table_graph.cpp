#include "gyre/circle/prover/row_program.hpp"

#include <algorithm>

namespace gyre::circle {
namespace {

using Op = GraphNode::Op;

// The parameters are z, α, the lookup mean and the sum mask, and then the public values as they are
// first read.
enum ExtensionParameter : uint32_t { kZ, kAlpha, kMean, kSumMask, kExtensionParameters };

struct Symbol {
  ExpressionGraph* graph = nullptr;
  uint32_t id = 0;
};

Symbol append(ExpressionGraph* graph, const GraphNode& node) {
  graph->nodes.push_back(node);
  return {graph, static_cast<uint32_t>(graph->nodes.size() - 1)};
}

Symbol operator+(Symbol a, Symbol b) { return append(a.graph, {Op::kAdd, {a.id, b.id}}); }
Symbol operator-(Symbol a, Symbol b) { return append(a.graph, {Op::kSubtract, {a.id, b.id}}); }
Symbol operator*(Symbol a, Symbol b) { return append(a.graph, {Op::kMultiply, {a.id, b.id}}); }

// The Algebra of constraints.hpp that writes a graph.
class Recorder {
 public:
  using Base = Symbol;
  using Ext = Symbol;

  Recorder(const StarkLayout& layout, TableGraph& result)
      : layout_(layout), result_(result), graph_(&result.graph) {
    for (Symbol& value : extension_parameters_) {
      const std::array parts{parameter(), parameter(), parameter(), parameter()};
      value = join(parts[0], parts[1], parts[2], parts[3]);
    }
    alpha_powers_.push_back(extension_parameters_[kAlpha]);
  }

  Symbol constant(M31 value) { return append(graph_, {Op::kConstant, {value.value}}); }
  Symbol mean() const { return extension_parameters_[kMean]; }

  // The nodes of its coordinates.
  std::array<uint32_t, 4> sum_mask() const {
    return graph_->nodes[extension_parameters_[kSumMask].id].operands;
  }

  static Symbol join(Symbol a, Symbol b, Symbol c, Symbol d) {
    return append(a.graph, {Op::kJoin, {a.id, b.id, c.id, d.id}});
  }

  Symbol public_value(uint32_t index) {
    const auto [entry, is_new] = public_values_.try_emplace(index);
    if (is_new) {
      entry->second = parameter();
      result_.public_indices.push_back(index);
    }
    return entry->second;
  }

  Symbol cell(const Cell& cell) {
    const std::vector<int32_t>& mask = layout_.trees[cell.id.tree][cell.id.column].mask;
    const auto [entry, is_new] =
        mask_indices_.try_emplace(cell.id, static_cast<uint32_t>(graph_->masks.size()));
    if (is_new) {
      graph_->masks.push_back(mask);
      result_.columns.push_back(cell.id);
    }
    const auto position = std::ranges::lower_bound(mask, cell.offset) - mask.begin();
    return append(graph_, {Op::kCell, {entry->second, static_cast<uint32_t>(position)}});
  }

  Symbol denominator(M31 bus_number, std::span<const Symbol> tuple) {
    while (alpha_powers_.size() < tuple.size()) {
      alpha_powers_.push_back(alpha_powers_.back() * alpha_powers_.front());
    }
    Symbol sum = constant(bus_number) - extension_parameters_[kZ];
    for (size_t i = 0; i < tuple.size(); ++i) sum = sum + alpha_powers_[i] * tuple[i];
    return sum;
  }

  void constrain(Symbol value) { graph_->constraints.push_back(value.id); }

 private:
  Symbol parameter() { return append(graph_, {Op::kParameter, {graph_->n_parameters++}}); }

  const StarkLayout& layout_;
  TableGraph& result_;
  ExpressionGraph* graph_;
  std::array<Symbol, kExtensionParameters> extension_parameters_;
  std::vector<Symbol> alpha_powers_;
  std::map<uint32_t, Symbol> public_values_;
  std::map<ColumnId, uint32_t> mask_indices_;
};

}  // namespace

TableGraph::TableGraph(const StarkLayout& layout, const Component& component) {
  Recorder recorder(layout, *this);
  for (const auto& sum : Constraints(*layout.air, component, recorder).constrain_all()) {
    graph.batches.push_back({sum.numerator.id, sum.denominator.id});
  }
  if (component.table->columns.empty()) added_columns.push_back(recorder.constant(M31{0}).id);
  // A helper holds its column at an offset that is in no mask, so it is read through one of its
  // own.
  for (const auto& [read, helper] : component.helpers) {
    const auto mask = static_cast<uint32_t>(graph.masks.size());
    graph.masks.push_back({read.second});
    columns.push_back({kMainTree, component.main_begin + read.first});
    added_columns.push_back(append(&graph, {Op::kCell, {mask, 0}}).id);
  }
  if (component.sum_mask) std::ranges::copy(recorder.sum_mask(), std::back_inserter(added_columns));
}

TableGraph::TableGraph(const StarkLayout& layout) {
  Recorder recorder(layout, *this);
  recorder.constrain(joined_cells(recorder, {layout.composition_mask()}));
}

std::vector<M31> TableGraph::parameters(const Claim& claim, const QM31& lookup_mean,
                                        const QM31& sum_mask) const {
  std::vector<M31> values;
  for (const QM31& value : {claim.challenges.z, claim.challenges.alpha, lookup_mean, sum_mask}) {
    values.insert(values.end(), std::begin(value.coordinates), std::end(value.coordinates));
  }
  for (const uint32_t index : public_indices) values.push_back(claim.public_values[index]);
  return values;
}

}  // namespace gyre::circle
