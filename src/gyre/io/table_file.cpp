#include "gyre/io/table_file.hpp"

#include <array>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/byte_source.hpp"
#include "gyre/io/csv.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/file_version.hpp"
#include "gyre/io/npy.hpp"
#include "gyre/io/npy_header.hpp"
#include "gyre/io/npz.hpp"

namespace gyre::io {
namespace {

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().native());
}

HostTable parse(const ByteSource& source, const std::filesystem::path& path,
                const TableSchema& schema) {
  const std::string origin = display(path);
  const std::string extension = extension_of(path);
  if (extension == ".npy") return read_npy(source, origin, schema);
  const ByteSource::Block whole = source.fetch(0, source.size());
  if (extension == ".npz") return parse_npz(whole.bytes, origin, schema);
  return (extension == ".tsv" ? parse_tsv : parse_csv)(whole.bytes, origin, schema);
}

}  // namespace

bool has_table_extension(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".csv" || extension == ".tsv" || extension == ".npy" || extension == ".npz";
}

HostTable read_table(const std::filesystem::path& path, const TableSchema& schema) {
  if (!has_table_extension(path)) {
    fail_input("{}: a table's file must end in {}", display(path), kTableExtensions);
  }
  if (schema.columns.empty()) fail_input("{}: a table without columns has no file", display(path));
  const Descriptor file = Descriptor::for_reading(path);
  const FileVersion version(file);
  // A pipe has no size, and can be read only once and in order.
  const size_t size_bytes = file.size_bytes().value_or(0);
  const std::string piped = size_bytes == 0 ? file.read_all(SIZE_MAX) : "";
  const ByteSource source = size_bytes == 0 ? ByteSource(piped) : ByteSource(file, size_bytes);
  const auto require_sound_read = [&] {
    version.require_current();
    source.require_complete();
  };
  HostTable table;
  try {
    table = parse(source, path, schema);
  } catch (const Error&) {
    require_sound_read();  // A failure of the read explains any fault in what was read.
    throw;
  }
  require_sound_read();
  return table;
}

void write_npy(const std::filesystem::path& path, const HostTable& table) {
  const std::string header = encode_npy_header(table.n_rows(), table.n_columns());
  const std::string_view values(reinterpret_cast<const char*>(table.data()),
                                table.n_rows() * table.n_columns() * sizeof(uint32_t));
  write_file_parts(path, std::array<std::string_view, 2>{header, values});
}

}  // namespace gyre::io
