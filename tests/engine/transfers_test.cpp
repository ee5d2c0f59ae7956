
#include <bit>

#include "gyre/comm/groups.hpp"
#include "gyre/shard/rank.hpp"
#include "tests/engine/every_backend.hpp"

namespace gyre::test {

GYRE_INSTANTIATE(EveryBackend, testing::ValuesIn(all_backends()));

namespace {

struct Form {
  Layout layout = Layout::kColumnMajor;
  RowOrder order = RowOrder::kStored;
  Memory memory = Memory::kHost;
  size_t gap = 0;  // After each column, or each row.
  bool is_pinned = false;
};

std::string label(const Form& form) {
  return fmt::format("{}-major, {} order, {} memory, gaps of {}",
                     form.layout == Layout::kRowMajor ? "row" : "column",
                     form.order == RowOrder::kStored ? "stored" : "execution",
                     form.memory == Memory::kGpu ? "GPU"
                     : form.is_pinned            ? "pinned"
                                                 : "host",
                     form.gap);
}

std::vector<Form> forms_for(const Ops& ops) {
  std::vector<Form> forms;
  for (const Layout layout : {Layout::kColumnMajor, Layout::kRowMajor}) {
    for (const RowOrder order : {RowOrder::kExecution, RowOrder::kStored}) {
      for (const size_t gap : {0, 3}) {
        forms.push_back({layout, order, Memory::kHost, gap});
        if (ops.memory_kind() != Memory::kGpu) continue;
        forms.push_back({layout, order, Memory::kGpu, gap});
        forms.push_back({layout, order, Memory::kHost, gap, true});
      }
    }
  }
  return forms;
}

// Columns in stored order, as a caller might hold them. The gaps hold no field elements.
class Trace {
 public:
  Trace(Ops& ops, const Columns& columns, const Form& form)
      : view_{nullptr, columns[0].size(), columns.size(), form.layout, 0, form.order, form.memory} {
    const bool by_column = form.layout == Layout::kColumnMajor;
    const size_t stride = (by_column ? view_.n_rows : view_.n_columns) + form.gap;
    words_.assign(std::bit_ceil(stride * (by_column ? view_.n_columns : view_.n_rows)), ~0U);
    const std::vector<uint32_t> execution = reference::execution_rows(floor_log2(view_.n_rows));
    for (size_t column = 0; column < view_.n_columns; ++column) {
      for (size_t stored = 0; stored < view_.n_rows; ++stored) {
        const size_t row = form.order == RowOrder::kStored ? stored : execution[stored];
        words_[by_column ? column * stride + row : row * stride + column] = columns[column][stored];
      }
    }
    if (form.memory == Memory::kGpu) on_device_ = upload(ops, {words_});
    view_.data = form.memory == Memory::kGpu ? on_device_.view().data : words_.data();
    if (form.is_pinned) {
      pinned_ = {ops.spill_pool(), words_.size()};
      std::ranges::copy(words_, pinned_.data());
      view_.data = pinned_.data();
    }
    view_.stride = form.gap == 0 ? 0 : stride;
  }

  // So that a copy which is still to come would show.
  ~Trace() { std::fill_n(pinned_.data(), pinned_.size(), 0U); }

  const TraceView& view() const { return view_; }

