// Circle's verifier against a dishonest prover, and the checks that a changed byte does not single
// out. A later check would reject many of these too, so only the reason shows that each is made.

#include "gyre/circle/out_of_domain.hpp"
#include "gyre/circle/prover/stark_prover.hpp"
#include "gyre/circle/verifier/verifier.hpp"
#include "tests/engine/verdict.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/vectors.hpp"

namespace gyre::circle {
namespace {

constexpr std::string_view kBrokenConstraints = "the constraints do not hold at the sampled point";

class DishonestCircleProver : public test::DishonestRank {
 protected:
  static constexpr Hash kHashes[] = {Hash::kBlake2s, Hash::kBlake2sM31, Hash::kPoseidon252};

  // One table's columns, proved under `actual` with the statement of `claimed` in the transcript.
  Proof forge(const StarkLayout& actual, const StarkLayout& claimed,
              const std::vector<uint32_t>& values, bool claims_balance = false) {
    const circle::Setup setup = make_setup(rank_, lower(actual), nullptr);
    const size_t n_columns = actual.air->tables[0].columns.size();
    const TraceView traces[] = {{values.data(), values.size() / n_columns, n_columns}};
    Proof proof{shape_of(claimed, air_digest(*claimed.air))};
    Channel channel = open_channel(proof.shape, {});
    StarkProver prover(rank_, setup, {});
    channel.mix_root(prover.fixed_root());
    channel.mix_root(prover.commit_main(traces));
    if (actual.has_lookups()) {
      proof.lookup_sums = prover.compute_lookups(draw_lookup_challenges(channel));
      if (claims_balance) proof.lookup_sums = {QM31{}};
      channel.mix_qm31s(proof.lookup_sums);
      channel.mix_root(prover.commit_lookups());
    }
    Channel before_finishing = channel;
    proof.stark = prover.finish(channel);
    verdict_as_made_ = verdict_of([&] { verify_stark(actual, {}, proof.stark, before_finishing); });
    return proof;
  }

  // Four rows of a and b, where b is a permutation of a, and a is a bit.
  std::string verdict_on(Hash hash, const std::vector<uint32_t>& values,
                         bool claims_balance = false) {
    const air::Definition air = air::air_of_tables(
        R"({"name": "t", "columns": ["a", "b"], "constraints": ["a * a - a"], "lookups": [)"
        R"({"bus": "x", "values": ["a"]}, {"bus": "x", "values": ["b"], "count": -1}]})");
    const StarkLayout layout =
        make_layout(air, std::vector{2U}, {.hash = hash, .pow_bits = 2, .n_queries = 10});
    const Proof proof = forge(layout, layout, values, claims_balance);
    return verdict(trust(air, proof), proof);
  }

