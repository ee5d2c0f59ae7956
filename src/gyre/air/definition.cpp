#include "gyre/air/definition.hpp"

#include <algorithm>

#include "gyre/base/bytes.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/hash.hpp"

namespace gyre {

Protocol protocol_named(std::string_view name) {
  for (const Protocol protocol : kProtocols) {
    if (protocol_name(protocol) == name) return protocol;
  }
  fail_input("there is no protocol {}; choose circle or swirl", quote(name));
}

std::string_view protocol_name(Protocol protocol) {
  constexpr std::array<std::string_view, kProtocols.size()> kNames{"circle", "swirl"};
  return kNames.at(static_cast<size_t>(protocol));
}

}  // namespace gyre

namespace gyre::air {
namespace {

// Stored proofs depend on these numbers. They are kept apart from Op, which is free to change.
enum class Tag : uint32_t {
  kInteger = 0,
  kName = 1,
  kAdd = 2,
  kSubtract = 3,
  kMultiply = 4,
  kNegate = 5,
  kPower = 6,
};

class TableEncoder {
 public:
  TableEncoder(const Definition& air, const Table& table, ByteWriter& out)
      : air_(air), table_(table), out_(out) {}

  void write() {
    out_.string(table_.name);
    write_height(table_.log_rows);
    write_height(table_.log_max_rows);
    out_.u32(table_.optional ? 1 : 0);
    write_strings(table_.columns);
    out_.list(table_.cached, [&](const auto& group) { write_names(group, table_.columns); });
    out_.list(table_.fixed_groups, [&](uint32_t group) {
      out_.string(air_.fixed_groups[group].id);
      write_strings(air_.fixed_groups[group].columns);
    });
    write_names(table_.publics, air_.publics);
    const auto copies = std::ranges::find_if(table_.lets, &Let::offset);
    out_.list(std::span(table_.lets.begin(), copies), [&](const Let& let) {
      out_.string(let.name);
      write_expression(let.expression);
    });
    write_expressions(table_.constraints);
    out_.list(table_.lookups, [&](const Lookup& lookup) { write_lookup(lookup); });
  }

 private:
  void write_height(std::optional<uint32_t> log_rows) { out_.u32(log_rows ? 1u << *log_rows : 0); }

  void write_strings(const std::vector<std::string>& strings) {
    out_.list(strings, [&](const std::string& text) { out_.string(text); });
  }

  void write_names(const std::vector<uint32_t>& indices, const std::vector<std::string>& names) {
    out_.list(indices, [&](uint32_t index) { out_.string(names[index]); });
  }

  void write_lookup(const Lookup& lookup) {
    out_.string(air_.buses[lookup.bus].name);
    out_.u32(air_.buses[lookup.bus].number);
    write_expressions(lookup.values);
    write_expression(lookup.count);
    out_.u32(lookup.weight);
    out_.u32(lookup.batch ? *lookup.batch + 1 : 0);
  }

  void write_expressions(const std::vector<Expression>& expressions) {
    out_.list(expressions, [&](const Expression& expression) { write_expression(expression); });
  }

  void write_expression(const Expression& expression) {
    out_.u32(expression.root - expression.begin + 1);
    for (NodeId id = expression.begin; id <= expression.root; ++id) write_token(table_.nodes[id]);
  }

  void write_token(const Node& node) {
    switch (node.op) {
      case Op::kInteger: write_tag(Tag::kInteger); return out_.u64(node.value);
      case Op::kColumn: return write_name(table_.columns[node.index], node.offset);
      case Op::kFixed: return write_name(fixed_name(node.index), node.offset);
      case Op::kPublic: return write_name(air_.publics[node.index], 0);
      case Op::kLet:
        return write_name(table_.lets[node.index].name, table_.lets[node.index].offset);
      case Op::kFirst: return write_name("first", 0);
      case Op::kLast: return write_name("last", 0);
      case Op::kAdd: return write_tag(Tag::kAdd);
      case Op::kSub: return write_tag(Tag::kSubtract);
      case Op::kMul: return write_tag(Tag::kMultiply);
      case Op::kNeg: return write_tag(Tag::kNegate);
      case Op::kPow: write_tag(Tag::kPower); return out_.u32(static_cast<uint32_t>(node.value));
    }
  }

  void write_tag(Tag tag) { out_.u32(static_cast<uint32_t>(tag)); }

  void write_name(std::string_view name, int32_t offset) {
    write_tag(Tag::kName);
    out_.string(name);
    out_.u32(static_cast<uint32_t>(offset));
  }

  const std::string& fixed_name(uint32_t index) const {
    const FixedColumn& fixed = table_.fixed_columns[index];
    return air_.fixed_groups[fixed.group].columns[fixed.column];
  }

  const Definition& air_;
  const Table& table_;
  ByteWriter& out_;
};

}  // namespace

std::string canonical_encoding(const Definition& air) {
  ByteWriter out;
  out.list(air.tables, [&](const Table& table) { TableEncoder(air, table, out).write(); });
  return out.take();
}

Digest air_digest(const Definition& air) { return blake2s(canonical_encoding(air)); }

}  // namespace gyre::air
