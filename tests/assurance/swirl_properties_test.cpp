// Laws of the codecs of OpenVM's proofs and keys, over shapes that no stored vector has.

#include <random>

#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/key.hpp"
#include "tests/assurance/draw.hpp"
#include "tests/support/assertions.hpp"

namespace gyre::swirl {
namespace {

using test::draw;
using test::draw_flag;
using test::draw_index;

// Goes through every member of a proof or a key.
template <class OnNumber, class OnElement>
struct Walk {
  OnNumber on_number;
  OnElement on_element;

  template <class... Members>
  void all(Members&... members) {
    (visit(members), ...);
  }

  void visit(uint32_t number) { on_number(number); }
  void visit(BabyBear& element) { on_element(element); }
  void visit(Quartic& value) { visit(value.coordinates); }
  template <std::ranges::range Range>
  void visit(Range& items) {
    on_number(std::size(items));
    for (auto& item : items) visit(item);
  }
  template <class T>
  void visit(std::optional<T>& item) {
    on_number(item ? 1 : 0);
    if (item) visit(*item);
  }

  void visit(TableClaim& x) { all(x.log_rows, x.cached_roots, x.public_values); }
  void visit(GkrLayer& x) { all(x.rounds, x.numerators, x.denominators); }
  void visit(QueryOpening& x) { all(x.rows, x.path); }
  void visit(WhirFold& x) { all(x.values, x.witness); }
  void visit(WhirRound& x) { all(x.folds, x.root, x.outside_value, x.query_witness, x.openings); }
  void visit(Proof& x) {
    all(x.common_root, x.tables, x.gkr.witness, x.gkr.root_denominator, x.gkr.layers);
    all(x.zerocheck.numerator_sums, x.zerocheck.denominator_sums, x.zerocheck.univariate_round,
        x.zerocheck.rounds, x.zerocheck.openings);
    all(x.stacking.univariate_round, x.stacking.rounds, x.stacking.openings);
    all(x.whir.batching_witness, x.whir.rounds, x.whir.final_coefficients);
  }

