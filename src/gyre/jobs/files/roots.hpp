#pragma once

// The folders below which a fleet's worker reads and writes. With none, any file will do.

#include <filesystem>
#include <string>
#include <vector>

namespace gyre::jobs {

// As io::resolved gives them.
using Roots = std::vector<std::string>;

// Follows symbolic links. It also refuses a pipe or a device, at which a worker would hang.
void require_within(const Roots& roots, const std::filesystem::path& path);

}  // namespace gyre::jobs
