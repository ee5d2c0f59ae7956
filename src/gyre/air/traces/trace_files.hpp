#pragma once

// traces/ is about the values that a caller supplies for an AIR. This header reads them from files,
// and trace_folder.cpp decides which file is whose. trace_view.hpp describes a trace in the
// caller's memory, and trace_layout.hpp validates such a view.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "gyre/air/recipe.hpp"
#include "gyre/air/traces/packed_trace.hpp"
#include "gyre/air/traces/trace_view.hpp"
#include "gyre/io/json.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::air {

using PublicValues = std::map<std::string, uint32_t>;

struct TraceFiles {
  struct Entry {
    std::filesystem::path path;
    io::HostTable values;
    std::unique_ptr<PackedTrace> packed;  // If set, it has the values instead.

    TraceView view() const;
  };
  // By name, the inputs' too. An absent optional table, and one without columns, has no entry.
  std::map<std::string, Entry> tables;
  PublicValues public_values;
};

// Reads each table's file, and public.json where the AIR needs it. An optional table whose file has
// no rows is absent. A table of the `packed_sizes` is packed where that pays.
TraceFiles read_traces(const Definition& air, const std::filesystem::path& folder, uint32_t modulus,
                       std::optional<PackedSizes> packed_sizes = {});

// What the trace of the table at this index must be like, and what an input must.
io::TableSchema schema_of(const Definition& air, size_t table, uint32_t modulus);
io::TableSchema schema_of(const Input& input, uint32_t modulus);

// From an object like that of public.json, which may leave any out.
PublicValues public_values_of(const Definition& air, const io::Json& document,
                              std::string_view origin, uint32_t modulus);
// Every name in the file must be one of the AIR's public values; some may be missing, but not all.
PublicValues read_public_values(const Definition& air, const std::filesystem::path& path,
                                uint32_t modulus);

io::HostTable read_fixed_group(const Definition& air, const FixedGroup& group, uint32_t modulus);

// Which file of a folder is which table's trace.

inline constexpr const char* kPublicFileName = "public.json";
inline constexpr const char* kBytesExtension = ".bytes";  // Of an input of bytes.

inline std::span<const Input> inputs_of(const Definition& air) {
  return air.recipe ? std::span(air.recipe->inputs) : std::span<const Input>();
}

// Whether a file of this name in a folder of traces is read, under some AIR.
bool is_trace_name(const std::filesystem::path& path);

struct TraceFolder {
  std::filesystem::path path;
  std::map<std::string, std::filesystem::path> traces;  // An optional table may have none.
  std::vector<std::filesystem::path> strays;            // Files that are no table's trace.
};

// Also calls `require_none_left_out`, for the tables that have no file.
TraceFolder find_traces(const Definition& air, const std::filesystem::path& folder);

// Refuses a folder in which a stray file looks meant for one of these tables.
void require_none_left_out(const Definition& air, const TraceFolder& folder,
                           const std::vector<std::string>& absent);

}  // namespace gyre::air
