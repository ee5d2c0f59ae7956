#include "gyre/io/table_file.hpp"

#include <array>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/csv.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/mapped_file.hpp"
#include "gyre/io/npy.hpp"
#include "gyre/io/npy_header.hpp"

namespace gyre::io {

HostTable read_table(const std::filesystem::path& path, const TableSchema& schema) {
  const std::string origin = display(path);
  const std::string extension = lower_case(path.extension().native());
  if (extension != ".csv" && extension != ".npy") {
    fail_input("{}: a table's file must end in .csv or .npy", origin);
  }
  if (schema.columns.empty()) fail_input("{}: a table without columns has no file", origin);
  const MappedFile file(path);
  return extension == ".csv" ? parse_csv(file.bytes(), origin, schema)
                             : parse_npy(file.bytes(), origin, schema);
}

void write_npy(const std::filesystem::path& path, const HostTable& table) {
  const std::string header = encode_npy_header(table.n_rows(), table.n_columns());
  const std::string_view values(reinterpret_cast<const char*>(table.data()),
                                table.n_rows() * table.n_columns() * sizeof(uint32_t));
  write_file_parts(path, std::array<std::string_view, 2>{header, values});
}

}  // namespace gyre::io
