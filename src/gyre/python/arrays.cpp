#include "gyre/python/arrays.hpp"

#include <fmt/core.h>

#include <cstring>

#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/api/buffers.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/io/table_formats.hpp"
#include "gyre/runtime/devices/devices.hpp"
#include "gyre/runtime/ranks.hpp"

namespace gyre::python {
namespace {

using Values = nb::ndarray<nb::ro>;

// As NumPy spells it.
std::string type_of(const Values& values) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(values.dtype().code);
  const char* kind = code == Code::Int    ? "i"
                     : code == Code::UInt ? "u"
                     : code == Code::Bool ? "b"
                                          : "f";
  return fmt::format("{}{}", kind, values.itemsize());
}

// An array of one or two dimensions as a matrix, with steps in items. They may be negative.
struct Grid {
  size_t n_rows;
  size_t n_columns;
  int64_t row_step;
  int64_t column_step;

  // A library may give any stride to a dimension of one item.
  explicit Grid(const Values& values)
      : n_rows(values.shape(0)),
        n_columns(values.ndim() == 1 ? 1 : values.shape(1)),
        row_step(n_rows == 1 ? 1 : values.stride(0)),
        column_step(n_columns == 1 ? row_step * static_cast<int64_t>(n_rows) : values.stride(1)) {}

  bool has_whole_columns() const {
    return row_step == 1 && std::cmp_greater_equal(column_step, n_rows);
  }
  bool has_whole_rows() const {
    return column_step == 1 && std::cmp_greater_equal(row_step, n_columns);
  }
  size_t stride() const { return has_whole_columns() ? column_step : row_step; }
  bool has_no_gaps() const {
    return has_whole_columns() ? stride() == n_rows : has_whole_rows() && stride() == n_columns;
  }
  int64_t offset(size_t row, size_t column) const {
    return static_cast<int64_t>(row) * row_step + static_cast<int64_t>(column) * column_step;
  }
};

struct HostItems {
  const char* first;  // Row 0 of column 0.
  std::shared_ptr<const void> owner;
};

HostItems download(const Array& array, const Grid& grid) {
  const size_t row = grid.n_rows - 1;
  const size_t column = grid.n_columns - 1;
  const auto corners = {int64_t{0}, grid.offset(row, 0), grid.offset(0, column),
                        grid.offset(row, column)};
  const int64_t lowest = std::min(corners);
  const int64_t highest = std::max(corners);
  const auto item_bytes = static_cast<int64_t>(array.values.itemsize());
  const auto n_bytes = static_cast<size_t>((highest - lowest + 1) * item_bytes);
  return array.gpu->use([&](const Device& device) -> HostItems {
    const std::shared_ptr<uint32_t[]> pinned = allocate_pinned(device, (n_bytes + 3) / 4);
    gpu::Driver& driver = runtime::as_gpu(state_of(device).ops())->driver();
    const void* first = array.values.data();
    driver.copy(pinned.get(), static_cast<const char*>(first) + lowest * item_bytes, n_bytes,
                gpu::Driver::Stream::kCompute);
    driver.synchronize(gpu::Driver::Stream::kCompute);
    return {reinterpret_cast<const char*>(pinned.get()) - lowest * item_bytes, pinned};
  });
}

// Column after column.
HostItems without_gaps(const HostItems& items, const Grid& grid, size_t item_bytes,
                       const std::string& origin) {
  const std::shared_ptr<char[]> packed =
      io::allocate_bytes(grid.n_rows * grid.n_columns * item_bytes, origin);
  char* out = packed.get();
  for (size_t column = 0; column < grid.n_columns; ++column) {
    for (size_t row = 0; row < grid.n_rows; ++row, out += item_bytes) {
      std::memcpy(out, items.first + grid.offset(row, column) * static_cast<int64_t>(item_bytes),
                  item_bytes);
    }
  }
  return {packed.get(), packed};
}

io::HostTable convert_array(const Array& array, const std::string& origin,
                            const io::TableSchema& schema) {
  const Values& values = array.values;
  if (values.ndim() == 0) fail_input("{} is one number; expected an array of rows", origin);
  io::NpyHeader header{.fields = {{.type = type_of(values)}},
                       .item_bytes = values.itemsize(),
                       .shape = {values.shape_ptr(), values.shape_ptr() + values.ndim()}};
  HostItems items{static_cast<const char*>(values.data())};
  // The reader refuses any other shape, or finds it empty, before it looks at an item.
  if (values.ndim() <= 2 && values.size() > 0) {
    const Grid grid(values);
    if (array.gpu) items = download(array, grid);
    header.is_column_major = grid.has_whole_columns() || !grid.has_no_gaps();
    if (!grid.has_no_gaps()) items = without_gaps(items, grid, header.item_bytes, origin);
  }
  return io::read_array(io::ByteSource({items.first, values.nbytes()}), header, origin, schema);
}

bool is_canonical(const Array& array, const TraceView& view, Field field) {
  try {
    if (array.gpu) {
      array.gpu->use(
          [&](const Device& device) { state_of(device).ops().require_readable(view, field); });
    } else {
      require_canonical(view, field);
    }
    return true;
  } catch (const Error& error) {
    if (!is_bad_input(error)) throw;
    return false;
  }
}

}  // namespace

std::optional<TraceView> borrow(const Array& array, const io::TableSchema& schema, Field field,
                                bool checks_values) {
  const Values& values = array.values;
  const bool is_signed = values.dtype() == nb::dtype<int32_t>();
  if ((!is_signed && values.dtype() != nb::dtype<uint32_t>()) || values.ndim() == 0 ||
      values.ndim() > 2 || reinterpret_cast<uintptr_t>(values.data()) % sizeof(uint32_t) != 0) {
    return std::nullopt;
  }
  const Grid grid(values);
  if (!schema.allows_height(grid.n_rows) || grid.n_columns != schema.columns.size() ||
      !(grid.has_whole_columns() || grid.has_whole_rows())) {
    return std::nullopt;
  }
  TraceView view{.data = static_cast<const uint32_t*>(values.data()),
                 .n_rows = grid.n_rows,
                 .n_columns = grid.n_columns,
                 .layout = grid.has_whole_columns() ? Layout::kColumnMajor : Layout::kRowMajor,
                 .stride = grid.stride(),
                 .memory = array.gpu ? Memory::kGpu : Memory::kHost};
  // A prover has other streams than the one that waits.
  if (array.gpu) array.gpu->use([](const Device& device) { state_of(device).ops().wait(); });
  // A negative number stands for its residue, which takes a copy.
  if (!is_signed && !checks_values) return view;
  if (!is_canonical(array, view, field)) return std::nullopt;
  view.known_canonical = true;
  return view;
}

io::HostTable convert(const TableArrays& arrays, const std::string& origin,
                      const io::TableSchema& schema) {
  if (const auto* whole = std::get_if<Array>(&arrays)) return convert_array(*whole, origin, schema);
  const auto& columns = std::get<NamedArrays>(arrays);
  const std::vector<std::string_view> names =
      map_vector(columns, [](const auto& column) { return std::string_view(column.first); });
  const auto read = [&](size_t index, const io::TableSchema& column) {
    return convert_array(columns[index].second, fmt::format("{}[{}]", origin, quote(names[index])),
                         column);
  };
  return io::join_columns(names, read, origin, "it", schema);
}

}  // namespace gyre::python
