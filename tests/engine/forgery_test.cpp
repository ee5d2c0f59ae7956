
#include "gyre/circle/prover/stark_prover.hpp"
#include "gyre/circle/verifier/verifier.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "tests/engine/verdict.hpp"
#include "tests/support/airs.hpp"

namespace gyre::circle {
namespace {

// A dishonest prover, who runs Gyre's own on a layout of their choice.
class Forgery : public testing::Test {
 protected:
  static constexpr Settings kSettings{.pow_bits = 2, .n_queries = 30};
  static constexpr uint32_t kMinusOne = M31::kModulus - 1;

  circle::Setup setup_for(const StarkLayout& layout) {
    return make_setup(rank_, lower(layout), nullptr);
  }

  // The table `short` has no trace of 2 rows, but has 1, 1, -1, -1. That is as tall as `tall`.
  static air::Definition air_with_short_table(const std::string& constraint) {
    return air::air_of_tables(
        R"({"name": "short", "columns": ["c"], "constraints": ["c^2 - 1", ")" + constraint +
        R"("]}, {"name": "tall", "columns": ["d"], "constraints": ["d^2 - 1"]})");
  }

  static StarkLayout with_short_table_of(StarkLayout layout, uint32_t log_rows) {
    layout.components[0].log_rows = log_rows;
    for (uint32_t i = 0; i < layout.components[1].main_begin; ++i) {
      layout.trees[kMainTree][i].log_rows = log_rows;
    }
    return layout;
  }

  // Commits 4 rows where the verifier's layout has 2, and expects the proof to pass with 4.
  std::string verdict_on_four_rows(const StarkLayout& believed) {
    const circle::Setup setup = setup_for(with_short_table_of(believed, 2));
    const uint32_t values[] = {1, 1, kMinusOne, kMinusOne};
    const TraceView traces[] = {{values, 4, 1}, {values, 4, 1}};
    Channel start = open_channel(shape_of(believed, air_digest(*believed.air)), {});
    StarkProver prover(rank_, setup, {});
    start.mix_root(prover.fixed_root());
    start.mix_root(prover.commit_main(traces));
    Channel channel = start;
    const StarkProof proof = prover.finish(channel);
    const auto verdict_under = [&](const StarkLayout& layout) {
      channel = start;
      return verdict_of([&] { verify_stark(layout, {}, proof, channel); });
    };
    EXPECT_EQ(verdict_under(setup.layout), kAccepted);
    return verdict_under(believed);
  }

  cpu::CpuOps ops_;
  SoloGroup group_;
  shard::Rank rank_{ops_, group_};
};

constexpr uint32_t kTwoAndFourRows[] = {1, 2};
constexpr uint32_t kFourAndFourRows[] = {2, 2};

TEST_F(Forgery, HelperColumnsMakeAShortTableWrapAround) {
  const air::Definition air = air_with_short_table("next(c) + prev(c)");
  const StarkLayout naive = with_short_table_of(make_layout(air, kFourAndFourRows, kSettings), 1);
  ASSERT_EQ(naive.trees[kMainTree][0].mask, (std::vector{-1, 0, 1}));
  EXPECT_EQ(verdict_on_four_rows(naive), kAccepted);
  EXPECT_NE(verdict_on_four_rows(make_layout(air, kTwoAndFourRows, kSettings)), kAccepted);
}

TEST_F(Forgery, TwoSamplesMakeAShortTableWrapAround) {
  const air::Definition air = air_with_short_table("shift(c, 2) + c");
  const StarkLayout layout = make_layout(air, kTwoAndFourRows, kSettings);
  StarkLayout naive = layout;
  naive.trees[kMainTree][0].mask = {0, 1, 2};  // A third sample drops Stwo's periodicity term.
  EXPECT_EQ(verdict_on_four_rows(naive), kAccepted);
  EXPECT_NE(verdict_on_four_rows(layout), kAccepted);
}

// Two rows ask for a value 2^31 - 1 times in all, which is zero times, and nobody offers it.
TEST_F(Forgery, CountsThatCouldWrapAreRejected) {
  const auto air_of_weight = [](const std::string& weight) {
    return air::air_of_tables(R"({"name": "t", "columns": ["value", "count"], "lookups": [)"
                              R"({"bus": "b", "values": ["value"], "count": "count", "weight": )" +
                              weight + "}]}");
  };
  const air::Definition understated = air_of_weight("1");
  const circle::Setup setup = setup_for(make_layout(understated, std::vector{1U}, kSettings));
  const uint32_t values[] = {5, 5, 1U << 30, (1U << 30) - 1};
  const TraceView traces[] = {{values, 2, 2}};
  const auto verdict_for = [&](const air::Definition& air) {
    const Proof proof = make_proof(rank_, setup, air_digest(air), traces, {});
    return verdict({air, air_digest(air), 0, trust(understated, proof).fixed_root}, proof);
  };
  EXPECT_EQ(verdict_for(understated), kAccepted);
  EXPECT_TRUE(verdict_for(air_of_weight("1073741824")).ends_with("so counts could wrap around"));
}

}  // namespace
}  // namespace gyre::circle
