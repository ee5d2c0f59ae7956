#pragma once

// tests/vectors/ holds AIRs and traces with the proofs that Stwo made of them, and
// tests/vectors/swirl/ with the keys and proofs that OpenVM made.

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/shard/rank.hpp"
#include "gyre/swirl/key.hpp"
#include "tests/support/assertions.hpp"

namespace gyre::test {

inline constexpr const char* kVectorNames[] = {
    "plain",       "fixed_and_offsets", "lookups",           "helpers_m31",
    "batches_m31", "lifted_tiny",       "plain_poseidon252", "mixed_poseidon252"};

struct Vector {
  air::Definition air;
  air::TraceFiles traces;
  std::vector<io::HostTable> fixed_groups;
  std::string proof_bytes;
};

Vector load_vector(const std::string& name);

// Plans and proves with the settings of the vector's own proof, and encodes the result.
std::string prove(Ops& ops, const Vector& vector, const shard::Strategy& strategy = {},
                  shard::Watcher watcher = {});

struct SwirlVector : Vector {
  std::shared_ptr<const swirl::Key> key;
};

// GYRE_SWIRL_VECTORS may name another folder of them.
std::vector<std::filesystem::path> swirl_vector_folders();
SwirlVector load_swirl_vector(const std::filesystem::path& folder);

// With the engine alone, in upstream's codec.
std::string prove(Ops& ops, const SwirlVector& vector, const shard::Strategy& strategy = {},
                  shard::Watcher watcher = {});

inline SwirlVector swirl_vector(const std::string& name) {
  return load_swirl_vector("tests/vectors/swirl/" + name);
}

// The arguments after the vector are those of `prove`.
template <class AnyVector, class... More>
testing::AssertionResult gives_its_proof(Ops& ops, const AnyVector& vector, const More&... more) {
  const std::string bytes = prove(ops, vector, more...);
  if (bytes == vector.proof_bytes) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the proof of " << vector.air.origin << " differs from byte "
         << std::ranges::mismatch(bytes, vector.proof_bytes).in1 - bytes.begin();
}

}  // namespace gyre::test
