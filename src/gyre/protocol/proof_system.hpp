#pragma once

// This folder is what Circle and SWIRL look like from above when no device is involved: AIRs, proof
// and key files, settings, `check` and verification. A *proof system* is one protocol's side of
// that, and a *driver* (runtime/driver.hpp) is its side of proving. choice.hpp alone picks between
// the protocols, so the code above it is written once.

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "gyre/air/file_frame.hpp"
#include "gyre/api/verifier.hpp"
#include "gyre/protocol/settings_flags.hpp"
#include "gyre/protocol/state.hpp"

namespace gyre::protocol {

// The roots of an AIR's fixed columns under a proof's settings and heights. Committing to them is a
// prover's work, so a verifier without a key is handed this. It asks last, when all else has
// passed.
using FixedRoots = std::function<std::vector<Digest>(const Statement& claimed)>;

class ProofSystem : public Polymorphic {
 public:
  struct Traits {
    Protocol protocol;
    Field field;
    RowOrder device_order;  // Of a trace that the prover reads where it lies.
    bool exports_json;      // Otherwise upstream's encoding of proofs and keys is binary.
    bool can_hide = false;
  };

  explicit ProofSystem(const Traits& given) : traits(given) {}

  const Traits traits;

  // AIRs.

  // Refuses an AIR that no trace could be proved for.
  virtual void require_provable(const air::Definition& air) const = 0;
  // Those that a proof with these settings, or with this key, may have.
  virtual air::Degrees degree_limits(const AirState& air, const ProveOptions& options) const = 0;
  // Refuses a key of another AIR, and an AIR that leaves its constraints to a key if there is none.
  virtual void require_complete(const AirState& air, const std::optional<Key>& key) const = 0;
  // The AIR with the constraints that it leaves to the key, or nothing if it states them all.
  virtual std::optional<air::Definition> completed_by(const AirState& /*air*/,
                                                      const Key& /*key*/) const {
    return std::nullopt;
  }

  // Files. Both readers throw kInvalidInput for bytes that are not well-formed.

  // Whether the bytes begin as upstream's own encoding does, where Gyre reads that too.
  virtual bool is_upstream(std::string_view /*bytes*/, air::FileKind /*kind*/) const {
    return false;
  }
  virtual std::shared_ptr<ProofState> read_proof(std::string bytes) const = 0;
  virtual std::shared_ptr<KeyState> read_key(std::string_view bytes) const = 0;

  // Returns what was proved, or throws a Rejection.
  virtual Statement verify(const AirState& air, std::string_view bytes,
                           const VerifyOptions& options, const FixedRoots& fixed_roots) const = 0;

  // Settings. Each function ignores the flags of other protocols.

  // The name of the first of its flags that is set, such as "--hash".
  virtual std::optional<std::string_view> first_flag(const SettingsFlags& flags) const = 0;
  virtual void apply(const SettingsFlags& flags, ProveOptions& options) const = 0;
  // Gives `flags` those of the defaults that they neither set nor rule out.
  virtual void inherit(SettingsFlags& flags, const SettingsFlags& defaults) const = 0;
  // Whether every flag that is set has the statement's value.
  virtual bool agree(const SettingsFlags& flags, const Statement& statement) const = 0;

  // How a statement's settings are shown.

  // The flags that give them, or else the contents of a file for --params.
  virtual std::string flags_text(const Statement& statement) const = 0;
  // Indented lines on the security that they give.
  virtual std::string security_text(const Statement& statement) const = 0;
  // Adds "settings", and whatever else only this protocol's statements have.
  virtual void add_settings(nlohmann::ordered_json& json, const Statement& statement) const = 0;
};

// As `gyre::verify`, which hands it a commitment on the CPU for the roots.
Verdict verify(const Air& air, std::string_view proof_bytes, const VerifyOptions& options,
               const FixedRoots& fixed_roots);

// The proof chooses its heights and settings, and must not choose how much work those roots are.
// Past a bound of docs/reference/limits.md these two throw kInvalidInput, and ask for a key.

// Returns the log of the rows that the AIR allows the table, or of a default where it does not say.
uint32_t require_bounded_height(const air::Table& table, uint32_t log_rows);
// A bound for each table would leave out its width, and the number of tables.
void require_bounded_total(uint64_t n_encoded_cells, uint64_t most);

// Divides a proof file into its parts. A part's size is what the encoding loses without it, so the
// formats are not described twice.
template <class Contents>
class ProofDivider {
 public:
  ProofDivider(Contents contents, size_t size_bytes)
      : rest_(std::move(contents)), rest_bytes_(size_bytes) {}

  Contents& rest() { return rest_; }

  template <class... Lists>
  void take(std::string_view name, Lists&... lists) {
    (lists.clear(), ...);
    const size_t before_bytes = std::exchange(rest_bytes_, encode(rest_).size());
    parts_.push_back({name, before_bytes - rest_bytes_});
  }

  std::vector<ProofPart> finish() {
    parts_.push_back({"statement and header", rest_bytes_});
    return parts_;
  }

 private:
  Contents rest_;
  size_t rest_bytes_;
  std::vector<ProofPart> parts_;
};

}  // namespace gyre::protocol
