#pragma once

// One rank's part in a SWIRL proof. It commits to the stacked traces, reduces the lookups by GKR
// and the constraints by a zerocheck to claims about columns, stacks those claims into one, and
// opens that with WHIR.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gyre/shard/rank.hpp"
#include "gyre/swirl/key.hpp"
#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/transcript.hpp"

namespace gyre::swirl {

// One part of a table: ranges of its columns, side by side, in execution order. A range may
// have no columns.
using PartSource = std::vector<TraceView>;

// A preprocessed or cached part, which stays on its device and serves any number of proofs under
// the same settings.
struct CommittedPart;

// Commits to one preprocessed or cached part.
std::shared_ptr<const CommittedPart> commit_part(shard::Rank& rank, const Params& params,
                                                 const PartSource& source);
// Commits to the common parts of a proof's tables, by falling height, as the proof's first stages.
std::shared_ptr<const CommittedPart> commit_common(shard::Rank& rank, const Params& params,
                                                   std::span<const PartSource> sources);
const Digest& root_of(const CommittedPart& part);

// A key with its expressions lowered to tapes, which stay on one device once a proof has used them.
struct ProvingKey;

struct TableInput {
  uint32_t log_rows = 0;
  PartSource common;
  // The other parts, in the key's order.
  std::vector<std::shared_ptr<const CommittedPart>> committed;
  std::vector<BabyBear> public_values;
};

// A proof whose caller has committed to the common parts and observed the statement.
struct CallersTranscript {
  const CommittedPart& common;
  Transcript& transcript;  // It is left as the proof leaves it.
};

struct MadeProof {
  Proof proof;
  std::string room;  // For its encoding: see `room_for`.
};

// `tables` is by table of the key, and empty for an absent one. Shapes must be the key's. Throws
// kUnsatisfied for a broken constraint or an unbalanced bus.
MadeProof make_proof(shard::Rank& rank, ProvingKey& key,
                     const std::vector<std::optional<TableInput>>& tables,
                     const CallersTranscript* resumed = nullptr);

}  // namespace gyre::swirl
