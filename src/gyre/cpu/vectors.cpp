// Linear algebra on vectors of Quartic. What does not fill a vector of lanes is done one at a time.

#include <algorithm>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/vectors.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/baby_bear_lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

constexpr size_t kElementsInTask = 4096;

// A table of the low bits' products, times the product of each block's high bits.
HWY_FLATTEN void fill_tensor(std::span<const Quartic> seed, std::span<const BitWeights> factors,
                             const TensorProduct& product) {
  constexpr size_t kLeastBlock = 256;
  const size_t size = product.out.size;
  const size_t block = std::min(size, std::max(seed.size(), kLeastBlock));
  std::vector<uint32_t> words(4 * block);
  const PlanesView low{words.data(), block, block};
  for (size_t i = 0; i < seed.size(); ++i) low.set(i, seed[i]);
  for (size_t half = seed.size(); half < block; half *= 2, factors = factors.subspan(1)) {
    for (size_t i = 0; i < half; ++i) {
      low.set(half + i, low.at(i) * factors[0].if_one);
      low.set(i, low.at(i) * factors[0].if_zero);
    }
  }
  const size_t shift = product.rotates ? 1 : 0;
  parallel_ranges(
      size, std::max(block, kElementsInTask), [&](size_t begin, size_t end) HWY_FLATTEN {
        for (size_t first = begin; first < end; first += block) {
          Quartic high = Quartic::one();
          for (size_t bit = 0; bit < factors.size(); ++bit) {
            high *= (first & block << bit) != 0 ? factors[bit].if_one : factors[bit].if_zero;
          }
          const Multiplier by_high = Multiplier::from(high);
          size_t i = 0;
          for (; i < block && first + i + shift + kLanes <= size; i += kLanes) {
            store_quartics(load_quartics(low, i) * by_high, product.out, first + i + shift);
          }
          for (; i < block; ++i) product.out.set((first + i + shift) % size, low.at(i) * by_high);
        }
      });
}

HWY_FLATTEN Quartic dot_rows(const uint32_t* column, ConstPlanesView weights, size_t begin,
                             size_t end) {
  if (end < kLanes) {
    Quartic sum{};
    for (size_t row = begin; row < end; ++row) sum += weights.at(row) * BabyBear{column[row]};
    return sum;
  }
  QuarticSumOf<Bears> sum;
  for (size_t row = begin; row < end; row += kLanes) {
    __builtin_prefetch(column + row + 256);
    sum.add(load_bears(column + row), load_quartics(weights, row));
    if (row / kLanes % 4 == 3) sum.make_room();
  }
  return add_lanes(sum.total());
}

HWY_FLATTEN void bind_range(ConstPlanesView in, const BitWeights& weights, PlanesView out,
                            size_t begin, size_t end) {
  const Multiplier by_zero = Multiplier::from(weights.if_zero);
  const Multiplier by_one = Multiplier::from(weights.if_one);
  size_t i = begin;
  for (; i + kLanes <= end; i += kLanes) {
    QuarticOf<Bears> pair[2];
    load_pairs(in, i, pair);
    QuarticSumOf<Bears> sum;
    sum.add(pair[0], by_zero);
    sum.make_room();
    sum.add(pair[1], by_one);
    store_quartics(sum.total(), out, i);
  }
  for (; i < end; ++i) out.set(i, in.at(2 * i) * by_zero + in.at(2 * i + 1) * by_one);
}

HWY_FLATTEN void multiply_range(ConstPlanesView a, ConstPlanesView b, size_t begin, size_t end,
                                Quartic* totals) {
  QuarticSumOf<Bears> sums[4];
  size_t i = begin;
  for (; i + kLanes <= end; i += kLanes) {
    QuarticOf<Bears> left[2];
    QuarticOf<Bears> right[2];
    load_pairs(a, i, left);
    load_pairs(b, i, right);
    for (size_t k = 0; k < 2; ++k) {
      const auto by_right = MultiplierOf<Bears>::from(right[k]);
      for (size_t j = 0; j < 2; ++j) {
        sums[2 * j + k].add(left[j], by_right);
        sums[2 * j + k].make_room();
      }
    }
  }
  for (size_t entry = 0; entry < 4; ++entry) {
    totals[entry] += add_lanes(sums[entry].total());
    for (size_t rest = i; rest < end; ++rest) {
      totals[entry] += a.at(2 * rest + entry / 2) * b.at(2 * rest + entry % 2);
    }
  }
}

