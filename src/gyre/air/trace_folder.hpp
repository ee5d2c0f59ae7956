#pragma once

// Which file of a folder is which table's trace.

#include <filesystem>
#include <map>
#include <string>

#include "gyre/air/definition.hpp"

namespace gyre::air {

inline constexpr const char* kPublicFileName = "public.json";

// Whether a file of this name in a folder of traces is read, under some AIR.
bool is_trace_name(const std::filesystem::path& path);

// By table name, without the optional tables that have no file. So that no table is left out by
// mistake, it refuses a folder in which some other file looks meant for such a table.
std::map<std::string, std::filesystem::path> find_traces(const Definition& air,
                                                         const std::filesystem::path& folder);

}  // namespace gyre::air
