// SWIRL's linear algebra and its tree of fractions.

#include "gyre/kernels/vectors.hpp"

#include <algorithm>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/fractions.hpp"

namespace gyre::gpu {
namespace {

// For a kernel whose blocks each write `Count` totals. They go straight to the host's memory, so
// that a round of a sumcheck is one launch and no copy.
template <size_t Count, class Args>
std::array<Quartic, Count> launch_and_add(Queue& queue, const kernels::Kernel<Args>& kernel,
                                          size_t n_blocks, Args args) {
  auto* totals = queue.mailbox<Quartic>(Count * n_blocks);
  args.totals = totals->coordinates;
  queue.launch_blocks(kernel, n_blocks, args);
  queue.wait();
  std::array<Quartic, Count> sums{};
  for (size_t block = 0; block < n_blocks; ++block) {
    for (size_t i = 0; i < Count; ++i) sums[i] += totals[block * Count + i];
  }
  return sums;
}

}  // namespace

size_t GpuOps::resident_blocks(size_t n_threads, uint32_t block_size) const {
  return std::min(divide_up(n_threads, block_size),
                  size_t{2} * driver_->properties().n_multiprocessors);
}

void GpuOps::map_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                        std::span<const ChunkMap> maps) {
  const auto& kernel = log_chunk == 4   ? kernels::kMapChunks16
                       : log_chunk == 2 ? kernels::kMapChunks4
                                        : kernels::kMapAnyChunks;
  JobBuilder<ChunkMap> jobs;
  for (const ChunkMap& map : maps) {
    jobs.add(map, divide_up(size_t{map.in.n_columns} << map.log_chunks, kernel.n_threads));
  }
  const auto [parcel, list, entries] = queue_.send_together(jobs.jobs(), words_of(matrix));
  queue_.launch_blocks(kernel, jobs.n_tasks(), {jobs.list(list), entries, log_chunk});
}

void GpuOps::tensor(std::span<const Quartic> seed, std::span<const BitWeights> factors,
                    std::span<const TensorProduct> products) {
  JobBuilder<kernels::TensorJob> jobs;
  for (const auto& [first, count, out, rotates] : products) {
    const uint32_t n_top_bits = count > 8 ? kernels::kMostTensorTopBits : 0;
    jobs.add({first, count, n_top_bits, rotates, out},
             divide_up(out.size >> n_top_bits, kernels::kTensor.n_threads));
  }
  std::vector<Multiplier> multipliers;
  for (const auto& [if_zero, if_one] : factors) {
    multipliers.insert(multipliers.end(), {Multiplier::from(if_zero), Multiplier::from(if_one)});
  }
  const auto [parcel, list, seed_copy, factors_copy] =
      queue_.send_together(jobs.jobs(), seed, multipliers);
  queue_.launch_blocks(kernels::kTensor, jobs.n_tasks(),
                       {jobs.list(list), seed_copy, floor_log2(seed.size()), factors_copy});
}

void GpuOps::bind_pairs(ConstPlanesView in, const BitWeights& weights, PlanesView out) {
  queue_.launch_threads(
      kernels::kBindPairs, out.size,
      {in, {Multiplier::from(weights.if_zero), Multiplier::from(weights.if_one)}, out});
}

std::array<Quartic, 4> GpuOps::multiply_pairs(ConstPlanesView a, ConstPlanesView b) {
  return launch_and_add<4>(queue_, kernels::kMultiplyPairs,
                           resident_blocks(a.size / 2, kernels::kMultiplyPairs.n_threads), {a, b});
}

void GpuOps::add_powers(std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                        PlanesView sum) {
  const uint32_t log_turns = std::min(floor_log2(sum.size), kernels::kLogMostPowerTurns);
  const size_t n_threads = sum.size >> log_turns;
  std::vector<kernels::PowerTerm> terms;
  terms.reserve(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    terms.push_back({coefficients[i], points[i], power(points[i], n_threads)});
  }
  const Buffer<kernels::PowerTerm> copy = queue_.send(terms);
  queue_.launch_threads(kernels::kAddPowers, n_threads,
                        {copy.data(), terms.size(), log_turns, sum});
}

void GpuOps::add_fractions(const FractionsView& children, PlanesView parents) {
  queue_.launch_threads(children.are_leaves ? kernels::kAddLeaves : kernels::kAddNodes,
                        divide_up(parents.size, 2), {children, parents});
}

QuadraticEnds GpuOps::sum_fraction_round(const FractionRound& round) {
  const auto& kernel = round.binds
                           ? (round.in.are_leaves ? kernels::kBindLeaves : kernels::kBindNodes)
                           : (round.in.are_leaves ? kernels::kSumLeaves : kernels::kSumNodes);
  const auto [constant, leading] = launch_and_add<2>(
      queue_, kernel, resident_blocks(round.n_groups(), kernel.n_threads), {round});
  return {constant, leading};
}

}  // namespace gyre::gpu
