#pragma once

// One rank's part in a proof of a caller's own trees, whose components are expression graphs. The
// arguments have been checked.

#include "gyre/circle/prover/commitment_builder.hpp"
#include "gyre/circle/prover/row_program.hpp"
#include "gyre/circle/prover/tree_prover.hpp"

namespace gyre::circle {

// The columns may be of any heights. Both wait for the device, so that the caller may release them.
// Where memory is plentiful, the values of loose columns that lookups will read are kept, which
// saves those an FFT.
void add_columns(shard::Rank& rank, CommitmentBuilder& builder, std::span<const TraceView> traces,
                 bool awaits_lookups);
void add_columns(shard::Rank& rank, CommitmentBuilder& builder,
                 std::span<const LooseColumn> columns, bool awaits_lookups);
// The same for the tables of a witness, which is well formed.
void add_witness(shard::Rank& rank, CommitmentBuilder& builder, const witness::Witness& witness,
                 bool awaits_lookups);

// Returns each component's sum. `kept` has each tree's `values`, whose tables several ranks release
// as soon as they have been read.
std::vector<QM31> add_lookups(shard::Rank& rank, CommitmentBuilder& builder, ProgramCache& programs,
                              std::span<const Commitment* const> trees,
                              std::vector<shard::TableList> kept,
                              std::span<const GraphComponent> components);

// Takes the trees' `values`. The first `n_shared` trees keep theirs too, as true ones must in a dry
// run.
std::vector<shard::TableList> take_values(std::span<const Commitment* const> trees,
                                          size_t n_shared = 0);

// As `prove_components`, but a failure names the constraint.
StarkProof prove_graphs(shard::Rank& rank, ProgramCache& programs, const TreeLayout& layout,
                        const std::vector<const Commitment*>& trees,
                        std::span<const GraphComponent> components, const QM31& coefficient,
                        Channel& channel, OpenedPaths* paths);

}  // namespace gyre::circle
