#include "gyre/io/table_formats.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::io {
namespace {

std::string fold(std::string_view name) {
  std::string folded = lower_case(name);
  std::ranges::replace(folded, ' ', '_');
  return folded;
}

// With small pages, first touching the table takes longer than converting its values. This is
// only advice, so a refusal does not matter.
void prefer_huge_pages(void* begin, size_t size_bytes) {
  constexpr size_t kHugePageBytes = size_t{2} << 20;
  if (std::align(kHugePageBytes, kHugePageBytes, begin, size_bytes) != nullptr) {
    ::madvise(begin, size_bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  }
}

}  // namespace

ColumnNames::ColumnNames(const TableSchema& schema) : schema_(schema) {
  for (uint32_t i = 0; i < schema.columns.size(); ++i) {
    exact_.emplace(schema.columns[i], i);
    const auto [entry, is_new] = folded_.emplace(fold(schema.columns[i]), i);
    if (!is_new) entry->second = std::nullopt;
  }
}

std::optional<uint32_t> ColumnNames::find(std::string_view name) const {
  if (const auto exact = exact_.find(name); exact != exact_.end()) return exact->second;
  const auto folded = folded_.find(fold(name));
  return folded == folded_.end() ? std::nullopt : folded->second;
}

std::vector<std::optional<uint32_t>> ColumnNames::match(std::span<const std::string_view> names,
                                                        std::string_view place,
                                                        std::string_view holder) const {
  std::vector<std::optional<uint32_t>> columns(names.size());
  std::vector<std::optional<size_t>> name_of_column(schema_.columns.size());
  const auto assign = [&](size_t i) {
    const std::optional<uint32_t> column = find(names[i]);
    if (!column) {
      if (schema_.allow_other_columns) return;
      const std::string suggestion = suggest(names[i], schema_.columns);
      fail_input("{}, column {}: unknown column {}{}", place, i + 1, quote(names[i]),
                 suggestion.empty() ? "; expected " + listed() : suggestion);
    }
    if (const std::optional<size_t> earlier = name_of_column[*column]) {
      const bool yields = !exact_.contains(names[i]) && exact_.contains(names[*earlier]);
      if (schema_.allow_other_columns && yields) return;
      fail_input("{}, column {}: {} is a duplicate of column {}", place, i + 1, quote(names[i]),
                 *earlier + 1);
    }
    name_of_column[*column] = i;
    columns[i] = column;
  };
  // Exact names go first, so that in a shared file `A` is not taken for `a` beside it.
  for (const bool is_exact : {true, false}) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty() && exact_.contains(names[i]) == is_exact) assign(i);
    }
  }

  for (size_t column = 0; column < name_of_column.size(); ++column) {
    if (name_of_column[column]) continue;
    std::vector<std::string> others;
    for (size_t i = 0; i < names.size(); ++i) {
      if (!columns[i]) others.emplace_back(names[i]);
    }
    const std::string& name = schema_.columns[column];
    fail_input("{}: {} lacks the column {}{}", place, holder, quote(name), suggest(name, others));
  }
  return columns;
}

std::string ColumnNames::listed() const {
  constexpr size_t kMaxShown = 8;
  std::string names;
  for (size_t i = 0; i < std::min(schema_.columns.size(), kMaxShown); ++i) {
    names += (i == 0 ? "" : ", ") + quote(schema_.columns[i]);
  }
  return schema_.columns.size() > kMaxShown ? names + ", ..." : names;
}

HostTable join_columns(std::span<const std::string_view> names, const ReadColumn& read,
                       std::string_view origin, std::string_view holder,
                       const TableSchema& schema) {
  const std::vector<std::optional<uint32_t>> columns =
      ColumnNames(schema).match(names, origin, holder);
  HostTable table;
  std::optional<size_t> first;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<uint32_t> column = columns[i];
    if (!column) continue;
    const HostTable values = read(i, {.columns = schema.columns.subspan(*column, 1),
                                      .modulus = schema.modulus,
                                      .allow_no_rows = schema.allow_no_rows,
                                      .allow_any_height = schema.allow_any_height});
    if (!first) {
      first = i;
      table = allocate_table(values.n_rows(), schema.columns.size(), origin);
    }
    if (values.n_rows() != table.n_rows()) {
      fail_input("{}: the array {} has {}, but {} has {}", origin, quote(names[i]),
                 counted(values.n_rows(), "row"), quote(names[*first]), table.n_rows());
    }
    std::ranges::copy(values.column(0), table.column(*column).begin());
  }
  return table;
}

void fail_height(size_t n_rows, std::string_view origin, std::string_view note) {
  if (n_rows == 0) fail_input("{} has no rows of values", origin);
  fail_input("{} has {} rows, but a height must be a power of two; the nearest are {} and {}{}",
             origin, n_rows, std::bit_floor(n_rows), std::bit_ceil(n_rows), note);
}

HostTable allocate_table(size_t n_rows, size_t n_columns, std::string_view origin) {
  try {
    HostTable table(n_rows, n_columns);
    prefer_huge_pages(table.column(0).data(), n_rows * n_columns * sizeof(uint32_t));
    return table;
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, "{}: no memory for {} rows of {} columns", origin, n_rows,
         n_columns);
  }
}

std::unique_ptr<char[]> allocate_bytes(size_t n_bytes, std::string_view origin) {
  try {
    std::unique_ptr<char[]> bytes = std::make_unique_for_overwrite<char[]>(n_bytes);
    prefer_huge_pages(bytes.get(), n_bytes);
    return bytes;
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, "{}: no memory to read {} bytes", origin, n_bytes);
  }
}

void store_tile(const uint32_t* rows, const Tile& tile, HostTable& table) {
  for (size_t column = 0; column < tile.n_columns; ++column) {
    uint32_t* out = table.column(tile.first_column + column).data() + tile.first_row;
    for (size_t row = 0; row < tile.n_rows; ++row) out[row] = rows[row * tile.n_columns + column];
  }
}

}  // namespace gyre::io
