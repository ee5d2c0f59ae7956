#pragma once

// circle/format/ reads and writes proofs and keys: as Gyre's files, and as Stwo's JSON. This is
// what the files hold: see docs/specification/formats.md.

#include <string>
#include <string_view>
#include <vector>

#include "gyre/air/file_frame.hpp"
#include "gyre/circle/format/stark_proof.hpp"

namespace gyre::circle {

struct TableHeight {
  std::string name;
  uint32_t log_rows = 0;  // Zero if the table is absent.

  bool operator==(const TableHeight&) const = default;
};

struct Shape {
  Digest air_digest{};
  Settings settings;
  std::vector<TableHeight> tables;
  bool is_hiding = false;

  // Of the files and the transcript.
  uint32_t version() const { return is_hiding ? air::kHidingVersion : 1; }
};

struct PublicValue {
  std::string name;
  M31 value{};
};

struct Proof {
  Shape shape;
  std::vector<PublicValue> public_values;
  uint64_t lookup_nonce = 0;
  std::vector<QM31> lookup_sums;
  StarkProof stark;
};

struct Key {
  Shape shape;
  Digest fixed_root{};
};

std::string encode(const Proof& proof);
std::string encode(const Key& key);
// A proof of trees, for the C interface.
std::string encode(const StarkProof& proof, const OpenedPaths& paths);

// Each throws kInvalidInput for bytes that `encode` could not have written.
Proof decode_proof(std::string_view bytes);
Key decode_key(std::string_view bytes);

std::string statement_json(const Proof& proof);
std::string key_json(const Key& key);

}  // namespace gyre::circle
