#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "tests/support/files.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre::swirl {
namespace {

using io::input_error;
using testing::HasSubstr;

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
      std::string changed = bytes;
      changed[i] = static_cast<char>(changed[i] ^ mask);
      EXPECT_THROW(decode_key(changed), Error) << i;
    }
  }
  EXPECT_THAT(input_error([&] { decode_key(bytes + '\0'); }), HasSubstr("stray bytes"));
  const std::string padded =
      std::string{static_cast<char>(bytes[0] | 0x80), '\0'} + bytes.substr(1);
  EXPECT_THAT(input_error([&] { decode_key(padded); }), HasSubstr("leading zero"));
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
  using Kind = Node::Kind;
  EXPECT_EQ(with_node({.kind = Kind::kNeg, .degree = 1}), "(accepted)");
  EXPECT_THAT(with_node({.kind = Kind::kNeg, .left = 1, .degree = 1}), HasSubstr("not before it"));
  EXPECT_THAT(with_node({.kind = Kind::kNeg, .degree = 0}), HasSubstr("states degree 0"));
  EXPECT_THAT(with_node({.kind = Kind::kNeg, .degree = 40}), HasSubstr("states degree 40"));
  EXPECT_THAT(with_node({.kind = Kind::kCell, .cell = {0, 999}}),
              HasSubstr("column that is not there"));
  EXPECT_THAT(with_node({.kind = Kind::kPublic, .left = 999}),
              HasSubstr("public value that is not"));
  EXPECT_THAT(refusal([](Key&, TableKey& table) {
                table.reads_next = false;
                table.nodes.push_back({.kind = Kind::kCell, .cell = {0, 0, true}});
              }),
              HasSubstr("row that is not opened"));
  EXPECT_THAT(refusal([](Key&, TableKey& table) { table.degree = 99; }), HasSubstr("degree is 99"));
  EXPECT_THAT(refusal([](Key&, TableKey& table) { table.constraints.push_back(9999); }),
              HasSubstr("uses node 9999"));
  EXPECT_THAT(refusal([](Key&, TableKey& table) { table.interactions[0].count = 9999; }),
              HasSubstr("uses node 9999"));
  EXPECT_THAT(refusal([](Key&, TableKey& table) { table.interactions[0].message.resize(128); }),
              HasSubstr("length of a lookup is 128"));
  EXPECT_THAT(refusal([](Key&, TableKey& table) { table.interactions[0].bus = 65536; }),
              HasSubstr("number is 65536"));
  EXPECT_THAT(refusal([](Key&, TableKey& table) { table.interactions[0].weight += 1000; }),
              HasSubstr("wrap"));
  EXPECT_THAT(refusal([](Key& key, TableKey&) { key.height_bounds.clear(); }), HasSubstr("wrap"));
  EXPECT_THAT(refusal([](Key& key, TableKey&) { key.height_bounds[0].coefficients.pop_back(); }),
              HasSubstr("a bound on heights"));
  EXPECT_THAT(refusal([](Key& key, TableKey&) { key.params.n_queries[0] = 0; }),
              HasSubstr("queries is 0"));
  EXPECT_THAT(refusal([](Key& key, TableKey&) { key.params.n_queries.resize(30, 1); }),
              HasSubstr("do not fit"));
  EXPECT_THAT(refusal([](Key& key, TableKey&) { key.params.log_stacked_height = 27; }),
              HasSubstr("stacked height is 27"));
}

}  // namespace
}  // namespace gyre::swirl
