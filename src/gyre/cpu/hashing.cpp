// Circle's Merkle trees and grinding. Each lane hashes one row, if the hash has a vector form.

#include <algorithm>
#include <atomic>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"
#include "gyre/hal/circle_ops.hpp"
#include "gyre/math/hashers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/hashing.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

template <class Hasher>
struct Kernels {
  using Word = std::remove_extent_t<decltype(Hasher::state)>;
  using L = std::conditional_t<std::is_same_v<Word, uint32_t>, Scalar, Vector>;
  static constexpr size_t kTileRows = 1024;

  template <size_t N>
  static void store_row(const Word (&words)[N], MatrixView out, size_t row) {
    GYRE_UNROLL
    for (size_t i = 0; i < N; ++i) L::store(words[i], out.column(i) + row);
  }

  static void load_quads(const RowPass& pass, size_t row, Word (&block)[16]) {
    for (size_t k = 0; k < 4; ++k) {
      for (size_t i = 0; i < 4; ++i) {
        block[4 * i + k] = L::load(pass.first_block[k] + 4 * row + i * L::kCount);
      }
      L::deinterleave(block[k], block[4 + k]);
      L::deinterleave(block[8 + k], block[12 + k]);
      L::deinterleave(block[k], block[8 + k]);
      L::deinterleave(block[4 + k], block[12 + k]);
    }
  }

  static void load_block(const RowPass& pass, size_t first, size_t row, Word (&block)[16]) {
    if (pass.log_spacing != 0) return load_quads(pass, row, block);
    const size_t count = std::min<size_t>(16, pass.n_columns - first);
    for (size_t i = 0; i < count; ++i) {
      block[i] = first == 0 ? L::load_lifted(pass.first_block[i], row, pass.log_gaps[i])
                            : L::load(pass.rest[first - 16 + i] + row);
    }
    for (size_t i = count; i < 16; ++i) block[i] = Word(0U);
  }

  // The block that is hashed next at this place in a tile: of the next columns, or the next tile.
  static void prefetch_next_block(const RowPass& pass, size_t first, size_t row) {
    if (first + 16 < pass.n_columns) {
      for (size_t i = first; i < std::min<size_t>(first + 16, pass.n_columns - 16); ++i) {
        __builtin_prefetch(pass.rest[i] + row, 0, 2);
      }
    } else if (first != 0) {
      for (size_t i = 0; i < 16; ++i) {
        __builtin_prefetch(pass.first_block[i] + ((row + kTileRows) >> pass.log_gaps[i]), 0, 2);
      }
    }
  }

  static void resume(const RowPass& pass, size_t row, Hasher& hasher) {
    for (uint32_t i = 0; i < pass.resumed.n_columns; ++i) {
      hasher.state[i] =
          L::load_lifted(pass.resumed.column(i), row, pass.out.log_rows - pass.resumed.log_rows);
    }
  }

  // A tile goes through the columns a block at a time, since memory is slow to serve a line from
  // each of hundreds of columns.
  HWY_FLATTEN HWY_NOINLINE static void hash_tile(const RowPass& pass, size_t begin, size_t end) {
    Word states[kTileRows / L::kCount][Hasher::kStateWords];
    for (size_t first = 0; first < pass.n_columns; first += 16) {
      const bool is_last_block = first + 16 >= pass.n_columns;
      for (size_t row = begin; row < end; row += L::kCount) {
        auto& state = states[(row - begin) / L::kCount];
        Hasher hasher(pass.reduces);
        if (first == 0) resume(pass, row, hasher);
        if (first != 0) std::ranges::copy(state, hasher.state);
        Word block[16];
        load_block(pass, first, row, block);
        prefetch_next_block(pass, first, row);
        if (pass.is_last && is_last_block) {
          Word digest[8];
          hasher.finish(block, pass.n_earlier_columns + pass.n_columns, digest);
          store_row(digest, pass.out, row);
          continue;
        }
        hasher.absorb(block, pass.n_earlier_columns + first + 16);
        std::ranges::copy(hasher.state, state);
        if (is_last_block) store_row(hasher.state, pass.out, row);
      }
    }
  }

  static void hash_rows(const RowPass& pass, size_t begin, size_t end) {
    for (; begin < end; begin += kTileRows)
      hash_tile(pass, begin, std::min(end, begin + kTileRows));
  }

  HWY_FLATTEN HWY_NOINLINE static void hash_layer(bool reduces, ConstMatrixView children,
                                                  MatrixView out) {
    const bool are_twins = children.log_rows == out.log_rows;
    for (size_t row = 0; row < out.n_rows(); row += L::kCount) {
      Word block[16];
      GYRE_UNROLL
      for (size_t i = 0; i < 8; ++i) {
        const uint32_t* left = children.column(i) + (are_twins ? row : 2 * row);
        block[i] = L::load(left);
        block[i + 8] = L::load(left + (are_twins ? 0 : L::kCount));
        if (!are_twins) L::deinterleave(block[i], block[i + 8]);
      }
      Word digest[8];
      Hasher(reduces).hash_pair(block, digest);
      store_row(digest, out, row);
    }
  }

  // The first low half in [begin, end) of a group of lanes in which one passes, or `end`.
  HWY_FLATTEN HWY_NOINLINE static uint32_t find_nonce(const GrindJob& job, uint32_t high,
                                                      uint32_t begin, uint32_t end) {
    uint32_t seed[8];
    std::ranges::copy(job.seed, seed);
    const bool reduces = traits_of(job.hash).reduces();
    for (uint32_t low = begin; low < end; low += L::kCount) {
      const Word word = Hasher(reduces).try_nonce(seed, L::ascending_from(low), high);
      if (L::any_zero(word, job.mask())) return low;
    }
    return end;
  }
};

