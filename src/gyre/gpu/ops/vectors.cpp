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
  const std::span totals = queue.await<Quartic>(Count * n_blocks, [&](Quartic* awaited) {
    args.totals = awaited->coordinates;
    queue.launch_blocks(kernel, n_blocks, args);
  });
  std::array<Quartic, Count> sums{};
  for (size_t block = 0; block < n_blocks; ++block) {
    for (size_t i = 0; i < Count; ++i) sums[i] += totals[block * Count + i];
  }
  return sums;
}

kernels::BindArgs args_of(const PairBinding& binding) {
  const auto& [if_zero, if_one] = binding.weights;
  return {binding.in, {Multiplier::from(if_zero), Multiplier::from(if_one)}, binding.out};
}

const kernels::LayerKernels& kernels_for(LayerForm form) {
  if (form == LayerForm::kNodes) return kernels::kOnNodes;
  if (form == LayerForm::kLeaves) return kernels::kOnLeaves;
  return form == LayerForm::kParentsOfLeaves ? kernels::kOnParents : kernels::kOnGrandparents;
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

// Whether the maps keep their rows' order, and the matrix is `to_message` times its first entry.
bool makes_messages(std::span<const BabyBear> matrix, std::span<const ChunkMap> maps) {
  constexpr size_t kSize = kConvolutionSize;
  const auto keeps_order = [](const ChunkMap& map) { return map.chunk_stride == kSize; };
  if (matrix.size() != kSize * kSize || !std::ranges::all_of(maps, keeps_order)) return false;
  for (size_t column = 0; column < kSize; ++column) {
    BabyBear values[kSize] = {};
    values[column] = matrix[0];
    to_message(values);
    for (size_t row = 0; row < kSize; ++row) {
      if (values[row] != matrix[row * kSize + column]) return false;
    }
  }
  return true;
}

const kernels::Kernel<kernels::ChunkMapArgs>& kernel_for(uint32_t log_chunk,
                                                         std::span<const BabyBear> matrix,
                                                         std::span<const ChunkMap> maps) {
  if (log_chunk == 2) return kernels::kMapChunks4;
  if (log_chunk != 4) return kernels::kMapAnyChunks;
  return makes_messages(matrix, maps) ? kernels::kMakeMessages : kernels::kMapChunks16;
}

}  // namespace

size_t GpuOps::resident_blocks(size_t n_threads, uint32_t block_size, size_t n_side_by_side) const {
  return std::min(divide_up(n_threads, block_size),
                  n_side_by_side * driver_->properties().n_multiprocessors);
}

void GpuOps::map_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                        std::span<const ChunkMap> maps) {
  const std::vector<BabyBear> spectra =
      log_chunk == 4 ? circulants_spectra(matrix, maps) : std::vector<BabyBear>();
  const auto& kernel =
      spectra.empty() ? kernel_for(log_chunk, matrix, maps) : kernels::kConvolveChunks;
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
  queue_.launch_threads(kernels::kBindPairs, out.size, args_of({in, weights, out}));
}

std::array<Quartic, 4> GpuOps::multiply_pairs(ConstPlanesView a, ConstPlanesView b) {
  return launch_and_add<4>(queue_, kernels::kMultiplyPairs,
                           resident_blocks(a.size / 2, kernels::kMultiplyPairs.n_threads), {a, b});
}

std::array<Quartic, 4> GpuOps::bind_and_multiply(const PairBinding& a, const PairBinding& b) {
  const auto& kernel = kernels::kBindAndMultiply;
  return launch_and_add<4>(queue_, kernel, resident_blocks(a.out.size / 2, kernel.n_threads),
                           {args_of(a), args_of(b)});
}

void GpuOps::add_powers(std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                        PlanesView sum) {
  const uint32_t log_turns = std::min(floor_log2(sum.size), kernels::kLogMostPowerTurns);
  const size_t n_threads = sum.size >> log_turns;
  std::vector<kernels::PowerTerm> terms(divide_up(points.size(), kernels::kPowerTermsAtOnce) *
                                        kernels::kPowerTermsAtOnce);
  for (size_t i = 0; i < points.size(); ++i) {
    terms[i] = {coefficients[i], points[i], power(points[i], n_threads)};
  }
  const Buffer<kernels::PowerTerm> copy = queue_.send(terms);
  queue_.launch_threads(kernels::kAddPowers, n_threads,
                        {copy.data(), terms.size(), log_turns, sum});
}

void GpuOps::add_fractions(const FractionsView& children, PlanesView parents) {
  queue_.launch_threads(kernels_for(children.form).add, divide_up(parents.size, 2),
                        {children, parents});
}

QuadraticEnds GpuOps::sum_fraction_round(const FractionRound& round) {
  const auto& [add, sum, bind_once, bind_twice] = kernels_for(round.in.form);
  const auto& kernel = round.n_bound == 0 ? sum : round.n_bound == 1 ? bind_once : bind_twice;
  const size_t together = round.n_bound == 0 ? 1 : 2;
  const size_t n_threads =
      together * kernel.n_threads * divide_up(round.n_groups(), kernel.n_threads);
  const size_t n_blocks = resident_blocks(n_threads, kernel.n_threads, kernel.min_blocks);
  const auto [constant, leading] =
      launch_and_add<2>(queue_, kernel, n_blocks / together * together, {round});
  return {constant, leading};
}

void GpuOps::bind_fractions(const FractionBinding& binding) {
  queue_.launch_threads(kernels::kBindVariables, 2 * binding.out.size, binding);
}

std::vector<Quartic> GpuOps::sum_fraction_grid(const FractionBinding& binding,
                                               const FractionGrid& grid) {
  if (tally_.size() == 0) {
    Buffer<uint64_t> tally(pool_, 1 + 4 * size_t{n_grid_points(kMostGridVariables)});
    clear(reinterpret_cast<uint32_t*>(tally.data()), 2 * tally.size());
    tally_ = std::move(tally);
  }
  const size_t n_points = n_grid_points(grid.n_variables);
  if (grid.n_groups() == 0) return std::vector<Quartic>(n_points);
  const std::span totals = queue_.await<Quartic>(n_points, [&](Quartic* awaited) {
    queue_.launch_blocks(kernels::kSumGrid,
                         resident_blocks(n_points * grid.n_groups(), kernels::kGridThreads),
                         {binding, grid, {tally_.data() + 1, tally_.data(), awaited->coordinates}});
  });
  return {totals.begin(), totals.end()};
}

}  // namespace gyre::gpu
