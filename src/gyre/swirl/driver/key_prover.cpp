#include "gyre/api/swirl_key_prover.hpp"

#include <algorithm>
#include <bit>

#include "gyre/air/limits.hpp"
#include "gyre/runtime/planner.hpp"
#include "gyre/api/running.hpp"
#include "gyre/api/swirl_sponge.hpp"
#include "gyre/swirl/driver/table_rules.hpp"
#include "gyre/base/range.hpp"
#include "gyre/base/text.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/format/proof_codec.hpp"
#include "gyre/swirl/prover/prover.hpp"
#include "gyre/swirl/verifier/verifier.hpp"

namespace gyre {
namespace detail {

using Shapes = std::vector<std::pair<size_t, size_t>>;  // Rows and columns.

struct CommitmentState {
  Device device;  // First, so that it outlives the part's memory.
  swirl::Params params;
  Shapes shapes;
  PerRank<std::shared_ptr<const swirl::CommittedPart>> part;
};

struct KeyProverState {
  Device device;  // First, so that it outlives the tapes.
  Key given;
  std::shared_ptr<const swirl::Key> key = swirl_key_of(given);
  PerRank<std::shared_ptr<swirl::ProvingKey>> tapes =
      Ranks(state_of(device)).map([this](shard::Rank& /*rank*/) {
        return swirl::make_proving_key(key);
      });
};

namespace {

using Tables = std::span<const swirl::TableParts>;

// Several times what the fastest strategy takes for that many stacked cells and fractions.
double generous_bytes(const swirl::Params& params, uint64_t n_cells, uint64_t n_leaves) {
  const auto n_all = static_cast<double>(n_cells + (uint64_t{32} << params.log_stacked_height));
  return 16 * n_all * (1 + (1U << params.log_blowup)) + 128 * static_cast<double>(n_leaves);
}

// Work that is only a step of a proof takes the leanest if none fits.
shard::Strategy strategy_for(const Device& handle, Ranks& ranks, double bound_bytes, bool is_step,
                             const Script& script) {
  constexpr double kScratchBytes = 2e9;
  DeviceState& device = state_of(handle);
  const auto room = static_cast<double>(room_of(device, ranks));
  if (bound_bytes / device.team.n_ranks() + kScratchBytes <= room) {
    return strategies_of(device).front();
  }
  try {
    return fastest_that_fits(device, ranks, script, [] {});
  } catch (const Error& error) {
    if (!is_step || error.code() != ErrorCode::kOutOfMemory) throw;
    return strategies_of(device).back();
  }
}

Shapes shapes_of(std::span<const TraceView> traces) {
  Shapes shapes;
  for (const TraceView& trace : traces) shapes.emplace_back(trace.n_rows, trace.n_columns);
  return shapes;
}

// Returns how many cells they fill.
uint64_t require_stackable(const swirl::Params& params, std::span<const TraceView> traces) {
  params.validate();
  if (traces.empty()) fail_input("every table is absent");
  if (!std::ranges::is_sorted(traces, std::greater(), &TraceView::n_rows)) {
    fail_input("the traces of a commitment must fall in height");
  }
  const uint64_t most_cells = uint64_t{params.max_stacked_width} << params.log_stacked_height;
  uint64_t n_cells = 0;
  for (const TraceView& trace : traces) {
    const uint32_t log_lifted_rows = std::max(stackable_log_rows(params, trace), params.log_skip);
    require_range("the number of columns", trace.n_columns, 0, air::kMaxColumns);
    n_cells += uint64_t{trace.n_columns} << log_lifted_rows;
    if (n_cells > most_cells) {
      fail_input("at a stacked height of 2^{} the traces fill more than the limit of {} columns",
                 params.log_stacked_height, params.max_stacked_width);
    }
  }
  return n_cells;
}

void require_usable(const KeyProverState& prover, const swirl::Commitment& commitment,
                    std::span<const TraceView> traces, const std::string& what) {
  const CommitmentState& state = state_of(commitment);
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) fail_input("the commitment of {} {}", what, fault);
  };
  const auto shaping = [](const swirl::Params& params) {
    return std::array{params.log_skip, params.log_stacked_height, params.log_blowup,
                      params.log_fold};
  };
  require(&state_of(state.device) == &state_of(prover.device), "is on another device");
  require(shaping(state.params) == shaping(prover.key->params), "has other settings than the key");
  require(state.shapes == shapes_of(traces), "is to traces of other shapes");
}

std::vector<std::optional<swirl::TableInput>> inputs_of(shard::Rank& rank,
                                                        const KeyProverState& prover,
                                                        Tables tables) {
  std::vector<std::optional<swirl::TableInput>> inputs(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const swirl::TableParts& table = tables[i];
    if (!table.common) continue;
    const std::string label = "table " + quote(label_of(tables, i));
    swirl::TableInput& input = inputs[i].emplace();
    input.log_rows = std::countr_zero(table.common->n_rows);
    if (table.common->n_columns != 0) input.common = {*table.common};
    for (const auto& [trace, commitment] : table.parts) {
      if (commitment) {
        require_usable(prover, *commitment, {&trace, 1}, label);
        input.committed.push_back(state_of(*commitment).part[rank]);
      } else {
        rank.begin_stage(Stage::kCachedColumns);
        input.committed.push_back(swirl::commit_part(rank, prover.key->params, {trace}));
      }
    }
    const std::optional<swirl::Preprocessed>& pinned = prover.key->tables[i].preprocessed;
    if (pinned && rank.strategy().checks_traces &&
        pinned->root != swirl::root_of(*input.committed[0])) {
      fail_input("{}: its preprocessed trace is not the one that the key pins", label);
    }
    for (const uint32_t value : table.public_values) {
      input.public_values.push_back(BabyBear::from(value));
    }
  }
  return inputs;
}

std::vector<TraceView> common_traces(Tables tables) {
  std::vector<TraceView> traces;
  for (const swirl::TableParts& table : tables) {
    if (!table.common) continue;
    const TraceView& trace = *table.common;
    traces.insert(
        std::ranges::upper_bound(traces, trace.n_rows, std::greater(), &TraceView::n_rows), trace);
  }
  return traces;
}

// `check_tables` reads the traces, so it finds nothing if a commitment is to other values.
void require_traces_hold(const KeyProverState& prover, Tables tables,
                         const swirl::Commitment* common) {
  const auto require = [&](const swirl::Commitment& given, std::span<const TraceView> traces,
                           const std::string& what) {
    if (given.root() == swirl::commit_traces(prover.device, prover.key->params, traces).root())
      return;
    fail(ErrorCode::kUnsatisfied, "the commitment of {} is to other values, which break the AIR",
         what);
  };
  if (common != nullptr) require(*common, common_traces(tables), "the common traces");
  for (size_t i = 0; i < tables.size(); ++i) {
    for (const auto& [trace, commitment] : tables[i].parts) {
      if (!tables[i].common || !commitment) continue;
      require(*commitment, {&trace, 1}, "table " + quote(label_of(tables, i)));
    }
  }
}

[[noreturn]] void fail_with_diagnosis(const KeyProverState& prover, Tables tables,
                                      const swirl::Commitment* common) {
  require_traces_hold(prover, tables, common);
  std::vector on_host(tables.begin(), tables.end());
  std::vector<Trace> copies;
  const auto fetch = [&](TraceView& view) {
    if (view.memory == Memory::kHost || view.n_columns == 0) return;
    view = copies.emplace_back(downloaded(prover.device, view, Field::kBabyBear)).view;
  };
  for (swirl::TableParts& table : on_host) {
    if (!table.common) {
      table.parts.clear();
      continue;
    }
    fetch(*table.common);
    for (swirl::Part& part : table.parts) fetch(part.trace);
  }
  fail_with_findings(swirl::check_tables(prover.given, on_host));
}

// Commitments that are given belong to the true device, so the stand-in makes its own.
shard::Strategy strategy_for(const KeyProverState& prover, Ranks& ranks, Tables tables,
                             bool is_step) {
  std::vector bare(tables.begin(), tables.end());
  std::vector<std::optional<uint32_t>> log_rows;
  for (swirl::TableParts& table : bare) {
    log_rows.emplace_back();
    if (!table.common) continue;
    log_rows.back() = std::countr_zero(table.common->n_rows);
    table.common->known_canonical = true;
    for (auto& [trace, commitment] : table.parts) {
      trace.known_canonical = true;
      commitment.reset();
    }
  }
  const swirl::Layout layout = swirl::make_layout(*prover.key, log_rows);
  uint64_t n_cells = 0;
  for (const swirl::CommitmentLayout& commitment : layout.commitments) {
    n_cells += uint64_t{commitment.width} << layout.params().log_stacked_height;
  }
  const auto script = [&](const Device& stand_in, Ranks& idle) {
    const KeyProverState rehearsed{stand_in, prover.given};
    idle.run([&](shard::Rank& rank) {
      swirl::make_proof(rank, *rehearsed.tapes[rank], inputs_of(rank, rehearsed, bare));
    });
  };
  const double bound_bytes = generous_bytes(layout.params(), n_cells, layout.n_leaves);
  return strategy_for(prover.device, ranks, bound_bytes, is_step, script);
}

// What a caller who owns the transcript has done.
struct Start {
  const swirl::Commitment& common;
  swirl::Sponge& sponge;
};

swirl::KeyProof prove_tables(const KeyProverState& prover, Tables tables, const Start* start,
                             const ProveOptions& options) {
  require_shapes(*prover.key, tables);
  swirl::Transcript transcript;
  if (start != nullptr) {
    require_usable(prover, start->common, common_traces(tables), "the common traces");
    transcript = transcript_of(start->sponge);
  }
  const auto work = [&](Ranks& ranks) {
    ranks.follow(strategy_for(prover, ranks, tables, start != nullptr));
    auto [made, finished] = ranks.run([&](shard::Rank& rank) {
      swirl::Transcript own = transcript;
      std::optional<swirl::Begun> begun;
      if (start != nullptr) begun.emplace(swirl::Begun{*state_of(start->common).part[rank], own});
      swirl::Proof proof = swirl::make_proof(
          rank, *prover.tapes[rank], inputs_of(rank, prover, tables), begun ? &*begun : nullptr);
      return std::pair(std::move(proof), own);
    });
    transcript = finished;
    std::string bytes = swirl::encode(made);
    if (start == nullptr && options.self_check) {
      self_check(ranks, [&] { swirl::verify(*prover.key, swirl::decode_proof(bytes)); });
    }
    return swirl::KeyProof{std::move(bytes), ranks.report()};
  };
  try {
    swirl::KeyProof proof = run_watched(prover.device, options, work);
    if (start != nullptr) start->sponge = sponge_of(transcript);
    return proof;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsatisfied) throw;
  }
  fail_with_diagnosis(prover, tables, start == nullptr ? nullptr : &start->common);
}

}  // namespace
}  // namespace detail

