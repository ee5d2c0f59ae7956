#include "gyre/swirl/prover/proving_key.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "gyre/air/tape/graph.hpp"
#include "gyre/shard/sumcheck/row_sumcheck.hpp"

namespace gyre::swirl {
namespace {

using Kind = Node::Kind;
using tape::Value;

// In operations. A GPU thread runs a summed tape in the extension field in some tens of
// microseconds.
constexpr size_t kSumTapeSize = 128;
constexpr size_t kLeafTapeSize = 512;

std::optional<Cell> cell_of(const TableKey& table, const Node& node) {
  if (node.kind == Kind::kCell) return node.cell;
  if (node.kind != Kind::kFirst && node.kind != Kind::kLast && node.kind != Kind::kTransition) {
    return std::nullopt;
  }
  return Cell{selector_part(table), 0, node.kind != Kind::kFirst};
}

bool is_binary(const Node& node) {
  return node.kind == Kind::kAdd || node.kind == Kind::kSub || node.kind == Kind::kMul;
}

// Records some nodes, and those beneath them, into one graph.
class Recorder {
 public:
  using InputOf = std::function<Value(tape::Graph&, const Cell&)>;

  Recorder(const TableKey& table, InputOf input_of)
      : table_(table), input_of_(std::move(input_of)) {
    for (uint32_t i = 0; i < table.n_public_values; ++i) publics_.push_back(graph_.parameter());
  }

  tape::Graph& graph() { return graph_; }
  size_t n_operations() const { return n_operations_; }

  // Depth first, so that values are made close to their uses.
  Value value(uint32_t root) {
    if (root == kUnitNode) return graph_.constant(1);
    std::vector<uint32_t> pending{root};
    while (!pending.empty()) {
      const uint32_t id = pending.back();
      const Node& node = table_.nodes[id];
      if ((is_binary(node) || node.kind == Kind::kNeg) && !values_.contains(node.left)) {
        pending.push_back(node.left);
      } else if (is_binary(node) && !values_.contains(node.right)) {
        pending.push_back(node.right);
      } else {
        if (!values_.contains(id)) values_.emplace(id, record(node));
        pending.pop_back();
      }
    }
    return values_.at(root);
  }

 private:
  Value record(const Node& node) {
    if (const std::optional<Cell> cell = cell_of(table_, node)) {
      const Value input = input_of_(graph_, *cell);
      return node.kind == Kind::kTransition ? graph_.constant(1) - input : input;
    }
    if (node.kind == Kind::kConstant) return graph_.constant(node.constant.integer());
    if (node.kind == Kind::kPublic) return publics_[node.left];
    ++n_operations_;
    const Value left = values_.at(node.left);
    if (node.kind == Kind::kNeg) return -left;
    const Value right = values_.at(node.right);
    if (node.kind == Kind::kMul) return left * right;
    return node.kind == Kind::kAdd ? left + right : left - right;
  }

  const TableKey& table_;
  InputOf input_of_;
  tape::Graph graph_{Field::kBabyBear};
  std::vector<Value> publics_;
  std::unordered_map<uint32_t, Value> values_;
  size_t n_operations_ = 0;
};

// Tells when a tape has enough items. Tapes repeat the subexpressions that they share. Each is at
// least twice as long as its largest item, which bounds that waste where many items build on one
// large expression. Each also takes all of its table's parameters, so it grows with those.
class TapeLimit {
 public:
  TapeLimit(size_t limit, size_t n_parameters) : limit_(std::max(limit, n_parameters / 8)) {}

  // Call it after each item.
  bool is_full(size_t size) {
    limit_ = std::max(limit_, 2 * (size - std::exchange(size_, size)));
    return size >= limit_;
  }

