#pragma once

// swirl/format/ reads and writes proofs, keys and parameters. codec.hpp has OpenVM's own encodings.
// Gyre's files, declared here, wrap those with what names an AIR: see
// docs/specification/formats.md.

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/air/heights.hpp"
#include "gyre/io/json.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/security.hpp"

namespace gyre::swirl {

struct TableHeader {
  std::string name;
  std::vector<std::string> public_names;
  Digest fixed_root{};  // Zero if it has no fixed columns.

  bool operator==(const TableHeader&) const = default;
};

// The start of a proof file, which lets it be shown without its AIR and key. All of the header
// follows from those two, and a verifier checks that it does.
struct Header {
  gyre::Digest air_digest{};
  Params params;
  KeySize key_size;
  Digest key_hash{};
  std::vector<TableHeader> tables;

  bool operator==(const Header&) const = default;
};

Header header_of(const air::Definition& air, const gyre::Digest& air_digest, const Key& key);

struct ProofFile {
  Header header;
  Proof proof;

  // Whether the header has a name for each table and public value of the proof. All that reads a
  // file relies on it.
  bool names_everything() const;
};

// What Gyre's key file adds to OpenVM's key.
struct Pins {
  gyre::Digest air_digest{};
  std::vector<std::string> table_names;
  air::Heights heights;
};

struct KeyFile {
  std::shared_ptr<const Key> key;
  std::optional<Pins> pins;  // Without them, the file is OpenVM's own.
};

std::string encode(const ProofFile& file, std::string room = {});
std::string encode(const KeyFile& file);

// Each throws kInvalidInput for bytes that `encode` could not have written.
ProofFile decode_proof_file(std::string_view bytes);
KeyFile decode_key_file(std::string_view bytes);

// Both tell by the first bytes, which no file of Gyre's shares.
bool is_upstream_proof(std::string_view bytes);
bool is_upstream_key(std::string_view bytes);

// A digest's words as integers, which is how the public interface gives them.
gyre::Digest integers_of(const Digest& digest);

air::Heights heights_of(const Proof& proof);
// The public values of the tables that are present. Where tables differ on one, the first counts.
std::map<std::string, uint32_t> public_values_of(const ProofFile& file);

std::string statement_json(const ProofFile& file);

// Reads and checks OpenVM's serde JSON of SystemParams. Errors start with `origin`.
Params params_from_json(const io::Json& document, const std::string& origin);

}  // namespace gyre::swirl
