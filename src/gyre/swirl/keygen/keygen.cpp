#include "gyre/swirl/keygen/keygen.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "gyre/air/expressions.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/format/codec.hpp"

namespace gyre::swirl {
namespace {

// Numbers a table's nodes as OpenVM's keygen does, since the key's hash covers them. Equal nodes
// are one, constants are folded, and a few identities apply. A node that one of them makes useless
// stays in the list, and an operation keeps the degree that it has as written.
class NodeBuilder {
 public:
  uint32_t leaf(const Node& node) { return intern(node); }
  uint32_t constant(BabyBear value) { return intern({.constant = value}); }

  uint32_t add(uint32_t left, uint32_t right, uint32_t degree) {
    return equals(left, kZero) ? right : add_or_subtract(true, left, right, degree);
  }

  uint32_t subtract(uint32_t left, uint32_t right, uint32_t degree) {
    return add_or_subtract(false, left, right, degree);
  }

  uint32_t multiply(uint32_t left, uint32_t right, uint32_t degree) {
    if (is_constant(left) && is_constant(right)) {
      return constant(nodes_[left].constant * nodes_[right].constant);
    }
    if (equals(left, kZero) || equals(right, kZero)) return constant(kZero);
    if (equals(left, BabyBear::one())) return right;
    if (equals(right, BabyBear::one())) return left;
    return intern({.kind = Node::Kind::kMul, .left = left, .right = right, .degree = degree});
  }

  uint32_t negate(uint32_t operand, uint32_t degree) {
    if (is_constant(operand)) return constant(-nodes_[operand].constant);
    return intern({.kind = Node::Kind::kNeg, .left = operand, .degree = degree});
  }

  std::vector<Node> take() { return std::move(nodes_); }

 private:
  static constexpr BabyBear kZero{0};

  uint32_t intern(const Node& node) {
    const auto [entry, is_new] = ids_.try_emplace(
        {node.left, node.right, node.kind, node.cell, node.constant.value, node.degree},
        static_cast<uint32_t>(nodes_.size()));
    if (is_new) nodes_.push_back(node);
    return entry->second;
  }

  uint32_t add_or_subtract(bool adds, uint32_t left, uint32_t right, uint32_t degree) {
    if (is_constant(left) && is_constant(right)) {
      const BabyBear term = nodes_[right].constant;
      return constant(nodes_[left].constant + (adds ? term : -term));
    }
    if (equals(right, kZero)) return left;
    // One sign is absorbed, and no more.
    const bool flips = nodes_[right].kind == Node::Kind::kNeg;
    return intern({.kind = adds != flips ? Node::Kind::kAdd : Node::Kind::kSub,
                   .left = left,
                   .right = flips ? nodes_[right].left : right,
                   .degree = degree});
  }

  bool is_constant(uint32_t id) const { return nodes_[id].kind == Node::Kind::kConstant; }
  bool equals(uint32_t id, BabyBear value) const {
    return is_constant(id) && nodes_[id].constant == value;
  }

  std::vector<Node> nodes_;
  std::map<std::tuple<uint32_t, uint32_t, Node::Kind, Cell, uint32_t, uint32_t>, uint32_t> ids_;
};

// Where each of a table's `columns` lies.
std::vector<Cell> cells_of(const air::Table& table) {
  std::vector<Cell> cells(table.columns.size());
  const auto place = [&](uint32_t part, std::span<const uint32_t> columns) {
    for (uint32_t i = 0; i < columns.size(); ++i) cells[columns[i]] = {part, i};
  };
  place(0, common_columns(table));
  uint32_t part = table.fixed_columns.empty() ? 1 : 2;
  for (const std::vector<uint32_t>& group : table.cached) place(part++, group);
  return cells;
}

class Translator {
 public:
  Translator(const air::Definition& air, const air::Table& table)
      : air_(air), table_(table), cells_(cells_of(table)), ids_(table.nodes.size(), kUnseen) {
    for (uint32_t i = 0; i < table.publics.size(); ++i) public_places_[table.publics[i]] = i;
  }

  // Depth first and from the left, so a let is numbered where it is first used. Chains of lets and
  // long sums are too deep for recursion.
  uint32_t translate(const air::Expression& expression) {
    degree_ = std::max(degree_, table_.nodes[expression.root].degree);
    for (std::vector<air::NodeId> path{expression.root}; !path.empty();) {
      const air::NodeId id = path.back();
      const air::Node& node = table_.nodes[id];
      if (reads_left(node) && ids_[node.left] == kUnseen) {
        path.push_back(node.left);
      } else if (air::is_binary(node.op) && ids_[node.right] == kUnseen) {
        path.push_back(node.right);
      } else {
        ids_[id] = build(node);
        path.pop_back();
      }
    }
    return ids_[expression.root];
  }

  uint32_t degree() const { return degree_; }
  std::vector<Node> take_nodes() { return builder_.take(); }

 private:
  static constexpr uint32_t kUnseen = UINT32_MAX;