HWY_FLATTEN void add_powers_range(std::span<const BabyBear> points,
                                  std::span<const Quartic> coefficients, PlanesView sum,
                                  size_t begin, size_t end) {
  constexpr size_t kPointsAtOnce = 32;
  for (size_t first = 0; first < points.size(); first += kPointsAtOnce) {
    const size_t count = std::min(kPointsAtOnce, points.size() - first);
    uint32_t powers[kPointsAtOnce][kLanes];
    BabyBear steps[kPointsAtOnce];
    for (size_t q = 0; q < count; ++q) {
      const BabyBear point = points[first + q];
      BabyBear value = power(point, begin);
      for (size_t lane = 0; lane < kLanes; ++lane, value = value * point) {
        powers[q][lane] = value.value;
        if (lane < end && end < kLanes)
          sum.set(lane, sum.at(lane) + coefficients[first + q] * value);
      }
      steps[q] = power(point, kLanes);
    }
    for (size_t i = begin; i + kLanes <= end; i += kLanes) {
      QuarticSumOf<Bears> terms;
      for (size_t q = 0; q < count; ++q) {
        const Bears values = load_bears(powers[q]);
        terms.add(values, coefficients[first + q]);
        if (q % 4 == 3) terms.make_room();
        store_bears(values * Bears::splat(steps[q]), powers[q]);
      }
      store_quartics(load_quartics(sum, i) + terms.total(), sum, i);
    }
  }
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(fill_tensor);
HWY_EXPORT(dot_rows);
HWY_EXPORT(bind_range);
HWY_EXPORT(multiply_range);
HWY_EXPORT(add_powers_range);

constexpr size_t kGrain = 4096;

void CpuOps::tensor(std::span<const Quartic> seed, std::span<const BitWeights> factors,
                    std::span<const TensorProduct> products) {
  for (const TensorProduct& product : products) {
    HWY_DYNAMIC_DISPATCH(fill_tensor)
    (seed, factors.subspan(product.first_factor, product.n_factors), product);
  }
}

// A task's weights stay in cache for all its columns.
std::vector<Quartic> CpuOps::dot_columns(std::span<const ColumnDot> dots) {
  constexpr size_t kColumnsInTask = 64;
  std::vector<Quartic> results;
  for (const ColumnDot& dot : dots) {
    const size_t n_columns = dot.columns.n_columns;
    const size_t n_groups = divide_up(n_columns, kColumnsInTask);
    const size_t n_rows = std::min(kGrain, dot.columns.n_rows());
    const std::vector<Quartic> totals = parallel_sums(
        n_groups * (dot.columns.n_rows() / n_rows), n_columns,
        [&](size_t task, size_t /*worker*/, Quartic* sums) {
          const size_t first = task % n_groups * kColumnsInTask;
          const size_t begin = task / n_groups * n_rows;
          for (size_t i = first; i < std::min(n_columns, first + kColumnsInTask); ++i) {
            sums[i] += HWY_DYNAMIC_DISPATCH(dot_rows)(dot.columns.column(i), dot.weights, begin,
                                                      begin + n_rows);
          }
        });
    results.insert(results.end(), totals.begin(), totals.end());
  }
  return results;
}

void CpuOps::bind_pairs(ConstPlanesView in, const BitWeights& weights, PlanesView out) {
  parallel_ranges(out.size, kGrain, [&](size_t begin, size_t end) {
    HWY_DYNAMIC_DISPATCH(bind_range)(in, weights, out, begin, end);
  });
}

std::array<Quartic, 4> CpuOps::multiply_pairs(ConstPlanesView a, ConstPlanesView b) {
  const size_t n_pairs = a.size / 2;
  const std::vector<Quartic> totals = parallel_sums(
      divide_up(n_pairs, kGrain), 4, [&](size_t task, size_t /*worker*/, Quartic* sums) {
        HWY_DYNAMIC_DISPATCH(multiply_range)
        (a, b, task * kGrain, std::min(n_pairs, (task + 1) * kGrain), sums);
      });
  return {totals[0], totals[1], totals[2], totals[3]};
}

void CpuOps::add_powers(std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                        PlanesView sum) {
  parallel_ranges(sum.size, kGrain, [&](size_t begin, size_t end) {
    HWY_DYNAMIC_DISPATCH(add_powers_range)(points, coefficients, sum, begin, end);
  });
}

}  // namespace gyre::cpu
#endif
