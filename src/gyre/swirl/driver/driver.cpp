// A Prover under SWIRL: it sets up the AIR's key, cuts the traces into parts, and proves from
// those.

#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/driver/key_setup.hpp"
#include "gyre/swirl/proof_system.hpp"
#include "gyre/swirl/verifier/verifier.hpp"

namespace gyre {
namespace swirl {
namespace {

using detail::AirState;
using detail::CachedState;
using runtime::Job;

// Columns that are neighbours in the trace stay in one view.
PartSource source_of(const TraceView& trace, std::span<const uint32_t> columns) {
  const size_t stride = runs_of(trace).stride;
  PartSource source;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i == 0 || columns[i] != columns[i - 1] + 1) {
      TraceView& range = source.emplace_back(trace);
      range.data += columns[i] * (trace.layout == gyre::Layout::kColumnMajor ? stride : 1);
      range.n_columns = 0;
      range.stride = stride;
    }
    ++source.back().n_columns;
  }
  return source;
}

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

void require_cached(const CachedState& cached, bool holds, std::string_view fault) {
  if (!holds) fail_input("the cached columns of table {} {}", quote(cached.table), fault);
}

std::map<std::string, const CachedState*> given_cached(const Job& job, const Params& params) {
  std::map<std::string, const CachedState*> given;
  for (const CachedColumns& columns : job.options.cached) {
    const CachedState& cached = state_of(columns);
    const detail::CommitmentState& first = state_of(cached.groups.front());
    require_cached(cached, first.params == params,
                   "were committed to under other settings, or at another stacked height");
    require_cached(cached, first.shapes[0][0].n_rows == trace_of(job, cached.table).n_rows,
                   "are not as tall as its trace");
    require_cached(cached, given.emplace(cached.table, &cached).second, "are given twice");
  }
  return given;
}

SourceTables sources_of(const Job& job, const KeySetup& setup) {
  const std::vector public_values =
      protocol::ordered_public_values(job.air, job.traces.public_values);
  const auto given = given_cached(job, setup.key->params);
  const std::vector<air::Table>& tables = job.air.definition.tables;
  SourceTables sources(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const air::Table& table = tables[i];
    if (!job.traces.tables.contains(table.name)) continue;
    const bool is_given = given.contains(table.name);
    const TraceView trace = is_given ? trace_of(job, table.name) : scanned_trace(job, table);
    SourceTable& source = sources[i].emplace(SourceTable{table.name, floor_log2(trace.n_rows)});
    source.common =
        table.cached.empty() ? PartSource{trace} : source_of(trace, common_columns(table));
    if (setup.fixed[i]) source.parts.push_back({{}, setup.fixed[i]});
    for (size_t group = 0; group < table.cached.size(); ++group) {
      source.parts.push_back({source_of(trace, table.cached[group])});
      if (is_given) source.parts.back().commitment = given.at(table.name)->groups[group];
    }
    for (const uint32_t index : table.publics) source.public_values.push_back(public_values[index]);
  }
  return sources;
}

class SwirlProver final : public runtime::AirProver {
 public:
  runtime::ProofShape shape_of(const Device& device, const AirState& air, const Traces& traces,
                               const ProveOptions& options) override {
    const air::Heights heights = protocol::heights_of(air, traces);
    const Params params = params_for(air, options, heights);
    const Key* key = options.key ? key_for(air, *options.key).key.get() : nullptr;
    runtime::ProofShape shape = shape_under(params, air.digest);
    if (key != nullptr) {
      for (const uint32_t word : integers_of(key->hash)) shape.details.push_back(word);
    }
    for (size_t i = 0; i < heights.size(); ++i) {
      const air::Table& table = air.definition.tables[i];
      // An absent table's fixed columns are committed to all the same.
      const uint32_t log_rows = heights[i].value_or(
          table.fixed_groups.empty() ? 0 : protocol::fixed_log_rows(air, table));
      // A table that only names its columns has the key's lookups.
      const bool is_keyed = key != nullptr && i < key->tables.size();
      add_table(shape, params, i,
                {log_rows, table.columns.size() + table.fixed_columns.size(),
                 is_keyed ? key->tables[i].interactions.size() : table.lookups.size()},
                table.cached.size() + table.fixed_groups.size());
      shape.details.push_back(heights[i] ? 1 : 0);
    }
    for (const auto& [name, trace] : traces.tables) shape.traces.emplace_back(trace.view);
    for (const CachedColumns& columns : options.cached) {
      const CachedState& cached = state_of(columns);
      const detail::CommitmentState& first = state_of(cached.groups.front());
      // Before the dry run, whose stand-in would read them as its own.
      require_cached(cached, cached.air_digest == air.digest, "belong to another AIR");
      require_cached(cached, &state_of(first.device) == &state_of(device), "are on another device");
      shape.committed.push_back(first.strategy);
      shape.details.insert(shape.details.end(), cached.table.begin(), cached.table.end());
      shape.details.push_back(0);
    }
    return shape;
  }

