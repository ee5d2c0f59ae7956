#pragma once

// The keys and proofs that OpenVM made, in tests/vectors/swirl/.

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/hal/ops.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::test {

struct SwirlVector {
  air::Definition air;
  air::TraceFiles traces;
  std::vector<io::HostTable> fixed_groups;
  std::shared_ptr<const swirl::Key> key;
  std::string proof_bytes;
};

// GYRE_SWIRL_VECTORS may name another folder of them.
std::vector<std::filesystem::path> swirl_vector_folders();
SwirlVector load_swirl_vector(const std::filesystem::path& folder);

// With the engine alone, in upstream's codec.
std::string prove(Ops& ops, const SwirlVector& vector);

}  // namespace gyre::test