  std::string verdict_as_made_;  // For a table without lookups.
};

TEST_F(DishonestCircleProver, ProvesNoBrokenConstraintUnbalancedBusOrWrongSum) {
  for (const Hash hash : kHashes) {
    SCOPED_TRACE(hash_name(hash));
    EXPECT_EQ(verdict_on(hash, {0, 1, 1, 1, 1, 1, 0, 1}), kAccepted);
    EXPECT_EQ(verdict_on(hash, {0, 1, 2, 1, 1, 2, 0, 1}), kBrokenConstraints);
    EXPECT_EQ(verdict_on(hash, {0, 1, 1, 1, 1, 0, 0, 1}), "the lookups do not balance");
    EXPECT_EQ(verdict_on(hash, {0, 1, 1, 1, 1, 0, 0, 1}, true), kBrokenConstraints);
  }
}

// Eight rows at blowup 2 lie on the domain of four rows at blowup 4, and fold through the same
// layers. Every position is queried, so no opening depends on the last layer.
TEST_F(DishonestCircleProver, ProvesNoPolynomialOfTooHighADegree) {
  const air::Definition air = air::air_of_tables(R"({"name": "t", "columns": ["a"]})");
  for (const Hash hash : kHashes) {
    SCOPED_TRACE(hash_name(hash));
    const StarkLayout actual = make_layout(
        air, std::vector{3U}, {.hash = hash, .pow_bits = 0, .n_queries = 300, .log_last_layer = 1});
    const StarkLayout claimed = make_layout(
        air, std::vector{2U}, {.hash = hash, .pow_bits = 0, .n_queries = 300, .log_blowup = 2});
    Proof proof = forge(actual, claimed, {3, 1, 4, 1, 5, 9, 2, 6});
    EXPECT_EQ(verdict_as_made_, kAccepted);
    EXPECT_EQ(verdict(trust(air, proof), proof), "the last FRI layer has the wrong length");
    proof.stark.last_layer.pop_back();
    EXPECT_EQ(verdict(trust(air, proof), proof), "FRI does not end in the last layer's polynomial");
  }
}

template <class Change>
std::string verdict_after(const std::string& vector_name, Change change) {
  const test::Vector vector = test::load_vector(vector_name);
  Proof proof = decode_proof(vector.proof_bytes);
  Trusted trusted = trust(vector.air, proof);
  trusted.min_security_bits = 0;
  change(proof);
  return verdict(trusted, proof);
}

TEST(CircleRules, AProofStandsForItsOwnAirAlone) {
  for (const std::string name : test::kVectorNames) {
    test::Vector vector = test::load_vector(name);
    Proof proof = decode_proof(vector.proof_bytes);
    // The same constraints under another name, which only the transcript can tell apart.
    vector.air.tables[0].columns.at(0) += "_renamed";
    const Trusted other = trust(vector.air, proof);
    EXPECT_EQ(verdict(other, proof), "it is a proof of another AIR") << name;
    proof.shape.air_digest = other.air_digest;
    EXPECT_NE(verdict(other, proof), kAccepted) << name;
  }
}

TEST(CircleRules, EverySettingIsInTheTranscript) {
  for (uint32_t Settings::*setting :
       {&Settings::pow_bits, &Settings::n_queries, &Settings::log_blowup, &Settings::fold_step,
        &Settings::log_last_layer}) {
    EXPECT_EQ(verdict_after("plain", [&](Proof& proof) { ++(proof.shape.settings.*setting); }),
              kBrokenConstraints);
  }
}

TEST(CircleRules, NoFieldIsFree) {
  EXPECT_EQ(verdict_after("plain", [](Proof& proof) { proof.lookup_nonce = 1; }),
            "it has a lookup nonce that nothing uses");

  const air::Definition air =
      air::air_of_tables(R"({"name": "short", "columns": ["a"], "constraints": ["first * a"]},)"
                         R"({"name": "tall", "columns": ["b"]})");
  Proof unlifted{shape_of(make_layout(air, std::vector{2U, 5U}, {}), air_digest(air))};
  unlifted.shape.settings.log_lifting.reset();
  unlifted.stark.roots.resize(3);
  EXPECT_EQ(verdict(trust(air, unlifted), unlifted), "its heights need a lifting size");
}

// Without most of these the verifier would read past a list's end, and then reject all the same.
TEST(CircleRules, EachPartHasItsOwnCheck) {
  const auto reason = [](void (*change)(Proof&)) { return verdict_after("plain", change); };
  EXPECT_EQ(reason([](Proof& p) { p.shape.tables[0].name += 'x'; }),
            "its tables are not the AIR's");
  EXPECT_EQ(reason([](Proof& p) { p.public_values[0].name += 'x'; }),
            "its public values are not the AIR's");
  EXPECT_EQ(reason([](Proof& p) { p.stark.fri_layers.emplace_back(); }),
            "the number of FRI layers is wrong");
  EXPECT_EQ(reason([](Proof& p) { p.stark.fri_layers[0].values.pop_back(); }),
            "a FRI layer has too few values");
  EXPECT_EQ(reason([](Proof& p) { p.stark.witnesses[kMainTree].pop_back(); }),
            "a Merkle witness is too short");
  EXPECT_EQ(reason([](Proof& p) { p.stark.witnesses[kMainTree][0] = {}; }),
            "opened values do not match their Merkle root");
  EXPECT_EQ(reason([](Proof& p) { p.stark.fri_layers[0].values.emplace_back(); }),
            "a FRI layer has too many values");
  EXPECT_EQ(reason([](Proof& p) { p.stark.witnesses[kMainTree].emplace_back(); }),
            "a Merkle witness is too long");
  EXPECT_EQ(reason([](Proof& p) { p.stark.samples[kMainTree].emplace_back(); }),
            "a tree has the wrong number of columns");
  EXPECT_EQ(reason([](Proof& p) { p.stark.samples[kMainTree][0].emplace_back(); }),
            "a column has the wrong number of samples");
  EXPECT_EQ(reason([](Proof& p) { p.stark.queried_values[kMainTree][0].emplace_back(); }),
            "a column has the wrong number of queried values");
}

// Every position is queried, whatever the nonce.
TEST_F(DishonestCircleProver, ChoosesNoNonceWhereThereIsNoGrinding) {
  const air::Definition air = air::air_of_tables(R"({"name": "t", "columns": ["a"]})");
  const StarkLayout layout = make_layout(air, std::vector{1U}, {.pow_bits = 0, .n_queries = 100});
  Proof proof = forge(layout, layout, {3, 1});
  ASSERT_EQ(verdict(trust(air, proof), proof), kAccepted);
  proof.stark.nonce = 1;
  EXPECT_EQ(verdict(trust(air, proof), proof), "it has a nonce, and needs no proof of work");
}

TEST_F(DishonestCircleProver, AddsNothingWhereTheAirHasNothing) {
  const air::Definition air = air::air_of_tables(R"({"name": "t", "columns": ["a"]})");
  const StarkLayout layout = make_layout(air, std::vector{1U}, {.pow_bits = 0, .n_queries = 2});
  Proof proof = forge(layout, layout, {3, 1});
  Channel channel(layout.settings.hash);
  EXPECT_EQ(verdict_of([&] { verify_stark(layout, {{M31{}}}, proof.stark, channel); }),
            "the number of public values is wrong");
  proof.stark.witnesses[kFixedTree].emplace_back();
  EXPECT_EQ(verdict(trust(air, proof), proof), "a tree without columns has a Merkle witness");
}

TEST(CircleRules, BothProofsOfWorkAreChecked) {
  const air::Definition air = air::air_of_tables(
      R"({"name": "t", "columns": ["a"], "lookups": [{"bus": "x", "values": ["a"]}]})");
  const StarkLayout layout = make_layout(air, std::vector{29U}, {});
  ASSERT_EQ(lookup_grinding_bits(layout), 6);
  Proof tall{shape_of(layout, air_digest(air))};
  tall.stark.roots.resize(layout.trees.size());
  EXPECT_EQ(verdict(trust(air, tall), tall), "the lookups' proof of work is wrong");

  // A prover finds the least nonce that passes.
  EXPECT_EQ(verdict_after("lookups", [](Proof& proof) { --proof.stark.nonce; }),
            "the proof of work is wrong");
}

TEST(CircleRules, AValueHasExactlyOneEncoding) {
  const auto refusal = [](const std::string& name, auto change) {
    Proof proof = decode_proof(test::load_vector(name).proof_bytes);
    change(proof.stark);
    return input_error([&] { decode_proof(encode(proof)); });
  };
  EXPECT_THAT(refusal("plain", [](StarkProof& p) { p.last_layer[0][0] = M31{M31::kModulus}; }),
              HasSubstr("is not reduced"));
  EXPECT_THAT(refusal("batches_m31", [](StarkProof& p) { p.roots[1][7] += M31::kModulus; }),
              HasSubstr("is not reduced"));
  EXPECT_THAT(refusal("plain_poseidon252", [](StarkProof& p) { p.roots[1][7] |= 1U << 28; }),
              HasSubstr("is not reduced"));
}

TEST(CircleRules, ADecoderTakesNoMemoryThatBytesDoNotBack) {
  const test::Vector vector = test::load_vector("plain");
  Proof proof = decode_proof(vector.proof_bytes);
  const Trusted trusted = trust(vector.air, proof);
  // Any word may be a length, and a list of this many would not fit in memory.
  for (size_t i = 0; i + 4 <= vector.proof_bytes.size(); ++i) {
    const std::string bytes = std::string(vector.proof_bytes).replace(i, 4, 4, '\xff');
    ASSERT_FALSE(accepts(trusted, bytes)) << "byte " << i;
  }
  proof.stark.samples.resize(1000);
  EXPECT_EQ(input_error([&] { decode_proof(encode(proof)); }), "it has too many empty lists");
}

// A forger who grinds until a sampled point's y is its own conjugate may then claim any samples
// there. At a given offset that takes 2^62 hashes, so the points are built.
TEST(CircleRules, APointIsDegenerateIfAnyOfItsSamplesWouldBeFree) {
  const air::Definition air =
      air::air_of_tables(R"({"name": "short", "columns": ["a"], "constraints": ["next(a) - a"]},)"
                         R"({"name": "tall", "columns": ["b"], "constraints": ["prev(b) - b"]})");
  const StarkLayout layout = make_layout(air, std::vector{2U, 5U}, {});
  const QM31 one = to_qm31(M31{1});
  const QM31 t = qm31_basis(2) * M31{5};
  const QM31 scale = inverse(one + t * t);
  const CirclePoint<QM31> bad{(t + t) * scale, (one - t * t) * scale};
  ASSERT_TRUE(bad.y == conjugate(bad.y));

  std::vector<int32_t> degenerate_offsets;
  for (int32_t offset = -7; offset < 8; ++offset) {
    if (is_degenerate(layout, shifted_point(layout, bad, -offset))) {
      degenerate_offsets.push_back(offset);
    }
  }
  // The last is the short table's next row, one period on.
  EXPECT_THAT(degenerate_offsets, ElementsAre(-1, 0, 1, 5));

  // There the quotient is a constant whatever the columns hold, so FRI would pass.
  Samples samples;
  for (const std::vector<ColumnShape>& tree : layout.trees) {
    samples.emplace_back();
    for (const ColumnShape& column : tree) samples.back().emplace_back(column.mask.size(), t);
  }
  const PointQuotient next_row =
      point_quotients(layout, samples, shifted_point(layout, bad, -1), t + one).at(1);
  ASSERT_EQ(next_row.combination.size(), 1);
  EXPECT_TRUE(next_row.combination.begin()->second == QM31{});
}

// With any offset round the whole circle to choose from, about one root in 2^32 gives such a point.
// A search found this pair. No AIR has the offset, so the layout is edited.
TEST(CircleRules, AProofWhoseSampledPointIsDegenerateIsRejected) {
  constexpr Digest kCompositionRoot{280402079};
  constexpr int32_t kOffset = 825906491;
  const air::Definition air =
      air::air_of_tables(R"({"name": "t", "columns": ["a"], "constraints": ["a"]})");
  const auto verdict_at = [&](int32_t offset) {
    StarkLayout layout = make_layout(air, std::vector{1U}, {});
    layout.log_lifted_rows = 31;
    layout.trees[kMainTree][0].mask = {0, offset};
    StarkProof proof;
    for (const std::vector<ColumnShape>& tree : layout.trees) {
      proof.roots.push_back(kCompositionRoot);
      proof.witnesses.emplace_back();
      proof.queried_values.emplace_back(tree.size());
      proof.samples.emplace_back();
      for (const ColumnShape& column : tree) {
        proof.samples.back().emplace_back(column.mask.size(), qm31_basis(0));
      }
    }
    Channel channel(Hash::kBlake2s);
    return verdict_of([&] { verify_stark(layout, {}, proof, channel); });
  };
  EXPECT_EQ(verdict_at(kOffset), "the sampled point is degenerate");
  EXPECT_EQ(verdict_at(kOffset + 1), kBrokenConstraints);
}

}  // namespace
}  // namespace gyre::circle
