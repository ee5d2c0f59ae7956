#pragma once

#include <string_view>

#include "gyre/io/table_file.hpp"

namespace gyre::io {

// An array has no names, so it must have exactly the schema's columns, in the schema's order.
HostTable parse_npy(std::string_view bytes, std::string_view origin, const TableSchema& schema);

}  // namespace gyre::io
