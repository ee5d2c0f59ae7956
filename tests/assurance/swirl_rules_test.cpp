// SWIRL's verifier against a dishonest prover, and the checks that a changed byte does not single
// out. A later check would reject many of these too, so only the reason shows that each is made.

#include <set>

#include "gyre/base/bytes.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/prover/prover.hpp"
#include "gyre/swirl/prover/proving_key.hpp"
#include "gyre/swirl/settings.hpp"
#include "gyre/swirl/verifier/verifier.hpp"
#include "tests/engine/verdict.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre::swirl {
namespace {

using circle::kAccepted;
using circle::verdict_of;

std::string verdict(const Key& key, const Proof& proof) {
  return verdict_of([&] { verify(key, proof); });
}

class DishonestSwirlProver : public test::DishonestRank {
 protected:
  static constexpr uint32_t kLogRows = 2;
  static constexpr size_t kRows = size_t{1} << kLogRows;

  Key key_of(const air::Definition& air, const Digest& fixed_root = {}) const {
    Key key = draft_key(air, params_, std::vector{kLogRows});
    finish_key(key, {&fixed_root, 1});
    return key;
  }

  Proof prove(const Key& key, const std::vector<uint32_t>& values,
              std::vector<std::shared_ptr<const CommittedPart>> committed = {}) {
    const TableInput input{
        kLogRows, {{values.data(), kRows, values.size() / kRows}}, std::move(committed)};
    ProvingKey proving_key(std::make_shared<LoweredKey>(std::make_shared<Key>(key)));
    return make_proof(rank_, proving_key, {input}).proof;
  }

