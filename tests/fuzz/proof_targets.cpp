// Keys, and proofs through the verifiers. Whatever is read must be written back as it was, and a
// verifier that asks for no security must still accept nothing but the proof that it knows.

#include <algorithm>

#include "gyre/air/file_frame.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/verifier.hpp"
#include "gyre/swirl/format/postcard.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/verifier/verifier.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre::fuzz {
namespace {

template <class Verify>
bool verifies(Verify verify) {
  try {
    verify();
    return true;
  } catch (const Rejection& rejection) {
    require_printable(rejection.what());
    return false;
  }
}

struct CircleSample {
  air::Definition air;
  circle::Proof proof;
};

const std::vector<CircleSample>& circle_samples() {
  static const auto samples = [] {
    std::vector<CircleSample> all;
    for (const std::filesystem::path& path : paths_ending("/proof.gyre")) {
      all.push_back({air::load_air(path.parent_path() / "air.json"),
                     circle::decode_proof(io::read_file(path, SIZE_MAX))});
    }
    return all;
  }();
  return samples;
}

void run_circle_proof(std::string_view input) {
  circle::Proof proof;
  if (!accepts([&] { proof = circle::decode_proof(input); })) return;
  require(encode(proof) == input, "a proof has one encoding");
  accepts([&] { circle::statement_json(proof); });
  for (const CircleSample& sample : circle_samples()) {
    const circle::Proof& genuine = sample.proof;
    const circle::Trusted trusted{
        sample.air, genuine.shape.air_digest, 0,
        [&](const circle::StarkLayout& /*layout*/) { return genuine.stark.roots[0]; }};
    if (!verifies([&] { verify_proof(trusted, proof); })) continue;
    proof.stark.nonce = genuine.stark.nonce;  // Another may draw the same few queries.
    require(encode(proof) == encode(genuine), "only the genuine proof is accepted");
  }
}

struct SwirlSample {
  swirl::Vector vector;
  Digest air_digest = air::air_digest(vector.air);
  swirl::ProofFile file{header_of(vector.air, air_digest, vector.key), vector.proof};
};

const std::vector<SwirlSample>& swirl_samples() {
  static const auto samples = [] {
    std::vector<SwirlSample> all;
    for (const char* name : swirl::kVectorNames) all.push_back({swirl::Vector(name)});
    return all;
  }();
  return samples;
}

Inputs swirl_proof_seeds() {
  Inputs seeds;
  for (const SwirlSample& sample : swirl_samples()) seeds.push_back(encode(sample.file));
  return seeds;
}

void run_swirl_proof(std::string_view input) {
  swirl::ProofFile file;
  if (!accepts([&] { file = swirl::decode_proof_file(input); })) return;
  require(encode(file) == input, "a proof has one encoding");
  accepts([&] { statement_json(file); });
  security_bits(file.header.params, file.header.key_size);
  for (const SwirlSample& sample : swirl_samples()) {
    const swirl::Trusted trusted{sample.vector.air, sample.air_digest, sample.vector.key, 0};
    if (!verifies([&] { verify_proof_file(trusted, file); })) continue;
    // Another may draw the same few queries.
    file.proof.whir.rounds.back().query_witness =
        sample.file.proof.whir.rounds.back().query_witness;
    require(encode(file) == encode(sample.file), "only the genuine proof is accepted");
  }
}

// A key's input lacks the hash or checksum at its end, which no mutation would keep true.
Inputs key_seeds() {
  Inputs seeds = files_ending(".key");
  for (std::string& seed : seeds) seed.resize(seed.size() - sizeof(Digest));
  for (const SwirlSample& sample : swirl_samples()) {
    swirl::PostcardWriter hash;
    hash.digest(sample.vector.key.hash);
    const std::string& bytes = sample.vector.key_bytes;
    seeds.push_back(bytes.substr(0, bytes.size() - hash.bytes().size()));
  }
  return seeds;
}

std::string sealed(std::string_view contents) {
  if (!swirl::is_upstream_key(contents)) {
    ByteWriter out;
    out.raw(contents);
    return air::finish_with_checksum(out);
  }
  swirl::PostcardWriter hash;
  hash.digest(swirl::hash_of_contents(contents));
  return std::string(contents) + hash.bytes();
}

void run_key(std::string_view input) {
  const std::string bytes = sealed(input);
  accepts([&] {
    const circle::Key key = circle::decode_key(bytes);
    require(encode(key) == bytes, "a key has one encoding");
    circle::key_json(key);
  });

  swirl::KeyFile file;
  if (!accepts([&] { file = swirl::decode_key_file(bytes); })) return;
  require(encode(file) == bytes, "a key has one encoding");
  swirl::Key key = *file.key;
  security_bits(key.params, size_of(key));
  for (const SwirlSample& sample : swirl_samples()) {
    const swirl::Vector& vector = sample.vector;
    if (accepts([&] { require_agreement(vector.air, key); })) {
      accepts([&] { with_constraints_of(key, vector.air); });
    }
    // With the genuine hash the challenges are the proof's, so the key's expressions are reached.
    key.hash = vector.key.hash;
    verifies([&] { verify(key, vector.proof); });
  }
}

}  // namespace

std::vector<Target> proof_targets() {
  return {{"circle_proof", [] { return files_ending("/proof.gyre"); }, run_circle_proof},
          {"swirl_proof", swirl_proof_seeds, run_swirl_proof},
          {"key", key_seeds, run_key}};
}

}  // namespace gyre::fuzz
