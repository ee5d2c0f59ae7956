
#include <algorithm>
#include <functional>

#include "tests/support/assertions.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre::swirl {
namespace {

TEST(KeyCodec, WritesUpstreamsKeysAsTheyWere) {
  for (const std::string name : kVectorNames) {
    const Vector vector(name);
    EXPECT_EQ(encode(vector.key), vector.key_bytes) << name;
  }
}

TEST(KeyCodec, RefusesAnyByteChangedCutOrAppended) {
  const std::string bytes = Vector("mixed").key_bytes;
  for (size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_THROW(decode_key(bytes.substr(0, i)), Error) << i;
    for (const int mask : {0x01, 0x80, 0xff}) {
      EXPECT_THROW(decode_key(flipped(bytes, i, mask)), Error) << i;
    }
  }
  EXPECT_REFUSED(decode_key(bytes + '\0'), "stray bytes");
  const std::string padded =
      std::string{static_cast<char>(bytes[0] | 0x80), '\0'} + bytes.substr(1);
  EXPECT_REFUSED(decode_key(padded), "leading zero");
}

TEST(KeyCodec, RefusesAFalseKeyWithATrueHash) {
  const Key genuine = Vector("mixed").key;
  const auto refusal = [&](const std::function<void(Key&, TableKey&)>& change) {
    Key key = genuine;
    change(key, *std::ranges::max_element(key.tables, {}, [](const TableKey& table) {
             return table.interactions.size();
           }));
    key.hash = hash_of(key);
    return input_error([&] { decode_key(encode(key)); });
  };
  const auto with_node = [&](const Node& node) {
    return refusal([&](Key&, TableKey& table) {
      table.reads_next = true;
      table.nodes.push_back({.kind = Node::Kind::kFirst, .degree = 1});
      table.nodes.push_back(node);
      if (node.is_operation())
        table.nodes.back().left += static_cast<uint32_t>(table.nodes.size() - 2);
    });
  };
  const auto expect_refusal = [&](const char* cause, auto change) {
    EXPECT_THAT(refusal(change), HasSubstr(cause));
  };
  using Kind = Node::Kind;
  EXPECT_EQ(with_node({.kind = Kind::kNeg, .degree = 1}), "(accepted)");
  EXPECT_THAT(with_node({.kind = Kind::kNeg, .left = 1, .degree = 1}), HasSubstr("not before it"));
  EXPECT_THAT(with_node({.kind = Kind::kNeg, .degree = 0}), HasSubstr("states degree 0"));
  EXPECT_THAT(with_node({.kind = Kind::kNeg, .degree = 40}), HasSubstr("states degree 40"));
  EXPECT_THAT(with_node({.kind = Kind::kCell, .cell = {0, 999}}),
              HasSubstr("column that is not there"));
  EXPECT_THAT(with_node({.kind = Kind::kPublic, .left = 999}),
              HasSubstr("public value that is not"));
  expect_refusal("row that is not opened", [](Key&, TableKey& table) {
    table.reads_next = false;
    table.nodes.push_back({.kind = Kind::kCell, .cell = {0, 0, true}});
  });
  expect_refusal("degree is 99", [](Key&, TableKey& table) { table.degree = 99; });
  expect_refusal("uses node 9999",
                 [](Key&, TableKey& table) { table.constraints.push_back(9999); });
  expect_refusal("uses node 9999",
                 [](Key&, TableKey& table) { table.interactions[0].count = 9999; });
  expect_refusal("length of a lookup is 128",
                 [](Key&, TableKey& table) { table.interactions[0].message.resize(128); });
  expect_refusal("number is 65536",
                 [](Key&, TableKey& table) { table.interactions[0].bus = 65536; });
  expect_refusal("wrap", [](Key&, TableKey& table) { table.interactions[0].weight += 1000; });
  expect_refusal("wrap", [](Key& key, TableKey&) { key.height_bounds.clear(); });
  expect_refusal("a bound on heights",
                 [](Key& key, TableKey&) { key.height_bounds[0].coefficients.pop_back(); });
  expect_refusal("queries is 0", [](Key& key, TableKey&) { key.params.n_queries[0] = 0; });
  expect_refusal("do not fit", [](Key& key, TableKey&) { key.params.n_queries.resize(30, 1); });
  expect_refusal("stacked height is 27",
                 [](Key& key, TableKey&) { key.params.log_stacked_height = 27; });
}

}  // namespace
}  // namespace gyre::swirl
