#include "gyre/swirl/keygen/keygen.hpp"

#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/settings.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre::swirl {
namespace {

using air::air_of_constraint;
using air::air_of_members;

Key key_of(const air::Definition& air) {
  require_provable(air);
  Key key =
      draft_key(air, preset_params(Preset::kTest, 10), std::vector<uint32_t>(air.tables.size()));
  finish_key(key, std::vector<Digest>(air.tables.size()));
  return key;
}

std::string refusal_of(const air::Definition& air) {
  return input_error([&] { key_of(air); });
}

// The fixed columns' roots take a device, so the API's tests cover those.
TEST(Keygen, GivesUpstreamsBytes) {
  for (const std::string name : std::span(kVectorNames).first(std::size(kVectorNames) - 1)) {
    const Vector vector(name);
    std::vector<uint32_t> log_rows;
    std::vector<Digest> roots;
    for (const TableKey& table : vector.key.tables) {
      log_rows.push_back(table.preprocessed.value_or(Preprocessed{}).log_rows);
      roots.push_back(table.preprocessed.value_or(Preprocessed{}).root);
    }
    Key key = draft_key(vector.air, load_params(vector.folder / "params.json"), log_rows);
    finish_key(key, roots);
    EXPECT_EQ(encode(key), vector.key_bytes) << name;
  }
}

TEST(Keygen, NamesWhatSwirlCannotHold) {
  EXPECT_THAT(refusal_of(air_of_constraint("a - prev(b)")),
              AllOf(HasSubstr("constraint 1"), HasSubstr("offset -1")));
  EXPECT_THAT(refusal_of(air_of_constraint("x", R"j("x": "shift(k, 2)")j")),
              AllOf(HasSubstr("'x'"), HasSubstr("offset 2")));
  EXPECT_EQ(refusal_of(air_of_constraint("a", R"j("unused": "prev(k)")j")), "(accepted)");
  EXPECT_THAT(refusal_of(air_of_constraint("b + a^3 * carry")), HasSubstr("above the limit of 3"));
  EXPECT_THAT(refusal_of(air_of_constraint("a - out^4294967295")), HasSubstr("writes powers out"));
  EXPECT_THAT(refusal_of(air_of_members(R"("constraints": [])")), HasSubstr("needs a key"));
  EXPECT_THAT(refusal_of(air::air_of_tables(R"({"name": "t", "columns": [], "rows": 4})")),
              HasSubstr("needs a column"));

  const auto with_values = [](size_t count) {
    return air_of_members(R"("lookups": [{"bus": "m", "values": [)" +
                          air::repeat("\"a\"", count, ",") + "]}]");
  };
  EXPECT_EQ(refusal_of(with_values(127)), "(accepted)");
  EXPECT_THAT(refusal_of(with_values(128)), HasSubstr("lookup 1: it has 128 values"));
  EXPECT_THAT(refusal_of(air::air_of_tables(
                  R"({"name": "t", "columns": ["a"], "lookups": [{"bus": "m", "values": ["a"]}]})",
                  R"(, "buses": {"m": 65536})")),
              HasSubstr("bus 'm' has the number 65536"));
}

TEST(Keygen, TakesSumsTooLongForRecursion) {
  const Key key = key_of(air_of_constraint(air::repeat("a", 300000, "+")));
  EXPECT_EQ(key.tables[0].nodes.size(), 300000);
}

TEST(Agreement, HoldsBetweenEachVectorsAirAndKey) {
  for (const std::string name : kVectorNames) {
    const Vector vector(name);
    EXPECT_EQ(input_error([&] { require_agreement(vector.air, vector.key); }), "(accepted)")
        << name;
  }
}

// The factor is 0 for every public value, and 1 at every point outside the base field.
TEST(Agreement, IsNotFooledByAHugeDegreeInAPublicValue) {
  const air::Definition air = air_of_members(R"("constraints": ["a - out"])");
  Key key = key_of(air);
  TableKey& table = key.tables[0];
  const auto add = [&](Node::Kind kind, uint32_t left, uint32_t right) {
    table.nodes.push_back({.kind = kind, .left = left, .right = right});
    return static_cast<uint32_t>(table.nodes.size() - 1);
  };
  const auto raise = [&](uint32_t base, uint64_t exponent) {
    uint32_t result = base;
    for (auto bit = std::bit_width(exponent) - 1; bit-- > 0;) {
      result = add(Node::Kind::kMul, result, result);
      if ((exponent >> bit & 1) != 0) result = add(Node::Kind::kMul, result, base);
    }
    return result;
  };
  constexpr uint64_t kP = BabyBear::kModulus;
  const uint32_t out = add(Node::Kind::kPublic, 0, 0);
  const uint32_t factor =
      raise(raise(add(Node::Kind::kSub, raise(out, kP), out), kP * kP - 1), kP * kP + 1);
  table.constraints[0] = add(Node::Kind::kMul, table.constraints[0], factor);
  EXPECT_REFUSED(require_agreement(air, key), "cannot be compared");
}

TEST(Agreement, ComparesPolynomialsInAnyOrder) {
  const auto air_of = [](const std::string& constraints, const std::string& lookups) {
    return air_of_members(R"("constraints": [)" + constraints + R"(], "lookups": [)" + lookups +
                          "]");
  };
  const std::string constraints = R"j("first * (a - out)", "(1 - last) * (next(a) - k * b)")j";
  const std::string send = R"({"bus": "m", "values": ["a", "b"]})";
  const std::string receive =
      R"({"bus": "m", "values": ["b", "a"], "count": "-carry", "weight": 0})";
  const Key key = key_of(air_of(constraints, send + "," + receive));
  const auto outcome = [&](const air::Definition& air) {
    return input_error([&] { require_agreement(air, key); });
  };
  const std::string reordered =
      R"j("(b * k - next(a)) * (1 - last)", "a - a", "a * first - out * first")j";
  EXPECT_EQ(outcome(air_of(reordered, receive + "," + send)), "(accepted)");
  EXPECT_EQ(outcome(air_of("", "")), "(accepted)");

  const std::string lookups = send + "," + receive;
  EXPECT_THAT(outcome(air_of("", lookups)), HasSubstr("the key has 2 that the table lacks"));
  EXPECT_THAT(outcome(air_of(constraints + R"(, "carry")", lookups)),
              HasSubstr("1 constraint that the key lacks"));
  EXPECT_THAT(outcome(air_of(R"j("last * (a - out)", "(1 - last) * (next(a) - k * b)")j", lookups)),
              HasSubstr("1 constraint that"));
  EXPECT_THAT(outcome(air_of(R"j("first * (a - out)", "(1 - last) * (a - k * b)")j", lookups)),
              HasSubstr("1 constraint that"));
  EXPECT_THAT(outcome(air_of(constraints, send)), HasSubstr("the key has 1 lookup that"));
  EXPECT_THAT(outcome(air_of(constraints, lookups + "," + send)), HasSubstr("lookup 3"));
  for (const std::string other :
       {R"({"bus": "m", "values": ["b", "a"]})", R"({"bus": "n", "values": ["a", "b"]})",
        R"({"bus": "m", "values": ["a", "b"], "weight": 2})",
        R"({"bus": "m", "values": ["a", "b"], "count": -1})"}) {
    EXPECT_THAT(outcome(air_of(constraints, std::string(receive).append(",").append(other))),
                HasSubstr("lookup 2"))
        << other;
  }
  EXPECT_THAT(outcome(air_of_members(R"("cached": [["b"]])")), HasSubstr("cached groups of [1]"));
}

}  // namespace
}  // namespace gyre::swirl
