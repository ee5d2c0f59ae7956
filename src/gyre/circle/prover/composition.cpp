#include "gyre/circle/prover/composition.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "gyre/math/twiddles.hpp"
#include "gyre/shard/fri/pointwise.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

// A quotient has twice a column's coefficients, so the extension's first 2·rows points determine
// it.
Domain quotient_domain(uint32_t log_rows, uint32_t log_blowup) {
  return Domain::canonical(log_rows + log_blowup).head(log_rows + 1);
}

// The trace's vanishing polynomial is that domain's top twiddle on its first half, and the negative
// on its second. So dividing by it costs nothing: the constraints' weights absorb it.
using Weights = std::array<std::vector<QM31>, 2>;

std::vector<Weights> constraint_weights(std::span<const BoundComponent> components,
                                        uint32_t log_blowup, const QM31& coefficient) {
  const M31 vanishing = block_twiddle(quotient_domain(1, log_blowup).node);
  std::vector<Weights> weights(components.size());
  QM31 weight = to_qm31(inverse(vanishing));
  for (size_t i = weights.size(); i-- > 0;) {
    const size_t count = components[i].graph.constraints.size();
    weights[i] = {std::vector<QM31>(count), std::vector<QM31>(count)};
    for (size_t k = count; k-- > 0;) {
      weights[i][0][k] = weight;
      weights[i][1][k] = -weight;
      weight = weight * coefficient;
    }
  }
  return weights;
}

shard::LiftedSum sum_quotients(shard::Rank& rank, std::span<const BoundComponent> components,
                               const TreeColumns& extensions, std::span<const Weights> weights) {
  std::vector<size_t> shortest_first(components.size());
  std::iota(shortest_first.begin(), shortest_first.end(), 0);
  std::ranges::sort(shortest_first, {}, [&](size_t i) { return components[i].program.log_rows; });

  shard::LiftedSum sum;
  for (const size_t i : shortest_first) {
    sum.add(rank, components[i].run_weighted(rank, extensions, weights[i]));
  }
  return sum;
}

}  // namespace

shard::TableList extend_composition(shard::Rank& rank, std::span<const BoundComponent> components,
                                    const TreeColumns& extensions, uint32_t log_blowup,
                                    const QM31& coefficient) {
  rank.begin_stage(Stage::kConstraints);
  shard::LiftedSum values = sum_quotients(rank, components, extensions,
                                          constraint_weights(components, log_blowup, coefficient));
  const uint32_t log_rows = values.view().log_rows() - 1;

  rank.begin_stage(Stage::kComposition);
  const shard::Table coefficients =
      shard::interpolate(rank, values.view(), quotient_domain(log_rows, log_blowup));
  values = {};
  shard::TableList halves;
  for (const uint32_t half : {0, 1}) {
    halves.push_back(
        shard::evaluate(rank, coefficients.view().block(log_rows, half), log_rows + log_blowup));
  }
  return halves;
}

}  // namespace gyre::circle
