
#include <algorithm>

#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/vectors.hpp"

namespace gyre {
namespace {

using swirl::TableParts;

// One of OpenVM's statements, with its traces as OpenVM holds them: row-major, in Montgomery form.
struct Parts {
  test::SwirlVector vector;
  Key key = Key::from_bytes(swirl::encode(*vector.key));
  std::vector<std::vector<uint32_t>> words;
  std::vector<TableParts> tables;

  explicit Parts(const std::string& name) : vector(test::swirl_vector(name)) {
    for (const air::Table& table : vector.air.tables) add(table);
  }

  TraceView view_of(const std::vector<std::span<const uint32_t>>& columns, size_t n_rows) {
    std::vector<uint32_t>& rows = words.emplace_back();
    for (size_t row = 0; row < n_rows; ++row) {
      for (const auto column : columns) rows.push_back(BabyBear::from(column[row]).value);
    }
    return {rows.data(), n_rows, columns.size(), Layout::kRowMajor, 0, {}, {}, false, true};
  }

  void add(const air::Table& table) {
    TableParts& parts = tables.emplace_back(TableParts{table.name + "<8, 2>"});
    std::vector<std::span<const uint32_t>> fixed;
    fixed.reserve(table.fixed_columns.size());
    for (const auto [group, column] : table.fixed_columns) {
      fixed.emplace_back(vector.fixed_groups[group].column(column));
    }
    if (!fixed.empty()) parts.parts.push_back({view_of(fixed, fixed[0].size())});
    if (!vector.traces.tables.contains(table.name)) return;
    const io::HostTable& trace = vector.traces.tables.at(table.name).values;
    const auto chosen = [&](const std::vector<uint32_t>& indices) {
      std::vector<std::span<const uint32_t>> columns(indices.size());
      std::ranges::transform(indices, columns.begin(), [&](uint32_t i) { return trace.column(i); });
      return view_of(columns, trace.n_rows());
    };
    parts.common = chosen(swirl::common_columns(table));
    for (const std::vector<uint32_t>& group : table.cached) parts.parts.push_back({chosen(group)});
    for (const uint32_t index : table.publics) {
      parts.public_values.push_back(vector.traces.public_values.at(vector.air.publics[index]));
    }
  }

