
#include "tests/engine/verdict.hpp"
#include "tests/support/vectors.hpp"

namespace gyre::circle {
namespace {

struct Sample {
  explicit Sample(const std::string& name) : vector(test::load_vector(name)) {}

  test::Vector vector;
  Proof proof = decode_proof(vector.proof_bytes);
  Trusted trusted = trust(vector.air, proof);
};

TEST(Verifier, AcceptsStwosProofs) {
  for (const char* name : test::kVectorNames) {
    const Sample sample(name);
    EXPECT_EQ(verdict(sample.trusted, sample.proof), kAccepted) << name;
    EXPECT_TRUE(encode(sample.proof) == sample.vector.proof_bytes) << name;
  }
}

TEST(Verifier, RejectsAnyChangedByte) {
  for (const char* name : {"plain", "batches_m31", "lifted_tiny", "plain_poseidon252"}) {
    const Sample sample(name);
    const bool is_slow = sample.proof.shape.settings.hash == Hash::kPoseidon252;
    for (size_t i = 0; i < sample.vector.proof_bytes.size(); ++i) {
      for (const int flips : is_slow ? std::vector{1 << i % 7} : std::vector{1, 2 << i % 7}) {
        const std::string bytes = flipped(sample.vector.proof_bytes, i, flips);
        ASSERT_FALSE(accepts(sample.trusted, bytes)) << name << ", byte " << i << " xor " << flips;
      }
    }
  }
}

TEST(Verifier, RejectsAProofThatIsCutOrExtended) {
  for (const char* name : {"plain", "batches_m31", "plain_poseidon252"}) {
    const Sample sample(name);
    const std::string_view bytes = sample.vector.proof_bytes;
    for (size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_FALSE(accepts(sample.trusted, bytes.substr(0, size))) << name << ", cut to " << size;
    }
    for (const size_t extra : {1, 4, 32}) {
      EXPECT_FALSE(accepts(sample.trusted, std::string(bytes) + std::string(extra, '\0'))) << name;
    }
  }
}

// These are well-formed files, which no change of one byte gives.
TEST(Verifier, RejectsAListWithOneItemMoreOrLess) {
  const Sample sample("batches_m31");
  Proof proof = sample.proof;
  const auto expect_exact_length = [&](const char* name, auto& list) {
    const auto genuine = list;
    list.emplace_back();
    EXPECT_NE(verdict(sample.trusted, proof), kAccepted) << "more " << name;
    if (!genuine.empty()) {
      list.resize(genuine.size() - 1);
      EXPECT_NE(verdict(sample.trusted, proof), kAccepted) << "fewer " << name;
    }
    list = genuine;
  };
  StarkProof& stark = proof.stark;
  expect_exact_length("tables", proof.shape.tables);
  expect_exact_length("public values", proof.public_values);
  expect_exact_length("lookup sums", proof.lookup_sums);
  expect_exact_length("roots", stark.roots);
  expect_exact_length("trees of samples", stark.samples);
  expect_exact_length("trees of witnesses", stark.witnesses);
  expect_exact_length("trees of queried values", stark.queried_values);
  for (size_t tree = 0; tree < stark.roots.size(); ++tree) {
    expect_exact_length("sampled columns", stark.samples[tree]);
    expect_exact_length("queried columns", stark.queried_values[tree]);
    expect_exact_length("witnesses", stark.witnesses[tree]);
    for (auto& column : stark.samples[tree]) expect_exact_length("samples", column);
    for (auto& column : stark.queried_values[tree]) expect_exact_length("queried values", column);
  }
  expect_exact_length("FRI layers", stark.fri_layers);
  for (FriLayerProof& layer : stark.fri_layers) {
    expect_exact_length("FRI values", layer.values);
    expect_exact_length("FRI witnesses", layer.witness);
  }
  expect_exact_length("last coefficients", stark.last_layer);
  EXPECT_EQ(verdict(sample.trusted, proof), kAccepted);
}

TEST(Verifier, RejectsTooLittleSecurity) {
  Sample sample("plain");
  ++sample.trusted.min_security_bits;
  EXPECT_EQ(verdict(sample.trusted, sample.proof),
            "it has 8 bits of security, and 9 are required; a lower minimum (--min-security 8) "
            "would allow it");
}

TEST(Verifier, RejectsAnotherFixedRoot) {
  Sample sample("fixed_and_offsets");
  sample.trusted.fixed_root = [](const StarkLayout& /*layout*/) { return Digest{1}; };
  EXPECT_EQ(verdict(sample.trusted, sample.proof), "it was made with other fixed columns");
}

TEST(Verifier, RejectsAnotherPublicValue) {
  Sample sample("plain");
  M31& value = sample.proof.public_values.at(0).value;
  value = value + M31{1};
  EXPECT_EQ(verdict(sample.trusted, sample.proof),
            "the constraints do not hold at the sampled point");
}

}  // namespace
}  // namespace gyre::circle