 private:
  size_t limit_;
  size_t size_ = 0;
};

std::vector<uint32_t> true_degrees(const TableKey& table) {
  std::vector<uint32_t> degrees;
  degrees.reserve(table.nodes.size());
  for (const Node& node : table.nodes) {
    degrees.push_back(node_degree(node, [&](uint32_t operand) { return degrees[operand]; }));
  }
  return degrees;
}

void collect_nodes(const TableKey& table, TableTapes& tapes) {
  constexpr uint32_t kAbsent = UINT32_MAX;
  tapes.sums[kConstraints].nodes = table.constraints;
  tapes.count_index.assign(table.nodes.size(), kAbsent);
  tapes.message_index.assign(table.nodes.size(), kAbsent);
  const auto collect = [&](Role role, std::vector<uint32_t>& index, uint32_t node) {
    if (index[node] != kAbsent) return;
    index[node] = static_cast<uint32_t>(tapes.sums[role].nodes.size());
    tapes.sums[role].nodes.push_back(node);
  };
  if (!table.interactions.empty()) tapes.sums[kMessages].nodes.push_back(kUnitNode);
  for (const Interaction& interaction : table.interactions) {
    collect(kCounts, tapes.count_index, interaction.count);
    for (const uint32_t node : interaction.message) collect(kMessages, tapes.message_index, node);
    tapes.n_beta_powers = std::max(tapes.n_beta_powers, interaction.message.size() + 1);
  }
  const std::vector<uint32_t> degrees = true_degrees(table);
  for (SummedNodes& sum : tapes.sums) {
    for (const uint32_t node : sum.nodes) {
      sum.degree = std::max({sum.degree, 1U, node == kUnitNode ? 0 : degrees[node]});
    }
  }
}

// Adds the cells that `belongs` picks, with neighbouring columns in one run.
template <class Belongs>
void append_runs(const TableKey& table, std::vector<CellRun>& runs, Belongs belongs) {
  for (const bool is_next : {false, true}) {
    for (uint32_t part = 0; part <= selector_part(table); ++part) {
      const uint32_t width = part < selector_part(table) ? table.widths[part] : 1;
      bool continues = false;
      for (Cell cell{part, 0, is_next}; cell.column < width; ++cell.column) {
        const bool is_picked = belongs(cell);
        if (is_picked && !continues) runs.push_back({cell});
        if (is_picked) ++runs.back().n_columns;
        continues = is_picked;
      }
    }
  }
}

// Returns the number of each cell that is read.
std::map<Cell, uint32_t> order_cells(const TableKey& table, TableTapes& tapes) {
  std::map<Cell, uint32_t> read;
  for (const Node& node : table.nodes) {
    if (const std::optional<Cell> cell = cell_of(table, node)) read.emplace(*cell, 0);
  }
  tapes.reads_selectors = !read.empty() && read.rbegin()->first.part == selector_part(table);
  uint32_t n_cells = 0;
  append_runs(table, tapes.cells, [&](const Cell& cell) {
    const auto entry = read.find(cell);
    if (entry != read.end()) entry->second = n_cells++;
    return entry != read.end();
  });
  tapes.n_read_runs = tapes.cells.size();
  append_runs(table, tapes.cells, [&](const Cell& cell) {
    const bool is_opened = cell.part < selector_part(table) && (!cell.is_next || table.reads_next);
    return is_opened && !read.contains(cell);
  });
  return read;
}

void lower_sum(const TableKey& table, const std::map<Cell, uint32_t>& numbers, SummedNodes& sum) {
  for (auto node = sum.nodes.begin(); node != sum.nodes.end();) {
    Recorder recorder(table, [&](tape::Graph& graph, const Cell& cell) {
      return graph.input({numbers.at(cell)});
    });
    TapeLimit limit(kSumTapeSize, table.n_public_values);
    size_t n_outputs = 0;
    do {
      recorder.graph().output(recorder.value(*node++));
    } while (node != sum.nodes.end() && !limit.is_full(recorder.n_operations() + ++n_outputs));
    sum.tapes.push_back(recorder.graph().lower());
  }
}

// The denominator is α + Σ β^i · message_i + β^length · (bus + 1).
void record_leaf(Recorder& recorder, const Interaction& interaction, Value count_factor,
                 std::span<const Value> challenges) {
  tape::Graph& graph = recorder.graph();
  const std::vector<Value> message =
      map_vector(interaction.message, [&](uint32_t node) { return recorder.value(node); });
  for (size_t k = 0; k < 4; ++k) {
    std::vector<tape::Product> products;
    for (size_t i = 1; i < message.size(); ++i) {
      products.emplace_back(message[i], challenges[4 + 4 * i + k]);
    }
    const Value tag = challenges[4 + 4 * message.size() + k] * graph.constant(interaction.bus + 1);
    const Value start = challenges[k] + tag;
    graph.output(graph.dot(k == 0 && !message.empty() ? start + message[0] : start, products));
  }
  graph.output(recorder.value(interaction.count) * count_factor);
}

void lower_leaves(const TableKey& table, TableTapes& tapes) {
  std::vector<uint32_t> first_columns{0};
  for (const uint32_t width : table.widths) first_columns.push_back(first_columns.back() + width);
  for (auto next = table.interactions.begin(); next != table.interactions.end();) {
    Value common_scale;
    Recorder recorder(table, [&](tape::Graph& graph, const Cell& cell) {
      const Value word =
          graph.input({first_columns[cell.part] + cell.column, cell.is_next ? 1 : 0});
      return cell.part == 0 ? word * common_scale : word;
    });
    const Value count_factor = recorder.graph().parameter();
    common_scale = recorder.graph().parameter();
    std::vector<Value> challenges(4 * (1 + tapes.n_beta_powers));
    for (Value& challenge : challenges) challenge = recorder.graph().parameter();
    TapeLimit limit(kLeafTapeSize, table.n_public_values + challenges.size());
    size_t n_products = 0;
    do {
      n_products += 4 * next->message.size() + 1;
      record_leaf(recorder, *next++, count_factor, challenges);
    } while (next != table.interactions.end() &&
             !limit.is_full(recorder.n_operations() + n_products));
    tapes.leaves.push_back(recorder.graph().lower());
    tapes.leaves.back().outputs_per_block = 5;
  }
}

}  // namespace

TableTapes lower_table(const TableKey& table) {
  TableTapes tapes;
  collect_nodes(table, tapes);
  const std::map<Cell, uint32_t> numbers = order_cells(table, tapes);
  for (SummedNodes& sum : tapes.sums) lower_sum(table, numbers, sum);
  lower_leaves(table, tapes);
  return tapes;
}

const TableTapes& LoweredKey::table(uint32_t index) {
  const std::scoped_lock lock(mutex_);
  const auto known = tables_.find(index);
  if (known != tables_.end()) return known->second;
  return tables_.emplace(index, lower_table(key_->tables[index])).first->second;
}

ProvingKey::ProvingKey(std::shared_ptr<LoweredKey> shared)
    : lowered(std::move(shared)),
      key(lowered->key()),
      on_subgroup(subgroup_interpolation(key->params.log_skip)),
      extension(extension_matrix(key->params.log_skip, std::max(1U, key->params.max_degree))),
      message(message_matrix(key->params.log_skip)) {}

const PreparedTable& ProvingKey::table(shard::Rank& rank, uint32_t index, uint32_t log_rows) {
  auto entry = tables_.find(index);
  if (entry == tables_.end()) {
    PreparedTable table{lowered->table(index)};
    for (size_t role = 0; role < kRoles; ++role) {
      for (const tape::Tape& tape : table.tapes.sums[role].tapes) {
        table.sums[role].push_back(shard::prepare_sum(rank, tape));
      }
    }
    entry = tables_.emplace(index, std::move(table)).first;
  }
  PreparedTable& table = entry->second;
  if (table.leaves.empty() || log_rows > table.log_tallest) {
    table.leaves = map_vector(table.tapes.leaves, [&](const tape::Tape& tape) {
      return shard::prepare(rank, tape, log_rows);
    });
    table.log_tallest = log_rows;
  }
  return table;
}

const Interpolation& ProvingKey::on_cosets(uint32_t n_cosets) {
  const auto known = on_cosets_.find(n_cosets);
  if (known != on_cosets_.end()) return known->second;
  return on_cosets_.emplace(n_cosets, coset_points(key->params.log_skip, n_cosets)).first->second;
}

}  // namespace gyre::swirl
