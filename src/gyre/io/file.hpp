#pragma once

// io/ reads and writes users' files: whole files here, JSON in json.hpp, and tables of field
// elements in table_file.hpp. A write is atomic, and a file that changes while it is read is
// refused. Throughout the folder, `origin` is what messages call an input, usually its path.

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace gyre::io {

// Refuses a file of more than `max_bytes` without reading it all, and one that changes while it is
// read. Pipes work.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

// Fails now if `write_file` could not create `path`, so that no long job is lost at its end.
void require_writable(const std::filesystem::path& path);

// Afterwards `path` holds all of `contents` or, after any failure or kill, what it held before.
void write_file(const std::filesystem::path& path, std::string_view contents);

// As `write_file`, for contents in several parts that are too large to join.
void write_file_parts(const std::filesystem::path& path, std::span<const std::string_view> parts);

// What messages call the file.
std::string display(const std::filesystem::path& path);

// The paths of a folder's entries, in no order. std::filesystem's iterator will not do: libstdc++'s
// ends the process when an allocation fails.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder,
                                               std::error_code& error);

}  // namespace gyre::io
