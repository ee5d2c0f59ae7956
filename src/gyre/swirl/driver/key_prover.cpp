// The public lower level: proofs of a caller's matrices under a key.

#include <algorithm>

#include "gyre/air/definition.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/poseidon2.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/swirl/driver/keyed_prover.hpp"
#include "gyre/swirl/driver/table_rules.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/proof_system.hpp"
#include "gyre/swirl/verifier/verifier.hpp"

namespace gyre {

struct detail::KeyProverState {
  Device device;  // First, so that it outlives the tapes.
  Key given;
  std::shared_ptr<const swirl::Key> key;
  swirl::KeyedProver prover;
};

namespace swirl {
namespace {

using detail::KeyProverState;
using Tables = std::span<const TableParts>;

BabyBear element_of(uint32_t value) {
  require_range("a value of the sponge", value, 0, BabyBear::kModulus - 1);
  return BabyBear::from(value);
}

// Refuses a sponge that no transcript could be.
Transcript transcript_of(const Sponge& sponge) {
  require_range("the sponge's n_absorbed", sponge.n_absorbed, 0, kPoseidon2Rate - 1);
  require_range("the sponge's n_unsampled", sponge.n_unsampled, 0, kPoseidon2Rate);
  SpongeState state;
  std::ranges::transform(sponge.state, state.begin(), element_of);
  return {state, sponge.n_absorbed, sponge.n_unsampled};
}

Sponge sponge_of(const Transcript& transcript) {
  Sponge sponge{{}, transcript.position(), transcript.n_unsampled()};
  std::ranges::transform(transcript.state(), sponge.state.begin(), &BabyBear::integer);
  return sponge;
}

std::vector<PartSource> sources_of(std::span<const TraceView> traces) {
  std::vector<PartSource> sources;
  for (const TraceView& trace : traces) sources.push_back({trace});
  return sources;
}

std::vector<TraceView> common_traces(Tables tables) {
  std::vector<TraceView> traces;
  for (const TableParts& table : tables) {
    if (!table.common) continue;
    const TraceView& trace = *table.common;
    traces.insert(
        std::ranges::upper_bound(traces, trace.n_rows, std::greater(), &TraceView::n_rows), trace);
  }
  return traces;
}

void require_usable(const KeyProverState& prover, const Commitment& commitment,
                    std::span<const TraceView> traces, const std::string& what) {
  const detail::CommitmentState& state = state_of(commitment);
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) fail_input("the commitment of {} {}", what, fault);
  };
  const auto shaping = [](const Params& params) {
    return std::array{params.log_skip, params.log_stacked_height, params.log_blowup,
                      params.log_fold};
  };
  require(&state_of(state.device) == &state_of(prover.device), "is on another device");
  require(shaping(state.params) == shaping(prover.key->params), "has other settings than the key");
  const auto are_alike = [](const PartSource& source, const TraceView& trace) {
    return source[0].n_rows == trace.n_rows && source[0].n_columns == trace.n_columns;
  };
  require(std::ranges::equal(state.shapes, traces, are_alike), "is to traces of other shapes");
}

SourceTables sources_of(const KeyProverState& prover, Tables tables) {
  SourceTables sources(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const auto& [name, common, parts, public_values] = tables[i];
    if (!common) continue;
    SourceTable& table = sources[i].emplace(
        SourceTable{label_of(tables, i), floor_log2(common->n_rows), {*common}, {}, public_values});
    for (const auto& [trace, commitment] : parts) {
      if (commitment)
        require_usable(prover, *commitment, {&trace, 1}, "table " + quote(table.name));
      table.parts.push_back({{trace}, commitment});
    }
  }
  return sources;
}

void plan_proof(runtime::Ranks& ranks, const KeyProverState& prover, SourceTables tables,
                const ProofStart* given_start) {
  // A dry run must not move the true transcript on.
  std::optional<ProofStart> start;
  if (given_start != nullptr) start = *given_start;
  const Key& key = *prover.key;
  runtime::ProofShape shape = shape_under(key.params, integers_of(key.hash));
  const auto declare_commitment = [&](const Commitment* commitment) {
    shape.details.push_back(commitment == nullptr ? 0 : 1);
    if (commitment != nullptr) shape.committed.push_back(state_of(*commitment).strategy);
  };
  declare_commitment(start ? &start->common : nullptr);
  for (size_t i = 0; i < tables.size(); ++i) {
    std::optional<SourceTable>& table = tables[i];
    if (!table) continue;
    const TableKey& of_key = key.tables[i];
    add_table(shape, key.params, i,
              {table->log_rows, of_key.total_width(), of_key.interactions.size()},
              table->parts.size());
    add_source(shape, table->common);
    for (auto& [source, commitment] : table->parts) {
      add_source(shape, source);
      declare_commitment(commitment ? &*commitment : nullptr);
    }
  }
  runtime::plan(ranks,
                {std::move(shape), [&](const Device& /*stand_in*/, runtime::Ranks& idle) {
                   KeyedProver(idle, prover.prover).prove(idle, tables, start ? &*start : nullptr);
                 }});
}

[[noreturn]] void fail_with_diagnosis(runtime::Ranks& ranks, const KeyProverState& prover,
                                      Tables tables, const ProofStart* start) {
  const auto fail_stale = [](const std::string& what) {
    fail(ErrorCode::kUnsatisfied, "the commitment of {} is to other values, which break the AIR",
         what);
  };
  if (start != nullptr &&
      !is_commitment_to(ranks, start->common, sources_of(common_traces(tables)))) {
    fail_stale("the common traces");
  }
  const SourceTables sources = sources_of(prover, tables);
  if (const SourceTable* table = table_with_stale_commitment(ranks, sources)) {
    fail_stale("table " + quote(table->name));
  }
  std::vector on_host(tables.begin(), tables.end());
  std::vector<Trace> copies;
  const auto fetch = [&](TraceView& view) {
    if (view.memory == Memory::kHost || view.n_columns == 0) return;
    view = copies.emplace_back(runtime::downloaded(prover.device, proof_system(), view)).view;
  };
  for (TableParts& table : on_host) {
    if (!table.common) {
      table.parts.clear();
      continue;
    }
    fetch(*table.common);
    for (Part& part : table.parts) fetch(part.trace);
  }
  protocol::fail_with_findings(check_tables(prover.given, on_host));
}

KeyProof prove_tables(const KeyProverState& prover, Tables tables, ProofStart* start,
                      const ProveOptions& options) {
  const SourceTables sources = sources_of(prover, tables);
  return runtime::run_watched(prover.device, options, [&](runtime::Ranks& ranks) {
    plan_proof(ranks, prover, sources, start);
    auto [proof, room] =
        runtime::explaining_failure([&] { return prover.prover.prove(ranks, sources, start); },
                                    [&] { fail_with_diagnosis(ranks, prover, tables, start); });
    std::string bytes = encode(proof, std::move(room));
    if (start == nullptr && options.self_check) {
      ranks.begin_stage(Stage::kSelfCheck);
      runtime::require_verified([&] { verify(*prover.key, decode_proof(bytes)); });
    }
    return KeyProof{std::move(bytes), ranks.report()};
  });
}

std::shared_ptr<KeyProverState> make_state(Device device, const gyre::Key& key) {
  const std::shared_ptr<const Key>& rules = contents_of(key).key;
  runtime::Ranks ranks(state_of(device));
  KeyedProver prover(ranks, rules);
  return std::make_shared<KeyProverState>(std::move(device), key, rules, std::move(prover));
}

}  // namespace

