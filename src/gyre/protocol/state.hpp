#pragma once

// The insides of the public classes that need no device.

#include <map>
#include <mutex>

#include "gyre/air/heights.hpp"
#include "gyre/air/lowering.hpp"
#include "gyre/api/swirl_tables.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/io/table_file.hpp"
#include "gyre/math/field.hpp"

namespace gyre {
namespace air {
struct Sweeps;
}

namespace protocol {

class ProofSystem;

inline constexpr size_t kMostProofBytes = size_t{1} << 30;

struct ProofPart {
  std::string_view name;
  size_t size_bytes = 0;
};

}  // namespace protocol

namespace detail {

// Provers and verifiers take a *plain* AIR: one within their degrees, whose fixed columns all have
// a height. plain_air.hpp gives it. It has the digest of the AIR as written.
struct AirState {
  air::Definition definition;
  const protocol::ProofSystem& system;
  Digest digest{};
  air::Degrees degrees;
  bool is_derived = false;  // Whether it is a plain AIR, which takes whole traces.
  std::shared_ptr<const air::Definition> unlowered;  // If `definition` has been lowered.

  AirState(air::Definition air, const protocol::ProofSystem& proof_system,
           const AirOptions& options);
  AirState(const AirState& written, air::Definition plain);

  // What the author wrote, which messages cite. Its columns are the first of `definition`'s.
  const air::Definition& as_written() const { return unlowered ? *unlowered : definition; }

  Field field() const;
  // Refuses `what`, a part of the interface, unless the protocol is the one that it belongs to.
  void require_protocol(Protocol owner, std::string_view what) const;
  // Refuses a key of the other protocol, and one that Gyre made for another AIR.
  void require_key(const Key& given) const;
  [[noreturn]] void fail_other_fixed_columns(const Key& key) const;

  // Reads the group's file, or computes its formulas, on first use.
  const io::HostTable& fixed_group(uint32_t group) const;
  // Its height, for which formulas need not be computed.
  size_t n_fixed_rows(uint32_t group) const;

  // air::require_counts_cannot_wrap, which reads every node. A proof asks several times, so the
  // heights that last passed are remembered.
  void require_counts_cannot_wrap(const air::Heights& heights) const;

  // Of a plain AIR. They are made on first use.
  const air::Sweeps& sweeps() const;

  // One of the latest few plain AIRs, so that a prover keeps its setup.
  Air derived(const std::vector<uint32_t>& key, const std::function<air::Definition()>& make) const;

 private:
  struct FixedGroups {
    std::mutex mutex;
    std::map<uint32_t, io::HostTable> values;
  };

  std::shared_ptr<FixedGroups> of_files_ = std::make_shared<FixedGroups>();
  mutable FixedGroups of_formulas_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const air::Sweeps> sweeps_;
  mutable std::optional<air::Heights> unwrapping_heights_;
  mutable Lru<std::vector<uint32_t>, Air> derived_{8};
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
  virtual bool is_hiding() const { return false; }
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
