#include "gyre/circle/prover/tree_prover.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/circle/graph_rules.hpp"
#include "gyre/circle/prover/fri_prover.hpp"
#include "gyre/circle/prover/quotients.hpp"
#include "gyre/shard/rank.hpp"

namespace gyre::circle {
namespace {

// The first constraint has the highest power of `coefficient`.
QM31 combine_constraints(const TreeLayout& layout, std::span<const BoundComponent> components,
                         const Samples& samples, const CirclePoint<QM31>& point,
                         const QM31& coefficient) {
  QM31 combination{};
  for (const BoundComponent& component : components) {
    const std::vector<QM31> values =
        evaluate(component.graph, component.parameters, [&](uint32_t mask, uint32_t position) {
          const ColumnId id = component.columns[mask];
          return samples[id.tree][id.column][position];
        });
    const QM31 scale = component.program.scaling.at(point, layout.log_lifted_rows);
    for (const uint32_t constraint : component.graph.constraints) {
      combination = combination * coefficient + values[constraint] * scale;
    }
  }
  return combination;
}

// From one row after another to one column after another.
std::vector<std::vector<M31>> by_column(const std::vector<M31>& values, size_t n_columns) {
  std::vector<std::vector<M31>> columns(n_columns);
  for (size_t column = 0; column < n_columns; ++column) {
    columns[column].reserve(values.size() / n_columns);
    for (size_t i = column; i < values.size(); i += n_columns) columns[column].push_back(values[i]);
  }
  return columns;
}

// Only tree 0 can be of another height than the queries' domain.
uint32_t leaf_of_query(uint32_t query, uint32_t log_domain, uint32_t log_leaves) {
  if (log_leaves <= log_domain) return lifted_row(query, log_domain - log_leaves);
  return (query & ~1U) << (log_leaves - log_domain) | (query & 1);
}

struct OpenedTree {
  const Commitment* commitment;
  shard::Openings::Ticket values;
  OpenedLeaves leaves;
};

OpenedTree request_rows(shard::Openings& openings, const Commitment& commitment,
                        std::vector<uint32_t> queries, uint32_t log_domain, bool wants_paths) {
  const std::vector<shard::TableView> tables = commitment.extensions.views();
  shard::Openings::Ticket values = openings.new_ticket();
  for (uint32_t& query : queries) {
    query = leaf_of_query(query, log_domain, commitment.log_leaves);
    for (const shard::TableView& table : tables) {
      openings.request(values, table,
                       lifted_row(StoredRow{query}, commitment.log_leaves - table.log_rows()));
    }
  }
  std::ranges::sort(queries);
  return {&commitment, values,
          OpenedLeaves(openings, commitment.tree, blocks_of(std::move(queries), 0),
                       wants_paths ? commitment.log_leaves : 0)};
}

void open(shard::Rank& rank, const TreeLayout& layout, std::span<const Commitment* const> trees,
          FriProver& fri, Channel& channel, StarkProof& proof, OpenedPaths* paths) {
  const std::vector<uint32_t> queries =
      draw_queries(channel, layout.log_leaves(), layout.settings.n_queries);
  shard::Openings openings(rank);
  const std::vector<OpenedTree> opened = map_vector(trees, [&](const Commitment* tree) {
    return request_rows(openings, *tree, queries, layout.log_leaves(), paths != nullptr);
  });
  fri.request_openings(openings, queries, paths != nullptr);
  openings.fetch(rank);

  for (const auto& [commitment, values, leaves] : opened) {
    proof.roots.push_back(commitment->tree.root());
    proof.witnesses.push_back(leaves.witness(openings));
    proof.queried_values.push_back(
        by_column(openings.read<M31>(values), commitment->extensions.columns().size()));
    if (paths != nullptr) paths->trees.push_back(leaves.paths(openings));
  }
  fri.write_proof(openings, proof, paths);
}

}  // namespace

StarkProof prove_components(shard::Rank& rank, const TreeLayout& layout,
                            std::vector<const Commitment*> trees,
                            std::span<const BoundComponent> components, const QM31& coefficient,
                            Channel& channel, OpenedPaths* paths) {
  const Settings& settings = layout.settings;
  const Commitment composition(
      rank, layout,
      extend_composition(rank, components, extensions_of(trees), settings.log_blowup, coefficient));
  channel.mix_root(composition.tree.root());
  trees.push_back(&composition);
  const TreeColumns extensions = extensions_of(trees);

  rank.begin_stage(Stage::kSamples);
  StarkProof proof;
  const CirclePoint<QM31> point = draw_point(channel);
  proof.samples = sample_columns(rank, layout, extensions, point);
  mix_samples(channel, proof.samples);

  rank.begin_stage(Stage::kQuotients);
  shard::Table quotients = evaluate_quotients(
      rank, layout, extensions, point_quotients(layout, proof.samples, point, channel.draw_qm31()));
  // Checked here so that the host does it while the device is busy.
  if (rank.strategy().checks_traces &&
      !composition_equals(
          layout, proof.samples, point,
          combine_constraints(layout, components, proof.samples, point, coefficient))) {
    fail(ErrorCode::kUnsatisfied, "the trace does not satisfy the AIR's constraints");
  }

  rank.begin_stage(Stage::kFri);
  FriProver fri(rank, std::move(quotients), settings, channel);

  proof.nonce = grind(rank, channel, settings.pow_bits);
  channel.mix_u64(proof.nonce);

  rank.begin_stage(Stage::kOpenings);
  open(rank, layout, trees, fri, channel, proof, paths);
  return proof;
}

uint64_t grind(shard::Rank& rank, const Channel& channel, uint32_t n_bits) {
  rank.begin_stage(Stage::kGrinding);
  const uint32_t log_block = traits_of(channel.hash()).log_grinding_block;
  return shard::grind(rank, {channel.hash(), channel.grinding_seed(n_bits), n_bits, log_block});
}

}  // namespace gyre::circle