  static bool reads_left(const air::Node& node) {
    return node.op == air::Op::kPow ? node.value != 0 : air::has_operand(node.op);
  }

  uint32_t cell(Cell at, const air::Node& node) {
    at.is_next = node.offset == 1;
    return builder_.leaf({.kind = Node::Kind::kCell, .cell = at, .degree = 1});
  }

  uint32_t build_power(const air::Node& node) {
    if (node.value == 0) return builder_.constant(BabyBear::one());
    n_power_products_ += node.value - 1;
    if (n_power_products_ > air::kMaxNodes) {
      fail_input("{}: table {}: SWIRL writes powers out as products, and the limit is {} of those",
                 air_.origin, quote(table_.name), air::kMaxNodes);
    }
    const uint32_t base = ids_[node.left];
    uint32_t product = base;
    for (uint32_t n_factors = 2; n_factors <= node.value; ++n_factors) {
      product = builder_.multiply(product, base, n_factors * table_.nodes[node.left].degree);
    }
    return product;
  }

  uint32_t build(const air::Node& node) {
    switch (node.op) {
      case air::Op::kColumn: return cell(cells_[node.index], node);
      case air::Op::kFixed: return cell({1, node.index}, node);
      case air::Op::kPublic:
        return builder_.leaf({.kind = Node::Kind::kPublic, .left = public_places_.at(node.index)});
      case air::Op::kLet: return ids_[node.left];
      case air::Op::kFirst: return builder_.leaf({.kind = Node::Kind::kFirst, .degree = 1});
      case air::Op::kLast: return builder_.leaf({.kind = Node::Kind::kLast, .degree = 1});
      case air::Op::kAdd: return builder_.add(ids_[node.left], ids_[node.right], node.degree);
      case air::Op::kSub: return builder_.subtract(ids_[node.left], ids_[node.right], node.degree);
      case air::Op::kMul: return builder_.multiply(ids_[node.left], ids_[node.right], node.degree);
      case air::Op::kNeg: return builder_.negate(ids_[node.left], node.degree);
      case air::Op::kPow: return build_power(node);
      case air::Op::kInteger: break;
    }
    return builder_.constant(
        BabyBear::from(static_cast<uint32_t>(node.value % BabyBear::kModulus)));
  }

  const air::Definition& air_;
  const air::Table& table_;
  std::vector<Cell> cells_;
  std::map<uint32_t, uint32_t> public_places_;  // From the AIR's index to the table's.
  std::vector<uint32_t> ids_;                   // By node of the AIR.
  NodeBuilder builder_;
  uint32_t degree_ = 0;
  uint64_t n_power_products_ = 0;
};

}  // namespace

TableKey make_table_key(const air::Definition& air, const air::Table& table, const Params& params) {
  require_within(params, air, table);
  TableKey key{.widths = part_widths(table),
               .n_public_values = static_cast<uint32_t>(table.publics.size()),
               .is_required = !table.optional};
  if (!table.fixed_columns.empty()) key.preprocessed.emplace();

  Translator translator(air, table);
  const auto translate = [&](const air::Expression& value) { return translator.translate(value); };
  key.constraints = map_vector(table.constraints, translate);
  // As upstream, whose powers of the constraints' challenge follow this order.
  std::ranges::sort(key.constraints);
  key.constraints.erase(std::ranges::unique(key.constraints).begin(), key.constraints.end());
  for (const air::Lookup& lookup : table.lookups) {
    Interaction interaction{.bus = air.buses[lookup.bus].number, .weight = lookup.weight};
    interaction.message = map_vector(lookup.values, translate);
    interaction.count = translate(lookup.count);
    key.interactions.push_back(std::move(interaction));
  }
  key.degree = translator.degree();
  key.nodes = translator.take_nodes();
  key.reads_next =
      std::ranges::any_of(key.nodes, [](const Node& node) { return node.cell.is_next; });
  return key;
}

Key draft_key(const air::Definition& air, const Params& params,
              std::span<const uint32_t> fixed_log_rows) {
  require_all_constraints(air);
  Key key{params};
  for (size_t i = 0; i < air.tables.size(); ++i) {
    TableKey& table = key.tables.emplace_back(make_table_key(air, air.tables[i], params));
    if (!table.preprocessed) continue;
    const uint32_t log_rows = fixed_log_rows[i];
    require_stackable(params, air.tables[i], log_rows);
    table.preprocessed = {
        {}, log_rows, static_cast<uint32_t>(stacked_width(params, table.widths[1], log_rows))};
  }
  key.height_bounds = make_height_bounds(key);
  return key;
}

void finish_key(Key& key, std::span<const Digest> fixed_roots) {
  for (size_t i = 0; i < key.tables.size(); ++i) {
    if (std::optional<Preprocessed>& fixed = key.tables[i].preprocessed)
      fixed->root = fixed_roots[i];
  }
  key.hash = hash_of(key);
}

}  // namespace gyre::swirl
