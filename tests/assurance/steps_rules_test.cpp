// The rules that `verify_steps` keeps itself, whatever its caller's transcript binds.

#include "gyre/gyre.hpp"
#include "tests/support/assertions.hpp"

namespace gyre::circle {
namespace {

// A proof of the table `bits`, without the table `absent`.
class StepsRules : public testing::Test {
 protected:
  StepsRules() {
    static constexpr uint32_t kBits[] = {1, 0, 1, 1};
    const StepProver steps(Prover(Device::open("cpu"), air_),
                           {{{"bits", {{kBits, 4, 1}}}}, statement_.public_values},
                           statement_.settings);
    channel_.mix_root(steps.fixed_root());
    channel_.mix_root(steps.commit_main());
    statement_.challenges = {channel_.draw_qm31(), channel_.draw_qm31()};
    statement_.lookup_sums = steps.compute_lookups(statement_.challenges);
    channel_.mix_root(steps.commit_lookups());
    Channel provers = channel_;
    proof_ = steps.finish(provers);
  }

  template <class Change>
  Verdict verdict_after(Change change) const {
    StepStatement statement = statement_;
    StarkProof proof = proof_;
    Channel channel = channel_;
    change(statement, proof);
    return verify_steps(air_, statement, proof, channel);
  }

 private:
  Air air_ = Air::parse(R"json({"gyre_air": 1, "tables": [
    {"name": "bits", "columns": ["a"], "public": ["start"], "constraints": ["first * (a - start)"],
     "lookups": [{"bus": "b", "values": ["a"], "weight": 1024}]},
    {"name": "absent", "optional": true, "columns": ["a"], "public": ["other"],
     "constraints": ["a - other"]}]})json");
  StepStatement statement_{
      {.pow_bits = 0, .n_queries = 4}, {{"bits", 4}}, {{"start", 1}, {"other", 7}}};
  Channel channel_{Hash::kBlake2s};
  StarkProof proof_;
};

TEST_F(StepsRules, TheVerdictDoesNotVouchForThePublicValueOfAnAbsentTable) {
  const Verdict verdict = verdict_after([](StepStatement& /*statement*/, StarkProof& /*proof*/) {});
  ASSERT_TRUE(verdict) << verdict.reason;
  EXPECT_EQ(verdict.statement.public_values, (PublicValues{{"start", 1}}));
}

TEST_F(StepsRules, ShortTablesDoNotUndercutTheSettings) {
  const auto reason = [&](const Settings& settings, std::optional<uint32_t> min_bits = {}) {
    const auto change = [&](StepStatement& statement, StarkProof& /*proof*/) {
      statement.settings = settings;
      statement.min_security_bits = min_bits;
    };
    return verdict_after(change).reason;
  };
  EXPECT_THAT(reason({}), HasSubstr("55 bits of security, and 88 are required"));
  EXPECT_THAT(reason({.pow_bits = 0, .n_queries = 80}), HasSubstr("33 bits of security, and 72"));
  EXPECT_THAT(reason({.pow_bits = 0, .n_queries = 4}, 2), HasSubstr("1 bit of security, and 2"));
  EXPECT_EQ(reason({.pow_bits = 0, .n_queries = 4}, 1), "");
}

TEST_F(StepsRules, TheProofsValuesAreReducedAndItsListsHaveTheirLengths) {
  const auto reason = [&](void (*change)(StarkProof&)) {
    return verdict_after([&](StepStatement& /*statement*/, StarkProof& p) { change(p); }).reason;
  };
  EXPECT_THAT(reason([](StarkProof& p) { p.last_layer[0][0].value += M31::kModulus; }),
              HasSubstr("is not reduced"));
  EXPECT_EQ(reason([](StarkProof& p) { p.roots.clear(); }), "the number of trees is wrong");
  EXPECT_EQ(reason([](StarkProof& p) { p.last_layer.emplace_back(); }),
            "the last FRI layer has the wrong length");
}

TEST_F(StepsRules, TheStatementIsHeldToTheAirAndTheProof) {
  const auto reason = [&](void (*change)(StepStatement&)) {
    return verdict_after([&](StepStatement& s, StarkProof& /*proof*/) { change(s); }).reason;
  };
  EXPECT_THAT(reason([](StepStatement& s) { s.lookup_sums[0][0].value += M31::kModulus; }),
              HasSubstr("is not reduced"));
  EXPECT_EQ(reason([](StepStatement& s) { s.lookup_sums.emplace_back(); }),
            "the number of lookup sums is wrong");
  EXPECT_EQ(reason([](StepStatement& s) { s.lookup_sums[0] = {}; }),
            "the constraints do not hold at the sampled point");

  const auto expect_refusal = [&](const char* cause, void (*change)(StepStatement&)) {
    EXPECT_REFUSED(reason(change), cause);
  };
  expect_refusal("queries is 0", [](StepStatement& s) { s.settings.n_queries = 0; });
  expect_refusal("is not optional", [](StepStatement& s) { s.n_rows.clear(); });
  expect_refusal("counts could wrap", [](StepStatement& s) { s.n_rows["bits"] = 1 << 21; });
  expect_refusal("not below the modulus",
                 [](StepStatement& s) { s.challenges.z[0].value += M31::kModulus; });
}

}  // namespace
}  // namespace gyre::circle
