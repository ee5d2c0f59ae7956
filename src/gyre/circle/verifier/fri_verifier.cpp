#include "gyre/circle/verifier/fri_verifier.hpp"

#include "gyre/base/rejection.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/math/twiddles.hpp"

namespace gyre::circle {
namespace {

// Completes each queried coset with values from the proof.
std::vector<QueriedValue> complete_cosets(std::span<const QueriedValue> known, uint32_t log_coset,
                                          std::span<const QM31> supplied) {
  std::vector<QueriedValue> all;
  size_t n_known = 0;
  size_t n_supplied = 0;
  while (n_known < known.size()) {
    const uint32_t first = known[n_known].position >> log_coset << log_coset;
    for (uint32_t position = first; position < first + (1U << log_coset); ++position) {
      if (n_known < known.size() && known[n_known].position == position) {
        all.push_back(known[n_known++]);
      } else {
        expect(n_supplied < supplied.size(), "a FRI layer has too few values");
        all.push_back({position, supplied[n_supplied++]});
      }
    }
  }
  expect(n_supplied == supplied.size(), "a FRI layer has too many values");
  return all;
}

std::vector<MerkleNode> hash_leaves(Hash hash, std::span<const QueriedValue> values,
                                    uint32_t log_values_in_leaf) {
  std::vector<MerkleNode> leaves;
  const size_t n_in_leaf = size_t{1} << log_values_in_leaf;
  for (size_t first = 0; first < values.size(); first += n_in_leaf) {
    std::vector<M31> row;
    for (const QueriedValue& entry : values.subspan(first, n_in_leaf)) {
      row.insert(row.end(), std::begin(entry.value.coordinates), std::end(entry.value.coordinates));
    }
    leaves.push_back({values[first].position >> log_values_in_leaf, hash_row(hash, row)});
  }
  return leaves;
}

// A line of 2^k points is the x coordinates of the canonical domain of 2^(k+1).
M31 line_point(uint32_t log_size, uint32_t position) {
  return point_of_node(Domain::canonical(log_size + 1).node_of_row(2 * position)).x;
}

std::vector<QueriedValue> fold(std::span<const QueriedValue> values, uint32_t log_size,
                               bool is_circle, const QM31& alpha) {
  std::vector<QueriedValue> folded;
  for (size_t i = 0; i < values.size(); i += 2) {
    const uint32_t position = values[i].position;
    const M31 twiddle = is_circle
                            ? point_of_node(Domain::canonical(log_size).node_of_row(position)).y
                            : line_point(log_size, position);
    const QM31& even = values[i].value;
    const QM31& odd = values[i + 1].value;
    folded.push_back({position / 2, even + odd + (even - odd) * inverse(twiddle) * alpha});
  }
  return folded;
}

// In Stwo's order the highest bit of a coefficient's index stands for x, the next for 2x² - 1...
QM31 evaluate_line_polynomial(std::vector<QM31> coefficients, M31 x) {
  for (size_t half = coefficients.size() / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i)
      coefficients[i] = coefficients[i] + coefficients[half + i] * x;
    x = x * x + x * x - M31{1};
  }
  return coefficients.front();
}

}  // namespace

void verify_paths(Hash hash, const Digest& root, uint32_t log_leaves,
                  std::vector<MerkleNode> leaves, std::span<const Digest> witness) {
  std::vector<MerkleNode> known = std::move(leaves);
  size_t n_used = 0;
  for (uint32_t level = 0; level < log_leaves; ++level) {
    std::vector<MerkleNode> parents;
    for (size_t i = 0; i < known.size(); ++i) {
      const MerkleNode& node = known[i];
      const bool has_sibling = i + 1 < known.size() && known[i + 1].index == (node.index ^ 1);
      expect(has_sibling || n_used < witness.size(), "a Merkle witness is too short");
      const Digest& sibling = has_sibling ? known[++i].digest : witness[n_used++];
      parents.push_back({node.index / 2, node.index % 2 == 0
                                             ? hash_pair(hash, node.digest, sibling)
                                             : hash_pair(hash, sibling, node.digest)});
    }
    known = std::move(parents);
  }
  expect(n_used == witness.size(), "a Merkle witness is too long");
  expect(known.front().digest == root, "opened values do not match their Merkle root");
}

FriVerifier::FriVerifier(const StarkProof& proof, uint32_t log_rows, const Settings& settings,
                         Channel& channel)
    : proof_(proof), settings_(settings), shapes_(fri_layers(log_rows, settings)) {
  expect(proof.fri_layers.size() == shapes_.size(), "the number of FRI layers is wrong");
  expect(proof.last_layer.size() == size_t{1} << settings.log_last_layer,
         "the last FRI layer has the wrong length");
  for (const FriLayerProof& layer : proof.fri_layers) {
    channel.mix_root(layer.root);
    alphas_.push_back(channel.draw_qm31());
  }
  channel.mix_qm31s(proof.last_layer);
}

void FriVerifier::verify(std::vector<QueriedValue> values) const {
  for (size_t i = 0; i < shapes_.size(); ++i) {
    const FriLayerShape& shape = shapes_[i];
    const FriLayerProof& layer = proof_.fri_layers[i];
    values = complete_cosets(values, shape.n_folds, layer.values);
    verify_paths(settings_.hash, layer.root, shape.log_size - shape.log_values_in_leaf(),
                 hash_leaves(settings_.hash, values, shape.log_values_in_leaf()), layer.witness);
    QM31 alpha = alphas_[i];
    for (uint32_t k = 0; k < shape.n_folds; ++k) {
      values = fold(values, shape.log_size - k, shape.is_circle && k == 0, alpha);
      alpha = alpha * alpha;
    }
  }
  const uint32_t log_last_size = settings_.log_last_layer + settings_.log_blowup;
  for (const auto& [position, value] : values) {
    expect(
        value == evaluate_line_polynomial(proof_.last_layer, line_point(log_last_size, position)),
        "FRI does not end in the last layer's polynomial");
  }
}

}  // namespace gyre::circle