  void visit(Node& x) {
    on_number(static_cast<size_t>(x.kind));
    all(x.cell.part, x.cell.column, x.cell.is_next, x.constant, x.left, x.right, x.degree);
  }
  void visit(Interaction& x) { all(x.message, x.count, x.bus, x.weight); }
  void visit(Preprocessed& x) { all(x.root, x.log_rows, x.stacked_width); }
  void visit(TableKey& x) {
    all(x.preprocessed, x.widths, x.n_public_values, x.reads_next, x.is_required, x.degree, x.nodes,
        x.constraints, x.interactions);
  }
  void visit(HeightBound& x) { all(x.coefficients, x.threshold); }
  void visit(Key& x) { all(x.tables, x.height_bounds, x.hash); }
};

// Equal only if all the lengths and values are.
template <class T>
std::vector<size_t> contents_of(T value) {
  std::vector<size_t> contents;
  Walk{[&](size_t number) { contents.push_back(number); },
       [&](BabyBear element) { contents.push_back(element.value); }}
      .visit(value);
  return contents;
}

template <class T>
void draw_elements_of(T& value) {
  std::minstd_rand random(draw(0, UINT32_MAX));
  const auto fill = [&](BabyBear& element) {
    const auto word = static_cast<uint32_t>(random());
    element = BabyBear::from(word % 8 == 0 ? BabyBear::kModulus - 1 : word % BabyBear::kModulus);
  };
  Walk{[](size_t /*number*/) {}, fill}.visit(value);
}

// The first may be empty.
std::vector<std::vector<Quartic>> draw_parts() {
  std::vector<std::vector<Quartic>> parts(draw(0, 3));
  for (size_t i = 0; i < parts.size(); ++i) parts[i].resize(draw(i == 0 ? 0 : 1, 4));
  return parts;
}

WhirProof draw_whir_shape() {
  const uint32_t log_fold = draw(1, 3);
  WhirProof whir{.rounds = std::vector<WhirRound>(draw(1, 4)),
                 .final_coefficients = std::vector<Quartic>(draw(0, 4))};
  uint32_t depth = draw(static_cast<uint32_t>(whir.rounds.size()), 8);
  for (WhirRound& round : whir.rounds) {
    const bool is_first = &round == whir.rounds.data();
    const uint32_t n_queries = draw(1, 3);
    round.folds.resize(log_fold);
    round.openings.resize(is_first ? draw(1, 3) : 1);
    for (std::vector<QueryOpening>& tree : round.openings) {
      const size_t width = is_first ? draw(1, 5) : 4;
      tree.assign(n_queries,
                  {std::vector<BabyBear>(width << log_fold), std::vector<Digest>(depth)});
    }
    --depth;
  }
  return whir;
}

Proof draw_proof() {
  Proof proof{.tables = Claims(draw(1, 17)), .whir = draw_whir_shape()};
  for (std::optional<TableClaim>& claim : proof.tables) {
    if (!draw_flag()) continue;
    claim = {draw(0, BabyBear::kTwoAdicity), std::vector<Digest>(draw(0, 2)),
             std::vector<BabyBear>(draw(0, 3))};
  }
  proof.gkr.layers.resize(draw(0, 6));
  for (size_t i = 0; i < proof.gkr.layers.size(); ++i) proof.gkr.layers[i].rounds.resize(i);

  ZerocheckProof& zerocheck = proof.zerocheck;
  zerocheck.openings.resize(draw(0, 4));
  std::ranges::generate(zerocheck.openings, draw_parts);
  zerocheck.numerator_sums.resize(zerocheck.openings.size());
  zerocheck.denominator_sums.resize(zerocheck.openings.size());
  zerocheck.univariate_round.resize(draw(0, 9));
  zerocheck.rounds.assign(draw(0, 4), std::vector<Quartic>(draw(1, 5)));
  proof.stacking.univariate_round.resize(draw(0, 7));
  proof.stacking.rounds.resize(draw(0, 4));
  proof.stacking.openings = draw_parts();

  draw_elements_of(proof);
  proof.whir.rounds.back().root = {};
  proof.whir.rounds.back().outside_value = {};
  return proof;
}

Params draw_params() {
  Params params{.log_skip = draw(0, 7),
                .log_stacked_height = draw(8, 20),
                .max_stacked_width = draw(1, 1U << 24),
                .log_blowup = draw(1, 7),
                .max_degree = draw(1, 32),
                .log_fold = draw(1, 8),
                .batching_pow_bits = draw(0, 30),
                .query_pow_bits = draw(0, 30),
                .folding_pow_bits = draw(0, 30),
                .proximity = {static_cast<Proximity::Kind>(draw(0, 2))},
                .max_interactions = draw(1, UINT32_MAX),
                .log_max_message_length = draw(2, 31),
                .lookup_pow_bits = draw(0, 30)};
  params.n_queries.resize(draw(1, params.log_stacked_height / params.log_fold));
  for (uint32_t& count : params.n_queries) count = draw(1, 4096);
  auto& [regime, multiplicity, first_list_round] = params.proximity;
  if (regime != Proximity::Kind::kUnique) multiplicity = draw(0, 1024);
  if (regime == Proximity::Kind::kUniqueThenList) first_list_round = draw(0, UINT32_MAX);
  return params;
}

// Nothing if the kind that was drawn cannot be the table's next node.
std::optional<Node> draw_node(const TableKey& table) {
  using Kind = Node::Kind;
  Node node{.kind = static_cast<Kind>(draw(0, static_cast<uint32_t>(Kind::kMul)))};
  if (node.kind == Kind::kCell) {
    const uint32_t part = draw_index(table.widths.size());
    if (table.widths[part] == 0) return std::nullopt;
    node.cell = {part, draw_index(table.widths[part]), table.reads_next && draw_flag()};
  } else if (node.kind == Kind::kPublic) {
    if (table.n_public_values == 0) return std::nullopt;
    node.left = draw_index(table.n_public_values);
  } else if (node.kind == Kind::kConstant) {
    node.constant = test::draw_element<BabyBear>();
  } else if (node.is_operation()) {
    node.left = draw_index(table.nodes.size());
    if (node.kind != Kind::kNeg) node.right = draw_index(table.nodes.size());
  }
  node.degree = node_degree(node, [&](uint32_t operand) { return table.nodes[operand].degree; });
  return node.degree <= table.degree ? std::optional(node) : std::nullopt;
}

TableKey draw_table(const Params& params) {
  const uint32_t n_cached = draw(0, 2);
  TableKey table{.widths = {draw(n_cached == 0 ? 1 : 0, 130)},
                 .n_public_values = draw(0, 200),
                 .reads_next = draw_flag(),
                 .is_required = draw_flag(),
                 .degree = draw(1, params.max_degree),
                 .nodes = {Node{}}};
  if (draw_flag()) {
    table.widths.push_back(draw(1, 4));
    const uint32_t log_rows = draw(0, params.log_stacked_height);
    table.preprocessed = {
        {}, log_rows, static_cast<uint32_t>(stacked_width(params, table.widths[1], log_rows))};
    draw_elements_of(table.preprocessed);
  }
  for (uint32_t i = 0; i < n_cached; ++i) table.widths.push_back(draw(1, 4));
  for (uint32_t left = draw(0, 20); left > 0; --left) {
    if (const std::optional<Node> node = draw_node(table)) table.nodes.push_back(*node);
  }

  const auto draw_ids = [&](uint32_t least) {
    std::vector<uint32_t> ids(draw(least, 3));
    for (uint32_t& id : ids) id = draw_index(table.nodes.size());
    return ids;
  };
  table.constraints = draw_ids(0);
  table.interactions.resize(draw(table.constraints.empty() ? 1 : 0, 3));
  for (Interaction& interaction : table.interactions) {
    interaction = {draw_ids(1), draw_index(table.nodes.size()), draw(0, 65535), draw(0, 1U << 30)};
  }
  return table;
}

Key draw_key() {
  Key key{draw_params(), std::vector<TableKey>(draw(1, 4))};
  for (TableKey& table : key.tables) table = draw_table(key.params);
  key.height_bounds = make_height_bounds(key);
  key.hash = hash_of(key);
  return key;
}

std::string with_a_bit_changed(const std::string& bytes) {
  const uint32_t index = draw_index(bytes.size());
  return flipped(bytes, index, 1 << draw(0, 7));
}

RC_GTEST_PROP(Property, ASwirlProofIsReadBackWholeAndNeverInPart, ()) {
  const Proof proof = draw_proof();
  const std::string bytes = encode(proof);
  RC_ASSERT(contents_of(decode_proof(bytes)) == contents_of(proof));
  const std::string part = bytes.substr(0, draw_index(bytes.size()));
  RC_ASSERT_THROWS_AS(decode_proof(part), Error);
  RC_ASSERT_THROWS_AS(decode_proof(bytes + '\0'), Error);
}

RC_GTEST_PROP(Property, NoTwoEncodingsGiveOneSwirlProof, ()) {
  const std::string bytes = encode(draw_proof());
  for (int i = 0; i < 20; ++i) {
    const std::string changed = with_a_bit_changed(bytes);
    input_error([&] { RC_ASSERT(encode(decode_proof(changed)) == changed); });
  }
}

RC_GTEST_PROP(Property, ASwirlKeyIsReadBackWholeAndNeverChanged, ()) {
  const Key key = draw_key();
  const std::string bytes = encode(key);
  const Key read = decode_key(bytes);
  RC_ASSERT_FALSE(read.params != key.params);
  RC_ASSERT(contents_of(read) == contents_of(key));
  for (const std::string& other :
       {bytes.substr(0, draw_index(bytes.size())), bytes + '\0', with_a_bit_changed(bytes)}) {
    RC_ASSERT_THROWS_AS(decode_key(other), Error);
  }
}

}  // namespace
}  // namespace gyre::swirl
