// Merkle trees and grinding: Circle's under any Hash, and then SWIRL's under Poseidon2.

#include "gyre/kernels/hashing.hpp"
#include <algorithm>
#include <array>
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/hal/circle_ops.hpp"
#include "gyre/kernels/crowns.hpp"
#include "gyre/kernels/poseidon2.hpp"

namespace gyre::gpu {
namespace {

const kernels::HashKernels& kernels_for(Hash hash) {
  static_assert(std::size(kernels::kHashKernels) == kHashes.size());
  return *kernels::kHashKernels[static_cast<size_t>(hash)];
}

}  // namespace

void GpuOps::hash_rows(RowHashing how, std::span<const ConstMatrixView> matrices, MatrixView out) {
  hash_rows_in_passes(pool_, how, matrices, out,
                      [&](RowPass pass, std::span<const uint32_t* const> rest) {
                        const Buffer<const uint32_t*> columns = queue_.send(rest);
                        pass.rest = columns.data();
                        queue_.launch_threads(kernels_for(how.hash).rows, pass.out.n_rows(), pass);
                      });
}

void GpuOps::hash_quads(Hash hash, ConstMatrixView values, MatrixView out) {
  queue_.launch_threads(kernels_for(hash).rows, out.n_rows(), quad_pass(hash, values, out));
}

void GpuOps::hash_layer(Hash hash, ConstMatrixView children, MatrixView out) {
  queue_.launch_threads(kernels_for(hash).layer, out.n_rows(),
                        {children, out, traits_of(hash).reduces()});
}

std::vector<Digest> GpuOps::hash_heap(Hash hash, MatrixView heap, uint32_t log_roots) {
  uint32_t log_nodes = heap.log_rows - 1;
  for (; log_nodes > options_.log_most_subtree_nodes; --log_nodes) {
    hash_layer(hash, heap.block(log_nodes, 1), heap.block(log_nodes - 1, 1));
  }
  const uint32_t n_roots = 1U << log_roots;
  const std::span roots = queue_.await<Digest>(n_roots, [&](Digest* awaited) {
    do {
      const uint32_t n_levels = std::min(log_nodes, kernels::kMostSubtreeLevels);
      queue_.launch_blocks(
          kernels_for(hash).subtrees, size_t{1} << (log_nodes - n_levels),
          {heap, log_nodes, n_levels, traits_of(hash).reduces(), n_roots, awaited->data()});
      log_nodes -= n_levels;
    } while (log_nodes > 0);
  });
  return {roots.begin(), roots.end()};
}

// A launch covers a few times the expected work. Its blocks start in order, and those after a hit
// end at once.
uint64_t GpuOps::grind(const GrindJob& job) {
  constexpr uint64_t kNone = GrindJob::kNoNonce;
  const kernels::Kernel<kernels::GrindArgs>& kernel = kernels_for(job.hash).grind;
  const bool is_slow = traits_of(job.hash).is_slow;
  const uint64_t n_in_launch = uint64_t{1} << std::clamp(job.n_bits + 1, 8U, is_slow ? 22U : 27U);
  const Buffer<uint64_t> best = queue_.send(std::array{kNone});
  kernels::GrindArgs args{.mask = job.mask(),
                          .log_block = job.log_block,
                          .n_turns = is_slow || job.n_bits < 20 ? 1U : 16U,
                          .reduces = traits_of(job.hash).reduces(),
                          .best = best.data()};
  std::ranges::copy(job.seed, args.seed);
  for (args.first = job.first_index; args.first < job.end_index; args.first += n_in_launch) {
    const uint64_t count = std::min(n_in_launch, job.end_index - args.first);
    queue_.launch_threads(kernel, count / args.n_turns, args);
    if (const uint64_t index = queue_.receive(best.data(), 1)[0]; index != kNone) {
      return job.nonce_at(index);
    }
  }
  return kNone;
}

const kernels::Poseidon2Kernels& GpuOps::poseidon2_kernels() const {
  return driver_->properties().has_fast_doubles != options_.takes_slower_poseidon2
             ? kernels::kInDoubles
             : kernels::kInIntegers;
}

void GpuOps::hash_codeword(ConstMatrixView codeword, uint32_t log_fold, MatrixView out) {
  queue_.launch_threads(poseidon2_kernels().codeword, out.n_rows(), {codeword, log_fold, out});
}

void GpuOps::hash_halves(ConstMatrixView children, MatrixView out) {
  queue_.launch_threads(poseidon2_kernels().halves, out.n_rows(), {children, out});
}

void GpuOps::hash_crown(MatrixView heap) {
  for (uint32_t log_nodes = heap.log_rows - 1; log_nodes > 0;) {
    const uint32_t n_levels = std::min(log_nodes, kernels::kMostLevelsInLaunch);
    queue_.launch_blocks(kernels::kHashCrown, size_t{1} << (log_nodes - n_levels),
                         {heap, log_nodes, n_levels});
    log_nodes -= n_levels;
  }
}

// Its launches are sized as those of `grind` are.
uint32_t GpuOps::find_witness(const WitnessJob& job) {
  const uint64_t n_in_launch = uint64_t{1} << std::clamp(job.n_bits + 2, 7U, 24U);
  const Buffer<uint64_t> best = queue_.send(std::array{uint64_t{job.end}});
  kernels::WitnessArgs args{
      .position = job.position, .mask = (1U << job.n_bits) - 1, .best = best.data()};
  std::ranges::copy(job.state, args.state);
  for (args.first = job.first; args.first < job.end; args.first += n_in_launch) {
    queue_.launch_threads(poseidon2_kernels().witness, std::min(n_in_launch, job.end - args.first),
                          args);
    const uint64_t witness = queue_.receive(best.data(), 1)[0];
    if (witness != job.end) return static_cast<uint32_t>(witness);
  }
  return BabyBear::kModulus;
}

}  // namespace gyre::gpu
