#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace gyre::io {

// Refuses a file of more than `max_bytes` without reading it all, and one that changes while it is
// read. Pipes work.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

// Fails now if `write_file` could not create `path`, so that no long job is lost at its end.
void require_writable(const std::filesystem::path& path);

// Afterwards `path` holds all of `contents` or, after any failure or kill, what it held before.
void write_file(const std::filesystem::path& path, std::string_view contents);

// The same for contents in several parts, which are too large to join.
void write_file_parts(const std::filesystem::path& path, std::span<const std::string_view> parts);

// What messages call the file.
std::string display(const std::filesystem::path& path);

}  // namespace gyre::io
