#include <set>

#include "gyre/air/definition.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/format/postcard.hpp"

namespace gyre::swirl {
namespace {

// Upstream has one variant of node for cells and public values, and tells them apart by a source.
// Its other variants are in the order of Node::Kind.
constexpr uint32_t kVariable = 0;
constexpr uint32_t kVariantCount = 9;
enum Source : uint32_t { kPreprocessedSource, kMainSource, kPublicSource, kSourceCount };

bool has_two_operands(Node::Kind kind) { return kind != Node::Kind::kNeg; }

void write_params(PostcardWriter& out, const Params& params) {
  for (const uint32_t value : {params.log_skip, params.log_stacked_height - params.log_skip,
                               params.max_stacked_width, params.log_blowup, params.log_fold}) {
    out.number(value);
  }
  out.numbers(params.n_queries);
  const auto [regime, multiplicity, first_list_round] = params.proximity;
  for (const uint32_t value : {params.batching_pow_bits, params.query_pow_bits,
                               params.folding_pow_bits, static_cast<uint32_t>(regime)}) {
    out.number(value);
  }
  if (regime != Proximity::Kind::kUnique) out.number(multiplicity);
  if (regime == Proximity::Kind::kUniqueThenList) out.number(first_list_round);
  for (const uint32_t value : {params.max_interactions, params.log_max_message_length,
                               params.lookup_pow_bits, params.max_degree}) {
    out.number(value);
  }
}

Params read_params(PostcardReader& in) {
  Params params;
  params.log_skip = in.number();
  params.log_stacked_height = params.log_skip + in.number();  // If it wraps, it is below log_skip.
  for (uint32_t* value : {&params.max_stacked_width, &params.log_blowup, &params.log_fold}) {
    *value = in.number();
  }
  params.n_queries = in.numbers();
  for (uint32_t* value :
       {&params.batching_pow_bits, &params.query_pow_bits, &params.folding_pow_bits}) {
    *value = in.number();
  }
  auto& [regime, multiplicity, first_list_round] = params.proximity;
  regime = static_cast<Proximity::Kind>(in.variant(3));
  if (regime != Proximity::Kind::kUnique) multiplicity = in.number();
  if (regime == Proximity::Kind::kUniqueThenList) first_list_round = in.number();
  for (uint32_t* value : {&params.max_interactions, &params.log_max_message_length,
                          &params.lookup_pow_bits, &params.max_degree}) {
    *value = in.number();
  }
  params.validate();
  return params;
}

// Upstream numbers the main parts from the first cached one, and the common one last.
void write_cell(PostcardWriter& out, const TableKey& table, const Cell& cell) {
  if (table.preprocessed && cell.part == 1) {
    out.number(kPreprocessedSource);
  } else {
    out.number(kMainSource);
    out.number(cell.part == 0 ? table.n_cached() : cell.part - table.first_cached_part());
  }
  out.flag(cell.is_next);
  out.number(cell.column);
}

Node read_variable(PostcardReader& in, const TableKey& table) {
  const uint32_t source = in.variant(kSourceCount);
  if (source == kPublicSource) return {.kind = Node::Kind::kPublic, .left = in.number()};
  uint32_t part = 1;
  if (source == kMainSource) {
    const uint32_t main_part = in.variant(static_cast<uint32_t>(table.n_cached()) + 1);
    part = main_part == table.n_cached() ? 0 : table.first_cached_part() + main_part;
  } else {
    in.require(table.preprocessed.has_value(), "refers to fixed columns, but there are none");
  }
  const bool is_next = in.flag();
  return {.kind = Node::Kind::kCell, .cell = {part, in.number(), is_next}, .degree = 1};
}

void write_node(PostcardWriter& out, const TableKey& table, const Node& node) {
  out.number(node.kind == Node::Kind::kCell ? kVariable : static_cast<uint32_t>(node.kind) - 1);
  if (node.kind == Node::Kind::kCell) write_cell(out, table, node.cell);
  if (node.kind == Node::Kind::kPublic) {
    out.number(kPublicSource);
    out.number(node.left);
  }
  if (node.kind == Node::Kind::kConstant) out.element(node.constant);
  if (!node.is_operation()) return;
  out.number(node.left);
  if (has_two_operands(node.kind)) out.number(node.right);
  out.number(node.degree);
}

Node read_node(PostcardReader& in, const TableKey& table) {
  const uint32_t variant = in.variant(kVariantCount);
  if (variant == kVariable) return read_variable(in, table);
  Node node{.kind = static_cast<Node::Kind>(variant + 1)};
  if (node.kind == Node::Kind::kConstant) {
    node.constant = in.element();
  } else if (node.is_operation()) {
    node.left = in.number();
    if (has_two_operands(node.kind)) node.right = in.number();
    node.degree = in.number();
  } else {
    node.degree = 1;
  }
  return node;
}

// The cells that a proof opens and no node reads. The common part comes last.
std::vector<Cell> unused_cells(const TableKey& table) {
  std::set<Cell> used;
  for (const Node& node : table.nodes) {
    if (node.kind == Node::Kind::kCell) used.insert(node.cell);
  }
  std::vector<Cell> unused;
  for (size_t i = 1; i <= table.widths.size(); ++i) {
    const auto part = static_cast<uint32_t>(i % table.widths.size());
    for (uint32_t column = 0; column < table.widths[part]; ++column) {
      for (const Cell cell : {Cell{part, column, false}, Cell{part, column, true}}) {
        if ((table.reads_next || !cell.is_next) && !used.contains(cell)) unused.push_back(cell);
      }
    }
  }
  return unused;
}

void write_table(PostcardWriter& out, const Params& params, const TableKey& table) {
  out.flag(table.preprocessed.has_value());
  if (table.preprocessed) {
    out.digest(table.preprocessed->root);
    out.signed_number(int64_t{table.preprocessed->log_rows} - params.log_skip);
    out.number(table.preprocessed->stacked_width);
  }
  out.flag(table.preprocessed.has_value());
  if (table.preprocessed) out.number(table.widths[1]);
  out.numbers(std::span(table.widths).subspan(table.first_cached_part()));
  out.number(table.widths[0]);
  out.number(table.n_public_values);
  out.flag(table.reads_next);

  out.list(table.nodes, [&](const Node& node) { write_node(out, table, node); });
  out.numbers(table.constraints);
  out.list(table.interactions, [&](const Interaction& interaction) {
    out.numbers(interaction.message);
    out.number(interaction.count);
    out.number(interaction.bus);
    out.number(interaction.weight);
  });
  out.byte(table.degree);
  out.flag(table.is_required);
  out.list(unused_cells(table), [&](const Cell& cell) { write_cell(out, table, cell); });
}

void read_parts(PostcardReader& in, const Params& params, TableKey& table) {
  if (in.flag()) {
    const Digest root = in.digest();
    const int64_t log_rows = in.signed_number() + params.log_skip;
    in.require(log_rows >= 0 && log_rows <= params.log_stacked_height, "is not a possible height");
    table.preprocessed = {root, static_cast<uint32_t>(log_rows), in.number()};
  }
  in.require(in.flag() == table.preprocessed.has_value(), "contradicts the fixed columns' root");
  table.widths = {0};
  if (table.preprocessed) table.widths.push_back(in.number());
  for (const uint32_t width : in.numbers()) table.widths.push_back(width);
  table.widths[0] = in.number();
}

TableKey read_table(PostcardReader& in, const Params& params) {
  TableKey table;
  read_parts(in, params, table);
  table.n_public_values = in.number();
  table.reads_next = in.flag();
  table.nodes = in.list([&] { return read_node(in, table); });
  table.constraints = in.numbers();
  table.interactions = in.list([&] {
    return Interaction{in.numbers(), in.number(), in.number(), in.number()};
  });
  table.degree = in.byte();
  table.is_required = in.flag();

  // Each column is in a node or in this list, so the bytes read bound the widths.
  const std::vector<Node> unused = in.list([&] { return read_variable(in, table); });
  in.require(table.total_width() <= table.nodes.size() + unused.size(),
             "ends a table that leaves some of its columns out");
  return table;
}

void write_contents(PostcardWriter& out, const Key& key) {
  write_params(out, key.params);
  out.list(key.tables, [&](const TableKey& table) { write_table(out, key.params, table); });
  out.list(key.height_bounds, [&](const HeightBound& bound) {
    out.numbers(bound.coefficients);
    out.number(bound.threshold);
  });
}

}  // namespace

std::string encode(const Key& key) {
  PostcardWriter out;
  write_contents(out, key);
  out.digest(key.hash);
  return out.take();
}

std::string encode(const Params& params) {
  PostcardWriter out;
  write_params(out, params);
  return out.take();
}

Params decode_params(std::string_view bytes) {
  PostcardReader in(bytes);
  Params params = read_params(in);
  in.require_end();
  return params;
}

Digest hash_of(const Key& key) {
  PostcardWriter contents;
  write_contents(contents, key);
  return hash_of_contents(contents.bytes());
}

// As upstream: a byte to an element, after the version and the length.
Digest hash_of_contents(std::string_view bytes) {
  ByteWriter message;
  message.u32(kCodecVersion);
  message.u64(bytes.size());
  message.raw(bytes);
  const std::vector<BabyBear> elements = map_vector(
      message.bytes(), [&](char byte) { return BabyBear::from(static_cast<uint8_t>(byte)); });
  return hash_row(elements);
}

Key decode_key(std::string_view bytes) {
  PostcardReader in(bytes);
  Key key;
  key.params = read_params(in);
  key.tables = in.list([&] { return read_table(in, key.params); }, air::kMaxTables);
  key.height_bounds = in.list([&] { return HeightBound{in.numbers(), in.number()}; });
  key.hash = in.digest();
  in.require_end();
  require_valid(key);
  if (encode(key) != bytes) fail_input("its lists of unused cells do not follow from its nodes");
  if (hash_of(key) != key.hash) fail_input("it is damaged: its hash does not match");
  return key;
}

}  // namespace gyre::swirl