  void commit_parts(const Device& device) {
    for (TableParts& table : tables) {
      for (auto& [trace, commitment] : table.parts) {
        commitment = swirl::commit_traces(device, vector.key->params, {&trace, 1});
      }
    }
  }
};

TraceView& common_of(TableParts& table) {
  if (!table.common) throw std::logic_error("the table is absent");
  return *table.common;
}

// The same words, column-major in the device's memory.
Trace uploaded(const Device& device, const TraceView& view) {
  const AirBuilder builder;
  const TableBuilder table = builder.add_table("words");
  for (size_t i = 0; i < view.n_columns; ++i) table.column("c" + std::to_string(i));
  const Air air = builder.build({.protocol = Protocol::kSwirl});
  return upload_traces(device, air, {{{"words", {view}}}}).tables.at("words");
}

GYRE_BACKEND_SUITE(SwirlKeyProver, test::all_backends());

TEST_P(SwirlKeyProver, MakesUpstreamsProofsWithAndWithoutCommitments) {
  const Device device = test::make_device(GetParam());
  for (const char* name : {"mixed", "short_tables"}) {
    SCOPED_TRACE(name);
    Parts parts(name);
    const swirl::KeyProver prover(device, parts.key);
    EXPECT_EQ(prover.prove(parts.tables).bytes, parts.vector.proof_bytes);
    parts.commit_parts(device);
    EXPECT_EQ(prover.prove(parts.tables).bytes, parts.vector.proof_bytes);
  }
}

TEST_P(SwirlKeyProver, ProvesAndExplainsTracesOnTheDevice) {
  const Device device = test::make_device(GetParam());
  Parts parts("fixed_and_cached");
  TableParts& table = parts.tables[0];
  std::vector<Trace> owners;
  for (TraceView* view : {&common_of(table), &table.parts[0].trace, &table.parts[1].trace}) {
    *view = owners.emplace_back(uploaded(device, *view)).view;
  }
  const swirl::KeyProver prover(device, parts.key);
  EXPECT_EQ(prover.prove(parts.tables).bytes, parts.vector.proof_bytes);

  parts.words[1][1] = 0;  // Row 1 of the one common column, which a constraint reads as `next`.
  const TraceView broken{.data = parts.words[1].data(),
                         .n_rows = parts.words[1].size(),
                         .n_columns = 1,
                         .is_montgomery = true};
  common_of(table) = owners.emplace_back(uploaded(device, broken)).view;
  EXPECT_THAT(unsatisfied([&] { prover.prove(parts.tables); }),
              testing::ContainsRegex("table '0-part_0_8_2', constraint . fails on 1 of .* row 0"));
}

class SwirlTables : public testing::Test {
 protected:
  Device device_ = Device::open("cpu");
  Parts parts_{"fixed_and_cached"};
  std::vector<TableParts>& tables_ = parts_.tables;
  swirl::KeyProver prover_{device_, parts_.key};
};

TEST_F(SwirlTables, TheCallerMayOwnTheTranscript) {
  parts_.commit_parts(device_);
  const swirl::Commitment common =
      swirl::commit_traces(device_, parts_.vector.key->params, {&common_of(tables_[0]), 1});
  swirl::Sponge sponge;
  const auto observe = [&](const auto& values) {
    for (const uint32_t value : values) sponge.observe(value);
  };
  observe(parts_.key.statement().key_hash);
  observe(common.root());
  sponge.observe(1);  // The optional table is present.
  for (const swirl::Part& part : tables_[0].parts) {
    if (part.commitment) observe(part.commitment->root());
  }
  observe(tables_[0].public_values);
  const swirl::Sponge before = sponge;
  EXPECT_EQ(prover_.finish(tables_, common, sponge).bytes, parts_.vector.proof_bytes);
  EXPECT_NE(sponge, before);

  sponge = before;
  tables_[0].public_values[0] ^= 1;
  EXPECT_THROW(prover_.finish(tables_, common, sponge), Error);
  EXPECT_EQ(sponge, before);
  sponge.n_absorbed = 8;
  EXPECT_REFUSED(sponge.sample(), "n_absorbed is 8");
  EXPECT_REFUSED(swirl::Sponge().observe(BabyBear::kModulus), "a value of the sponge");
}

TEST_F(SwirlTables, SavedOnesGiveTheSameProof) {
  for (const char* name : {"mixed", "short_tables", "upstream_key"}) {
    SCOPED_TRACE(name);
    const Parts parts(name);
    EXPECT_THAT(swirl::check_tables(parts.key, parts.tables).failures, IsEmpty());
    const io::ScratchFolder scratch;
    swirl::save_tables(parts.key, parts.tables, "new/folder");
    const Air air = Air::load("new/folder/air.json");
    const ProveResult result =
        Prover(device_, air)
            .prove(load_traces(air, "new/folder/traces"), {.key = Key::load("new/folder/key.bin")});
    EXPECT_EQ(result.proof.export_proof(), parts.vector.proof_bytes);
    EXPECT_REFUSED(swirl::save_tables(parts.key, parts.tables, "new"), "is not empty");
  }
}

TEST_F(SwirlTables, WrongInputsAreNamed) {
  const auto expect_refusal = [&](const char* cause, auto change) {
    std::vector<TableParts> tables = tables_;
    change(tables[0]);
    EXPECT_REFUSED(prover_.prove(tables), cause);
  };
  swirl::Params params = parts_.vector.key->params;
  const auto committed = [&](const Device& device, size_t part) {
    return [&, part](TableParts& table) {
      table.parts[1].commitment =
          swirl::commit_traces(device, params, {&table.parts[part].trace, 1});
    };
  };
  EXPECT_REFUSED(prover_.prove({}), "the key has 1 table, not 0");
  expect_refusal("table '0-part_0_8_2': the trace has no data",
                 [](TableParts& t) { common_of(t).data = nullptr; });
  expect_refusal("its cached trace has", [](TableParts& t) { t.parts[1].trace.n_rows /= 2; });
  expect_refusal("a public value is not below",
                 [](TableParts& t) { t.public_values[1] = BabyBear::kModulus; });
  expect_refusal("not the one that the key pins",
                 [](TableParts& t) { t.parts[0].trace.is_montgomery = false; });
  expect_refusal("traces of other shapes", committed(device_, 0));
  expect_refusal("another device", committed(Device::open("cpu"), 1));
  ++params.log_blowup;
  expect_refusal("other settings", committed(device_, 1));

  std::vector traces(2, common_of(tables_[0]));
  traces[0].n_rows /= 2;
  EXPECT_REFUSED(swirl::commit_traces(device_, params, traces), "must fall in height");
}

TEST_F(SwirlTables, AnAirsTracesMayBeInMontgomeryFormToo) {
  const Air air = Air::parse(R"json({"gyre_air": 1, "protocol": "swirl", "tables": [{"name": "t",
      "columns": ["a", "b"], "constraints": ["a * a - b"]}]})json");
  std::vector<uint32_t> words{2, 4, 3, 9};
  Traces traces{{{"t", {{words.data(), 2, 2, Layout::kRowMajor}}}}};
  const Prover prover(device_, air);
  const ProveOptions options = quick_options();
  const std::string expected = prover.prove(traces, options).proof.bytes();
  for (uint32_t& word : words) word = std::bit_cast<uint32_t>(BabyBear::from(word));
  traces.tables["t"].view.is_montgomery = true;
  EXPECT_EQ(prover.prove(traces, options).proof.bytes(), expected);
  EXPECT_THAT(check(air, traces).failures, IsEmpty());
  words[3] = words[1];
  EXPECT_THAT(check(air, traces).failures, ElementsAre(HasSubstr("b = 4")));
}

TEST_F(SwirlTables, ACommitmentToOtherValuesIsNamed) {
  const uint32_t word = std::exchange(parts_.words[2][0], 7);
  parts_.commit_parts(device_);
  parts_.words[2][0] = word;
  EXPECT_THAT(unsatisfied([&] { prover_.prove(tables_); }), HasSubstr("is to other values"));
}

}  // namespace
}  // namespace gyre
