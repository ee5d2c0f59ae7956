#include "gyre/air/file_frame.hpp"

#include <algorithm>
#include <fstream>

#include "gyre/math/hash.hpp"

namespace gyre::air {
namespace {

constexpr std::string_view kProofMagic = "GYREPROF";
constexpr std::string_view kKeyMagic = "GYREVKEY";

std::string_view magic_of(FileKind kind) {
  return kind == FileKind::kProof ? kProofMagic : kKeyMagic;
}

struct Header {
  uint32_t version;
  Protocol protocol;
};

Header read_header(ByteReader& in, FileKind kind) {
  const std::string_view magic = magic_of(kind);
  const std::string_view found = in.raw(std::min(magic.size(), in.remaining()));
  if (found != magic) {
    if (found == kProofMagic) fail_input("it is a proof, not a key");
    if (found == kKeyMagic) fail_input("it is a key, not a proof");
    fail_input("it does not begin with {}, so Gyre did not write it", magic);
  }
  const uint32_t version = in.u32();
  if (version == 0 || version > kHidingVersion) {
    fail_input("its format is version {}, and this release reads up to version {}", version,
               kHidingVersion);
  }
  const uint32_t number = in.u32();
  if (number == 0 || number > kProtocols.size()) {
    fail_input("its protocol, number {}, is neither circle nor swirl", number);
  }
  return {version, kProtocols[number - 1]};
}

}  // namespace

std::optional<FileKind> kind_of_file(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return std::nullopt;  // A pipe would wait.
  std::string magic(kProofMagic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  if (magic == kProofMagic) return FileKind::kProof;
  return magic == kKeyMagic ? std::optional(FileKind::kKey) : std::nullopt;
}

void write_file_header(ByteWriter& out, FileKind kind, Protocol protocol, uint32_t version) {
  out.raw(magic_of(kind));
  out.u32(version);
  out.u32(static_cast<uint32_t>(protocol) + 1);
}

Protocol protocol_of_file(std::string_view bytes, FileKind kind) {
  ByteReader in(bytes);
  return read_header(in, kind).protocol;
}

uint32_t read_file_header(ByteReader& in, FileKind kind, Protocol protocol, uint32_t latest) {
  const auto [version, found] = read_header(in, kind);
  if (found != protocol) {
    fail_input("its protocol is {}, not {}", protocol_name(found), protocol_name(protocol));
  }
  if (version > latest) fail_input("{} has no format of version {}", protocol_name(found), version);
  return version;
}

std::string finish_with_checksum(ByteWriter& out) {
  out.words(blake2s(out.bytes()));
  return out.take();
}

void require_checksum_at_end(ByteReader& in, std::string_view bytes) {
  const Digest expected = blake2s(bytes.substr(0, in.position()));
  const Digest checksum = in.digest();
  in.require_end();
  if (checksum != expected) fail_input("it is damaged: its checksum does not match");
}

}  // namespace gyre::air
