#include "gyre/capi/handles.hpp"
#include "gyre/gyre.hpp"
#include "tests/support/c_calls.hpp"

namespace gyre::capi {
namespace {

Digest digest_of(const gyre_channel* channel) {
  gyre_digest digest;
  ok(gyre_channel_digest(channel, &digest));
  return from_c(digest);
}

TEST(CApiChannel, KeepsStepWithTheClass) {
  for (const Hash hash : {Hash::kBlake2s, Hash::kBlake2sM31, Hash::kPoseidon252}) {
    const gyre_digest start{{1, 2, 3}};
    circle::Channel expected(hash, from_c(start));
    OwnedChannel channel;
    ok(gyre_channel_new(static_cast<gyre_hash>(hash), &start, channel.out()));

    const circle::Settings settings{hash, 1, 2, 3, 4, 5, 6};
    const gyre_circle_settings c_settings{
        sizeof c_settings, static_cast<gyre_hash>(hash), 1, 2, 3, 4, 5, true, 6};
    expected.mix_settings(settings);
    ok(gyre_channel_mix_settings(channel, &c_settings));
    expected.mix_u64(uint64_t{5} << 40);
    ok(gyre_channel_mix_u64(channel, uint64_t{5} << 40));
    expected.mix_root(from_c(start));
    ok(gyre_channel_mix_root(channel, &start));

    uint32_t words[8];
    size_t n_words = 0;
    ok(gyre_channel_draw_words(channel, words, &n_words));
    expected.mix_words(expected.draw_words());
    ok(gyre_channel_mix_words(channel, words, n_words));
    gyre_qm31 values[3];
    ok(gyre_channel_draw_qm31s(channel, values, 3));
    expected.mix_qm31s(expected.draw_qm31s(3));
    ok(gyre_channel_mix_qm31s(channel, values, 3));
    EXPECT_EQ(digest_of(channel), expected.digest());
  }
}

TEST(CApiChannel, RefusesWhatIsNotReducedAndStaysAsItWas) {
  OwnedChannel channel;
  ok(gyre_channel_new(GYRE_BLAKE2S_M31, nullptr, channel.out()));
  const gyre_qm31 value{{0, M31::kModulus}};
  const gyre_digest root{{M31::kModulus}};
  EXPECT_THAT(gyre_channel_mix_qm31s(channel, &value, 1), FailsWith(GYRE_INVALID_INPUT, "modulus"));
  EXPECT_THAT(gyre_channel_mix_root(channel, &root), FailsWith(GYRE_INVALID_INPUT, "reduced"));
  EXPECT_THAT(gyre_channel_verify_nonce(channel, 33, 0), FailsWith(GYRE_INVALID_INPUT, "33"));
  EXPECT_EQ(digest_of(channel), Digest{});
}

TEST(CApiSteps, GiveTheStepProversProof) {
  const StoredCase stored_case("cpu", "circle");
  const circle::Settings quick{.pow_bits = 4, .n_queries = 8};
  gyre_circle_settings settings = to_c(quick);
  Owned<gyre_steps, gyre_steps_free> steps;
  ok(gyre_steps_new(stored_case.prover, stored_case.traces, &settings, steps.out()));
  ok(gyre_steps_settings(steps, &settings));
  bool has_lookups = false;
  ok(gyre_steps_has_lookups(steps, &has_lookups));
  ASSERT_TRUE(has_lookups);

  gyre_digest roots[3];
  EXPECT_THAT(gyre_steps_commit_lookups(steps, roots), FailsWith(GYRE_INVALID_INPUT, "order"));
  const gyre_table_rows tables[] = {{"list", 8}, {"gaps", 16}};
  gyre_public_value largest{"largest", 35};
  gyre_step_statement statement{sizeof statement,       &settings, tables, 2, &largest, 1,
                                {{{1, 2}}, {{3, 4, 5}}}};
  ok(gyre_steps_fixed_root(steps, &roots[0]));
  ok(gyre_steps_commit_main(steps, &roots[1]));
  ok(gyre_steps_compute_lookups(steps, &statement.challenges, &statement.lookup_sums,
                                &statement.n_lookup_sums));
  ok(gyre_steps_commit_lookups(steps, &roots[2]));
  OwnedChannel before;
  ok(gyre_channel_new(GYRE_BLAKE2S, &roots[2], before.out()));
  uint64_t nonce = 0;
  ok(gyre_steps_grind(steps, before, 10, &nonce));
  EXPECT_EQ(gyre_channel_verify_nonce(before, 10, nonce), GYRE_OK);
  EXPECT_EQ(gyre_channel_verify_nonce(before, 10, nonce - 1), GYRE_REJECTED);

  OwnedChannel channel;
  ok(gyre_channel_clone(before, channel.out()));
  Owned<gyre_stark_proof, gyre_stark_proof_free> proof;
  Owned<gyre_report, gyre_report_free> report;
  ok(gyre_steps_finish(steps, channel, proof.out(), report.out()));
  EXPECT_STREQ(report->device, "cpu");

  const circle::StepProver expected(stored_case.prover->value, stored_case.traces->value, quick);
  expected.commit_main();
  expected.compute_lookups({from_c(statement.challenges.z), from_c(statement.challenges.alpha)});
  circle::Channel expected_channel(Hash::kBlake2s, expected.commit_lookups());
  const circle::StarkProof expected_proof = expected.finish(expected_channel);
  EXPECT_TRUE(bytes_from(gyre_stark_proof_export, proof) ==
              to_stwo_json(expected_proof, expected.settings()));
  const gyre_digest* proof_roots = nullptr;
  size_t n_roots = 0;
  ok(gyre_stark_proof_roots(proof, &proof_roots, &n_roots));
  EXPECT_EQ(list_from_c(proof_roots, n_roots, ""), expected_proof.roots);
  EXPECT_EQ(list_from_c(roots, 3, ""), list_from_c(proof_roots, 3, ""));

  const auto verify = [&] {
    ok(gyre_channel_clone(before, channel.out()));
    return gyre_verify_steps(stored_case.air, &statement, proof, channel);
  };
  EXPECT_EQ(verify(), GYRE_OK);
  largest.value = 36;
  EXPECT_EQ(verify(), GYRE_REJECTED);
}

}  // namespace
}  // namespace gyre::capi
