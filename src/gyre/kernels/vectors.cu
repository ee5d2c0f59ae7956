#include "gyre/kernels/totals.hpp"
#include "gyre/kernels/vectors.hpp"

namespace gyre::kernels {
namespace {

GYRE_DEVICE void load_pair(ConstPlanesView planes, size_t index, Quartic (&pair)[2]) {
  GYRE_UNROLL
  for (int k = 0; k < 4; ++k) {
    BabyBear words[2];
    load_words<2>(words, planes.plane(k) + 2 * index);
    pair[0][k] = words[0];
    pair[1][k] = words[1];
  }
}

GYRE_DEVICE Quartic bind_pair(const BindArgs& binding, size_t index) {
  Quartic pair[2];
  load_pair(binding.in, index, pair);
  QuarticSum sum;
  sum.add(pair[0], binding.weights[0]);
  sum.make_room();
  sum.add(pair[1], binding.weights[1]);
  return sum.total();
}

// Computes and stores a pair of the bound vector.
GYRE_DEVICE void load_pair(const BindArgs& binding, size_t index, Quartic (&pair)[2]) {
  pair[0] = bind_pair(binding, 2 * index);
  pair[1] = bind_pair(binding, 2 * index + 1);
  GYRE_UNROLL
  for (int k = 0; k < 4; ++k) {
    const BabyBear words[] = {pair[0][k], pair[1][k]};
    store_words<2>(words, binding.out.plane(k) + 2 * index);
  }
}

template <class Args>
GYRE_DEVICE void multiply_pairs(const Args& args, size_t n_pairs) {
  QuarticSum sums[4];
  for (size_t i = global_index(); i < n_pairs; i += size_t{grid_size()} * block_size()) {
    Quartic left[2];
    Quartic right[2];
    load_pair(args.a, i, left);
    load_pair(args.b, i, right);
    const Multiplier by_right[2] = {Multiplier::from(right[0]), Multiplier::from(right[1])};
    GYRE_UNROLL
    for (int entry = 0; entry < 4; ++entry) {
      sums[entry].add(left[entry / 2], by_right[entry % 2]);
      sums[entry].make_room();
    }
  }
  const Quartic totals[] = {sums[0].total(), sums[1].total(), sums[2].total(), sums[3].total()};
  write_block_totals(totals, args.totals);
}

// Few threads are at work, so each has several chains of products under way.
GYRE_DEVICE void raise_points(const PowerTerm* terms, uint32_t exponent, uint32_t bound,
                              BabyBear (&powers)[kPowerTermsAtOnce]) {
  BabyBear squares[kPowerTermsAtOnce];
  GYRE_UNROLL
  for (uint32_t i = 0; i < kPowerTermsAtOnce; ++i) {
    squares[i] = terms[i].point;
    powers[i] = BabyBear::one();
  }
  for (uint32_t bit = 1; bit < bound; bit *= 2) {
    GYRE_UNROLL
    for (uint32_t i = 0; i < kPowerTermsAtOnce; ++i) {
      powers[i] = powers[i] * ((exponent & bit) != 0 ? squares[i] : BabyBear::one());
      squares[i] = squares[i] * squares[i];
    }
  }
}

}  // namespace

GYRE_KERNEL(gyre_vectors_tensor, kTensor) {
  const Listed<TensorJob>& listed = args.jobs.find(block_index());
  const TensorJob job = listed.job;
  const size_t index = global_index() - listed.first_task * block_size();
  const size_t n_threads = job.out.size >> job.n_top_bits;
  if (index >= n_threads) return;
  const Multiplier* factors = args.factors + 2 * job.first_factor;
  const uint32_t n_low_bits = job.n_factors - job.n_top_bits;

  Quartic values[1U << kMostTensorTopBits] = {args.seed[index & ((1U << args.log_seed_size) - 1)]};
  for (uint32_t bit = 0; bit < n_low_bits; ++bit) {
    values[0] = values[0] * factors[2 * bit + (index >> (args.log_seed_size + bit) & 1)];
  }
  GYRE_UNROLL
  for (uint32_t bit = 0; bit < kMostTensorTopBits; ++bit) {
    if (bit >= job.n_top_bits) continue;
    GYRE_UNROLL
    for (uint32_t i = 0; i < 1U << bit; ++i) {
      values[(1U << bit) + i] = values[i] * factors[2 * (n_low_bits + bit) + 1];
      values[i] = values[i] * factors[2 * (n_low_bits + bit)];
    }
  }
  GYRE_UNROLL
  for (uint32_t i = 0; i < 1U << kMostTensorTopBits; ++i) {
    const size_t position = index + i * n_threads + (job.rotates ? 1 : 0);
    if (i >> job.n_top_bits == 0) job.out.set(position & (job.out.size - 1), values[i]);
  }
}

GYRE_KERNEL(gyre_vectors_bind, kBindPairs) {
  const size_t index = global_index();
  if (index < args.out.size) args.out.set(index, bind_pair(args, index));
}

GYRE_KERNEL(gyre_vectors_multiply, kMultiplyPairs) { multiply_pairs(args, args.a.size / 2); }

GYRE_KERNEL(gyre_vectors_bind_and_multiply, kBindAndMultiply) {
  multiply_pairs(args, args.a.out.size / 2);
}

GYRE_KERNEL(gyre_vectors_powers, kAddPowers) {
  constexpr uint32_t kMostTurns = 1U << kLogMostPowerTurns;
  const size_t index = global_index();
  const size_t n_threads = args.sum.size >> args.log_turns;
  if (index >= n_threads) return;
  QuarticSum sums[kMostTurns];
  for (const PowerTerm* terms = args.terms; terms != args.terms + args.n_terms;
       terms += kPowerTermsAtOnce) {
    BabyBear values[kPowerTermsAtOnce];
    raise_points(terms, static_cast<uint32_t>(index), static_cast<uint32_t>(n_threads), values);
    GYRE_UNROLL
    for (QuarticSum& sum : sums) {
      GYRE_UNROLL
      for (uint32_t i = 0; i < kPowerTermsAtOnce; ++i) {
        sum.add(values[i], terms[i].coefficient);
        values[i] = values[i] * terms[i].step;
      }
      sum.make_room();
    }
  }
  GYRE_UNROLL
  for (uint32_t turn = 0; turn < kMostTurns; ++turn) {
    const size_t position = index + turn * n_threads;
    if (position < args.sum.size)
      args.sum.set(position, args.sum.at(position) + sums[turn].total());
  }
}

}  // namespace gyre::kernels
