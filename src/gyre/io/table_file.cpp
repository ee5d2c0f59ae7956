#include "gyre/io/table_file.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/byte_source.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/npy_format.hpp"
#include "gyre/io/table_formats.hpp"

namespace gyre::io {
namespace {

using Reader = HostTable (*)(const ByteSource&, std::string_view origin, const TableSchema&);

// The reader of a format that needs all of its file in memory.
template <auto kParse>
HostTable read_whole(const ByteSource& source, std::string_view origin, const TableSchema& schema) {
  return kParse(source.fetch(0, source.size()).bytes, origin, schema);
}

// Null for an unknown extension. kTableExtensions lists the known ones for messages.
Reader reader_for(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().native());
  if (extension == ".csv") return read_whole<parse_csv>;
  if (extension == ".tsv") return read_whole<parse_tsv>;
  if (extension == ".npy") return read_npy;
  if (extension == ".npz") return read_whole<parse_npz>;
  return nullptr;
}

}  // namespace

bool has_table_extension(const std::filesystem::path& path) { return reader_for(path) != nullptr; }

HostTable read_table(const std::filesystem::path& path, const TableSchema& schema) {
  const Reader read = reader_for(path);
  if (read == nullptr) {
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
    table = read(source, display(path), schema);
  } catch (const Error&) {
    require_sound_read();  // A failure of the read explains any fault in what was read.
    throw;
  }
  require_sound_read();
  return table;
}

void write_npy(const std::filesystem::path& path, std::span<const uint32_t* const> columns,
               size_t n_rows) {
  const std::string header = encode_npy_header(n_rows, columns.size());
  std::vector<std::string_view> parts{header};
  for (const uint32_t* column : columns) {
    parts.emplace_back(reinterpret_cast<const char*>(column), sizeof(uint32_t) * n_rows);
  }
  write_file_parts(path, parts);
}

void write_npy(const std::filesystem::path& path, const HostTable& table) {
  std::vector<const uint32_t*> columns(table.n_columns());
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = table.column(i).data();
  write_npy(path, columns, table.n_rows());
}

}  // namespace gyre::io
