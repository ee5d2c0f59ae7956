#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "gyre/circle/graph_rules.hpp"
#include "gyre/circle/prover/commitment.hpp"
#include "gyre/circle/prover/tree_prover.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

// By the index of a mask and a position in it.
using Cells = std::map<std::pair<uint32_t, uint32_t>, M31>;

struct BrokenRows {
  ExecutionRow first{UINT32_MAX};
  size_t count = 0;
};

BrokenRows find_rows(shard::Rank& rank, const BoundComponent& component, const TreeColumns& values,
                     const QM31& coefficient) {
  std::vector<QM31> weights;
  for (QM31 weight = coefficient; weights.size() < component.graph.constraints.size();) {
    weights.push_back(std::exchange(weight, weight * coefficient));
  }
  const std::vector<uint32_t> sums =
      shard::download(rank, component.run_weighted(rank, values, {&weights, 1}).view());
  const size_t n_rows = sums.size() / 4;
  BrokenRows rows;
  for (uint32_t i = 0; i < n_rows; ++i) {
    if ((sums[i] | sums[i + n_rows] | sums[i + 2 * n_rows] | sums[i + 3 * n_rows]) == 0) continue;
    const ExecutionRow row = to_execution(StoredRow{i}, component.program.log_rows);
    if (row.index < rows.first.index) rows.first = row;
    ++rows.count;
  }
  return rows;
}

Cells read_row(shard::Rank& rank, const BoundComponent& component, const TreeColumns& values,
               StoredRow stored_row) {
  shard::Openings openings(rank);
  shard::Openings::Ticket ticket = openings.new_ticket();
  std::vector<Cells::key_type> keys;
  for (const uint32_t mask : component.program.masks) {
    const std::vector<int32_t>& offsets = component.graph.masks[mask];
    for (uint32_t position = 0; position < offsets.size(); ++position) {
      keys.emplace_back(mask, position);
      openings.request(ticket, column_of(values, component.columns[mask]),
                       shift_row(stored_row, component.program.log_rows, offsets[position]));
    }
  }
  openings.fetch(rank);
  const std::vector<M31> words = openings.read<M31>(ticket);
  Cells cells;
  for (size_t i = 0; i < keys.size(); ++i) cells[keys[i]] = words[i];
  return cells;
}

std::string describe_reads(const BoundComponent& component, uint32_t root, const Cells& cells) {
  constexpr size_t kMostShown = 12;
  const std::vector<bool> is_read = nodes_under(component.graph, {&root, 1});
  std::set<Cells::key_type> keys;
  for (size_t id = 0; id < is_read.size(); ++id) {
    const auto& [op, operands] = component.graph.nodes[id];
    const Cells::key_type key{operands[0], operands[1]};
    if (is_read[id] && op == GraphNode::Op::kCell && cells.contains(key)) keys.insert(key);
  }
  std::string text;
  size_t n_shown = 0;
  for (const auto& [mask, position] : keys) {
    if (n_shown++ == kMostShown)
      return text + fmt::format("\n  and {} more", keys.size() - kMostShown);
    const int32_t offset = component.graph.masks[mask][position];
    text += fmt::format("\n  column {} of tree {}{} = {}", component.columns[mask].column,
                        component.columns[mask].tree,
                        offset == 0 ? "" : fmt::format(" at offset {}", offset),
                        cells.at({mask, position}).value);
  }
  return text;
}

}  // namespace

std::optional<std::string> find_broken_constraint(shard::Rank& rank,
                                                  const BoundComponent& component,
                                                  const TreeColumns& extensions,
                                                  uint32_t log_blowup, const QM31& coefficient) {
  const TraceValues values(rank, extensions, component.columns_read(), log_blowup);
  const BrokenRows rows = find_rows(rank, component, values.trees(), coefficient);
  if (rows.count == 0) return std::nullopt;
  const StoredRow stored_row = to_stored(rows.first, component.program.log_rows);
  const Cells cells = read_row(rank, component, values.trees(), stored_row);
  const std::vector<QM31> nodes =
      evaluate(component.graph, component.parameters, [&](uint32_t mask, uint32_t position) {
        const auto cell = cells.find({mask, position});
        return cell == cells.end() ? QM31{} : to_qm31(cell->second);
      });
  const std::vector<uint32_t>& constraints = component.graph.constraints;
  const auto broken =
      std::ranges::find_if(constraints, [&](uint32_t id) { return nodes[id] != QM31{}; });
  if (broken == constraints.end()) return std::nullopt;
  return fmt::format(
      "constraint {} is not zero on row {} (index {} in bit-reversed order); rows that break a "
      "constraint: {}{}",
      broken - constraints.begin(), rows.first.index, stored_row.index, rows.count,
      describe_reads(component, *broken, cells));
}

}  // namespace gyre::circle
