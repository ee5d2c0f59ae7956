#pragma once

#include <string_view>

#include "gyre/io/table_file.hpp"

namespace gyre::io {

// NumPy's ZIP archive of arrays: one for each column, named after it, or one for the whole table.
HostTable parse_npz(std::string_view bytes, std::string_view origin, const TableSchema& schema);

}  // namespace gyre::io
