#include "gyre/circle/security.hpp"

#include <cmath>

#include "gyre/circle/statement.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/assertions.hpp"

namespace gyre::circle {
namespace {

constexpr Settings kChosen{.n_queries = kEnoughQueries};

ProofSize size_with(uint32_t log_rows, uint64_t n_quotients = 100) {
  return {.log_rows = log_rows, .n_quotients = n_quotients, .most_samples = 2};
}

// A column that is read at this many rows.
air::Definition air_of_samples(size_t n_samples) {
  return air::air_of_tables(R"({"name": "t", "columns": ["a"], "constraints": [")" +
                            air::repeat("shift(a, #)", n_samples, " + ") + R"("]})");
}

TEST(CircleSecurity, OfStwosStandardSettings) {
  const auto bits = [](uint32_t log_rows) { return security_of({}, size_with(log_rows)).bits; };
  EXPECT_EQ(bits(1), 26);
  EXPECT_EQ(bits(2), 55);
  EXPECT_EQ(bits(3), 73);
  EXPECT_EQ(bits(4), 84);
  for (uint32_t log_rows = 5; log_rows <= 26; ++log_rows) EXPECT_EQ(bits(log_rows), 89) << log_rows;
  EXPECT_EQ(Settings{}.security_bits(), 89);
}

// The better of soundcalc's two regimes (commit 809896f), for DEEP-ALI over FRI and M31^4.
TEST(CircleSecurity, ProvesWhatSoundcalcDoes) {
  const auto proven = [](uint32_t log_rows, uint64_t n_quotients, const Settings& settings) {
    return security_of(settings, size_with(log_rows, n_quotients)).proven_bits;
  };
  EXPECT_EQ(proven(22, 100, {}), 57);
  EXPECT_EQ(proven(24, 8000, {}), 57);
  EXPECT_EQ(proven(22, 100, {.n_queries = 78}), 61);
  EXPECT_EQ(proven(20, 1300, {.pow_bits = 20, .n_queries = 45, .log_blowup = 2}), 63);
  EXPECT_EQ(proven(16, 30, {.pow_bits = 16, .n_queries = 24, .log_blowup = 4}), 63);
  EXPECT_EQ(proven(12, 30, {.pow_bits = 0, .n_queries = 80, .log_blowup = 3}), 75);
  EXPECT_EQ(proven(20, 100, {.n_queries = 168}), 95);
  EXPECT_EQ(proven(20, 100, {.n_queries = 169}), 96);
  // It gives 96 and 87 here, since it counts only the challenges that bring far words close.
  EXPECT_EQ(proven(22, 100, {.n_queries = 169}), 94);
  EXPECT_EQ(proven(22, 65536, {.n_queries = 300}), 84);
}

TEST(CircleSecurity, IsAtMostTheCorrectedConjectureAndTheCostOfFalseSamples) {
  for (const uint32_t log_blowup : {1, 2, 4, 8}) {
    for (const uint32_t n_queries : {1, 10, 30, 70, 200}) {
      for (uint32_t log_rows = 1; log_rows <= 22; ++log_rows) {
        const Settings settings{.pow_bits = 10, .n_queries = n_queries, .log_blowup = log_blowup};
        const auto cost = [&](double agreement) { return 10 - n_queries * std::log2(agreement); };
        const double rate = std::exp2(-1.0 * log_blowup);
        const Security security = security_of(settings, size_with(log_rows));
        EXPECT_LE(security.bits, cost(rate + rate * std::log2(std::exp(1) / rate) / 124));
        EXPECT_LE(security.bits, cost(rate + rate * std::exp2(-1.0 * log_rows)));
        EXPECT_LE(security.proven_bits, security.bits);
      }
    }
  }
}

// On 16 points, one word matches 504 polynomials of 4 rows on 6 points each.
TEST(CircleSecurity, CountsTheListsOfStructuredWords) {
  const auto bits = [](uint32_t log_rows, uint32_t log_blowup, uint32_t n_queries) {
    const Settings settings{.pow_bits = 0, .n_queries = n_queries, .log_blowup = log_blowup};
    return security_of(settings, size_with(log_rows, 9)).bits;
  };
  EXPECT_EQ(bits(4, 4, 23), 84);
  EXPECT_EQ(bits(5, 3, 35), 93);
  EXPECT_EQ(bits(7, 1, 121), 100);
}

