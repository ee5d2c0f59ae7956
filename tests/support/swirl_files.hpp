#pragma once

// For tests: tests/vectors/swirl/ holds AIRs and traces, with the keys and proofs that OpenVM made.

#include <string>

#include "gyre/air/parse/air_file.hpp"
#include "gyre/io/file.hpp"
#include "gyre/swirl/format/codec.hpp"

namespace gyre::swirl {

// The last one's AIR only names its columns.
inline constexpr const char* kVectorNames[] = {"plain",        "fixed_and_cached", "lookups",
                                               "mixed",        "no_skip",          "no_stack",
                                               "short_tables", "upstream_key"};

struct Vector {
  std::filesystem::path folder;
  air::Definition air = air::load_air(folder / "air.json");
  std::string key_bytes = io::read_file(folder / "key.bin", size_t{1} << 20);
  std::string proof_bytes = io::read_file(folder / "proof.bin", size_t{1} << 20);
  Key key = decode_key(key_bytes);
  Proof proof = decode_proof(proof_bytes);

  explicit Vector(const std::string& name) : folder("tests/vectors/swirl/" + name) {}
};

}  // namespace gyre::swirl
