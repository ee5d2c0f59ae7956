#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/api/handle.hpp"
#include "gyre/api/traces.hpp"
#include "gyre/circle/settings.hpp"
#include "gyre/swirl/settings.hpp"

namespace gyre {

struct TableRows {
  std::string name;
  uint64_t n_rows = 0;  // Zero if the table is absent.
  // Under SWIRL, one for each group of cached columns. A digest's words are field elements.
  std::vector<Digest> cached_roots;
};

// What a proof claims, besides its AIR.
struct Statement {
  std::vector<TableRows> tables;
  PublicValues public_values;
  Protocol protocol = kDefaultProtocol;
  circle::Settings circle;  // Under Circle.
  swirl::Params swirl;      // These two under SWIRL.
  Digest key_hash{};
  // Of the protocol's weakest round: see docs/specification/security.md. Under Circle the first
  // rests on a conjecture, and a proof or key that was loaded without its AIR may have less than it
  // says.
  uint32_t security_bits = 0;
  uint32_t proven_bits = 0;
  bool is_hiding = false;  // See docs/specification/hiding.md.
};

// A well-formed proof file: see docs/specification/formats.md. Only `verify` says whether it is
// true.
class GYRE_API Proof : public detail::Handle<const detail::ProofState> {
 public:
  using Handle::Handle;

  static Proof from_bytes(std::string bytes);
  static Proof load(const std::filesystem::path& path);

  const std::string& bytes() const;
  // Atomically: after any failure the file is as it was.
  void save(const std::filesystem::path& path) const;

  Statement statement() const;

  // In the upstream verifier's encoding, and the JSON that goes with it.
  std::string export_proof() const;
  std::string export_statement() const;
};

// Pins an AIR, its settings, its heights, its fixed columns and whether proofs hide. Under SWIRL it
// may also be the postcard bytes of OpenVM's verifying key, which names no tables and leaves their
// heights open.
class GYRE_API Key : public detail::Handle<const detail::KeyState> {
 public:
  using Handle::Handle;

  static Key from_bytes(std::string_view bytes);
  static Key load(const std::filesystem::path& path);

  std::string bytes() const;
  void save(const std::filesystem::path& path) const;

  // Without public values.
  Statement statement() const;
  // JSON under Circle, and OpenVM's postcard bytes under SWIRL.
  std::string export_key() const;
};

}  // namespace gyre