void Sponge::observe(uint32_t value) {
  Transcript transcript = transcript_of(*this);
  transcript.observe(element_of(value));
  *this = sponge_of(transcript);
}

uint32_t Sponge::sample() {
  Transcript transcript = transcript_of(*this);
  const uint32_t value = transcript.sample_base().integer();
  *this = sponge_of(transcript);
  return value;
}

Commitment commit_traces(const Device& device, const Params& params,
                         std::span<const TraceView> traces, const ProveOptions& options) {
  require_stackable(params, traces);
  return runtime::run_watched(device, options, [&](runtime::Ranks& ranks) {
    return plan_and_commit(device, ranks, params, sources_of(traces));
  });
}

KeyProver::KeyProver(Device device, const gyre::Key& key)
    : Handle(make_state(std::move(device), key)) {}

KeyProof KeyProver::prove(Tables tables, const ProveOptions& options) const {
  require_shapes(*state_of(*this).key, tables);
  return prove_tables(state_of(*this), tables, nullptr, options);
}

KeyProof KeyProver::finish(Tables tables, const Commitment& common, Sponge& sponge,
                           const ProveOptions& options) const {
  const KeyProverState& prover = state_of(*this);
  require_shapes(*prover.key, tables);
  require_usable(prover, common, common_traces(tables), "the common traces");
  ProofStart start{common, transcript_of(sponge)};
  KeyProof proof = prove_tables(prover, tables, &start, options);
  sponge = sponge_of(start.transcript);
  return proof;
}

}  // namespace swirl
}  // namespace gyre
