#include "gyre/swirl/driver/keyed_prover.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/swirl/format/files.hpp"
#include "gyre/swirl/prover/proving_key.hpp"

namespace gyre::swirl {
namespace {

TableInput input_of(shard::Rank& rank, const Params& params, const TableKey& key,
                    const SourceTable& table) {
  TableInput input{table.log_rows, table.common};
  for (const auto& [source, commitment] : table.parts) {
    if (!commitment) rank.begin_stage(Stage::kCachedColumns);
    input.committed.push_back(commitment ? state_of(*commitment).part[rank]
                                         : commit_part(rank, params, source));
  }
  if (key.preprocessed && rank.strategy().checks_traces &&
      key.preprocessed->root != root_of(*input.committed[0])) {
    fail_input("table {}: its preprocessed trace is not the one that the key pins",
               quote(table.name));
  }
  for (const uint32_t value : table.public_values) {
    input.public_values.push_back(BabyBear::from(value));
  }
  return input;
}

}  // namespace

KeyedProver::KeyedProver(runtime::Ranks& ranks, std::shared_ptr<const Key> key)
    : KeyedProver(ranks, std::make_shared<LoweredKey>(std::move(key))) {}

KeyedProver::KeyedProver(runtime::Ranks& ranks, const KeyedProver& original)
    : KeyedProver(ranks, original.lowered_) {}

KeyedProver::KeyedProver(runtime::Ranks& ranks, std::shared_ptr<LoweredKey> lowered)
    : lowered_(std::move(lowered)), tapes_(ranks.map([&](shard::Rank& /*rank*/) {
        return std::make_shared<ProvingKey>(lowered_);
      })) {}

MadeProof KeyedProver::prove(runtime::Ranks& ranks, const SourceTables& tables,
                             ProofStart* start) const {
  const Key& key = *lowered_->key();
  auto [proof, transcript] = ranks.run([&](shard::Rank& rank) {
    std::vector<std::optional<TableInput>> inputs(tables.size());
    for (size_t i = 0; i < tables.size(); ++i) {
      const std::optional<SourceTable>& table = tables[i];
      if (table) inputs[i] = input_of(rank, key.params, key.tables[i], *table);
    }
    if (start == nullptr) return std::pair(make_proof(rank, *tapes_[rank], inputs), Transcript());
    Transcript own = start->transcript;
    const CallersTranscript resumed{*state_of(start->common).part[rank], own};
    MadeProof made = make_proof(rank, *tapes_[rank], inputs, &resumed);
    return std::pair(std::move(made), own);
  });
  if (start != nullptr) start->transcript = transcript;
  return std::move(proof);
}

Commitment commit(const Device& device, runtime::Ranks& ranks, const Params& params, Parts parts,
                  const std::vector<PartSource>& sources) {
  runtime::PerRank part = ranks.map([&](shard::Rank& rank) {
    return parts == Parts::kCommon ? commit_common(rank, params, sources)
                                   : commit_part(rank, params, sources.at(0));
  });
  return {std::make_shared<detail::CommitmentState>(device, params, ranks.strategy(), sources,
                                                    std::move(part))};
}

Commitment plan_and_commit(const Device& device, runtime::Ranks& ranks, const Params& params,
                           const std::vector<PartSource>& sources) {
  runtime::Task task{shape_under(params, {})};
  std::vector<PartSource> unread = sources;
  for (size_t i = 0; i < unread.size(); ++i) {
    for (const TraceView& range : unread[i]) {
      add_table(task.shape, params, i, {floor_log2(range.n_rows), range.n_columns}, 0);
    }
    add_source(task.shape, unread[i]);
  }
  task.script = [&](const Device& stand_in, runtime::Ranks& idle) {
    commit(stand_in, idle, params, Parts::kCommon, unread);
  };
  runtime::plan(ranks, task);
  return commit(device, ranks, params, Parts::kCommon, sources);
}

gyre::Digest Commitment::root() const {
  return integers_of(root_of(*state_of(*this).part.front()));
}

bool is_commitment_to(runtime::Ranks& ranks, const Commitment& commitment,
                      const std::vector<PartSource>& sources) {
  const detail::CommitmentState& state = state_of(commitment);
  return plan_and_commit(state.device, ranks, state.params, sources).root() == commitment.root();
}

const SourceTable* table_with_stale_commitment(runtime::Ranks& ranks, const SourceTables& tables) {
  const auto is_stale = [&](const SourcePart& part) {
    return part.commitment && !part.source.empty() &&
           !is_commitment_to(ranks, *part.commitment, {part.source});
  };
  for (const std::optional<SourceTable>& table : tables) {
    if (table && std::ranges::any_of(table->parts, is_stale)) return &*table;
  }
  return nullptr;
}

runtime::ProofShape shape_under(const Params& params, const gyre::Digest& constraints) {
  runtime::ProofShape shape{constraints, params.log_stacked_height, params.log_blowup};
  shape.details = {params.log_skip, params.log_fold, params.max_degree,
                   static_cast<uint32_t>(params.n_queries.size())};
  shape.details.insert(shape.details.end(), params.n_queries.begin(), params.n_queries.end());
  return shape;
}

void add_table(runtime::ProofShape& shape, const Params& params, size_t index,
               runtime::TableShape table, size_t n_parts) {
  shape.details.insert(shape.details.end(), {static_cast<uint32_t>(index), table.log_rows});
  table.log_rows = std::max(table.log_rows, params.log_skip);
  shape.tables.push_back(table);
  // Each part is padded to a whole column of its own stacked matrix.
  shape.tables.push_back({params.log_stacked_height, n_parts});
}

void add_source(runtime::ProofShape& shape, PartSource& source) {
  for (TraceView& range : source) {
    shape.traces.emplace_back(range);
    range.known_canonical = true;
  }
}

}  // namespace gyre::swirl
