#include <algorithm>
#include <bit>

#include "gyre/protocol/inputs.hpp"
#include "gyre/api/swirl_plan.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/verifier/statement.hpp"

namespace gyre {
namespace detail {
namespace {

uint32_t log_rows_of(const TraceView& trace) { return std::countr_zero(trace.n_rows); }

const TraceView& trace_of(const Job& job, const std::string& table) {
  const auto found = job.traces.tables.find(table);
  if (found == job.traces.tables.end()) fail_input("table {} has no trace", quote(table));
  return found->second.view;
}

// A trace that is cut into parts is scanned whole, so that an error gives the right column.
TraceView scanned_trace(const Job& job, const air::Table& table) {
  TraceView trace = trace_of(job, table.name);
  if (!table.cached.empty() && trace.memory == Memory::kHost && !trace.known_canonical) {
    require_canonical(trace, Field::kBabyBear);
    trace.known_canonical = true;
  }
  return trace;
}

using GivenCached = std::map<std::string, const CachedState*>;

GivenCached given_cached(const Job& job, const swirl::Params& params) {
  GivenCached given;
  for (const CachedColumns& columns : job.options.cached) {
    const CachedState& cached = state_of(columns);
    const auto require = [&](bool holds, std::string_view fault) {
      if (!holds) fail_input("the cached columns of table {} {}", quote(cached.table), fault);
    };
    require(cached.air_digest == job.air.digest, "belong to another AIR");
    require(&state_of(cached.device) == &state_of(job.prover.device), "are on another device");
    require(cached.params == params,
            "were committed to under other settings, or at another stacked height");
    require(cached.log_rows == log_rows_of(trace_of(job, cached.table)),
            "are not as tall as its trace");
    require(given.emplace(cached.table, &cached).second, "are given twice");
  }
  return given;
}

std::vector<std::optional<swirl::TableInput>> table_inputs(
    shard::Rank& rank, const Job& job, const SwirlPlan& plan, const GivenCached& given,
    std::span<const uint32_t> public_values) {
  const std::vector<air::Table>& tables = job.air.definition.tables;
  std::vector<std::optional<swirl::TableInput>> inputs(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const air::Table& table = tables[i];
    if (!job.traces.tables.contains(table.name)) continue;
    const bool is_given = given.contains(table.name);
    const TraceView trace = is_given ? trace_of(job, table.name) : scanned_trace(job, table);
    swirl::TableInput& input =
        inputs[i].emplace(swirl::TableInput{log_rows_of(trace), common_source(table, trace)});
    if (!is_given && !table.cached.empty()) rank.begin_stage(Stage::kCachedColumns);
    input.committed = is_given ? given.at(table.name)->groups[rank]
                               : commit_cached_groups(rank, plan.key->params, table, trace);
    if (plan.fixed[rank][i]) input.committed.insert(input.committed.begin(), plan.fixed[rank][i]);
    for (const uint32_t index : table.publics) {
      input.public_values.push_back(BabyBear::from(public_values[index]));
    }
  }
  return inputs;
}

// `check` reads the traces, so it can explain a failure only if they hold what was committed to.
void require_traces_hold(const Job& job, const GivenCached& given) {
  for (const auto& [name, cached] : given) {
    const air::Table& table = job.air.definition.tables[table_named(job.air.definition, name)];
    const auto roots_of_trace = [&, &params = cached->params](shard::Rank& rank) {
      return roots_of(commit_cached_groups(rank, params, table, trace_of(job, table.name)));
    };
    if (roots_of(cached->groups.front()) != job.ranks.run(roots_of_trace)) {
      fail(ErrorCode::kUnsatisfied,
           "the traces break the AIR, with cached columns for table {} that are not those of its "
           "trace",
           quote(name));
    }
  }
}

}  // namespace

MadeProof prove_swirl(const Job& job) {
  const AirState& air = job.air;
  const std::vector<uint32_t> public_values = ordered_public_values(air, job.traces.public_values);
  const std::shared_ptr plan = plan_for(job, heights_of(air, job.traces));
  const GivenCached given = given_cached(job, plan->key->params);
  if (plan->tapes.empty()) {
    job.ranks.begin_stage(Stage::kPlan);
    plan->tapes =
        job.ranks.map([&](shard::Rank& /*rank*/) { return swirl::make_proving_key(plan->key); });
  }
  swirl::ProofFile file{plan->header};
  try {
    file.proof = job.ranks.run([&](shard::Rank& rank) {
      return swirl::make_proof(rank, *plan->tapes[rank],
                               table_inputs(rank, job, *plan, given, public_values));
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsatisfied) throw;
    require_traces_hold(job, given);
    fail_with_diagnosis(job);
  }
  const auto verify = [&air, key = plan->key](std::string_view bytes) {
    swirl::verify_proof_file({air.definition, air.digest, *key, 0},
                             swirl::decode_proof_file(bytes));
  };
  ProofState state{swirl::encode(file), std::move(file)};
  return {std::move(state), verify};
}

KeyState make_swirl_key(const Job& job) {
  swirl::Pins pins{.air_digest = job.air.digest, .heights = heights_of(job.air, job.traces)};
  for (const air::Table& table : job.air.definition.tables) pins.table_names.push_back(table.name);
  return {swirl::KeyFile{plan_for(job, pins.heights)->key, std::move(pins)}};
}

CachedColumns commit_cached(const Job& job, const std::string& table_name) {
  const air::Table& table = job.air.definition.tables[table_named(job.air.definition, table_name)];
  if (table.cached.empty()) fail_input("table {} has no cached columns", quote(table_name));
  const swirl::Params params = params_for(job, heights_of(job.air, job.traces));
  const TraceView trace = scanned_trace(job, table);
  swirl::require_stackable(params, table, log_rows_of(trace));
  job.ranks.begin_stage(Stage::kCachedColumns);
  return {std::make_shared<CachedState>(
      CachedState{job.prover.device, job.air.digest, table_name, log_rows_of(trace), params,
                  job.ranks.map([&](shard::Rank& rank) {
                    return commit_cached_groups(rank, params, table, trace);
                  })})};
}

}  // namespace detail

std::vector<Digest> CachedColumns::roots() const {
  std::vector<Digest> roots;
  for (const swirl::Digest& root : detail::roots_of(state_of(*this).groups.front())) {
    roots.push_back(swirl::integers_of(root));
  }
  return roots;
}

}  // namespace gyre
