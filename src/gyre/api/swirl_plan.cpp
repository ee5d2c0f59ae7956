#include "gyre/api/swirl_plan.hpp"

#include "gyre/api/inputs.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/presets.hpp"

namespace gyre::detail {
namespace {

// An absent table's fixed columns count, since the key commits to them all the same.
std::vector<swirl::PartSize> part_sizes(const AirState& air, const air::Heights& heights) {
  std::vector<swirl::PartSize> parts;
  for (size_t i = 0; i < heights.size(); ++i) {
    const air::Table& table = air.definition.tables[i];
    if (const std::optional<uint32_t> log_rows = heights[i]) {
      const std::vector<uint32_t> widths = swirl::part_widths(table);
      for (size_t part = 0; part < widths.size(); ++part) {
        parts.push_back({widths[part], *log_rows, part == 0});
      }
    } else if (!table.fixed_groups.empty()) {
      parts.push_back({0, fixed_log_rows(air, table)});
    }
  }
  return parts;
}

PerRank<CommittedParts> commit_fixed(const Job& job, const swirl::Params& params) {
  return job.ranks.map([&](shard::Rank& rank) { return commit_fixed(rank, job.air, params); });
}

// The checks that are quick come before the commitments.
SwirlPlan plan_own_key(const Job& job, const swirl::Params& params, const air::Heights& heights) {
  const auto key = std::make_shared<swirl::Key>(
      swirl::draft_key(job.air.definition, params, fixed_log_rows(job.air)));
  swirl::require_valid_heights(job.air.definition, *key, heights);
  PerRank<CommittedParts> fixed = commit_fixed(job, params);
  swirl::finish_key(*key, roots_of(fixed.front()));
  return {key, true, std::move(fixed)};
}

SwirlPlan plan_given_key(const Job& job, const Key& given) {
  require_agreement(job.air, given);
  const std::shared_ptr<const swirl::Key> key = swirl_key_for(job.air, given).key;
  const auto require_pinned = [&](const auto& values, auto member) {
    for (size_t i = 0; i < values.size(); ++i) {
      const std::optional<swirl::Preprocessed>& pinned = key->tables[i].preprocessed;
      if (pinned && (*pinned).*member != values[i]) fail_other_fixed_columns(job.air, given);
    }
  };
  require_pinned(fixed_log_rows(job.air), &swirl::Preprocessed::log_rows);
  PerRank<CommittedParts> fixed = commit_fixed(job, key->params);
  if (job.ranks.strategy().checks_traces)
    require_pinned(roots_of(fixed.front()), &swirl::Preprocessed::root);
  return {key, false, std::move(fixed)};
}

}  // namespace

swirl::Params params_for(const Job& job, const air::Heights& heights) {
  if (job.options.key) return swirl_key_for(job.air, *job.options.key).key->params;
  return swirl::params_for(job.options.swirl, part_sizes(job.air, heights));
}

std::shared_ptr<SwirlPlan> plan_for(const Job& job, const air::Heights& heights) {
  const std::optional<Key>& given = job.options.key;
  const swirl::Params params = params_for(job, heights);
  std::shared_ptr<SwirlPlan>& plan = job.prover.swirl_plan;
  bool is_kept = plan && plan->is_own && plan->key->params == params;
  if (given) {
    const swirl::KeyFile& file = swirl_key_for(job.air, *given);
    if (file.pins) require_pinned_heights(job.air, heights, *given);
    is_kept = plan && plan->key->hash == file.key->hash;
  }
  if (!is_kept) {
    plan.reset();  // Its memory may be needed.
    job.ranks.begin_stage("plan");
    plan = std::make_shared<SwirlPlan>(given ? plan_given_key(job, *given)
                                             : plan_own_key(job, params, heights));
    plan->header = swirl::header_of(job.air.definition, job.air.digest, *plan->key);
  }
  swirl::require_valid_heights(job.air.definition, *plan->key, heights);
  return plan;
}

}  // namespace gyre::detail
