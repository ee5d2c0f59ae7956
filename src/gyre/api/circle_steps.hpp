#pragma once

// The lower level: the caller owns the transcript, as in Stwo, and so decides what it binds.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gyre/api/prover.hpp"
#include "gyre/api/verifier.hpp"
#include "gyre/circle/channel.hpp"
#include "gyre/circle/format/stark_proof.hpp"

namespace gyre::circle {

// One proof. Its steps go in the order below, with the two for lookups only if `has_lookups`.
// The traces' memory must last until `compute_lookups` returns, or without lookups `commit_main`.
class GYRE_API StepProver : public detail::Handle<detail::StepProverState> {
 public:
  StepProver(const Prover& prover, const Traces& traces, const Settings& settings = {});

  // With the lifting size set, if the heights need one.
  const Settings& settings() const;
  bool has_lookups() const;

  // The caller mixes each root, and whatever else its verifier will.
  Digest fixed_root() const;
  Digest commit_main() const;
  // The sum of each present table with lookups. They add up to zero if the buses balance.
  std::vector<QM31> compute_lookups(const LookupChallenges& challenges) const;
  Digest commit_lookups() const;
  // Stwo's `prove`. Throws kUnsatisfied.
  StarkProof finish(Channel& channel) const;

  // At any time before `finish`: the nonce that Stwo's SimdBackend would find.
  uint64_t grind(const Channel& channel, uint32_t n_bits) const;
  // After `finish`.
  const ProveReport& report() const;
};

// What the caller's transcript has fixed by the time of `finish`.
struct StepStatement {
  Settings settings;
  std::map<std::string, uint64_t> n_rows;  // Of the present tables.
  PublicValues public_values;
  LookupChallenges challenges;
  std::vector<QM31> lookup_sums;
  // By default the heights may not undercut what the settings give on tall tables, up to the usual
  // minimum. Settings of under 64 bits are for tests, and pass at any height.
  std::optional<uint32_t> min_security_bits;
};

// Stwo's `verify`, on a channel that has absorbed every root of the proof but the last. Alone it
// establishes nothing: "Owning the transcript" in docs/reference/lower-levels.md lists what the
// caller must do too.
[[nodiscard]] GYRE_API Verdict verify_steps(const Air& air, const StepStatement& statement,
                                            const StarkProof& proof, Channel& channel);

}  // namespace gyre::circle
