#pragma once

#include <string_view>

#include "gyre/io/byte_source.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::io {

// A plain array has no names, so it must have exactly the schema's columns, in the schema's order.
// A structured array's fields are matched by name.
HostTable read_npy(const ByteSource& source, std::string_view origin, const TableSchema& schema);

inline HostTable parse_npy(std::string_view bytes, std::string_view origin,
                           const TableSchema& schema) {
  return read_npy(ByteSource(bytes), origin, schema);
}

}  // namespace gyre::io
