#include "gyre/air/traces/trace_files.hpp"

#include <algorithm>
#include <optional>
#include <system_error>
#include <unordered_set>

#include "gyre/air/file_frame.hpp"
#include "gyre/air/traces/near_names.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::air {
namespace {

namespace fs = std::filesystem;

// A file with one of these anywhere among its extensions most likely holds a table.
constexpr std::string_view kDataExtensions[] = {
    "arrow", "bin",     "csv", "dat", "feather", "h5",  "hdf5", "jsonl", "mat",  "npy", "npz",
    "ods",   "parquet", "pkl", "pq",  "pt",      "tsv", "txt",  "xls",   "xlsx", "zarr"};
// A file that ends in one of these never holds a table.
constexpr std::string_view kOtherExtensions[] = {
    "c",  "cairo", "cc",  "cpp", "cu",    "go", "h",  "hpp", "ipynb", "js",   "key",  "log",
    "md", "o",     "pdf", "png", "proof", "py", "rs", "sh",  "svg",   "toml", "yaml", "yml"};

struct FileName {
  std::string head;                     // Up to the first dot.
  std::vector<std::string> extensions;  // In lower case.

  explicit FileName(const std::string& name) : head(name.substr(0, name.find('.'))) {
    for (size_t dot = head.size(); dot < name.size();) {
      const size_t end = std::min(name.find('.', dot + 1), name.size());
      extensions.push_back(lower_case(name.substr(dot + 1, end - dot - 1)));
      dot = end;
    }
  }

  bool is_data() const {
    return std::ranges::find_first_of(extensions, kDataExtensions) != extensions.end();
  }
  // `cpu.py`, or something about a table, such as `cpu.timeline.json`.
  bool is_no_table() const {
    if (extensions.empty()) return false;
    return std::ranges::count(kOtherExtensions, extensions.back()) > 0 ||
           (extensions.size() > 1 && extensions.back() == "json" && !is_data());
  }
  // Without what saving a file again adds: `cpu (1)`, `cpu - Copy`.
  std::string first_word() const { return head.substr(0, head.find(' ')); }
};

std::vector<fs::path> sorted_files(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> paths = io::list_folder(folder, error);
  if (error == std::errc::not_a_directory) {
    fail_input("{} is not a folder; give the folder that holds the traces", io::display(folder));
  }
  if (error) fail_input("cannot read the folder {}: {}", io::display(folder), error.message());
  std::ranges::sort(paths, {}, &fs::path::native);
  return paths;
}

struct Lookalike {
  std::string file;
  std::string table;
};

// The first of `strays` that looks meant for one of `tables`. The AIR's own files, proofs and keys
// never do.
std::optional<Lookalike> find_lookalike(const Definition& air, const std::vector<fs::path>& strays,
                                        const std::vector<std::string>& tables) {
  if (strays.empty() || tables.empty()) return std::nullopt;
  const NearNames near(tables);
  io::FileSet air_files;
  if (!air.file_name.empty()) air_files.insert(air.folder / air.file_name);
  for (const FixedGroup& group : air.fixed_groups) air_files.insert(air.folder / group.file);
  std::unordered_set<std::string_view> others;
  for (const Table& table : air.tables) others.insert(table.name);
  for (const std::string& name : tables) others.erase(name);

  for (const fs::path& path : strays) {
    const std::string file = path.filename();
    const FileName name(file);
    // Editors and macOS leave hidden files, and Excel one that starts with `~$`.
    if (name.head.empty() || file.starts_with("~$") || name.is_no_table()) continue;
    if (others.contains(name.first_word())) continue;
    std::optional<size_t> table = near.find_equal(name.head);
    if (!table) table = near.find_equal(name.first_word());
    if (!table && name.is_data()) table = near.find_misspelt(name.first_word());
    if (!table && name.is_data()) table = near.find_within(path.stem().native());
    if (table && !air_files.contains(path) && !kind_of_file(path)) {
      return Lookalike{file, tables[*table]};
    }
  }
  return std::nullopt;
}

[[noreturn]] void fail_missing(const fs::path& folder, const std::string& table,
                               const std::optional<Lookalike>& lookalike) {
  std::string hint;
  if (lookalike) {
    hint = io::has_table_extension(lookalike->file)
               ? fmt::format("; is {} misspelt?", quote(lookalike->file))
               : fmt::format("; {} is none of these, so convert it", quote(lookalike->file));
  }
  fail_input("{} has no trace for the table {}: expected {}{}{}", io::display(folder), quote(table),
             table, io::kTableExtensions, hint);
}

[[noreturn]] void fail_left_out(const fs::path& folder, const Lookalike& lookalike) {
  const bool is_readable = io::has_table_extension(lookalike.file);
  fail_input(
      "{}: {} is {}, but looks meant for the optional table {}; {} it, or remove it to leave the "
      "table out",
      io::display(folder), quote(lookalike.file),
      is_readable ? "no table's trace" : fmt::format("not a {} file", io::kTableExtensions),
      quote(lookalike.table), is_readable ? "rename" : "convert");
}

}  // namespace

bool is_trace_name(const fs::path& path) {
  return io::has_table_extension(path) || path.filename() == kPublicFileName ||
         path.extension() == kBytesExtension;
}

TraceFolder find_traces(const Definition& air, const fs::path& folder) {
  std::unordered_set<std::string_view> names;
  for (const Table& table : air.tables) {
    if (!table.supplied().empty()) names.insert(table.name);
  }
  for (const Input& input : inputs_of(air)) {
    if (!input.is_bytes) names.insert(input.name);
  }
  std::map<std::string, fs::path> traces;
  std::vector<fs::path> strays;
  for (const fs::path& path : sorted_files(folder)) {
    const std::string stem = path.stem();
    if (!io::has_table_extension(path) || !names.contains(stem)) {
      if (path.filename() != kPublicFileName) strays.push_back(path);
    } else if (const auto [earlier, is_new] = traces.emplace(stem, path); !is_new) {
      fail_input("{} has two traces for the table {}, {} and {}; remove one", io::display(folder),
                 quote(stem), quote(earlier->second.filename().native()),
                 quote(path.filename().native()));
    }
  }

  std::vector<std::string> absent;
  for (const Table& table : air.tables) {
    if (table.supplied().empty() || traces.contains(table.name)) continue;
    if (!table.optional)
      fail_missing(folder, table.name, find_lookalike(air, strays, {table.name}));
    absent.push_back(table.name);
  }
  for (const Input& input : inputs_of(air)) {
    if (input.is_bytes) traces[input.name] = folder / (input.name + kBytesExtension);
    if (traces.contains(input.name)) continue;
    fail_missing(folder, input.name, find_lookalike(air, strays, {input.name}));
  }
  TraceFolder found{folder, std::move(traces), std::move(strays)};
  require_none_left_out(air, found, absent);
  return found;
}

void require_none_left_out(const Definition& air, const TraceFolder& folder,
                           const std::vector<std::string>& absent) {
  if (const std::optional<Lookalike> lookalike = find_lookalike(air, folder.strays, absent)) {
    fail_left_out(folder.path, *lookalike);
  }
}

}  // namespace gyre::air
