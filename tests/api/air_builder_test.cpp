
#include "gyre/gyre.hpp"
#include "gyre/protocol/state.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre {
namespace {

Digest digest_of(const Air& air) { return state_of(air).digest; }

TEST(AirBuilder, GivesTheStatementOfTheSameAirWrittenAsAFile) {
  const AirBuilder air;
  const TableBuilder steps = air.add_table("steps", {.rows = 16});
  const auto [a, b, on] = steps.columns("a", "b", "on");
  const Expr sum = steps.let("sum", a + b);
  steps.when_first_row().assert_eq(a, 1);
  steps.when_transition().when(on).assert_eq(b.next(), sum);
  steps.when_last_row().assert_eq(b, steps.public_value("result"));
  steps.assert_bool(on);
  steps.assert_zero(a.prev() - (b.shift(2).next() - -3) * (-a).pow(2) + -(-a.pow(1).pow(2)));
  steps.when(on).send("byte", {a, 7});
  const TableBuilder bytes = air.add_table("bytes", {.max_rows = 256, .optional = true});
  const Expr value = bytes.fixed_column("value", "bytes.csv", "shared");
  const Expr tag = bytes.fixed_column("tag", "bytes.csv", "shared");
  bytes.receive("byte", {value, tag}, bytes.column("uses"));

  const Air expected = Air::parse(R"json({"gyre_air": 1, "tables": [
    {"name": "steps", "rows": 16, "columns": ["a", "b", "on"], "public": ["result"],
     "let": {"sum": "a + b"},
     "constraints": ["first * (a - 1)", "(1 - last) * on * (next(b) - sum)", "last * (b - result)",
                     "on * (on - 1)", "prev(a) - (shift(b, 3) - -3) * (-a)^2 + -(-(a^1)^2)"],
     "lookups": [{"bus": "byte", "values": ["a", 7], "count": "on"}]},
    {"name": "bytes", "max_rows": 256, "optional": true, "columns": ["uses"],
     "fixed": {"file": "bytes.csv", "id": "shared", "columns": ["value", "tag"]},
     "lookups": [{"bus": "byte", "values": ["value", "tag"], "count": "-uses", "weight": 0}]}]})json");
  EXPECT_EQ(digest_of(air.build()), digest_of(expected)) << air.to_json();
  const io::ScratchFolder folder;
  air.save("air.json");
  EXPECT_EQ(digest_of(Air::load("air.json")), digest_of(expected));
}

TEST(AirBuilder, WritesTheProtocolBusNumbersCachedGroupsAndBatches) {
  const AirBuilder air;
  air.set_protocol(Protocol::kSwirl);
  air.set_bus_number("rom", 3);
  air.set_bus_number("rom", 7);
  const TableBuilder table = air.add_table("t");
  const auto [pc, opcode, on] = table.columns("pc", "opcode", "on");
  table.add_cached_group({opcode, pc});
  table.add_cached_group({on});
  table.in_batch(1).when(on).send("rom", {pc}, 2, 2);
  table.when(on).in_batch(0).receive("rom", {opcode});

  const Air expected = Air::parse(R"json({"gyre_air": 1, "protocol": "swirl", "buses": {"rom": 7},
    "tables": [{"name": "t", "columns": ["pc", "opcode", "on"], "cached": [["opcode", "pc"], ["on"]],
      "lookups": [{"bus": "rom", "values": ["pc"], "count": "on * 2", "weight": 2, "batch": 1},
        {"bus": "rom", "values": ["opcode"], "count": "on * -1", "weight": 0, "batch": 0}]}]})json");
  EXPECT_EQ(air.build().protocol(), Protocol::kSwirl);
  EXPECT_EQ(digest_of(air.build()), digest_of(expected)) << air.to_json();

  const AirBuilder read = AirBuilder::parse(air.to_json());
  EXPECT_EQ(read.to_json(), air.to_json());
  read.set_protocol(Protocol::kCircle);
  EXPECT_EQ(read.build().protocol(), Protocol::kCircle);
  for (const Expr& wrong : {pc.next(), pc + 1, air.add_table("u").column("pc")}) {
    EXPECT_EQ(input_error([&] { table.add_cached_group({wrong}); }),
              "item 1 of a cached group is not a column of table 't'");
  }
}

