#include "gyre/kernels/hashing.hpp"

#include <algorithm>
#include <array>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/hal/row_hashing.hpp"

namespace gyre::gpu {
namespace {

const kernels::HashKernels& kernels_for(Hash hash) {
  return hash == Hash::kPoseidon252 ? kernels::kPoseidon252 : kernels::kBlake2s;
}

}  // namespace

void GpuOps::hash_rows(Hash hash, std::span<const ConstMatrixView> matrices, MatrixView out) {
  hash_rows_in_passes(pool_, hash, matrices, out,
                      [&](RowPass pass, std::span<const uint32_t* const> rest) {
                        const Buffer<const uint32_t*> columns = queue_.send(rest);
                        pass.rest = columns.data();
                        queue_.launch_threads(kernels_for(hash).rows, pass.out.n_rows(), pass);
                      });
}

void GpuOps::hash_quads(Hash hash, ConstMatrixView values, MatrixView out) {
  queue_.launch_threads(kernels_for(hash).rows, out.n_rows(), quad_pass(hash, values, out));
}

void GpuOps::hash_layer(Hash hash, ConstMatrixView children, MatrixView out) {
  queue_.launch_threads(kernels_for(hash).layer, out.n_rows(),
                        {children, out, hash == Hash::kBlake2sM31});
}

Digest GpuOps::hash_heap(Hash hash, MatrixView heap) {
  uint32_t log_nodes = heap.log_rows - 1;
  for (; log_nodes > options_.log_most_subtree_nodes; --log_nodes) {
    hash_layer(hash, heap.block(log_nodes, 1), heap.block(log_nodes - 1, 1));
  }
  auto* root = queue_.mailbox<Digest>(1);
  do {
    const uint32_t n_levels = std::min(log_nodes, kernels::kMostSubtreeLevels);
    queue_.launch_blocks(kernels_for(hash).subtrees, size_t{1} << (log_nodes - n_levels),
                         {heap, log_nodes, n_levels, hash == Hash::kBlake2sM31, root->data()});
    log_nodes -= n_levels;
  } while (log_nodes > 0);
  queue_.wait();
  return *root;
}

// A launch covers a few times the expected work. Its blocks start in order, and those after a hit
// end at once.
uint64_t GpuOps::grind(const GrindJob& job) {
  constexpr uint64_t kNone = GrindJob::kNoNonce;
  const kernels::Kernel<kernels::GrindArgs>& kernel = kernels_for(job.hash).grind;
  const bool is_slow = job.hash == Hash::kPoseidon252;
  const uint64_t n_in_launch = uint64_t{1} << std::clamp(job.n_bits + 1, 8U, is_slow ? 22U : 27U);
  const Buffer<uint64_t> best = queue_.send(std::array{kNone});
  kernels::GrindArgs args{.mask = job.mask(),
                          .log_block = job.log_block,
                          .n_turns = is_slow || job.n_bits < 20 ? 1U : 16U,
                          .reduces = job.hash == Hash::kBlake2sM31,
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

}  // namespace gyre::gpu
