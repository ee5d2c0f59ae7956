#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/transfers.hpp"
#include "gyre/math/m31.hpp"
#include "gyre/math/row_order.hpp"

namespace gyre::kernels {
namespace {

constexpr uint32_t kTileCells = 1U << kLogArrangedTile;

// A tile is 32 lines of 32 words. The odd stride keeps both directions free of bank conflicts.
GYRE_DEVICE uint32_t& tile_word(uint32_t line, uint32_t word) {
  return shared_words()[line * 33 + word];
}

GYRE_DEVICE uint32_t source_row(const ArrangeArgs& args, uint32_t row) {
  return args.reorders ? reorder_row(row, args.out.log_rows) : row;
}

GYRE_DEVICE uint32_t converted(const ArrangeArgs& args, uint32_t integer) {
  return args.converts ? BabyBear::from(integer).value : integer;
}

}  // namespace

GYRE_KERNEL(gyre_transfers_arrange_cells, kArrangeCells) {
  const size_t column = global_index() >> args.out.log_rows;
  if (column >= args.out.n_columns) return;
  const auto row = static_cast<uint32_t>(global_index() & (args.out.n_rows() - 1));
  args.out.column(column)[row] = converted(
      args, args.in[source_row(args, row) * args.row_stride + column * args.column_stride]);
}

GYRE_KERNEL(gyre_transfers_copy_columns, kCopyColumns) {
  const size_t column = 4 * global_index() >> args.out.log_rows;
  if (column >= args.out.n_columns) return;
  const size_t row = 4 * global_index() & (args.out.n_rows() - 1);
  BabyBear words[4];
  load_words<4>(words, args.in + column * args.column_stride + row);
  GYRE_UNROLL
  for (BabyBear& word : words) word.value = converted(args, word.value);
  store_words<4>(words, args.out.column(column) + row);
}

// Split a row's index into 4 top bits, middle bits and 5 low bits. Reordering reverses the middle
// bits, and complements them for odd rows. So the rows with middle m or ~m come from just the rows
// with the reverse of those.
GYRE_KERNEL(gyre_transfers_reorder_columns, kReorderColumns) {
  const uint32_t log_rows = args.out.log_rows;
  const uint32_t middle_mask = (1U << (log_rows - 9)) - 1;
  const uint32_t column = block_index() >> (log_rows - kLogArrangedTile);
  const uint32_t middle = block_index() & (middle_mask >> 1);
  const uint32_t source_middle = reverse_bits(middle, log_rows - 9);
  const auto row_of = [&](uint32_t cell, uint32_t base) {
    const uint32_t cell_middle = cell < kTileCells / 2 ? base : base ^ middle_mask;
    return (cell / 32 % 16) << (log_rows - 4) | cell_middle << 5 | cell % 32;
  };
  const uint32_t* in = args.in + column * args.column_stride;
  GYRE_UNROLL
  for (uint32_t first = 0; first < kTileCells; first += kReorderColumns.n_threads) {
    const uint32_t cell = first + thread_index();
    tile_word(cell / 32, cell % 32) = load_read_only(in + row_of(cell, source_middle));
  }
  sync_block();
  GYRE_UNROLL
  for (uint32_t first = 0; first < kTileCells; first += kReorderColumns.n_threads) {
    const uint32_t row = row_of(first + thread_index(), middle);
    const uint32_t source = reorder_row(row, log_rows);
    const uint32_t half = (source >> 5 & middle_mask) == source_middle ? 0 : 16;
    args.out.column(column)[row] = tile_word(half + (source >> (log_rows - 4)), source % 32);
  }
}

GYRE_KERNEL(gyre_transfers_transpose_rows, kTransposeRows) {
  const uint32_t n_across = (args.out.n_columns + 31) / 32;
  const uint32_t first_column = block_index() % n_across * 32;
  const uint32_t first_row = block_index() / n_across * 32;
  const uint32_t lane = thread_index() % 32;
  for (uint32_t line = thread_index() / 32; line < 32; line += block_size() / 32) {
    if (first_column + lane >= args.out.n_columns) break;
    tile_word(line, lane) = load_read_only(
        args.in + source_row(args, first_row + line) * args.row_stride + first_column + lane);
  }
  sync_block();
  for (uint32_t word = thread_index() / 32; word < 32; word += block_size() / 32) {
    if (first_column + word >= args.out.n_columns) break;
    args.out.column(first_column + word)[first_row + lane] = converted(args, tile_word(lane, word));
  }
}

GYRE_KERNEL(gyre_transfers_unpack, kUnpack) {
  const PackedRun run = args.runs[block_index()];
  const size_t first = args.first_cell + (size_t{block_index()} << args.log_run);
  uint32_t* cells = args.out.column(first >> args.out.log_rows) + (first & (args.out.n_rows() - 1));
  const uint32_t n_cells = 1U << args.log_run;
  const uint32_t n_words = run.n_words(n_cells);
  for (uint32_t i = thread_index(); i < n_words; i += block_size()) {
    uint32_t word = run.n_bits == 0 ? 0 : load_read_only(args.words + run.first_word + i);
    for (uint32_t cell = i; cell < n_cells; cell += n_words) {
      cells[cell] = M31::reduce_once(word & ((1U << run.n_bits) - 1)).value;
      word >>= run.n_bits;
    }
  }
}

GYRE_KERNEL(gyre_transfers_find_unreduced, kFindUnreduced) {
  const size_t index = global_index();
  const size_t run = index / args.length;
  if (run < args.n_runs && args.in[run * args.stride + index % args.length] >= args.modulus) {
    atomic_min(args.first, index);
  }
}

GYRE_KERNEL(gyre_transfers_clear, kClear) {
  if (global_index() < args.count) args.words[global_index()] = 0;
}

GYRE_KERNEL(gyre_transfers_gather, kGather) {
  const size_t index = global_index() >> args.log_item_threads;
  if (index >= args.n_items) return;
  const auto [run, destination] = args.items[index];
  const size_t n_words = run.n_words();
  const uint32_t n_threads = 1U << args.log_item_threads;
  for (size_t i = thread_index() & (n_threads - 1); i < n_words; i += n_threads) {
    const uint32_t* row = run.row(static_cast<uint32_t>(i / run.count));
    args.out[destination + i] = load_read_only(row + i % run.count * run.stride);
  }
}

}  // namespace gyre::kernels
