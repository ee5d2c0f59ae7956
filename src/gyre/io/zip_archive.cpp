#include "gyre/io/zip_archive.hpp"

#include <zip.h>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/table_building.hpp"

namespace gyre::io {

ZipArchive::ZipArchive(std::string_view bytes, std::string_view origin)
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

void ZipArchive::require(bool holds) const {
  if (!holds) fail_input("{} is a ZIP archive that is damaged or cut short", origin_);
}

void ZipArchive::list_entries(size_t archive_bytes) {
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

ByteSource::Block ZipArchive::extract(size_t index) const {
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

}  // namespace gyre::io
