#include "gyre/io/zip_archive.hpp"

#include <unzip.h>

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/table_building.hpp"

namespace gyre::io {
namespace {

using Cursor = ZipArchive::Cursor;

constexpr uint64_t kMostDeflateRatio = 1032;

// minizip's view of a file, for a Cursor.
zlib_filefunc64_def functions_of(Cursor& cursor) {
  const auto succeed = [](void* /*opaque*/, void* /*stream*/) { return 0; };
  return {.zopen64_file = [](void* opaque, const void* /*path*/, int /*mode*/) { return opaque; },
          .zread_file = [](void* opaque, void* /*stream*/, void* out, uLong size) -> uLong {
            auto& [bytes, position] = *static_cast<Cursor*>(opaque);
            const size_t n_read = bytes.copy(static_cast<char*>(out), size, position);
            position += n_read;
            return n_read;
          },
          .ztell64_file = [](void* opaque, void* /*stream*/) -> ZPOS64_T {
            return static_cast<Cursor*>(opaque)->position;
          },
          .zseek64_file = [](void* opaque, void* /*stream*/, ZPOS64_T offset, int from) -> long {
            auto& [bytes, position] = *static_cast<Cursor*>(opaque);
            if (from == ZLIB_FILEFUNC_SEEK_CUR) offset += position;
            if (from == ZLIB_FILEFUNC_SEEK_END) offset += bytes.size();
            if (offset > bytes.size()) return -1;
            position = offset;
            return 0;
          },
          .zclose_file = succeed,
          .zerror_file = succeed,
          .opaque = &cursor};
}

}  // namespace

ZipArchive::ZipArchive(std::string_view bytes, std::string_view origin)
    : cursor_{bytes}, origin_(origin), archive_(nullptr, unzClose) {
  if (!bytes.starts_with("PK")) {
    fail_input("{} is not a ZIP archive: it starts with {}", origin, quote(bytes.substr(0, 16)));
  }
  zlib_filefunc64_def functions = functions_of(cursor_);
  archive_.reset(unzOpen2_64("", &functions));
  require(archive_ != nullptr);
  list_entries();
}

void ZipArchive::require(bool holds) const {
  if (!holds) fail_input("{} is a ZIP archive that is damaged, cut short or empty", origin_);
}

void ZipArchive::list_entries() {
  void* archive = archive_.get();
  unz_global_info64 whole{};
  require(unzGetGlobalInfo64(archive, &whole) == UNZ_OK);
  std::string name(UINT16_MAX + 1, '\0');
  uint64_t unclaimed_bytes = cursor_.bytes.size();
  for (uint64_t i = 0; i < whole.number_entry; ++i) {
    require((i == 0 ? unzGoToFirstFile(archive) : unzGoToNextFile(archive)) == UNZ_OK);
    unz_file_info64 info{};
    require(unzGetCurrentFileInfo64(archive, &info, name.data(), name.size(), nullptr, 0, nullptr,
                                    0) == UNZ_OK);
    const bool is_encrypted = (info.flag & 1) != 0;
    if (is_encrypted || (info.compression_method != 0 && info.compression_method != Z_DEFLATED)) {
      fail_input("{} is encrypted, or compressed with another method than deflate", origin_);
    }
    // So that memory and time stay in proportion to the file.
    require(info.compressed_size <= unclaimed_bytes &&
            info.uncompressed_size / kMostDeflateRatio <= info.compressed_size);
    unclaimed_bytes -= info.compressed_size;
    entries_.push_back(
        {name.substr(0, info.size_filename), info.uncompressed_size, unzGetOffset64(archive)});
  }
}

ByteSource::Block ZipArchive::extract(size_t index) const {
  constexpr size_t kMostBytesAtOnce = size_t{1} << 30;
  const Entry& entry = entries_[index];
  void* archive = archive_.get();
  require(unzSetOffset64(archive, entry.directory_offset) == UNZ_OK &&
          unzOpenCurrentFile(archive) == UNZ_OK);
  std::unique_ptr<char[]> owner = allocate_bytes(entry.size_bytes, origin_);
  for (size_t done = 0; done < entry.size_bytes;) {
    const auto n_wanted =
        static_cast<unsigned>(std::min(entry.size_bytes - done, kMostBytesAtOnce));
    const int n_read = unzReadCurrentFile(archive, &owner[done], n_wanted);
    require(n_read > 0);
    done += n_read;
  }
  require(unzCloseCurrentFile(archive) == UNZ_OK);
  const std::string_view bytes(owner.get(), entry.size_bytes);
  return {bytes, std::move(owner)};
}

}  // namespace gyre::io