// Calls `use` with the hash's kernels, on the widest lanes that `n_rows` rows can fill.
template <class Use>
auto with_kernels(Hash hash, size_t n_rows, Use use) {
  const auto on = [&](auto type) { return use(Kernels<typename decltype(type)::type>()); };
  return n_rows < Vector::kCount ? with_hasher(hash, on) : with_hasher<Vector::Word>(hash, on);
}

void hash_row_range(Hash hash, const RowPass& pass, size_t begin, size_t end) {
  with_kernels(hash, end - begin, [&]<class K>(K /*kernels*/) { K::hash_rows(pass, begin, end); });
}

void hash_parents(Hash hash, ConstMatrixView children, MatrixView out) {
  with_kernels(hash, out.n_rows(), [&]<class K>(K /*kernels*/) {
    K::hash_layer(traits_of(hash).reduces(), children, out);
  });
}

// Vectors find the group of lanes that has a hit, and scalars find its place in the group.
uint32_t find_nonce(const GrindJob& job, uint32_t high, uint32_t begin, uint32_t end) {
  for (const size_t n_lanes : {Vector::kCount, Scalar::kCount}) {
    begin = with_kernels(job.hash, n_lanes, [&]<class K>(K /*kernels*/) {
      return K::find_nonce(job, high, begin, end);
    });
  }
  return begin;
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {
namespace {

HWY_EXPORT(hash_row_range);
HWY_EXPORT(hash_parents);
HWY_EXPORT(find_nonce);

// Some tens of microseconds of work.
uint32_t log_hashes_in_task(Hash hash) { return traits_of(hash).is_slow ? 5 : 12; }

void run_pass(Hash hash, const RowPass& pass) {
  parallel_ranges(pass.out.n_rows(), size_t{1} << log_hashes_in_task(hash),
                  [&](size_t begin, size_t end) {
                    HWY_DYNAMIC_DISPATCH(hash_row_range)(hash, pass, begin, end);
                  });
}

}  // namespace

void CpuOps::hash_rows(RowHashing how, std::span<const ConstMatrixView> matrices, MatrixView out) {
  hash_rows_in_passes(pool_, how, matrices, out,
                      [hash = how.hash](RowPass pass, std::span<const uint32_t* const> rest) {
                        pass.rest = rest.data();
                        run_pass(hash, pass);
                      });
}

void CpuOps::hash_quads(Hash hash, ConstMatrixView values, MatrixView out) {
  run_pass(hash, quad_pass(hash, values, out));
}

void CpuOps::hash_layer(Hash hash, ConstMatrixView children, MatrixView out) {
  const uint32_t log_tasks = out.log_rows - std::min(out.log_rows, log_hashes_in_task(hash));
  parallel_for(size_t{1} << log_tasks, [&](size_t task, size_t /*worker*/) {
    HWY_DYNAMIC_DISPATCH(hash_parents)
    (hash, children.block(children.log_rows - log_tasks, task),
     out.block(out.log_rows - log_tasks, task));
  });
}

std::vector<Digest> CpuOps::hash_heap(Hash hash, MatrixView heap, uint32_t log_roots) {
  // A task climbs a subtree while it is in cache, and stops while its levels still fill vectors.
  const uint32_t log_subtree = log_hashes_in_task(hash);
  const uint32_t log_stop = traits_of(hash).is_slow ? 0 : 4;
  for (uint32_t log_nodes = heap.log_rows - 1; log_nodes > 0;) {
    const uint32_t log_tasks = log_nodes - std::min(log_nodes, log_subtree);
    const uint32_t log_left = log_tasks == 0 ? 0 : log_stop;
    parallel_for(size_t{1} << log_tasks, [&](size_t task, size_t /*worker*/) {
      const size_t node = (size_t{1} << log_tasks) + task;
      for (uint32_t level = log_nodes - log_tasks; level > log_left; --level) {
        HWY_DYNAMIC_DISPATCH(hash_parents)
        (hash, heap.block(level, node), heap.block(level - 1, node));
      }
    });
    log_nodes = log_tasks + log_left;
  }
  std::vector<Digest> roots(size_t{1} << log_roots);
  for (size_t i = 0; i < roots.size(); ++i) {
    for (size_t k = 0; k < kDigestWords; ++k) roots[i][k] = heap.column(k)[roots.size() + i];
  }
  return roots;
}

uint64_t CpuOps::grind(const GrindJob& job) {
  const uint32_t chunk = 1U << log_hashes_in_task(job.hash);
  const uint64_t end = job.nonce_at(job.end_index);
  std::atomic<uint64_t> next{job.first_index};
  std::atomic<uint64_t> best{end};
  // Chunks start in ascending order, and all that start are finished, so none below `best` is
  // missed.
  parallel_for(n_workers(), [&](size_t /*task*/, size_t /*worker*/) {
    for (uint64_t first = 0; (first = job.nonce_at(next.fetch_add(chunk))) < best.load();) {
      const auto begin = static_cast<uint32_t>(first);
      const uint32_t low = HWY_DYNAMIC_DISPATCH(find_nonce)(job, static_cast<uint32_t>(first >> 32),
                                                            begin, begin + chunk);
      if (low == begin + chunk) continue;
      const uint64_t nonce = first + (low - begin);
      for (uint64_t seen = best.load(); nonce < seen && !best.compare_exchange_weak(seen, nonce);) {
      }
    }
  });
  return best < end ? best.load() : GrindJob::kNoNonce;
}

}  // namespace gyre::cpu
#endif
