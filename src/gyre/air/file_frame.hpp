#pragma once

// What the proof and key files of every protocol begin with, and what a key's ends with: see
// docs/specification/formats.md.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "gyre/air/protocol.hpp"
#include "gyre/base/bytes.hpp"

namespace gyre::air {

enum class FileKind { kProof, kKey };

// Tells a proof from a key by the file's first bytes. Nothing for any other file, and for one that
// cannot be read.
std::optional<FileKind> kind_of_file(const std::filesystem::path& path);

// The latest. Only hidden proofs and their keys have it, and all others have version 1.
inline constexpr uint32_t kHidingVersion = 2;

void write_file_header(ByteWriter& out, FileKind kind, Protocol protocol, uint32_t version = 1);

// Both refuse another kind of file and an unknown version. `read_file_header` also refuses another
// protocol, and returns the version.
Protocol protocol_of_file(std::string_view bytes, FileKind kind);
uint32_t read_file_header(ByteReader& in, FileKind kind, Protocol protocol, uint32_t latest = 1);

// Without a checksum a damaged key would look like a stream of false proofs.
std::string finish_with_checksum(ByteWriter& out);
// `in` reads `bytes`, and has come as far as the checksum.
void require_checksum_at_end(ByteReader& in, std::string_view bytes);

}  // namespace gyre::air
