#include "gyre/circle/prover/fri_prover.hpp"

#include <algorithm>

#include "gyre/math/twiddles.hpp"
#include "gyre/shard/fri/pointwise.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

shard::Table fold_layer(shard::Rank& rank, shard::TableView values, const FriLayerShape& shape,
                        QM31 alpha) {
  shard::Table folded = shard::fold(rank, values, shape.is_circle, alpha);
  for (uint32_t k = 1; k < shape.n_folds; ++k) {
    alpha = alpha * alpha;
    folded = shard::fold(rank, folded.view(), false, alpha);
  }
  return folded;
}

// The line's first 2^log_count values determine that many coefficients. They are few enough for the
// host, and Stwo wants them bit-reversed.
std::vector<QM31> interpolate_line(shard::Rank& rank, shard::TableView line, uint32_t log_count) {
  const uint32_t count = 1U << log_count;
  const std::vector<uint32_t> words = shard::download(rank, line.block(log_count, 0));
  std::vector<QM31> values(count);
  for (uint32_t i = 0; i < 4 * count; ++i) values[i % count][i / count] = M31{words[i]};

  for (uint32_t half = 1; half < count; half *= 2) {
    for (uint32_t first = 0; first < count; first += 2 * half) {
      const M31 twiddle = inverse(block_twiddle(((1U << line.log_rows()) + first) / (2 * half)));
      for (uint32_t i = first; i < first + half; ++i) {
        const QM31 difference = values[i] - values[i + half];
        values[i] = values[i] + values[i + half];
        values[i + half] = difference * twiddle;
      }
    }
  }
  std::vector<QM31> coefficients(count);
  for (uint32_t i = 0; i < count; ++i) {
    coefficients[reverse_bits(i, log_count)] =
        values[i] * divide_by_power_of_two(M31{1}, log_count);
  }
  return coefficients;
}

}  // namespace

OpenedLeaves::OpenedLeaves(shard::Openings& openings, const shard::MerkleTree& tree,
                           std::vector<uint32_t> leaves, uint32_t n_path_levels)
    : witness_(tree.request_witness(openings, leaves)) {
  for (uint32_t level = 0; level < n_path_levels; ++level) {
    leaves = blocks_of(std::move(leaves), 1);
    for (const uint32_t parent : leaves) {
      path_nodes_.insert(path_nodes_.end(), {{level, 2 * parent}, {level, 2 * parent + 1}});
    }
  }
  path_digests_ = tree.request_nodes(openings, path_nodes_);
}

std::vector<Digest> OpenedLeaves::witness(const shard::Openings& openings) const {
  return openings.read<Digest>(witness_);
}

MerklePaths OpenedLeaves::paths(const shard::Openings& openings) const {
  const std::vector<Digest> digests = openings.read<Digest>(path_digests_);
  MerklePaths levels;
  for (size_t i = 0; i < digests.size(); ++i) {
    levels.resize(path_nodes_[i].level + 1);
    levels.back().positions.push_back(path_nodes_[i].index);
    levels.back().values.push_back(digests[i]);
  }
  return levels;
}

FriProver::FriProver(shard::Rank& rank, shard::Table values, const Settings& settings,
                     Channel& channel) {
  const uint32_t log_rows = values.view().log_rows() - settings.log_blowup;
  for (const FriLayerShape& shape : fri_layers(log_rows, settings)) {
    shard::MerkleTree tree =
        shape.log_values_in_leaf() == 0
            ? shard::MerkleTree::of_rows(rank, settings.hash, {values.view()}, shape.log_size)
            : shard::MerkleTree::of_quads(rank, settings.hash, values.view());
    channel.mix_root(tree.root());
    shard::Table folded = fold_layer(rank, values.view(), shape, channel.draw_qm31());
    layers_.push_back({shape, std::exchange(values, std::move(folded)), std::move(tree)});
  }
  last_layer_ = interpolate_line(rank, values.view(), settings.log_last_layer);
  channel.mix_qm31s(last_layer_);
}

void FriProver::request_openings(shard::Openings& openings, std::vector<uint32_t> queries,
                                 bool wants_paths) {
  for (Layer& layer : layers_) {
    const uint32_t n_folds = layer.shape.n_folds;
    layer.queries = std::exchange(queries, blocks_of(queries, n_folds));
    layer.opened_values = openings.new_ticket();
    for (const uint32_t coset : queries) {
      for (uint32_t position = coset << n_folds; position < (coset + 1) << n_folds; ++position) {
        layer.positions.push_back(position);
        openings.request(layer.opened_values, layer.values.view(), StoredRow{position});
      }
    }
    const uint32_t log_leaf = layer.shape.log_values_in_leaf();
    layer.leaves = {openings, layer.tree, blocks_of(layer.positions, log_leaf),
                    wants_paths ? layer.shape.log_size - log_leaf : 0};
  }
}

void FriProver::write_proof(const shard::Openings& openings, StarkProof& proof,
                            OpenedPaths* paths) const {
  for (const Layer& layer : layers_) {
    const std::vector<QM31> values = openings.read<QM31>(layer.opened_values);
    std::vector<QM31> unqueried;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!std::ranges::binary_search(layer.queries, layer.positions[i])) {
        unqueried.push_back(values[i]);
      }
    }
    proof.fri_layers.push_back(
        {std::move(unqueried), layer.leaves.witness(openings), layer.tree.root()});
    if (paths != nullptr) {
      paths->fri_layers.push_back({{layer.positions, values}, layer.leaves.paths(openings)});
    }
  }
  proof.last_layer = last_layer_;
}

}  // namespace gyre::circle
