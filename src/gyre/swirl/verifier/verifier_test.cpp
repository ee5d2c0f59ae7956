#include "gyre/swirl/verifier/verifier.hpp"

#include "tests/engine/verdict.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre::swirl {
namespace {

using circle::kAccepted;
using circle::verdict_of;

std::string verdict(const Key& key, const Proof& proof) {
  return verdict_of([&] { verify(key, proof); });
}

bool accepts(const Key& key, std::string_view bytes) {
  return verdict_of([&] { verify(key, rejecting([&] { return decode_proof(bytes); })); }) ==
         kAccepted;
}

class UpstreamProof : public testing::TestWithParam<const char*> {
 protected:
  Vector vector_{GetParam()};
};

TEST_P(UpstreamProof, IsAcceptedAndEncodedAsItWas) {
  EXPECT_EQ(verdict(vector_.key, vector_.proof), kAccepted);
  EXPECT_EQ(encode(vector_.proof), vector_.proof_bytes);
}

TEST_P(UpstreamProof, IsRejectedWithAnyByteChanged) {
  // Every byte of the small ones. The step is odd, so it meets each byte of a word.
  const size_t step = vector_.proof_bytes.size() < 6000 ? 1 : 7;
  for (size_t i = 0; i < vector_.proof_bytes.size(); i += step) {
    const std::string bytes = flipped(vector_.proof_bytes, i, 1 << i / 4 % 8);
    ASSERT_FALSE(accepts(vector_.key, bytes)) << "byte " << i;
  }
}

TEST_P(UpstreamProof, IsRejectedWhenCutOrExtended) {
  const std::string_view bytes = vector_.proof_bytes;
  for (size_t size = 0; size < bytes.size(); size += size < 4000 ? 1 : 13) {
    ASSERT_FALSE(accepts(vector_.key, bytes.substr(0, size))) << size;
  }
  EXPECT_FALSE(accepts(vector_.key, vector_.proof_bytes + '\0'));
}

// Any word may be a length.
TEST_P(UpstreamProof, IsRejectedWithAHugeOrZeroWordAnywhere) {
  for (size_t i = 0; i + 4 <= vector_.proof_bytes.size(); i += i < 1500 ? 1 : 11) {
    for (const char filler : {'\xff', '\0'}) {
      const std::string bytes = std::string(vector_.proof_bytes).replace(i, 4, 4, filler);
      ASSERT_EQ(accepts(vector_.key, bytes), bytes == vector_.proof_bytes) << "byte " << i;
    }
  }
}

TEST_P(UpstreamProof, IsRejectedUnderEveryOtherKey) {
  for (const std::string name : kVectorNames) {
    EXPECT_EQ(verdict(Vector(name).key, vector_.proof) == kAccepted, name == GetParam()) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(, UpstreamProof, testing::ValuesIn(kVectorNames));

TEST(SwirlVerifier, ChecksTheLengthOfEveryList) {
  const Vector vector("mixed");
  const auto each_way = [&](auto list_of) {
    for (const int change : {-1, 1}) {
      Proof proof = vector.proof;
      auto& list = list_of(proof);
      if (list.empty() && change < 0) continue;
      list.resize(list.size() + change);
      EXPECT_THAT(verdict(vector.key, proof), HasSubstr("the key calls for"));
    }
  };
  each_way([](Proof& p) -> auto& { return p.tables; });
  each_way([](Proof& p) -> auto& { return p.gkr.layers; });
  each_way([](Proof& p) -> auto& { return p.gkr.layers.back().rounds; });
  each_way([](Proof& p) -> auto& { return p.zerocheck.numerator_sums; });
  each_way([](Proof& p) -> auto& { return p.zerocheck.denominator_sums; });
  each_way([](Proof& p) -> auto& { return p.zerocheck.univariate_round; });
  each_way([](Proof& p) -> auto& { return p.zerocheck.rounds; });
  each_way([](Proof& p) -> auto& { return p.zerocheck.rounds.at(0); });
  each_way([](Proof& p) -> auto& { return p.zerocheck.openings; });
  each_way([](Proof& p) -> auto& { return p.zerocheck.openings.back(); });
  each_way([](Proof& p) -> auto& { return p.zerocheck.openings.back().back(); });
  each_way([](Proof& p) -> auto& { return p.stacking.univariate_round; });
  each_way([](Proof& p) -> auto& { return p.stacking.rounds; });
  each_way([](Proof& p) -> auto& { return p.stacking.openings; });
  each_way([](Proof& p) -> auto& { return p.stacking.openings.back(); });
  each_way([](Proof& p) -> auto& { return p.whir.rounds; });
  each_way([](Proof& p) -> auto& { return p.whir.rounds.back().folds; });
  each_way([](Proof& p) -> auto& { return p.whir.rounds.back().openings; });
  each_way([](Proof& p) -> auto& { return p.whir.rounds.back().openings.back(); });
  each_way([](Proof& p) -> auto& { return p.whir.rounds.back().openings.back().back().rows; });
  each_way([](Proof& p) -> auto& { return p.whir.rounds.back().openings.back().back().path; });
  each_way([](Proof& p) -> auto& { return p.whir.final_coefficients; });
}

// A later check would reject most of these too, so only the reason shows that each one is made.
TEST(SwirlVerifier, EachStageMakesItsOwnChecks) {
  const Vector vector("mixed");
  const auto reason_after = [&](auto change) {
    Proof proof = vector.proof;
    change(proof);
    return verdict(vector.key, proof);
  };
  const auto reason_for = [&](auto value_of) {
    return reason_after([&](Proof& proof) { value_of(proof) += Quartic::one(); });
  };
  EXPECT_THAT(reason_after([](Proof& p) { p.tables.assign(p.tables.size(), std::nullopt); }),
              HasSubstr("absent"));
  EXPECT_THAT(
      reason_after([](Proof& p) { p.gkr.root_denominator = p.gkr.layers[0].denominators[0] = {}; }),
      HasSubstr("denominator is zero"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.gkr.root_denominator; }),
              HasSubstr("not that of its halves"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.gkr.layers[0].numerators[0]; }),
              HasSubstr("do not balance"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.gkr.layers.back().rounds[0][2]; }),
              HasSubstr("not the sum of the next"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.zerocheck.numerator_sums[0]; }),
              HasSubstr("shares do not add up"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.zerocheck.denominator_sums[0]; }),
              HasSubstr("shares do not add up"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.zerocheck.univariate_round[0]; }),
              HasSubstr("the sum that it claims"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.zerocheck.rounds.back().back(); }),
              HasSubstr("do not hold on the opened values"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.stacking.univariate_round[0]; }),
              HasSubstr("do not add up to the opened values"));
  EXPECT_THAT(reason_for([](Proof& p) -> auto& { return p.stacking.openings[0][0]; }),
              HasSubstr("do not hold the opened values"));
  EXPECT_THAT(reason_after([](Proof& p) { p.whir.rounds.back().openings[0][0].path[0] = {}; }),
              HasSubstr("not in its tree"));
}

