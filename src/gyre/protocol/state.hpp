#pragma once

// The insides of the public classes that need no device.

#include <map>
#include <mutex>

#include "gyre/air/definition.hpp"
#include "gyre/api/swirl_tables.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/io/table_file.hpp"
#include "gyre/math/field.hpp"

namespace gyre {
namespace protocol {

class ProofSystem;

inline constexpr size_t kMostProofBytes = size_t{1} << 30;

struct ProofPart {
  std::string_view name;
  size_t size_bytes = 0;
};

}  // namespace protocol

namespace detail {

struct AirState {
  air::Definition definition;
  const protocol::ProofSystem& system;
  Digest digest{};

  AirState(air::Definition air, const protocol::ProofSystem& proof_system,
           const AirOptions& options);

  Field field() const;
  // Refuses `what`, a part of the interface, unless the protocol is the one that it belongs to.
  void require_protocol(Protocol owner, std::string_view what) const;
  // Refuses a key of the other protocol, and one that Gyre made for another AIR.
  void require_key(const Key& given) const;
  [[noreturn]] void fail_other_fixed_columns(const Key& key) const;

  // Reads the group's file on first use.
  const io::HostTable& fixed_group(uint32_t group) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<uint32_t, io::HostTable> fixed_groups_;
};

// A decoded file, of which each protocol has its own kind.
struct FileState : Polymorphic {
  virtual Statement statement() const = 0;
  // In upstream's encoding.
  virtual std::string exported() const = 0;
};

struct ProofState : FileState {
  std::string bytes;

  virtual std::string exported_statement() const = 0;
  // Where the bytes go. The sizes add up to the file's.
  virtual std::vector<protocol::ProofPart> parts() const = 0;
};

struct KeyState : FileState {
  std::string origin = "the key";  // What messages call it.

  virtual Protocol protocol() const = 0;
  virtual std::string bytes() const = 0;
  // Nothing for a key that upstream made.
  virtual std::optional<Digest> air_digest() const = 0;
};

struct CachedState {
  Digest air_digest{};
  std::string table;
  std::vector<swirl::Commitment> groups;
};

}  // namespace detail

namespace protocol {
using detail::AirState;
using detail::KeyState;
using detail::ProofState;
}  // namespace protocol

}  // namespace gyre
