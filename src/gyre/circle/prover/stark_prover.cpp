#include "gyre/circle/prover/stark_prover.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/shard/fri/imports.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

bool are_values_read(const Component& component) {
  return !component.batches.empty() || !component.helpers.empty();
}

shard::ExtendedTrace import_trace(shard::Rank& rank, const Component& component,
                                  const TraceView& trace, uint32_t log_blowup) {
  try {
    return shard::import_and_extend(rank, {&trace, 1}, log_blowup, are_values_read(component));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidInput) throw;
    fail_input("table {}: {}", quote(component.table->name), error.what());
  }
}

}  // namespace

StarkProver::StarkProver(shard::Rank& rank, const Plan& plan, std::vector<M31> public_values)
    : rank_(rank), plan_(plan), claim_{std::move(public_values)} {}

Digest StarkProver::commit(shard::TableList extensions) {
  return commitments_.emplace_back(rank_, plan_.layout, std::move(extensions)).tree.root();
}

BoundComponent StarkProver::bind(size_t index, const RowProgram& program, const QM31& mean) const {
  const TableGraph& table = plan_.programs[index].table;
  return {table.graph, table.columns, table.parameters(claim_, mean), program};
}

Digest StarkProver::commit_main(std::span<const TraceView> traces) {
  rank_.begin_stage(Stage::kMainExtension);
  const StarkLayout& layout = plan_.layout;
  shard::TableList extended;
  for (size_t i = 0; i < layout.components.size(); ++i) {
    const Component& component = layout.components[i];
    if (!component.table->columns.empty()) {
      auto [values, extension] =
          import_trace(rank_, component, traces[i], layout.settings.log_blowup);
      main_values_.push_back(are_values_read(component)
                                 ? std::move(values)
                                 : shard::Table::without_rows(traces[i].n_columns));
      extended.push_back(std::move(extension));
    }
    if (const std::optional<RowProgram>& program = plan_.programs[i].added_columns) {
      shard::Table values = bind(i, *program).run(rank_, {&plan_.fixed.values, &main_values_});
      extended.push_back(shard::extend(rank_, values.view(), Domain::canonical(component.log_rows),
                                       component.log_rows + layout.settings.log_blowup));
      main_values_.push_back(std::move(values));
    }
  }
  if (!layout.has_lookups()) main_values_ = {};
  rank_.begin_stage(Stage::kMainTree);
  return commit(std::move(extended));
}

std::vector<QM31> StarkProver::compute_lookups(const LookupChallenges& challenges) {
  rank_.begin_stage(Stage::kLookupTrace);
  claim_.challenges = challenges;
  for (size_t i = 0; i < plan_.programs.size(); ++i) {
    if (const std::optional<RowProgram>& program = plan_.programs[i].lookup_fractions) {
      auto [extension, sum] =
          extend_lookups(rank_, bind(i, *program), {&plan_.fixed.values, &main_values_},
                         plan_.layout.settings.log_blowup);
      claim_.lookup_sums.push_back(sum);
      lookup_extensions_.push_back(std::move(extension));
    }
  }
  main_values_ = {};
  return claim_.lookup_sums;
}

Digest StarkProver::commit_lookups() {
  rank_.begin_stage(Stage::kLookupTree);
  return commit(std::move(lookup_extensions_));
}

StarkProof StarkProver::finish(Channel& channel) {
  const std::vector<Commitment> own = std::move(commitments_);
  std::vector<const Commitment*> trees{&plan_.fixed.commitment};
  for (const Commitment& commitment : own) trees.push_back(&commitment);
  const std::vector<QM31> means = lookup_means(plan_.layout, claim_);
  std::vector<BoundComponent> components;
  components.reserve(means.size());
  for (size_t i = 0; i < means.size(); ++i) {
    components.push_back(bind(i, plan_.programs[i].constraints, means[i]));
  }
  const QM31 coefficient = channel.draw_qm31();
  return prove_components(rank_, plan_.layout, std::move(trees), components, coefficient, channel);
}

}  // namespace gyre::circle
