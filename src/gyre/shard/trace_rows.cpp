#include "gyre/shard/trace_rows.hpp"

#include <algorithm>
#include <memory>

#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/hal/memory.hpp"
#include "gyre/shard/blocks.hpp"

namespace gyre::shard {
namespace {

// `count` runs of `length` rows, `step` apart.
struct RowRuns {
  size_t first = 0;
  size_t length = 0;
  size_t count = 0;
  size_t step = 0;
};

// Rows of a trace, and their places in a shorter one.
struct Pick {
  RowRuns from;
  RowRuns to;
};

TraceView columns_of(TraceView trace, size_t first, size_t count) {
  trace.stride = runs_of(trace).stride;
  trace.data += first * (trace.layout == Layout::kColumnMajor ? trace.stride : 1);
  trace.n_columns = count;
  return trace;
}

template <class Word>
RegionOf<Word> region_of(Word* data, const TraceView& trace, const RowRuns& rows) {
  const size_t stride = runs_of(trace).stride;
  if (trace.layout == Layout::kColumnMajor) {
    return {data + rows.first, rows.length, {rows.count, trace.n_columns}, {rows.step, stride}};
  }
  return {data + rows.first * stride,
          trace.n_columns,
          {rows.length, rows.count},
          {stride, rows.step * stride}};
}

// An import of a part of a trace would name a bad value by its place in that part, so after such a
// failure the whole trace is scanned for the message.
template <class Work>
void with_errors_of_whole(Rank& rank, const TraceView& trace, Field field, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInvalidInput) rank.ops().require_readable(trace, field);
    throw;
  }
}

// The picked rows become a trace of their own, in the same kind of memory.
void import_batch(Rank& rank, const TraceView& trace, std::span<const Pick> picks, MatrixView out,
                  Import how) {
  const bool is_on_device = trace.memory == rank.ops().memory_kind();
  const size_t n_words = out.n_columns * out.n_rows();
  const Buffer<uint32_t> on_device(rank.ops().pool(), is_on_device ? n_words : 0);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would first write zeros.
  const auto on_host = std::make_unique_for_overwrite<uint32_t[]>(is_on_device ? 0 : n_words);
  uint32_t* words = is_on_device ? on_device.data() : on_host.get();

  TraceView picked = trace;
  picked.data = words;
  picked.n_rows = out.n_rows();
  picked.stride = 0;
  std::vector<RegionCopy> copies;
  for (const auto& [from, to] : picks) {
    copies.push_back({region_of(trace.data, trace, from), region_of(words, picked, to)});
  }
  if (is_on_device) {
    rank.ops().copy(copies);
  } else if (rank.strategy().reads_traces) {
    copy_on_host(copies);
  }
  rank.ops().import(
      picked, out, [](uint32_t, uint32_t) {}, how);
}

void import_picked(Rank& rank, const TraceView& trace, std::span<const Pick> picks, MatrixView out,
                   Import how) {
  TraceView unscanned = trace;
  unscanned.known_canonical = true;
  rank.ops().require_readable(unscanned, how.field);
  const size_t batch = columns_in_batch(rank, out.log_rows + 2);
  with_errors_of_whole(rank, trace, how.field, [&] {
    rank.for_each_batch(trace.n_columns, batch, [&](size_t first, size_t count) {
      import_batch(rank, columns_of(trace, first, count), picks, out.columns(first, count), how);
    });
  });
}

}  // namespace

uint32_t log_rows_of(std::span<const TraceView> ranges, Field field) {
  for (const TraceView& range : ranges) require_well_formed(range, field, /*is_table=*/false);
  return floor_log2(ranges.front().n_rows);
}

size_t n_columns_of(std::span<const TraceView> ranges) {
  size_t count = 0;
  for (const TraceView& range : ranges) count += range.n_columns;
  return count;
}

void import_columns(Rank& rank, std::span<const TraceView> ranges, size_t first_column,
                    MatrixView out, Import how, const Ops::ColumnsReady& ready) {
  size_t done = 0;
  for (const TraceView& range : ranges) {
    const size_t skipped = std::min(first_column, range.n_columns);
    const size_t count = std::min(range.n_columns - skipped, out.n_columns - done);
    first_column -= skipped;
    if (count == 0) continue;
    const auto tell = [&](uint32_t first, uint32_t n_ready) {
      rank.check_stop();
      if (ready) ready(static_cast<uint32_t>(done + first), n_ready);
    };
    with_errors_of_whole(rank, range, how.field, [&] {
      rank.ops().import(columns_of(range, skipped, count), out.columns(done, count), tell, how);
    });
    done += count;
  }
}

// In execution order a block has two rows of every 2^(log_count + 1): an even one and its mirror
// image. Taken in turn they are the block's own execution order.
void import_block(Rank& rank, std::span<const TraceView> ranges, Block block, MatrixView out) {
  const size_t n_rows = out.n_rows();
  const size_t period = size_t{2} << block.log_count;
  const size_t even = size_t{2} * reverse_bits(block.index, block.log_count);
  const std::vector<Pick> stored{{{block.index * n_rows, n_rows, 1}, {0, n_rows, 1}}};
  const std::vector<Pick> executed{
      {{even, 1, n_rows / 2, period}, {0, 1, n_rows / 2, 2}},
      {{period - 1 - even, 1, n_rows / 2, period}, {1, 1, n_rows / 2, 2}}};
  size_t first = 0;
  for (const TraceView& range : ranges) {
    import_picked(rank, range, range.order == RowOrder::kStored ? stored : executed,
                  out.columns(first, range.n_columns), {});
    first += range.n_columns;
  }
}

void import_pages(Rank& rank, std::span<const TraceView> ranges, Pages out) {
  const Import how{Field::kBabyBear};
  if (!out.paging.is_split()) return import_columns(rank, ranges, 0, out.local, how);
  const size_t page = size_t{1} << out.paging.log_page;
  const size_t n_pages = out.local.n_rows() / page;
  const Pick pick{{rank.index() * page, page, n_pages, page * rank.n_ranks()},
                  {0, page, n_pages, page}};
  size_t first = 0;
  for (const TraceView& range : ranges) {
    import_picked(rank, range, {&pick, 1}, out.local.columns(first, range.n_columns), how);
    first += range.n_columns;
  }
}

}  // namespace gyre::shard