TEST(SwirlVerifier, AWitnessForNoBitsMustBeZero) {
  size_t n_tried = 0;
  for (const std::string name : kVectorNames) {
    const Vector vector(name);
    const auto spoil = [&](uint32_t n_bits, auto witness_of) {
      if (n_bits != 0) return;
      Proof proof = vector.proof;
      witness_of(proof) = BabyBear::one();
      EXPECT_THAT(verdict(vector.key, proof), HasSubstr("proof of work")) << name;
      ++n_tried;
    };
    const Params& params = vector.key.params;
    spoil(params.lookup_pow_bits, [](Proof& p) -> auto& { return p.gkr.witness; });
    spoil(params.batching_pow_bits, [](Proof& p) -> auto& { return p.whir.batching_witness; });
    spoil(params.query_pow_bits, [](Proof& p) -> auto& { return p.whir.rounds[0].query_witness; });
    spoil(params.folding_pow_bits,
          [](Proof& p) -> auto& { return p.whir.rounds[0].folds[0].witness; });
  }
  EXPECT_GE(n_tried, 4);
}

TEST(SwirlVerifier, HoldsTheHeightsToTheKeysBounds) {
  Vector vector("lookups");
  vector.key.height_bounds.at(0).threshold = 1;
  EXPECT_THAT(verdict(vector.key, vector.proof), HasSubstr("too tall"));
}

}  // namespace
}  // namespace gyre::swirl
