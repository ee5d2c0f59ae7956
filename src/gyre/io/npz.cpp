#include "gyre/io/npz.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/column_names.hpp"
#include "gyre/io/npy.hpp"
#include "gyre/io/npy_header.hpp"
#include "gyre/io/table_building.hpp"
#include "gyre/io/zip_archive.hpp"

namespace gyre::io {
namespace {

constexpr std::string_view kArraySuffix = ".npy";
// What numpy.savez calls the first array that it is given without a name.
constexpr std::string_view kUnnamed = "arr_0";

std::string array_origin(std::string_view origin, std::string_view name) {
  return fmt::format("{}, array {}", origin, quote(name));
}

std::vector<std::string_view> array_names(const ZipArchive& archive, std::string_view origin) {
  std::vector<std::string_view> names;
  for (const ZipArchive::Entry& entry : archive.entries()) {
    const std::string_view name = entry.name;
    if (name.size() <= kArraySuffix.size() || !name.ends_with(kArraySuffix)) {
      fail_input("{} holds {}, which is no .npy array; write it with numpy.savez", origin,
                 quote(name));
    }
    names.push_back(name.substr(0, name.size() - kArraySuffix.size()));
  }
  return names;
}

HostTable read_columns(const ZipArchive& archive, std::span<const std::string_view> names,
                       std::string_view origin, const TableSchema& schema) {
  const std::vector<std::optional<uint32_t>> columns =
      ColumnNames(schema).match(names, origin, "the archive");
  HostTable table;
  std::optional<size_t> first;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<uint32_t> column = columns[i];
    if (!column) continue;
    const HostTable values = parse_npy(archive.extract(i).bytes, array_origin(origin, names[i]),
                                       {.columns = schema.columns.subspan(*column, 1),
                                        .modulus = schema.modulus,
                                        .allow_no_rows = schema.allow_no_rows});
    if (!first) {
      first = i;
      table = allocate_table(values.n_rows(), schema.columns.size(), origin);
    }
    if (values.n_rows() != table.n_rows()) {
      fail_input("{}: the array {} has {}, but {} has {}", origin, quote(names[i]),
                 counted(values.n_rows(), "row"), quote(names[*first]), table.n_rows());
    }
    std::ranges::copy(values.column(0), table.column(*column).begin());
  }
  return table;
}

}  // namespace

HostTable parse_npz(std::string_view bytes, std::string_view origin, const TableSchema& schema) {
  if (bytes.empty()) fail_input("{} is empty", origin);
  const ZipArchive archive(bytes, origin);
  const std::vector<std::string_view> names = array_names(archive, origin);
  if (names.size() == 1) {
    const std::string only_origin = array_origin(origin, names[0]);
    const ByteSource::Block only = archive.extract(0);
    const ByteSource source(only.bytes);
    const NpyHeader header = read_npy_header(source, only_origin);
    const bool is_column = !header.is_structured && header.shape.size() == 1 && header.shape[0] > 0;
    if (!is_column || names[0] == kUnnamed) return read_npy(source, only_origin, schema);
  }
  return read_columns(archive, names, origin, schema);
}

}  // namespace gyre::io
