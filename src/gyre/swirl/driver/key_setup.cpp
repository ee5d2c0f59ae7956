#include "gyre/swirl/driver/key_setup.hpp"

#include "gyre/protocol/inputs.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/driver/fixed_columns.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/proof_system.hpp"

namespace gyre::swirl {
namespace {

using detail::AirState;
using FixedCommitments = std::vector<std::optional<Commitment>>;

// An absent table's fixed columns count, since the key commits to them all the same.
std::vector<PartSize> part_sizes(const AirState& air, const air::Heights& heights) {
  std::vector<PartSize> parts;
  for (size_t i = 0; i < heights.size(); ++i) {
    const air::Table& table = air.definition.tables[i];
    if (const std::optional<uint32_t> log_rows = heights[i]) {
      const std::vector<uint32_t> widths = part_widths(table);
      for (size_t part = 0; part < widths.size(); ++part) {
        parts.push_back({widths[part], *log_rows, part == 0});
      }
    } else if (!table.fixed_groups.empty()) {
      parts.push_back({0, protocol::fixed_log_rows(air, table)});
    }
  }
  return parts;
}

FixedCommitments commit_fixed(const runtime::Job& job, const Params& params) {
  FixedCommitments fixed;
  for (const air::Table& table : job.air.definition.tables) {
    fixed.emplace_back();
    if (table.fixed_groups.empty()) continue;
    fixed.back() =
        commit(job.device, job.ranks, params, Parts::kSingle, {fixed_source(job.air, table)});
  }
  return fixed;
}

// Zero for a table without fixed columns.
std::vector<Digest> roots_of(const FixedCommitments& fixed) {
  std::vector<Digest> roots;
  for (const std::optional<Commitment>& commitment : fixed) {
    roots.push_back(commitment ? root_of(*state_of(*commitment).part.front()) : Digest{});
  }
  return roots;
}

}  // namespace

Params params_for(const AirState& air, const ProveOptions& options, const air::Heights& heights) {
  if (options.key) return key_for(air, *options.key).key->params;
  return params_for(options.swirl, part_sizes(air, heights));
}

KeySetup set_up_own_key(const runtime::Job& job, const Params& params,
                        const air::Heights& heights) {
  const air::Definition& air = job.air.definition;
  const auto key = std::make_shared<Key>(draft_key(air, params, protocol::fixed_log_rows(job.air)));
  require_valid_heights(air, *key, heights);
  FixedCommitments fixed = commit_fixed(job, params);
  finish_key(*key, roots_of(fixed));
  return {key, true, std::move(fixed)};
}

KeySetup set_up_given_key(const runtime::Job& job, const gyre::Key& given) {
  require_agreement(job.air, given);
  const std::shared_ptr<const Key> key = key_for(job.air, given).key;
  const auto require_pinned = [&](const auto& values, auto member) {
    for (size_t i = 0; i < values.size(); ++i) {
      const std::optional<Preprocessed>& pinned = key->tables[i].preprocessed;
      if (pinned && (*pinned).*member != values[i]) job.air.fail_other_fixed_columns(given);
    }
  };
  require_pinned(protocol::fixed_log_rows(job.air), &Preprocessed::log_rows);
  FixedCommitments fixed = commit_fixed(job, key->params);
  if (job.ranks.strategy().checks_traces) require_pinned(roots_of(fixed), &Preprocessed::root);
  return {key, false, std::move(fixed)};
}

}  // namespace gyre::swirl
