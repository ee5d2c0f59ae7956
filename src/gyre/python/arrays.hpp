#pragma once

// From Python's arrays to traces, by the rules of a .npy file. None of it needs the GIL.

#include <nanobind/ndarray.h>

#include <variant>

#include "gyre/io/table_file.hpp"
#include "gyre/math/field.hpp"
#include "gyre/python/bindings.hpp"
#include "gyre/python/devices.hpp"

namespace gyre::python {

struct Array {
  nb::ndarray<nb::ro> values;
  // Null for host memory. Otherwise this device's stream waits until the values are written.
  std::shared_ptr<SharedDevice> gpu;
};

using NamedArrays = std::vector<std::pair<std::string, Array>>;
// A whole table, or its columns.
using TableArrays = std::variant<Array, NamedArrays>;

// The array where it lies, if it has the schema's shape, 32-bit items, and no gaps within either
// its rows or its columns. A prover checks values as it uploads them, and so need not have that
// done.
std::optional<TraceView> borrow(const Array& array, const io::TableSchema& schema, Field field,
                                bool checks_values);

io::HostTable convert(const TableArrays& arrays, const std::string& origin,
                      const io::TableSchema& schema);

}  // namespace gyre::python
