#include "gyre/air/traces/packed_trace.hpp"

#include "gyre/io/table_formats.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/npy_arrays.hpp"

namespace gyre {
namespace {

using io::Columns;
using io::kTestModulus;

constexpr size_t kRows = 4096;

// Every width from 0 to 31 bits, among enough flags to halve. The last column widens down its rows.
Columns narrow_columns() {
  Columns columns(80, std::vector<uint32_t>(kRows));
  for (size_t i = 0; i < columns.size(); ++i) {
    for (size_t row = 0; row < kRows; ++row) {
      const size_t n_bits = i < 32 ? i : i + 1 < columns.size() ? 1 : row / 150;
      columns[i][row] =
          static_cast<uint32_t>((row + i) * 2654435761U >> 5) % (1U << n_bits) % kTestModulus;
    }
  }
  return columns;
}

std::string npy_of(const Columns& columns, const char* type, bool is_column_major) {
  const size_t n_rows = columns[0].size();
  io::Array array{type, fmt::format("({}, {})", n_rows, columns.size()), {}, is_column_major};
  for (size_t i = 0; i < n_rows * columns.size(); ++i) {
    array.values.push_back(is_column_major ? columns[i / n_rows][i % n_rows]
                                           : columns[i % columns.size()][i / columns.size()]);
  }
  return io::encode(array);
}

struct Read {
  Columns columns;
  size_t n_packed_words = 0;
};

Read read(std::string_view bytes, size_t n_columns, PackedSizes sizes = {}) {
  std::vector<std::string> names;
  while (names.size() < n_columns) names.push_back(fmt::format("c{}", names.size()));
  PackedTrace packed(sizes);
  io::HostTable table = io::parse_npy(
      bytes, "t.npy",
      {.columns = names, .modulus = kTestModulus, .allow_any_height = true, .sink = &packed});
  if (packed.n_rows() == 0) return {io::columns_of(table)};
  const size_t n_words = packed.words().size();
  table = io::HostTable(packed.n_rows(), packed.n_columns());
  packed.drain_into(table.column(0).data(), table.n_rows());
  EXPECT_THROW(packed.words(), Error);
  return {io::columns_of(table), n_words};
}

TEST(PackedTrace, KeepsEveryCellOfEitherOrder) {
  const Columns columns = narrow_columns();
  for (const char* type : {"<u4", ">i8"}) {
    for (const bool is_column_major : {false, true}) {
      const Read found = read(npy_of(columns, type, is_column_major), columns.size());
      EXPECT_EQ(found.columns, columns) << type << is_column_major;
      EXPECT_GT(found.n_packed_words, 0);
    }
  }
}

TEST(PackedTrace, TakesRecordsByTheirNames) {
  std::string bytes = io::npy_start("[('c1', '|u1'), ('c0', '<u2')]", fmt::format("({},)", kRows));
  Columns columns(2);
  for (uint32_t row = 0; row < kRows; ++row) {
    bytes += io::little_endian(columns[1].emplace_back(row % 3), 1);
    bytes += io::little_endian(columns[0].emplace_back(row), 2);
  }
  const Read found = read(bytes, 2);
  EXPECT_EQ(found.columns, columns);
  EXPECT_GT(found.n_packed_words, 0);
}

TEST(PackedTrace, HasRoomForWideCellsThatTheSampleMissed) {
  Columns columns(3, std::vector<uint32_t>(16 * kRows, kTestModulus - 1));
  for (std::vector<uint32_t>& column : columns) std::fill_n(&column[4 * kRows], kRows, 0);
  const Read found = read(npy_of(columns, "<u4", true), columns.size());
  EXPECT_EQ(found.columns, columns);
  EXPECT_GT(found.n_packed_words, 45 * kRows);
}

TEST(PackedTrace, DeclinesWideAndUnevenTablesAndThoseOfOtherSizes) {
  const auto expect_plain = [](const Columns& columns, PackedSizes sizes = {}) {
    const Read found = read(npy_of(columns, "<u4", false), columns.size(), sizes);
    EXPECT_EQ(found.columns, columns);
    EXPECT_EQ(found.n_packed_words, 0);
  };
  expect_plain(Columns(2, std::vector<uint32_t>(kRows, 1 << 16)));
  expect_plain(Columns(2, std::vector<uint32_t>(kRows, 1)), {.least = 2 * kRows + 1});
  expect_plain(Columns(2, std::vector<uint32_t>(kRows, 1)), {.most = 2 * kRows - 1});
  expect_plain(Columns(2, std::vector<uint32_t>(kRows + 512, 1)));
  expect_plain(Columns(2, std::vector<uint32_t>(256, 1)));
}

TEST(PackedTrace, AValueOutOfRangeIsNamedWhetherOrNotItIsSampled) {
  for (const size_t row : {kRows / 4, kRows - 1}) {
    Columns columns(3, std::vector<uint32_t>(kRows, 1));
    columns[2][row] = kTestModulus;
    for (const bool is_column_major : {false, true}) {
      EXPECT_THAT(input_error([&] { read(npy_of(columns, "<u4", is_column_major), 3); }),
                  testing::StartsWith(fmt::format("t.npy, row {}, column 'c2'", row)));
    }
  }
}

}  // namespace
}  // namespace gyre
