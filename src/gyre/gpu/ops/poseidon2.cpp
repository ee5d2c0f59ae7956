#include "gyre/kernels/poseidon2.hpp"

#include <algorithm>

#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::gpu {

void GpuOps::hash_codeword(ConstMatrixView codeword, uint32_t log_fold, MatrixView out) {
  queue_.launch_threads(kernels::kHashCodeword, out.n_rows(), {codeword, log_fold, out});
}

void GpuOps::hash_halves(ConstMatrixView children, MatrixView out) {
  queue_.launch_threads(kernels::kHashHalves, out.n_rows(), {children, out});
}

// A launch covers a few times the expected work. Its blocks start in order, and those after a hit
// end at once.
uint32_t GpuOps::find_witness(const WitnessJob& job) {
  const uint64_t n_in_launch = uint64_t{1} << std::clamp(job.n_bits + 2, 7U, 24U);
  const Buffer<uint64_t> best = queue_.send(std::array{uint64_t{job.end}});
  kernels::WitnessArgs args{
      .position = job.position, .mask = (1U << job.n_bits) - 1, .best = best.data()};
  std::ranges::copy(job.state, args.state);
  for (args.first = job.first; args.first < job.end; args.first += n_in_launch) {
    queue_.launch_threads(kernels::kFindWitness, std::min(n_in_launch, job.end - args.first), args);
    const uint64_t witness = queue_.receive(best.data(), 1)[0];
    if (witness != job.end) return static_cast<uint32_t>(witness);
  }
  return BabyBear::kModulus;
}

}  // namespace gyre::gpu
