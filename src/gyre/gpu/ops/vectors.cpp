// SWIRL's linear algebra and its tree of fractions.

#include "gyre/kernels/vectors.hpp"

#include <algorithm>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/fractions.hpp"
#include "gyre/math/convolution.hpp"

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

// A matrix that extends chunks of 16 to cosets is a stack of circulants. This returns the spectrum
// of each, or nothing if the maps are of another kind.
std::vector<BabyBear> circulants_spectra(std::span<const BabyBear> matrix,
                                         std::span<const ChunkMap> maps) {
  constexpr size_t kSize = kConvolutionSize;
  const auto takes_whole_cosets = [](const ChunkMap& map) {
    return map.n_outputs % kSize == 0 && map.chunk_stride == 1;
  };
  if (!std::ranges::all_of(maps, takes_whole_cosets)) return {};
  std::vector<BabyBear> spectra;
  for (; matrix.size() >= kSize * kSize; matrix = matrix.subspan(kSize * kSize)) {
    BabyBear column[kSize];
    for (size_t i = 0; i < kSize; ++i) column[i] = matrix[i * kSize];
    for (size_t i = 0; i < kSize * kSize; ++i) {
      if (matrix[i] != column[(i / kSize - i) % kSize]) return {};
    }
    to_spectrum(column);
    for (const BabyBear entry : column) spectra.push_back(divide_by_power_of_two(entry, 4));
  }
  return spectra;
}

}  // namespace

size_t GpuOps::resident_blocks(size_t n_threads, uint32_t block_size) const {
  return std::min(divide_up(n_threads, block_size),
                  size_t{2} * driver_->properties().n_multiprocessors);
}

void GpuOps::map_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                        std::span<const ChunkMap> maps) {
  const std::vector<BabyBear> spectra =
      log_chunk == 4 ? circulants_spectra(matrix, maps) : std::vector<BabyBear>();
  const auto& kernel = !spectra.empty() ? kernels::kConvolveChunks
                       : log_chunk == 4 ? kernels::kMapChunks16
                       : log_chunk == 2 ? kernels::kMapChunks4
                                        : kernels::kMapAnyChunks;
  JobBuilder<ChunkMap> jobs;
  for (const ChunkMap& map : maps) {
    jobs.add(map, divide_up(size_t{map.in.n_columns} << map.log_chunks, kernel.n_threads));
  }
  const auto [parcel, list, entries] =
      queue_.send_together(jobs.jobs(), spectra.empty() ? words_of(matrix) : words_of(spectra));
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

void GpuOps::bind_fractions(const FractionBinding& binding) {
  queue_.launch_threads(kernels::kBindVariables, binding.out.size, binding);
}

std::vector<Quartic> GpuOps::sum_fraction_grid(const FractionGrid& grid) {
  const size_t n_points = n_grid_points(grid.n_variables);
  const Buffer<uint64_t> totals(pool_, 4 * n_points);
  clear(reinterpret_cast<uint32_t*>(totals.data()), 2 * totals.size());
  queue_.launch_blocks(kernels::kSumGrid,
                       resident_blocks(n_points * grid.n_groups(), kernels::kGridThreads),
                       {grid, totals.data()});
  return queue_.receive_reduced<Quartic>(totals.data(), n_points);
}

}  // namespace gyre::gpu
