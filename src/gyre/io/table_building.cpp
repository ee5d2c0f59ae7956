#include "gyre/io/table_building.hpp"

#include <sys/mman.h>

#include <bit>
#include <memory>
#include <new>

#include "gyre/base/fail.hpp"

namespace gyre::io {
namespace {

// With small pages, first touching the table takes longer than converting its values. This is
// only advice, so a refusal does not matter.
void prefer_huge_pages(void* begin, size_t size_bytes) {
  constexpr size_t kHugePageBytes = size_t{2} << 20;
  if (std::align(kHugePageBytes, kHugePageBytes, begin, size_bytes) != nullptr) {
    ::madvise(begin, size_bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  }
}

}  // namespace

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
