#pragma once

#include <string_view>

#include "gyre/io/table_file.hpp"

namespace gyre::io {

// Takes CSV in all the forms that docs/reference/traces.md lists. Of several faults, it reports the first.
HostTable parse_csv(std::string_view bytes, std::string_view origin, const TableSchema& schema);
// The same, but a header that may be cut at a tab or at another separator is cut at the tab.
HostTable parse_tsv(std::string_view bytes, std::string_view origin, const TableSchema& schema);

}  // namespace gyre::io
