#include <zip.h>

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/npy_format.hpp"
#include "gyre/io/table_formats.hpp"

namespace gyre::io {
namespace {

// A ZIP archive in memory, read by libzip. It borrows the bytes and the origin.
class ZipArchive {
 public:
  struct Entry {
    std::string name;
    uint64_t size_bytes = 0;
  };

  ZipArchive(std::string_view bytes, std::string_view origin)
      : origin_(origin), archive_(nullptr, zip_discard) {
    if (!bytes.starts_with("PK")) {
      fail_input("{} is not a ZIP archive: it starts with {}", origin, quote(bytes.substr(0, 16)));
    }
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    if (source == nullptr) throw std::bad_alloc();
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (archive_ == nullptr) zip_source_free(source);  // Otherwise the archive owns it.
    require(archive_ != nullptr);
    list_entries(bytes.size());
  }

  const std::vector<Entry>& entries() const { return entries_; }
  // Checks the entry's checksum.
  ByteSource::Block extract(size_t index) const {
    const size_t size_bytes = entries_[index].size_bytes;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen_index(archive_.get(), index, 0), zip_fclose);
    require(file != nullptr);
    std::unique_ptr<char[]> owner = allocate_bytes(size_bytes, origin_);
    for (size_t done = 0; done < size_bytes;) {
      const int64_t n_read = zip_fread(file.get(), &owner[done], size_bytes - done);
      require(n_read > 0);
      done += n_read;
    }
    // Only a read at the end compares the checksum.
    char beyond = 0;
    require(zip_fread(file.get(), &beyond, 1) == 0);
    const std::string_view bytes(owner.get(), size_bytes);
    return {bytes, std::move(owner)};
  }

 private:
  void list_entries(size_t archive_bytes) {
    constexpr uint64_t kMostDeflateRatio = 1032;
    uint64_t unclaimed_bytes = archive_bytes;
    for (int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      zip_stat_t entry{};
      require(zip_stat_index(archive_.get(), i, 0, &entry) == 0);
      if (entry.encryption_method != ZIP_EM_NONE ||
          (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE)) {
        fail_input("{} is encrypted, or compressed with another method than deflate", origin_);
      }
      // So that memory and time stay in proportion to the file.
      require(entry.comp_size <= unclaimed_bytes &&
              entry.size / kMostDeflateRatio <= entry.comp_size);
      unclaimed_bytes -= entry.comp_size;
      entries_.push_back({entry.name, entry.size});
    }
  }

  void require(bool holds) const {
    if (!holds) fail_input("{} is a ZIP archive that is damaged or cut short", origin_);
  }

  std::string_view origin_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
  std::vector<Entry> entries_;
};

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
  const auto read = [&](size_t index, const TableSchema& column) {
    return parse_npy(archive.extract(index).bytes, array_origin(origin, names[index]), column);
  };
  return join_columns(names, read, origin, "the archive", schema);
}

}  // namespace gyre::io
