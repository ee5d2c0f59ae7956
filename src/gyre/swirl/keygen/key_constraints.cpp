#include <algorithm>
#include <utility>

#include "gyre/air/expressions.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/keygen/keygen.hpp"

namespace gyre::swirl {
namespace {

class TableFiller {
 public:
  TableFiller(air::Definition& air, air::Table& table)
      : air_(air), table_(table), common_(common_columns(table)) {}

  void fill(const TableKey& key) {
    for (const Node& node : key.nodes) ids_.push_back(translate(node, key));
    for (const uint32_t id : key.constraints) table_.constraints.push_back(described(ids_[id]));
    const auto bare = [&](uint32_t id) {
      return air::Expression{.begin = ids_[id], .root = ids_[id]};
    };
    for (const Interaction& interaction : key.interactions) {
      air::Lookup lookup{.bus = bus_numbered(interaction.bus),
                         .count = bare(interaction.count),
                         .weight = interaction.weight};
      for (const uint32_t id : interaction.message) lookup.values.push_back(bare(id));
      table_.lookups.push_back(std::move(lookup));
    }
  }

 private:
  air::NodeId push(const air::Node& node) {
    table_.nodes.push_back(node);
    return static_cast<air::NodeId>(table_.nodes.size() - 1);
  }

  air::NodeId push_cell(const Cell& cell, const TableKey& key) {
    const int32_t offset = cell.is_next ? 1 : 0;
    if (key.preprocessed && cell.part == 1) {
      return push({.op = air::Op::kFixed, .index = cell.column, .offset = offset});
    }
    const auto& columns =
        cell.part == 0 ? common_ : table_.cached[cell.part - key.first_cached_part()];
    return push({.op = air::Op::kColumn, .index = columns[cell.column], .offset = offset});
  }

  air::NodeId translate(const Node& node, const TableKey& key) {
    switch (node.kind) {
      case Node::Kind::kCell: return push_cell(node.cell, key);
      case Node::Kind::kPublic:
        return push({.op = air::Op::kPublic, .index = table_.publics[node.left]});
      case Node::Kind::kFirst: return push({air::Op::kFirst});
      case Node::Kind::kLast: return push({air::Op::kLast});
      case Node::Kind::kTransition:
        return push({air::Op::kSub, push({.value = 1}), push({air::Op::kLast})});
      case Node::Kind::kAdd: return push({air::Op::kAdd, ids_[node.left], ids_[node.right]});
      case Node::Kind::kSub: return push({air::Op::kSub, ids_[node.left], ids_[node.right]});
      case Node::Kind::kMul: return push({air::Op::kMul, ids_[node.left], ids_[node.right]});
      case Node::Kind::kNeg: return push({air::Op::kNeg, ids_[node.left]});
      case Node::Kind::kConstant: break;
    }
    // With its sign, which tells the warnings on which side of a bus a count is.
    const uint32_t negated = (-node.constant).integer();
    if (negated >= node.constant.integer()) return push({.value = node.constant.integer()});
    return push({air::Op::kNeg, push({.value = negated})});
  }

  std::string name_of(const air::Node& leaf) const {
    if (leaf.op == air::Op::kFirst) return "first";
    if (leaf.op == air::Op::kLast) return "last";
    if (leaf.op == air::Op::kPublic) return air_.publics[leaf.index];
    const auto fixed_name = [&](const air::FixedColumn& fixed) {
      return air_.fixed_groups[fixed.group].columns[fixed.column];
    };
    const std::string name = leaf.op == air::Op::kFixed
                                 ? fixed_name(table_.fixed_columns[leaf.index])
                                 : table_.columns[leaf.index];
    return leaf.offset == 0 ? name : "next(" + name + ")";
  }

  // A key has no text, so a constraint is shown as a function of the names nearest to its root.
  air::Expression described(air::NodeId root) {
    constexpr size_t kMostNodes = 48;
    air::Expression expression{"the key's f(", static_cast<air::NodeId>(table_.nodes.size())};
    std::vector<air::NodeId> queue{root};
    const auto visit = [&](air::NodeId id) {
      if (std::ranges::find(queue, id) == queue.end()) queue.push_back(id);
    };
    std::string_view separator;
    for (size_t i = 0; i < std::min(queue.size(), kMostNodes); ++i) {
      air::Node node = table_.nodes[queue[i]];
      if (node.op >= air::Op::kAdd) visit(node.left);
      if (air::is_binary(node.op)) visit(node.right);
      if (node.op >= air::Op::kAdd || node.op == air::Op::kInteger) continue;
      expression.text += std::exchange(separator, ", ");
      node.text_begin = static_cast<uint32_t>(expression.text.size());
      expression.text += name_of(node);
      node.text_end = static_cast<uint32_t>(expression.text.size());
      push(node);
    }
    expression.text += queue.size() > kMostNodes ? std::string(separator) + "...)" : ")";
    expression.root = push({.op = air::Op::kPow, .left = root, .value = 1});
    return expression;
  }

  uint32_t bus_numbered(uint32_t number) {
    const auto index =
        std::ranges::find(air_.buses, number, &air::Bus::number) - air_.buses.begin();
    if (index == std::ssize(air_.buses)) air_.buses.push_back({std::to_string(number), number});
    return static_cast<uint32_t>(index);
  }

  air::Definition& air_;
  air::Table& table_;
  std::vector<uint32_t> common_;
  std::vector<air::NodeId> ids_;  // By node of the key.
};

}  // namespace

air::Definition with_constraints_of(const Key& key, air::Definition air) {
  for (size_t i = 0; i < air.tables.size(); ++i) {
    if (!states_constraints(air.tables[i])) TableFiller(air, air.tables[i]).fill(key.tables[i]);
  }
  return air;
}

}  // namespace gyre::swirl
