#include "tests/assurance/forger.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/engine/verdict.hpp"
#include "tests/support/airs.hpp"

namespace gyre::circle {
namespace {

// No element of M31 has the square -1.
air::Definition impossible_air(size_t n_samples) {
  return air::air_of_tables(R"({"name": "t", "columns": ["a"], "let": {"sum": ")" +
                            air::repeat("shift(a, #)", n_samples, " + ") +
                            R"("}, "constraints": ["sum * sum + 1"]})");
}

struct Attack {
  double work_bits = 0;  // The log of the mean number of nonces for a forgery.
  uint32_t printed_bits = 0;
};

Attack attack(uint32_t log_rows, size_t n_samples, const Settings& settings) {
  constexpr int kForgeries = 24;
  const air::Definition air = impossible_air(n_samples);
  const StarkLayout layout = make_layout(air, std::vector{log_rows}, settings);
  const Forger forger(layout);
  Attack result;
  uint64_t nonce = 0;
  for (int i = 0; i < kForgeries; ++i, ++nonce) {
    while (!forger.passes(nonce)) ++nonce;
    const Proof proof = forger.proof_with(nonce);
    Trusted trusted = trust(air, proof);
    result.printed_bits = verify_proof(trusted, proof).bits;
    trusted.min_security_bits = result.printed_bits + 1;
    EXPECT_THAT(verdict(trusted, proof), testing::HasSubstr(" of security"));
  }
  result.work_bits = std::log2(static_cast<double>(nonce) / kForgeries);
  return result;
}

TEST(Forger, WorksAtLeastAsHardAsTheVerifierSays) {
  for (const uint32_t log_rows : {1, 2, 3}) {
    for (const size_t n_samples : {1, 2, 3, 4, 8}) {
      if (n_samples > size_t{1} << log_rows) continue;
      for (const Settings& settings : {Settings{.pow_bits = 2, .n_queries = 10},
                                       Settings{.pow_bits = 1, .n_queries = 5, .log_blowup = 2},
                                       Settings{Hash::kBlake2sM31, 4, 7}}) {
        SCOPED_TRACE(fmt::format("2^{} rows, {} samples, {} queries", log_rows, n_samples,
                                 settings.n_queries));
        const auto [work_bits, printed_bits] = attack(log_rows, n_samples, settings);
        EXPECT_GE(work_bits, printed_bits);
        const double matched = (1 + std::exp2(-1.0 * log_rows)) / (1U << settings.log_blowup);
        EXPECT_NEAR(work_bits, settings.pow_bits - settings.n_queries * std::log2(matched), 1);
      }
    }
  }
}

TEST(Forger, BeatsStwosMeasureUnlessTheTableIsLifted) {
  Settings settings{.pow_bits = 1, .n_queries = 12};
  EXPECT_LT(attack(1, 2, settings).work_bits, 7);
  settings.log_lifting = 6;
  const Attack lifted = attack(1, 2, settings);
  EXPECT_EQ(lifted.printed_bits, 11);
  EXPECT_GE(lifted.work_bits, lifted.printed_bits);
}

}  // namespace
}  // namespace gyre::circle
