#include "gyre/io/mapped_file.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "gyre/io/descriptor.hpp"

namespace gyre::io {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file = Descriptor::for_reading(path);
  const size_t size_bytes = file.size_bytes().value_or(0);
  if (size_bytes == 0) {
    copy_ = file.read_all(copy_.max_size());
    bytes_ = copy_;
    return;
  }
  mapping_ = ::mmap(nullptr, size_bytes, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (mapping_ == MAP_FAILED) fail_system("map", path, errno);
  bytes_ = {static_cast<const char*>(mapping_), size_bytes};
}

MappedFile::~MappedFile() {
  if (mapping_ != nullptr) ::munmap(mapping_, bytes_.size());
}

}  // namespace gyre::io
