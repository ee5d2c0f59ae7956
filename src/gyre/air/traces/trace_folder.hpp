#pragma once

// Which file of a folder is which table's trace.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "gyre/air/definition.hpp"

namespace gyre::air {

inline constexpr const char* kPublicFileName = "public.json";

// Whether a file of this name in a folder of traces is read, under some AIR.
bool is_trace_name(const std::filesystem::path& path);

struct TraceFolder {
  std::filesystem::path path;
  std::map<std::string, std::filesystem::path> traces;  // By table. An optional one may have none.
  std::vector<std::filesystem::path> strays;            // Files that are no table's trace.
};

// Also calls `require_none_left_out`, for the tables that have no file.
TraceFolder find_traces(const Definition& air, const std::filesystem::path& folder);

// Refuses a folder in which a stray file looks meant for one of these tables.
void require_none_left_out(const Definition& air, const TraceFolder& folder,
                           const std::vector<std::string>& absent);

}  // namespace gyre::air
