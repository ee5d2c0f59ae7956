// SWIRL's Merkle trees and grinding. Each lane computes one permutation of Poseidon2.

#include "gyre/math/poseidon2.hpp"

#include <algorithm>
#include <atomic>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/poseidon2.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/baby_bear_lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

constexpr size_t kRowsInTask = 256;

using State = Bears[kPoseidon2Width];

HWY_FLATTEN HWY_NOINLINE void permute(State& state) {
  State registers;
  std::copy_n(state, kPoseidon2Width, registers);
  poseidon2(registers);
  std::copy_n(registers, kPoseidon2Width, state);
}

// With fewer than a vector of them, the other lanes are zero.
Bears load_some(const uint32_t* from, size_t count) {
  if (count >= kLanes) return load_bears(from);
  uint32_t words[kLanes] = {};
  std::copy_n(from, count, words);
  return load_bears(words);
}

void hash_codeword_rows(ConstMatrixView codeword, uint32_t log_fold, MatrixView out) {
  parallel_ranges(out.n_rows(), kRowsInTask, [&](size_t begin, size_t end) {
    // A task's digests are gathered first, so that each of their runs is written at once.
    uint32_t digests[kPoseidon2Rate][kRowsInTask];
    for (size_t row = begin; row < end; row += kLanes) {
      State state;
      std::fill_n(state, kPoseidon2Width, Bears::splat(BabyBear{0}));
      size_t column = 0;
      do {
        for (size_t i = 0; i < kPoseidon2Rate && column < codeword.n_columns; ++i, ++column) {
          __builtin_prefetch(codeword.column(column) + row + 16, 0, 2);
          state[i] = load_some(codeword.column(column) + row, end - row);
        }
        if (column != 0) permute(state);
      } while (column < codeword.n_columns);
      for (size_t i = 0; i < kPoseidon2Rate; ++i) store_bears(state[i], digests[i] + row - begin);
    }
    const size_t step = size_t{1} << log_fold;
    for (size_t i = 0; i < kPoseidon2Rate; ++i) {
      for (size_t first = begin; first < std::min(end, begin + step); ++first) {
        uint32_t* run = out.column(i) + (first % step << (out.log_rows - log_fold));
        for (size_t row = first; row < end; row += step) {
          run[row >> log_fold] = digests[i][row - begin];
        }
      }
    }
  });
}

void hash_layer_halves(ConstMatrixView children, MatrixView out) {
  parallel_ranges(out.n_rows(), kRowsInTask, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; row += kLanes) {
      State state;
      for (size_t i = 0; i < kPoseidon2Width; ++i) {
        const uint32_t* from =
            children.column(i % kPoseidon2Rate) + i / kPoseidon2Rate * out.n_rows() + row;
        __builtin_prefetch(from + 16, 0, 2);
        state[i] = load_some(from, end - row);
      }
      permute(state);
      for (size_t i = 0; i < kPoseidon2Rate; ++i) {
        uint32_t words[kLanes];
        store_bears(state[i], end - row >= kLanes ? out.column(i) + row : words);
        if (end - row < kLanes) std::copy_n(words, end - row, out.column(i) + row);
      }
    }
  });
}

// Returns the modulus if no witness passes.
uint32_t find_witness_in(const std::array<BabyBear, 16>& start, uint32_t position, uint32_t mask,
                         uint32_t begin, uint32_t end) {
  for (uint32_t first = begin; first < end; first += kLanes) {
    State state;
    std::ranges::transform(start, state, [](BabyBear x) HWY_ATTR { return Bears::splat(x); });
    state[position] =
        Bears{BearVector::ascending_from(first)} * Bears::splat(BabyBear{BabyBear::kRadixSquared});
    permute(state);
    uint32_t integers[kLanes];
    store_bears(state[kPoseidon2Rate - 1] * Bears::splat(BabyBear{1}), integers);
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      if ((integers[lane] & mask) == 0) return first + lane;
    }
  }
  return BabyBear::kModulus;
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(hash_codeword_rows);
HWY_EXPORT(hash_layer_halves);
HWY_EXPORT(find_witness_in);

void CpuOps::hash_codeword(ConstMatrixView codeword, uint32_t log_fold, MatrixView out) {
  HWY_DYNAMIC_DISPATCH(hash_codeword_rows)(codeword, log_fold, out);
}

void CpuOps::hash_halves(ConstMatrixView children, MatrixView out) {
  HWY_DYNAMIC_DISPATCH(hash_layer_halves)(children, out);
}

// Workers take ranges in ascending order, so every range below a hit gets finished.
uint32_t CpuOps::find_witness(const WitnessJob& job) {
  constexpr uint32_t kRange = 512;
  std::atomic<uint32_t> next = job.first;
  std::atomic<uint32_t> best = job.end;
  parallel_for(job.n_bits < 10 ? 1 : n_workers(), [&](size_t /*task*/, size_t /*worker*/) {
    for (uint32_t begin = next.fetch_add(kRange); begin < best; begin = next.fetch_add(kRange)) {
      const uint32_t found = HWY_DYNAMIC_DISPATCH(find_witness_in)(
          job.state, job.position, (1U << job.n_bits) - 1, begin, begin + kRange);
      uint32_t known = best;
      while (found < known && !best.compare_exchange_weak(known, found)) {
      }
    }
  });
  return best < job.end ? best.load() : BabyBear::kModulus;
}

}  // namespace gyre::cpu
#endif
