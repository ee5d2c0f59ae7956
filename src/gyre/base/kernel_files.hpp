#pragma once

// The small text files under /proc and /sys. Which of them exist depends on the system.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gyre {

// Empty if the file cannot be read.
std::string read_kernel_file(const std::filesystem::path& path);

// The number after the word `key`, or at the start of the text if there is no key. Nothing where
// that is not a number, like the "max" and "-1" that stand for no limit.
std::optional<uint64_t> number_in(std::string_view text, std::string_view key = {});

}  // namespace gyre