 private:
  Column words_;
  Matrix on_device_;
  Buffer<uint32_t> pinned_;
  TraceView view_;
};

std::string import_error(Ops& ops, const TraceView& trace) {
  Matrix out(ops.pool(), trace.n_columns, floor_log2(trace.n_rows));
  return input_error(
      [&] { ops.import(trace, out.view(), [](uint32_t /*first*/, uint32_t /*count*/) {}, {}); });
}

TEST_P(EveryBackend, ImportsEveryFormOfTrace) {
  for (const auto& [n_columns, log_rows] :
       {std::pair{1U, 1U}, {3, 2}, {5, 4}, {33, 5}, {70, 6}, {2, 9}, {23, 10}, {5, 11}, {3, 15}}) {
    const Columns columns = random_.columns(n_columns, log_rows);
    for (const Form& form : forms_for(ops())) {
      Matrix out(ops().pool(), n_columns, log_rows);
      ops().import(Trace(ops(), columns, form).view(), out.view(),
                   [](uint32_t /*first*/, uint32_t /*count*/) {}, {});
      ASSERT_TRUE(holds(ops(), out.view(), columns)) << label(form);
    }
  }
}

// A callback of an import, which downloads the columns that it is told of.
auto appending_to(Columns& announced, Ops& ops, ConstMatrixView out) {
  return [&announced, &ops, out](uint32_t first, uint32_t count) {
    std::ranges::move(download(ops, out.columns(first, count)), std::back_inserter(announced));
  };
}

TEST_P(EveryBackend, ImportsLooseColumnsOfEveryWidthAndAnnouncesEach) {
  for (const uint32_t log_rows : {1, 6, 13}) {
    Columns expected = random_.columns(33, log_rows);
    for (uint32_t n_bits = 0; n_bits < 32; ++n_bits) {
      for (uint32_t& value : expected[n_bits]) value &= (1U << n_bits) - 1;
    }
    expected[9].back() = expected[32].front() = 0;
    Columns loose = expected;
    loose[9].back() = loose[32].front() = M31::kModulus;
    Matrix out(ops().pool(), loose.size(), log_rows);
    Columns announced;
    const auto announce = appending_to(announced, ops(), out.view());
    EXPECT_TRUE(ops().import_loose(column_pointers(loose), out.view(), announce));
    EXPECT_TRUE(announced == expected) << log_rows;
    loose[20].back() = M31::kModulus + 1;
    EXPECT_FALSE(ops().import_loose(column_pointers(loose), out.view(), announce));
  }
}

TEST_P(EveryBackend, ImportsFromTheHostThroughBoundedMemory) {
  constexpr size_t kBatchBytes = 16 << 10;
  ops().limit_scratch(kBatchBytes);
  const Columns columns = random_.columns(40, 10);
  for (const Form& form : forms_for(ops())) {
    const Trace trace(ops(), columns, form);
    Matrix out(ops().pool(), columns.size(), 10);
    ops().pool().restart_peak();
    ops().import(trace.view(), out.view(), [](uint32_t /*first*/, uint32_t /*count*/) {}, {});
    const MemoryStats stats = ops().pool().stats();
    EXPECT_LE(stats.peak_bytes - stats.live_bytes, 2 * kBatchBytes) << label(form);
    ASSERT_TRUE(holds(ops(), out.view(), columns)) << label(form);
  }
}

TEST_P(EveryBackend, AnnouncesEachImportedColumnOnceItCanBeRead) {
  const Columns columns = random_.columns(23, 10);
  for (const Form& form : forms_for(ops())) {
    Matrix out(ops().pool(), columns.size(), 10);
    Columns announced;
    ops().import(Trace(ops(), columns, form).view(), out.view(),
                 appending_to(announced, ops(), out.view()), {});
    ASSERT_TRUE(announced == columns) << label(form);
  }
}

TEST_P(EveryBackend, RefusesAnUnreducedValueByItsRowAndColumn) {
  constexpr uint32_t kStoredRow = 701;
  Columns columns = random_.columns(23, 10);
  for (const uint32_t value : {M31::kModulus, M31::kModulus + 1, ~0U}) {
    columns[17][kStoredRow] = value;
    for (const Form& form : forms_for(ops())) {
      const uint32_t row =
          form.order == RowOrder::kStored ? kStoredRow : reference::execution_rows(10)[kStoredRow];
      ASSERT_EQ(
          import_error(ops(), Trace(ops(), columns, form).view()),
          fmt::format("the value in row {} of column 17 is not below the modulus 2147483647", row))
          << label(form);
    }
  }
  EXPECT_EQ(ops().pool().stats().live_bytes, 0U);
}

// Runs of 37 words start and end anywhere in a cache line.
TEST_P(EveryBackend, RefusesAnUnreducedValueInAnyCell) {
  Columns columns = random_.columns(37, 1);
  for (Column& column : columns) {
    for (uint32_t& cell : column) {
      const uint32_t reduced = std::exchange(cell, M31::kModulus);
      for (const Form& form : forms_for(ops())) {
        ASSERT_NE(import_error(ops(), Trace(ops(), columns, form).view()).find("not below"),
                  std::string::npos)
            << label(form);
      }
      cell = reduced;
    }
  }
}

TEST_P(EveryBackend, RefusesATraceInTheWrongMemory) {
  const Columns columns = random_.columns(2, 4);
  for (const Form& form : forms_for(ops())) {
    const Trace trace(ops(), columns, form);
    TraceView view = trace.view();
    view.memory = form.memory == Memory::kHost ? Memory::kGpu : Memory::kHost;
    EXPECT_NE(import_error(ops(), view).find(" memory, but "), std::string::npos) << label(form);
  }
}

TEST_P(EveryBackend, BorrowsOnlyStoredColumnsInItsOwnMemory) {
  const Columns columns = random_.columns(3, 6);
  for (Form form : forms_for(ops())) {
    form.gap *= 4;
    const Trace trace(ops(), columns, form);
    const std::optional<ConstMatrixView> borrowed = ops().borrow(trace.view(), Field::kM31);
    ASSERT_EQ(borrowed.has_value(), form.layout == Layout::kColumnMajor &&
                                        form.order == RowOrder::kStored &&
                                        form.memory == ops().memory_kind())
        << label(form);
    if (!borrowed) continue;
    EXPECT_EQ(borrowed->data, trace.view().data);
    EXPECT_TRUE(holds(ops(), *borrowed, columns)) << label(form);
  }
}

TEST_P(EveryBackend, ChecksWhatItBorrowsUnlessToldNotTo) {
  Columns columns = random_.columns(3, 6);
  columns[2][63] = M31::kModulus;
  const Trace trace(ops(), columns, {.memory = ops().memory_kind()});
  TraceView view = trace.view();
  EXPECT_EQ(input_error([&] { ops().borrow(view, Field::kM31); }),
            "the value in row 63 of column 2 is not below the modulus 2147483647");
  view.known_canonical = true;
  EXPECT_TRUE(ops().borrow(view, Field::kM31).has_value());
}

TEST_P(EveryBackend, DownloadsABlockOfSomeColumns) {
  const Columns columns = random_.columns(7, 12);
  const Matrix matrix = upload(ops(), columns);
  for (const uint32_t log_block : {0, 3, 8, 11}) {
    Column expected;
    for (size_t i = 2; i < 7; ++i) {
      for (size_t row = 1U << log_block; row < 2U << log_block; ++row)
        expected.push_back(columns[i][row]);
    }
    EXPECT_EQ(ops().download(matrix.view().columns(2, 5).block(log_block, 1)), expected);
  }
}

// The most runs outgrow a GPU's first staging memory.
TEST_P(EveryBackend, GathersRunsOfWords) {
  const Columns columns = random_.columns(21, 8);
  const Matrix matrix = upload(ops(), columns);
  for (const size_t n_runs : {0, 1, 33, 40000}) {
    std::vector<WordRun> runs;
    Column expected;
    for (size_t i = 0; i < n_runs; ++i) {
      const uint32_t row = random_.below(256);
      runs.push_back({matrix.view().data + row, matrix.view().stride, random_.below(22)});
      for (size_t k = 0; k < runs.back().count; ++k) expected.push_back(columns[k][row]);
    }
    EXPECT_EQ(ops().gather(runs), expected);
  }
}

// The widths give a GPU's runs from the fewest threads to the most.
TEST_P(EveryBackend, GathersReversedBlocksAndPaths) {
  for (const uint32_t width : {1, 21, 500}) {
    const Columns columns = random_.columns(width, 6);
    const Matrix matrix = upload(ops(), columns);
    const ConstMatrixView view = matrix.view();
    const std::vector<WordRun> runs{
        {view.data + 16, view.stride, width, RowWalk::reversed_block(3)},
        {view.data, view.stride, width, RowWalk::path_from(32 + 22)},
        {view.data, view.stride, width, RowWalk::path_from(1)},
        {view.data + 5, view.stride, width}};
    Column expected;
    for (const size_t row : {16, 20, 18, 22, 17, 21, 19, 23, 32 + 6, 16 + 14, 8 + 2, 4, 2 + 1, 5}) {
      for (const Column& column : columns) expected.push_back(column[row]);
    }
    EXPECT_EQ(ops().gather(runs), expected) << width;
  }
}

TEST_P(EveryBackend, PoolKeepsToItsBudgetAndCountsWhatItGives) {
  Backend backend = GetParam();
  backend.cpu.budget_bytes = backend.gpu.budget_bytes = 1000;
  const std::unique_ptr<Ops> ops = make_ops(backend);
  MemoryPool& pool = ops->pool();
  const Buffer<char> kept(pool, 600);
  EXPECT_EQ(message_of(ErrorCode::kOutOfMemory, [&] { const Buffer<char> too_large(pool, 401); }),
            "out of memory: wanted 401 bytes, with 400 free of the 1000 allowed");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(Buffer<char>(pool, 400).data()) % 64, 0U);
  pool.trim();
  EXPECT_EQ(pool.stats().live_bytes, 600U);
  EXPECT_EQ(pool.stats().peak_bytes, 1000U);
  EXPECT_EQ(pool.stats().n_allocations, 2U);
  pool.restart_peak();
  EXPECT_EQ(pool.stats().peak_bytes, 600U);
}

TEST_P(EveryBackend, StopwatchGivesAnIntervalBetweenEachTwoMarks) {
  const std::unique_ptr<Stopwatch> stopwatch = ops().make_stopwatch();
  for (int i = 0; i < 3; ++i) {
    stopwatch->mark();
    upload(ops(), random_.columns(1, 10));
  }
  const std::vector<double> intervals = stopwatch->take_intervals();
  ASSERT_EQ(intervals.size(), 2U);
  EXPECT_GT(intervals[0] + intervals[1], 0);
  EXPECT_TRUE(stopwatch->take_intervals().empty());
}

TEST_P(EveryBackend, ARankTimesEachOccurrenceOfAStageAndTheUploadsWithinIt) {
  SoloGroup group;
  shard::Rank rank(ops(), group);
  const std::vector<uint32_t> words(1024);
  const Buffer<uint32_t> out(ops().pool(), words.size());
  const auto import = [&] {
    ops().import({.data = words.data(), .n_rows = words.size(), .n_columns = 1},
                 {out.data(), words.size(), 1, 10}, [](uint32_t, uint32_t) {}, {});
  };
  import();  // Before the first stage, so it is not timed.
  rank.begin_stage(Stage::kTree);
  rank.begin_stage(Stage::kFri);
  rank.begin_stage(Stage::kTree);
  import();
  const std::vector<StreamSpan> spans = rank.finish_stages();
  ASSERT_GE(spans.size(), 3U);
  const StreamSpan& last = spans[2];
  EXPECT_EQ(spans[0].name + ' ' + spans[1].name + ' ' + last.name, "tree fri tree");
  EXPECT_EQ(last.begin_ms, spans[0].ms + spans[1].ms);
  EXPECT_GT(last.ms, 0);
  EXPECT_EQ(spans.size() > 3, ops().memory_kind() == Memory::kGpu);
  constexpr double kClockErrorMs = 0.01;
  double end_ms = last.begin_ms;
  for (const StreamSpan& upload : std::span(spans).subspan(3)) {
    EXPECT_EQ(upload.stream, "copy");
    EXPECT_GT(upload.ms, 0);
    EXPECT_GE(upload.begin_ms + kClockErrorMs, end_ms);
    end_ms = upload.begin_ms + upload.ms;
  }
  EXPECT_LE(end_ms, last.begin_ms + last.ms + kClockErrorMs);
  EXPECT_TRUE(rank.finish_stages().empty());
}

}  // namespace
}  // namespace gyre::test
