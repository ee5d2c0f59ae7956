#include "gyre/math/sampling.hpp"
#include "gyre/shard/blocks.hpp"

namespace gyre::shard {
namespace {

// What a butterfly multiplies the upper half of the coefficients by, on its way to this node.
M31 circle_factor(uint32_t node) {
  const M31 twiddle = block_twiddle(node / 2);
  return node % 2 == 0 ? twiddle : -twiddle;
}

BabyBear subgroup_factor(uint32_t node) {
  const BabyBear twiddle = subgroup_twiddle((node - (1U << floor_log2(node))) / 2);
  return node % 2 == 0 ? twiddle : -twiddle;
}

// Entry k is `first` times the factors of the node's ancestors that k's bits pick.
template <class F, class Factor>
std::vector<F> products_above(uint32_t node, uint32_t n_layers, F first, Factor factor_of) {
  std::vector<F> products{first};
  for (uint32_t layer = 0; layer < n_layers; ++layer) {
    const F factor = factor_of(node >> layer);
    for (size_t k = 0; k >> layer == 0; ++k) products.push_back(products[k] * factor);
  }
  return products;
}

}  // namespace

std::vector<uint32_t> folding_matrix(Field field, std::span<const Block> blocks,
                                     uint32_t log_parts) {
  std::vector<uint32_t> matrix;
  const auto append = [&](const auto& row) {
    for (const auto entry : row) matrix.push_back(entry.value);
  };
  for (const Block block : blocks) {
    if (field == Field::kM31) {
      append(products_above(block.node(), log_parts, M31{1}, circle_factor));
    } else {
      append(products_above(block.node(), log_parts, BabyBear::one(), subgroup_factor));
    }
  }
  return matrix;
}

std::vector<uint32_t> unfolding_matrix(Domain domain, uint32_t log_blocks) {
  const uint32_t n_blocks = 1U << log_blocks;
  std::vector<uint32_t> matrix(size_t{n_blocks} * n_blocks);
  for (uint32_t block = 0; block < n_blocks; ++block) {
    const std::vector<M31> column =
        products_above(Block{log_blocks, block}.of(domain).node, log_blocks,
                       divide_by_power_of_two(M31{1}, log_blocks),
                       [](uint32_t node) { return inverse(circle_factor(node)); });
    for (size_t k = 0; k < n_blocks; ++k) matrix[k * n_blocks + block] = column[k].value;
  }
  return matrix;
}

QM31 weight_at(const CirclePoint<QM31>& point, Domain domain, Block block) {
  const BasisFactors basis = BasisFactors::at(point);
  const Domain own = block.of(domain);
  QM31 weight = to_qm31(divide_by_power_of_two(M31{1}, block.log_count));
  for (uint32_t layer = 0; layer < block.log_count; ++layer) {
    weight = weight + weight * basis.factors[own.log_size + layer] *
                          inverse(circle_factor(own.node >> layer));
  }
  return weight;
}

}  // namespace gyre::shard
