#include "gyre/swirl/prover/proving_key.hpp"

#include "gyre/shard/sumcheck/row_sumcheck.hpp"

namespace gyre::swirl {

ProvingKey::ProvingKey(std::shared_ptr<const Key> verifying_key)
    : key(std::move(verifying_key)),
      on_subgroup(subgroup_interpolation(key->params.log_skip)),
      extension(extension_matrix(key->params.log_skip, std::max(1U, key->params.max_degree))),
      message(message_matrix(key->params.log_skip)) {}

const PreparedTable& ProvingKey::table(shard::Rank& rank, uint32_t index, uint32_t log_rows) {
  auto entry = tables_.find(index);
  if (entry == tables_.end()) {
    PreparedTable table{lower_table(key->tables[index])};
    for (size_t role = 0; role < kRoles; ++role) {
      for (tape::Tape& tape : std::exchange(table.tapes.sums[role].tapes, {})) {
        table.sums[role].push_back(shard::prepare_sum(rank, std::move(tape)));
      }
    }
    entry = tables_.emplace(index, std::move(table)).first;
  }
  PreparedTable& table = entry->second;
  if (table.leaves.empty() || log_rows > table.log_tallest) {
    std::vector<shard::PreparedTape> leaves;
    leaves.reserve(table.tapes.leaves.size());
    for (const tape::Tape& tape : table.tapes.leaves) {
      leaves.push_back(shard::prepare(rank, tape, log_rows));
    }
    table.leaves = std::move(leaves);
    table.log_tallest = log_rows;
  }
  return table;
}

const Interpolation& ProvingKey::on_cosets(uint32_t n_cosets) {
  const auto known = on_cosets_.find(n_cosets);
  if (known != on_cosets_.end()) return known->second;
  return on_cosets_.emplace(n_cosets, coset_points(key->params.log_skip, n_cosets)).first->second;
}

}  // namespace gyre::swirl
