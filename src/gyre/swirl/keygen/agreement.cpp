// Polynomials are compared at one point, which neither the key's author nor the AIR's can choose.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/key.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/polynomials.hpp"
#include "gyre/swirl/transcript.hpp"

namespace gyre::swirl {
namespace {

using Fingerprint = std::vector<uint32_t>;

struct Fingerprints {
  std::set<Fingerprint> constraints;
  std::vector<Fingerprint> interactions;
};

std::string shape_text(const std::vector<uint32_t>& widths, bool has_fixed, size_t n_public) {
  return fmt::format("{} common columns, {} fixed ones, cached groups of [{}] and {}", widths[0],
                     has_fixed ? widths[1] : 0,
                     fmt::join(widths.begin() + (has_fixed ? 2 : 1), widths.end(), ", "),
                     counted(n_public, "public value"));
}

void require_same_shape(const air::Table& table, const TableKey& key) {
  const std::string ours =
      shape_text(part_widths(table), !table.fixed_columns.empty(), table.publics.size());
  const std::string theirs =
      shape_text(key.widths, key.preprocessed.has_value(), key.n_public_values);
  if (ours != theirs) {
    fail_input("table {} has {}, but in the key it has {}", quote(table.name), ours, theirs);
  }
}

NodeInputs random_inputs(Transcript& transcript, const TableKey& table) {
  const auto sample = [&](size_t count) {
    std::vector<Quartic> values(count);
    for (Quartic& value : values) value = transcript.sample();
    return values;
  };
  TableOpenings cells;
  for (const uint32_t width : table.widths) cells.push_back(sample(2 * width));
  return {[cells](const Cell& at) { return cells[at.part][2 * at.column + (at.is_next ? 1 : 0)]; },
          [values = sample(table.n_public_values)](uint32_t index) { return values[index]; },
          transcript.sample(), transcript.sample()};
}

void append(Fingerprint& fingerprint, const Quartic& value) {
  for (const BabyBear word : value.coordinates) fingerprint.push_back(word.value);
}

// A random point tells polynomials apart only if their degrees are far below the field's size. The
// key's own limit does not see to that, since it counts public values as constants.
void require_comparable(const air::Table& table, const TableKey& key) {
  constexpr uint32_t kLogMostDegree = 16;
  std::vector<uint32_t> degrees;
  degrees.reserve(key.nodes.size());
  for (const Node& node : key.nodes) {
    const uint32_t degree =
        node.kind == Node::Kind::kPublic
            ? 1
            : node_degree(node, [&](uint32_t operand) { return degrees[operand]; });
    if (degree >> kLogMostDegree != 0) {
      fail_input(
          "table {} is not written as in the key, and with a degree of 2^{} or more in its public "
          "values the two cannot be compared",
          quote(table.name), kLogMostDegree);
    }
    degrees.push_back(degree);
  }
}

bool are_written_alike(const TableKey& a, const TableKey& b) {
  const auto node_fields = [](const Node& node) {
    return std::tuple(node.kind, node.cell, node.constant.value, node.left, node.right);
  };
  const auto interaction_fields = [](const Interaction& interaction) {
    return std::tie(interaction.message, interaction.count, interaction.bus, interaction.weight);
  };
  return std::ranges::equal(a.nodes, b.nodes, {}, node_fields, node_fields) &&
         a.constraints == b.constraints &&
         std::ranges::equal(a.interactions, b.interactions, {}, interaction_fields,
                            interaction_fields);
}

Fingerprints fingerprints_of(const TableKey& table, const NodeInputs& inputs) {
  const std::vector<Quartic> nodes = evaluate_nodes(table, inputs);
  Fingerprints found;
  for (const uint32_t id : table.constraints) {
    Fingerprint square;
    append(square, nodes[id] * nodes[id]);
    if (nodes[id] != Quartic{}) found.constraints.insert(std::move(square));
  }
  for (const Interaction& interaction : table.interactions) {
    Fingerprint& all =
        found.interactions.emplace_back(Fingerprint{interaction.bus, interaction.weight});
    append(all, nodes[interaction.count]);
    for (const uint32_t id : interaction.message) append(all, nodes[id]);
  }
  return found;
}

void require_same_rules(const air::Table& table, const Fingerprints& ours,
                        const Fingerprints& theirs) {
  if (ours.constraints != theirs.constraints) {
    const auto n_only_in = [](const auto& one, const auto& other) {
      return std::ranges::count_if(one, [&](const auto& item) { return !other.contains(item); });
    };
    fail_input("table {} has {} that the key lacks, and the key has {} that the table lacks",
               quote(table.name),
               counted(n_only_in(ours.constraints, theirs.constraints), "constraint"),
               n_only_in(theirs.constraints, ours.constraints));
  }
  std::multiset<Fingerprint> unmatched(theirs.interactions.begin(), theirs.interactions.end());
  for (size_t i = 0; i < ours.interactions.size(); ++i) {
    if (unmatched.extract(ours.interactions[i]).empty()) {
      fail_input("table {}, {}: the key has none with this bus number, weight, count and values",
                 quote(table.name), air::lookup_role(i));
    }
  }
  if (!unmatched.empty()) {
    fail_input("the key has {} that table {} lacks", counted(unmatched.size(), "lookup"),
               quote(table.name));
  }
}

}  // namespace

void require_agreement(const air::Definition& air, const Key& key) {
  if (air.tables.size() != key.tables.size()) {
    fail_input("the AIR has {}, and the key has {}", counted(air.tables.size(), "table"),
               key.tables.size());
  }
  Transcript transcript;
  transcript.observe_all(key.hash);
  for (const uint32_t word : blake2s(air::canonical_encoding(air))) {
    transcript.observe(BabyBear::from(word));
  }
  for (size_t i = 0; i < air.tables.size(); ++i) {
    const air::Table& table = air.tables[i];
    require_same_shape(table, key.tables[i]);
    if (!states_constraints(table)) continue;
    const TableKey ours = make_table_key(air, table, key.params);
    if (are_written_alike(ours, key.tables[i])) continue;
    require_comparable(table, ours);
    require_comparable(table, key.tables[i]);
    const NodeInputs inputs = random_inputs(transcript, key.tables[i]);
    require_same_rules(table, fingerprints_of(ours, inputs),
                       fingerprints_of(key.tables[i], inputs));
  }
}

}  // namespace gyre::swirl
