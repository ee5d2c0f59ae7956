#pragma once

// SWIRL's part in the runtime, and its public lower level. Every proof is made from a key alone, by
// the KeyedProver below. A public KeyProver is given that key, and a Prover makes it from its AIR.

#include "gyre/api/swirl_key_prover.hpp"
#include "gyre/runtime/prover.hpp"
#include "gyre/swirl/prover/prover.hpp"

namespace gyre {

struct detail::CommitmentState {
  Device device;  // First, so that it outlives the part's memory.
  swirl::Params params;
  shard::Strategy strategy;
  std::vector<swirl::PartSource> shapes;  // Of what it commits to. Their memory may be gone.
  runtime::PerRank<std::shared_ptr<const swirl::CommittedPart>> part;
};

namespace swirl {

class LoweredKey;

// A preprocessed or cached part. Without a commitment, each proof commits to the source anew. With
// one, the source is read only to explain a failure, and may be empty.
struct SourcePart {
  PartSource source;
  std::optional<Commitment> commitment;
};

struct SourceTable {
  std::string name;  // For messages.
  uint32_t log_rows = 0;
  PartSource common;
  std::vector<SourcePart> parts;  // In the key's order.
  std::vector<uint32_t> public_values;
};

// One for each of a key's tables, and nothing for one that is absent.
using SourceTables = std::vector<std::optional<SourceTable>>;

// What a caller who owns the transcript has done: committed to the common parts, and observed the
// statement. The transcript is then left as the proof leaves it.
struct ProofStart {
  Commitment common;
  Transcript transcript;
};

class KeyedProver {
 public:
  KeyedProver(runtime::Ranks& ranks, std::shared_ptr<const Key> key);
  // For a dry run, which is then spared the lowering of the constraints.
  KeyedProver(runtime::Ranks& ranks, const KeyedProver& original);

  // The tables have the key's shapes. Throws kUnsatisfied if they break its constraints.
  MadeProof prove(runtime::Ranks& ranks, const SourceTables& tables,
                  ProofStart* start = nullptr) const;

 private:
  KeyedProver(runtime::Ranks& ranks, std::shared_ptr<LoweredKey> lowered);

  std::shared_ptr<LoweredKey> lowered_;
  runtime::PerRank<std::shared_ptr<ProvingKey>> tapes_;
};

// To one part, or to a proof's common parts by falling height.
enum class Parts { kSingle, kCommon };
Commitment commit(const Device& device, runtime::Ranks& ranks, const Params& params, Parts parts,
                  const std::vector<PartSource>& sources);
// For a commitment that is no part of a planned proof.
Commitment plan_and_commit(const Device& device, runtime::Ranks& ranks, const Params& params,
                           const std::vector<PartSource>& sources);

// A check of the traces finds nothing if a commitment is to other values than theirs. These commit
// again to find that out. The second returns the first table with such a commitment, or null.
bool is_commitment_to(runtime::Ranks& ranks, const Commitment& commitment,
                      const std::vector<PartSource>& sources);
const SourceTable* table_with_stale_commitment(runtime::Ranks& ranks, const SourceTables& tables);

// A proof's shape is built from its settings, and then from each table that is present.
runtime::ProofShape shape_under(const Params& params, const gyre::Digest& constraints);
void add_table(runtime::ProofShape& shape, const Params& params, size_t index,
               runtime::TableShape table, size_t n_parts);
// It also marks the source as canonical, so that a dry run does not read it.
void add_source(runtime::ProofShape& shape, PartSource& source);

}  // namespace swirl
}  // namespace gyre