Digest swirl::Commitment::root() const {
  return integers_of(root_of(*state_of(*this).part.front()));
}

swirl::Commitment swirl::commit_traces(const Device& device, const Params& params,
                                       std::span<const TraceView> traces,
                                       const ProveOptions& options) {
  const uint64_t n_cells = detail::require_stackable(params, traces);
  const auto commit = [&](detail::Ranks& ranks, std::span<const TraceView> views) {
    return ranks.map([&](shard::Rank& rank) { return commit_tables(rank, params, views); });
  };
  const auto script = [&](const Device& /*stand_in*/, detail::Ranks& idle) {
    std::vector unread(traces.begin(), traces.end());
    for (TraceView& trace : unread) trace.known_canonical = true;
    commit(idle, unread);
  };
  const auto part = detail::run_watched(device, options, [&](detail::Ranks& ranks) {
    const double bound_bytes = detail::generous_bytes(params, n_cells, 0);
    ranks.follow(detail::strategy_for(device, ranks, bound_bytes, true, script));
    return commit(ranks, traces);
  });
  return {std::make_shared<detail::CommitmentState>(
      detail::CommitmentState{device, params, detail::shapes_of(traces), part})};
}

swirl::KeyProver::KeyProver(Device device, const gyre::Key& key)
    : Handle(std::make_shared<detail::KeyProverState>(
          detail::KeyProverState{std::move(device), key})) {}

swirl::KeyProof swirl::KeyProver::prove(std::span<const TableParts> tables,
                                        const ProveOptions& options) const {
  return detail::prove_tables(state_of(*this), tables, nullptr, options);
}

swirl::KeyProof swirl::KeyProver::finish(std::span<const TableParts> tables,
                                         const Commitment& common, Sponge& sponge,
                                         const ProveOptions& options) const {
  const detail::Start start{common, sponge};
  return detail::prove_tables(state_of(*this), tables, &start, options);
}

}  // namespace gyre