  Params params_ = preset_params(Preset::kTest, 8);
  // b is a permutation of a, and a is a bit.
  air::Definition air_ = air::air_of_tables(
      R"({"name": "t", "columns": ["a", "b"], "constraints": ["a * a - a"], "lookups": [)"
      R"({"bus": "x", "values": ["a"]}, {"bus": "x", "values": ["b"], "count": -1}]})");
  Key key_ = key_of(air_);
  Proof honest_ = prove(key_, {0, 1, 1, 1, 1, 1, 0, 1});
};

TEST_F(DishonestSwirlProver, ProvesNoBrokenConstraintUnbalancedBusOrWrongSum) {
  EXPECT_EQ(verdict(key_, honest_), kAccepted);
  EXPECT_THAT(verdict(key_, prove(key_, {0, 1, 2, 1, 1, 2, 0, 1})),
              HasSubstr("the constraints and lookups do not"));

  Proof unbalanced = prove(key_, {0, 1, 1, 1, 1, 0, 0, 1});
  EXPECT_EQ(verdict(key_, unbalanced), "the lookups do not balance");
  GkrLayer& halves = unbalanced.gkr.layers[0];
  halves.numerators[0] =
      -halves.numerators[1] * halves.denominators[0] * inverse(halves.denominators[1]);
  EXPECT_EQ(verdict(key_, unbalanced),
            "a layer of the lookups' fractions is not the sum of the next");
}

// The rows ask for a value p times in all, which is zero times, and nobody offers it.
TEST_F(DishonestSwirlProver, ProvesNoCountThatWraps) {
  const Key key = key_of(air::air_of_tables(
      R"({"name": "t", "columns": ["value", "count"], "lookups": [)"
      R"({"bus": "x", "values": ["value"], "count": "count", "weight": 1073741824}]})"));
  Key unbounded = key;
  unbounded.height_bounds.clear();
  const Proof proof =
      prove(unbounded, {5, 5, 5, 5, 1U << 30, BabyBear::kModulus - (1U << 30), 0, 0});
  EXPECT_EQ(verdict(unbounded, proof), kAccepted);
  EXPECT_THAT(verdict(key, proof), HasSubstr("too tall for their lookups"));
}

// The prover argues about a column of zeros, but the key's root is that of a word which differs
// from its codeword in one row of each leaf. No polynomial of the right degree has so many zeros.
TEST_F(DishonestSwirlProver, ProvesNoPolynomialOfTooHighADegree) {
  const air::Definition air = air::air_of_tables(
      R"({"name": "t", "columns": ["a"], "fixed": {"file": "k.csv", "columns": ["k"]},)"
      R"( "constraints": ["a - k"]})");
  const std::vector<uint32_t> zeros(kRows);
  const auto verdict_with = [&](uint32_t first_row) {
    QueryOpening opening{std::vector<BabyBear>(size_t{1} << params_.log_fold)};
    opening.rows[0] = BabyBear::from(first_row);
    Digest root = hash_row(std::span(opening.rows).first(1));
    Digest of_zeros = hash_row(std::span(opening.rows).last(1));
    for (uint32_t level = 0; level < params_.log_fold; ++level) {
      root = hash_pair(root, of_zeros);
      of_zeros = hash_pair(of_zeros, of_zeros);
    }
    for (uint32_t level = params_.log_fold; level < params_.log_codeword_size(0); ++level) {
      opening.path.push_back(root);
      root = hash_pair(root, root);
    }
    const Key key = key_of(air, root);
    Proof proof = prove(key, zeros, {commit_part(rank_, params_, {{zeros.data(), kRows, 1}})});
    std::ranges::fill(proof.whir.rounds[0].openings.at(1), opening);
    return verdict(key, proof);
  };
  EXPECT_EQ(verdict_with(0), kAccepted);
  EXPECT_EQ(verdict_with(1), "the final polynomial does not agree with the queries and openings");
}

TEST_F(DishonestSwirlProver, SkipsNoProofOfWork) {
  const auto reasons_for = [&](auto witness_of) {
    std::set<std::string> reasons;
    for (uint32_t witness = 0; witness < 16; ++witness) {
      Proof proof = honest_;
      witness_of(proof) = BabyBear::from(witness);
      reasons.insert(verdict(key_, proof));
    }
    return reasons;
  };
  EXPECT_THAT(reasons_for([](Proof& p) -> auto& { return p.gkr.witness; }),
              Contains("the lookups' proof of work is wrong"));
  EXPECT_THAT(reasons_for([](Proof& p) -> auto& { return p.whir.batching_witness; }),
              Contains("the proof of work for batching is wrong"));
  EXPECT_THAT(reasons_for([](Proof& p) -> auto& { return p.whir.rounds[0].folds[0].witness; }),
              Contains("the proof of work for folding is wrong"));
  EXPECT_THAT(reasons_for([](Proof& p) -> auto& { return p.whir.rounds[0].query_witness; }),
              Contains("the proof of work for queries is wrong"));
}

TEST_F(DishonestSwirlProver, CannotRelabelAProof) {
  const ProofFile file{header_of(air_, {}, key_), honest_};
  const auto verdict_under = [&](const gyre::Digest& air_digest, const Key& key) {
    return verdict_of([&] { verify_proof_file({air_, air_digest, key, 0}, file); });
  };
  EXPECT_EQ(verdict_under({}, key_), kAccepted);
  EXPECT_EQ(verdict_under({1}, key_), "it is a proof of another AIR");

  // Each of these leaves the proof's shape and its constraints as they were.
  Key other = key_;
  other.tables[0].interactions[0].weight = 0;
  other.hash = hash_of(other);
  EXPECT_EQ(verdict_under({}, other), "it was made with another key");
  EXPECT_NE(verdict(other, honest_), kAccepted);
  --params_.max_stacked_width;
  EXPECT_EQ(verdict_under({}, key_of(air_)), "its settings are not the key's");
  EXPECT_NE(verdict(key_of(air_), honest_), kAccepted);
}

TEST_F(DishonestSwirlProver, AddsNothingWhereTheAirHasNothing) {
  const auto verdict_after = [&](void (*change)(ProofFile&)) {
    ProofFile file{header_of(air_, {}, key_), honest_};
    change(file);
    return verdict_of([&] { verify_proof_file({air_, {}, key_, 0}, file); });
  };
  EXPECT_EQ(verdict_after([](ProofFile& file) { file.header.tables[0].name += 'x'; }),
            "its header is not that of the AIR and the key");
  EXPECT_EQ(verdict_after([](ProofFile& file) { file.proof.tables.emplace_back(); }),
            "its tables and public values are not the AIR's");

  const Key key =
      key_of(air::air_of_tables(R"({"name": "t", "columns": ["a"], "constraints": ["a"]})"));
  Proof proof = prove(key, {0, 0, 0, 0});
  proof.gkr.root_denominator += Quartic::one();
  EXPECT_EQ(verdict(key, proof), "it has a denominator that no lookup accounts for");
}

TEST(SwirlRules, EveryClaimAboutATableIsBound) {
  size_t n_changes = 0;
  for (const std::string name : kVectorNames) {
    Vector vector(name);
    const auto expect_bound = [&](auto& value, auto other) {
      std::swap(value, other);
      EXPECT_NE(verdict(vector.key, vector.proof), kAccepted) << name;
      std::swap(value, other);
      ++n_changes;
    };
    for (std::optional<TableClaim>& claim : vector.proof.tables) {
      if (!claim) continue;
      auto& [log_rows, cached_roots, public_values] = *claim;
      expect_bound(log_rows, log_rows + 1);
      expect_bound(log_rows, log_rows - 1);
      for (BabyBear& value : public_values) expect_bound(value, value + BabyBear::one());
      for (Digest& root : cached_roots) expect_bound(root, Digest{});
      expect_bound(claim, std::optional<TableClaim>());
    }
  }
  EXPECT_GT(n_changes, 50);
}

// Reading reduces a word, so one that is p too large would otherwise give the genuine proof.
TEST(SwirlRules, AProofHasExactlyOneEncoding) {
  const Vector vector("plain");
  const auto refusal = [](const std::string& bytes) {
    return input_error([&] { decode_proof(bytes); });
  };
  ByteWriter raised;
  raised.raw(std::string_view(vector.proof_bytes).substr(0, vector.proof_bytes.size() - 4));
  raised.u32(vector.proof.whir.final_coefficients.back()[3].integer() + BabyBear::kModulus);
  EXPECT_THAT(refusal(raised.bytes()), HasSubstr("is not reduced"));

  // After the version, the common root and the number of tables.
  constexpr size_t kPresenceByte = 4 + 32 + 4;
  std::string padded = vector.proof_bytes;
  padded[kPresenceByte] = static_cast<char>(padded[kPresenceByte] | 0x80);
  EXPECT_EQ(refusal(padded), "it says that table 8 of 2 is present");
}

}  // namespace
}  // namespace gyre::swirl