TEST(AirBuilder, KeepsAllOfAFileThatItReads) {
  for (const auto& vector : fs::directory_iterator("tests/vectors")) {
    if (vector.path().filename() == "swirl") continue;
    const fs::path path = vector.path() / "air.json";
    const AirBuilder air = AirBuilder::load(path);
    EXPECT_EQ(digest_of(air.build()), digest_of(Air::load(path))) << path;
    EXPECT_EQ(AirBuilder::parse(air.to_json()).to_json(), air.to_json()) << path;
  }
}

TEST(AirBuilder, AddsToAFileThatItReads) {
  const AirBuilder air = AirBuilder::load("examples/range_check/air.json");
  const Traces traces = load_traces(air.build(), "examples/range_check/traces");
  const TableBuilder bytes = air.table("bytes");
  bytes.when_transition().assert_eq(bytes["value"].next(), bytes["value"] + 1);
  EXPECT_THAT(check(air.build(), traces).failures, IsEmpty());
  bytes.assert_bool(bytes["value"]);
  EXPECT_THAT(check(air.build(), traces).failures.at(0), HasSubstr("fails on 254 of 256 rows"));
  bytes.fixed_column("extra", "a \"quoted\"\tname.csv");
  EXPECT_EQ(state_of(air.build()).definition.fixed_groups.size(), 2);
}

// Of one column, which holds 1 on both of two rows.
class OneColumn : public testing::Test {
 protected:
  void expect_value(const Expr& expression, uint32_t value) const {
    table_.assert_eq(expression, value);
    const std::array<uint32_t, 2> ones{1, 1};
    const Traces traces{{{"t", {{.data = ones.data(), .n_rows = 2, .n_columns = 1}}}}};
    EXPECT_THAT(check(air_.build(), traces).failures, IsEmpty());
  }

  AirBuilder air_;
  TableBuilder table_ = air_.add_table("t");
  Expr x_ = table_.column("_1");  // The name that the first shared part would take.
};

TEST_F(OneColumn, SharedPartsAreWrittenOnce) {
  Expr doubled = x_;
  for (int i = 0; i < 100; ++i) doubled += doubled;
  expect_value(doubled, 1U << (100 % 31));
  EXPECT_LT(air_.to_json().size(), 4000);
}

TEST_F(OneColumn, ALongSumNeedsNoDeepStack) {
  constexpr uint32_t kTerms = 300000;
  Expr sum;
  for (uint32_t i = 0; i < kTerms; ++i) sum += x_;
  expect_value(sum, kTerms);
}

TEST_F(OneColumn, NestingMayPassTheFilesLimit) {
  Expr horner;
  for (int i = 0; i < 31 * 40 + 3; ++i) horner = x_ - 2 * -horner;
  expect_value(horner, 7);  // 2^31 = 1.
}

TEST_F(OneColumn, MistakesAreNamed) {
  EXPECT_REFUSED(table_.public_value("_1"), "already has the name");
  EXPECT_REFUSED((x_ + 1).next(), "take a column");
  table_.column("carry");
  EXPECT_REFUSED(table_["cary"], "did you mean 'carry'");
  EXPECT_REFUSED(air_.table("u"), "no table 'u'");
  table_.assert_zero(x_ >> 4);
  EXPECT_REFUSED(air_.build(), "table 't', constraint 1");
  const TableBuilder other = air_.add_table("u");
  other.assert_eq(other.column("_1"), x_);
  EXPECT_REFUSED(air_.build(), "belongs to table 't'");
}

}  // namespace
}  // namespace gyre