  gyre::Key make_key(const Job& job) override {
    Pins pins{.air_digest = job.air.digest, .heights = protocol::heights_of(job.air, job.traces)};
    for (const air::Table& table : job.air.definition.tables)
      pins.table_names.push_back(table.name);
    const std::shared_ptr<const Key> key = set_up(job, pins.heights).key;
    return key_file_of({key, std::move(pins)});
  }

  runtime::UncheckedProof prove(const Job& job) override {
    const AirState& air = job.air;
    protocol::ordered_public_values(air, job.traces.public_values);  // Refused before any work.
    KeySetup& setup = set_up(job, protocol::heights_of(air, job.traces));
    const SourceTables sources = sources_of(job, setup);
    if (!setup.prover) {
      job.ranks.begin_stage(Stage::kPlan);
      setup.prover.emplace(job.ranks, setup.key);
    }
    auto [proof, room] = setup.prover->prove(job.ranks, sources);
    const auto verify = [&air, key = setup.key](std::string_view bytes) {
      verify_proof_file({air.definition, air.digest, *key, 0}, decode_proof_file(bytes));
    };
    return {proof_file_of({header_, std::move(proof)}, std::move(room)), verify};
  }

  void diagnose(const Job& job) const override {
    const SourceTables sources = sources_of(job, setup_);
    if (const SourceTable* table = table_with_stale_commitment(job.ranks, sources)) {
      fail(ErrorCode::kUnsatisfied,
           "the traces break the AIR, with cached columns for table {} that are not those of its "
           "trace",
           quote(table->name));
    }
  }

 private:
  // The kept one, unless the key or the settings have changed. It refuses heights that the key
  // rules out.
  KeySetup& set_up(const Job& job, const air::Heights& heights) {
    const std::optional<gyre::Key>& given = job.options.key;
    const Params params = params_for(job.air, job.options, heights);
    bool is_kept = setup_.key && setup_.is_own && setup_.key->params == params;
    if (given) {
      const KeyFile& file = key_for(job.air, *given);
      if (file.pins) protocol::require_pinned_heights(job.air, heights, *given);
      is_kept = setup_.key && setup_.key->hash == file.key->hash;
    }
    if (!is_kept) {
      setup_ = {};  // Its memory may be needed.
      job.ranks.begin_stage(Stage::kPlan);
      KeySetup setup = given ? set_up_given_key(job, *given) : set_up_own_key(job, params, heights);
      header_ = header_of(job.air.definition, job.air.digest, *setup.key);
      setup_ = std::move(setup);
    }
    if (heights != setup_.valid_heights) {
      require_valid_heights(job.air.definition, *setup_.key, heights);
      setup_.valid_heights = heights;
    }
    return setup_;
  }

  KeySetup setup_;
  Header header_;
};

class SwirlDriver final : public runtime::Driver {
 public:
  std::span<const Stage> stages() const override {
    using enum Stage;
    static constexpr Stage kStages[] = {
        kPlan,        kMainImport,       kMainExtension,  kMainTree, kLookupTree,  kLookupSumchecks,
        kConstraints, kConstraintRounds, kColumnOpenings, kStacking, kWhirFolding, kOpenings,
        kSelfCheck};
    return kStages;
  }

  bool sets_up_for_heights() const override { return false; }

  std::unique_ptr<runtime::AirProver> make_prover() const override {
    return std::make_unique<SwirlProver>();
  }
};

CachedColumns commit_cached(const Job& job, const std::string& name) {
  const air::Table& table =
      job.air.definition.tables[protocol::table_named(job.air.definition, name)];
  if (table.cached.empty()) fail_input("table {} has no cached columns", quote(name));
  const Params params = params_for(job.air, job.options, protocol::heights_of(job.air, job.traces));
  const TraceView trace = scanned_trace(job, table);
  require_stackable(params, table, floor_log2(trace.n_rows));
  job.ranks.begin_stage(Stage::kCachedColumns);
  const auto cached = std::make_shared<CachedState>(job.air.digest, name);
  for (const std::vector<uint32_t>& group : table.cached) {
    cached->groups.push_back(
        commit(job.device, job.ranks, params, Parts::kSingle, {source_of(trace, group)}));
  }
  return {cached};
}

}  // namespace

const runtime::Driver& driver() {
  static const SwirlDriver driver;
  return driver;
}

}  // namespace swirl

CachedColumns Prover::commit_cached(const Traces& traces, const std::string& table,
                                    const ProveOptions& options) const {
  detail::ProverState& prover = state_of(*this);
  return runtime::run_job(prover, traces, options, [&](const runtime::Job& job) {
    job.air.require_protocol(Protocol::kSwirl, "commit_cached");
    runtime::plan_part_of_proof(prover, job);
    return swirl::commit_cached(job, table);
  });
}

std::vector<Digest> CachedColumns::roots() const {
  std::vector<Digest> roots;
  for (const swirl::Commitment& group : state_of(*this).groups) roots.push_back(group.root());
  return roots;
}

}  // namespace gyre