TEST(CircleSecurity, CountsTheSamplesOfAColumn) {
  const auto bits = [](size_t n_samples) {
    const air::Definition air = air_of_samples(n_samples);
    return security_of(make_layout(air, std::vector{4U}, {})).bits;
  };
  EXPECT_EQ(bits(2), 84);   // 26 + 70·log₂(32 / 18)
  EXPECT_EQ(bits(8), 55);   // 26 + 70·log₂(32 / 24)
  EXPECT_EQ(bits(16), 26);  // The queries are free.
}

TEST(CircleSecurity, IsCappedByTheField) {
  EXPECT_EQ(security_of({.n_queries = 4096, .log_blowup = 8}, size_with(4, 10)).bits, 108);
  EXPECT_EQ(security_of({.n_queries = 200}, size_with(21, 65536)).bits, 85);
  ProofSize size = size_with(10);
  size.log_lookup_attacks = 40;
  EXPECT_EQ(security_of({.n_queries = 200}, size).bits, 83);
  EXPECT_EQ(Settings({.n_queries = 4096, .log_blowup = 8}).security_bits(), 123);
}

TEST(CircleSecurity, CountsWhatGrindingGivesUnderEachHash) {
  const auto bits = [](Hash hash, uint32_t pow_bits) {
    return security_of({.hash = hash, .pow_bits = pow_bits, .n_queries = 1}, size_with(1)).bits;
  };
  EXPECT_EQ(bits(Hash::kBlake2s, 32), 32);
  EXPECT_EQ(bits(Hash::kPoseidon252, 32), 32);
  EXPECT_EQ(bits(Hash::kBlake2sM31, 32), 30);  // Three words of 2^32 reduce to zero.
  EXPECT_EQ(bits(Hash::kBlake2sM31, 30), 29);
}

TEST(CircleSecurity, ChosenSettingsReachTheTargetAtEveryHeight) {
  for (const size_t n_samples : {1, 2, 3, 40, 300}) {
    const air::Definition air = air_of_samples(n_samples);
    for (uint32_t log_rows = 1; log_rows <= 28; ++log_rows) {
      if (n_samples > size_t{1} << log_rows) continue;
      const StarkLayout layout = make_layout(air, std::vector{log_rows}, kChosen);
      const ProofSize size = size_of(layout);
      const uint32_t field_cap = security_of({.n_queries = kMaxQueries}, size).bits;
      EXPECT_GE(security_of(layout).bits, std::min(field_cap, kTargetSecurityBits))
          << n_samples << " samples of 2^" << log_rows;
      EXPECT_TRUE(field_cap >= kTargetSecurityBits || log_rows > 17);
      EXPECT_LE(layout.settings.n_queries, 110);
    }
  }
}

TEST(CircleSecurity, ChoosesOnlyWhatIsNotGiven) {
  const air::Definition air = air_of_samples(2);
  const auto chosen = [&](uint32_t log_rows, const Settings& given) {
    return make_layout(air, std::vector{log_rows}, given).settings;
  };
  EXPECT_EQ(chosen(20, kChosen), Settings({.n_queries = 78}));
  EXPECT_EQ(chosen(1, kChosen), Settings({.n_queries = 77, .log_lifting = 8}));
  EXPECT_EQ(chosen(1, {}), Settings{});
  EXPECT_EQ(chosen(2, {.n_queries = kEnoughQueries, .log_lifting = 3}),
            Settings({.n_queries = 169, .log_lifting = 3}));
  EXPECT_EQ(chosen(20, {.pow_bits = 0, .n_queries = kEnoughQueries}),
            Settings({.pow_bits = 0, .n_queries = 106}));
}

TEST(CircleSecurity, NoFileLeavesItsQueriesOpen) {
  const std::string bytes = encode(Key{{.settings = kChosen, .tables = {{"t", 4}}}});
  EXPECT_REFUSED(decode_key(bytes), "the number of queries");
}

}  // namespace
}  // namespace gyre::circle
