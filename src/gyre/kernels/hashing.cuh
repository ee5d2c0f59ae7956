#pragma once

// The bodies of the hashing kernels, for any row hasher. Each thread computes one hash.

#include "gyre/kernels/hashing.hpp"
#include "gyre/kernels/kernel.hpp"
#include "gyre/math/row_order.hpp"

namespace gyre::kernels {

template <int Count>
GYRE_DEVICE void store_row(const uint32_t (&words)[Count], MatrixView out, uint32_t row) {
  GYRE_UNROLL
  for (int i = 0; i < Count; ++i) out.column(i)[row] = words[i];
}

template <class Hasher>
GYRE_DEVICE void hash_rows(const RowPass& pass) {
  const auto row = static_cast<uint32_t>(global_index());
  if (row >= pass.out.n_rows()) return;
  Hasher hasher(pass.reduces);
  if (pass.resumed.n_columns != 0) {
    const uint32_t source = lifted_row(row, pass.out.log_rows - pass.resumed.log_rows);
    GYRE_UNROLL
    for (int i = 0; i < Hasher::kStateWords; ++i) hasher.state[i] = pass.resumed.column(i)[source];
  }

  uint32_t block[16];
  GYRE_UNROLL
  for (uint32_t i = 0; i < 16; ++i) {
    const uint32_t source = lifted_row(row, pass.log_gaps[i]) << pass.log_spacing;
    block[i] = i < pass.n_columns ? load_read_only(pass.first_block[i] + source) : 0;
  }
  for (uint32_t done = 16; done < pass.n_columns; done += 16) {
    // Loading first hides the wait behind the block before.
    uint32_t next[16];
    const uint32_t* const* columns = pass.rest + (done - 16);
    GYRE_UNROLL
    for (uint32_t i = 0; i < 16; ++i) {
      next[i] = done + i < pass.n_columns ? load_read_only(columns[i] + row) : 0;
    }
    hasher.absorb(block, pass.n_earlier_columns + done);
    GYRE_UNROLL
    for (int i = 0; i < 16; ++i) block[i] = next[i];
  }

  const uint32_t n_words = pass.n_earlier_columns + pass.n_columns;
  if (pass.is_last) {
    uint32_t digest[8];
    hasher.finish(block, n_words, digest);
    store_row(digest, pass.out, row);
  } else {
    hasher.absorb(block, n_words);
    store_row(hasher.state, pass.out, row);
  }
}

template <class Hasher>
GYRE_DEVICE void hash_parent(const LayerArgs& args, uint32_t row, bool of_twins) {
  uint32_t block[16];
  GYRE_UNROLL
  for (int i = 0; i < 8; ++i) {
    uint32_t pair[2];
    if (of_twins) {
      pair[0] = pair[1] = args.children.column(i)[row];
    } else {
      load_words<2>(pair, args.children.column(i) + 2 * size_t{row});
    }
    block[i] = pair[0];
    block[i + 8] = pair[1];
  }
  uint32_t digest[8];
  Hasher(args.reduces).hash_pair(block, digest);
  store_row(digest, args.out, row);
}

template <class Hasher>
GYRE_DEVICE void hash_layer(const LayerArgs& args) {
  const auto row = static_cast<uint32_t>(global_index());
  if (row >= args.out.n_rows()) return;
  hash_parent<Hasher>(args, row, args.children.log_rows == args.out.log_rows);
}

template <class Hasher>
GYRE_DEVICE void hash_subtrees(const SubtreeArgs& args) {
  const uint32_t top = (1U << (args.log_nodes - args.n_levels)) + block_index();
  for (uint32_t level = args.n_levels; level-- > 0;) {
    if (thread_index() < 1U << level) {
      hash_parent<Hasher>({args.heap, args.heap, args.reduces}, (top << level) + thread_index(),
                          false);
    }
    sync_block();
  }
  if (top != 1) return;
  for (uint32_t word = thread_index(); word < 8 * args.n_roots; word += block_size()) {
    args.roots[word] = args.heap.column(word % 8)[args.n_roots + word / 8];
  }
}

template <class Hasher>
GYRE_DEVICE void grind(const GrindArgs& args) {
  const uint64_t first = args.first + uint64_t{block_index()} * block_size() * args.n_turns;
  // A stale value only costs time.
  if (*static_cast<volatile uint64_t*>(args.best) < first) return;
  const auto high = static_cast<uint32_t>(first >> args.log_block);
  const uint32_t first_low = static_cast<uint32_t>(first) & ((1U << args.log_block) - 1);
  for (uint32_t i = thread_index(); i < block_size() * args.n_turns; i += block_size()) {
    if ((Hasher(args.reduces).try_nonce(args.seed, first_low + i, high) & args.mask) == 0) {
      atomic_min(args.best, first + i);
    }
  }
}

}  // namespace gyre::kernels
