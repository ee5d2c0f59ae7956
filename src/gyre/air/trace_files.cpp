#include "gyre/air/trace_files.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <system_error>
#include <unordered_set>
#include <vector>

#include "gyre/air/limits.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/folder.hpp"
#include "gyre/io/json.hpp"
#include "gyre/io/text_file.hpp"

namespace gyre::air {
namespace {

namespace fs = std::filesystem;

// The .csv and .npy files of a folder.
class TraceFolder {
 public:
  TraceFolder(const Definition& air, const fs::path& folder) : air_(air), folder_(folder) {
    std::error_code error;
    for (const fs::path& path : io::list_folder(folder, error)) {
      const std::string extension = lower_case(path.extension().native());
      if (extension == ".csv" || extension == ".npy") files_by_stem_[path.stem()].insert(path);
    }
    if (error == std::errc::not_a_directory) {
      fail_input("{} is not a folder; give the folder that holds the traces", io::display(folder));
    }
    if (error) fail_input("cannot read the folder {}: {}", io::display(folder), error.message());
    strays_ = files_by_stem_;
    for (const Table& table : air.tables) strays_.erase(table.name);
  }

  // Nothing if the table is optional and left out.
  std::optional<fs::path> find_trace(const Table& table) const {
    const auto entry = files_by_stem_.find(table.name);
    if (entry != files_by_stem_.end()) return only_file(table, entry->second);
    const std::optional<std::string> misspelt = find_misspelt(table.name);
    if (!table.optional) {
      fail_input("{0} has no trace for the table {1}: expected {2}.csv or {2}.npy{3}",
                 io::display(folder_), quote(table.name), table.name,
                 misspelt ? fmt::format("; is {} misspelt?", quote(*misspelt)) : "");
    }
    if (misspelt) {
      fail_input(
          "{}: {} is no table's trace, but looks meant for the optional table {}; "
          "rename it, or remove it to leave the table out",
          io::display(folder_), quote(*misspelt), quote(table.name));
    }
    return std::nullopt;
  }

 private:
  fs::path only_file(const Table& table, const std::set<fs::path>& files) const {
    if (files.size() > 1) {
      fail_input("{} has two traces for the table {}, {} and {}; remove one", io::display(folder_),
                 quote(table.name), quote(files.begin()->filename().native()),
                 quote(files.rbegin()->filename().native()));
    }
    return *files.begin();
  }

  bool is_fixed_file(const fs::path& path) const {
    return std::ranges::any_of(air_.fixed_groups, [&](const FixedGroup& group) {
      std::error_code error;
      return fs::equivalent(path, air_.folder / group.file, error);
    });
  }

  // A file that nothing else accounts for, whose name is near the table's or is what saving it
  // again makes of it: `cpu.csv.csv`, `cpu (1).csv`.
  std::optional<std::string> find_misspelt(const std::string& name) const {
    for (const auto& [stem, files] : strays_) {
      const bool is_near = nearest(stem.substr(0, stem.find_first_of(". ")), {&name, 1}) ||
                           nearest(stem, {&name, 1});
      if (is_near && !is_fixed_file(*files.begin())) return files.begin()->filename();
    }
    return std::nullopt;
  }

  const Definition& air_;
  const fs::path& folder_;
  std::map<std::string, std::set<fs::path>> files_by_stem_;
  std::map<std::string, std::set<fs::path>> strays_;  // Those that are named after no table.
};

uint32_t read_public_value(const io::Json& member, const fs::path& path, uint32_t modulus) {
  std::string reason = "expected an integer, not " + member.describe();
  if (member.kind == io::Json::Kind::kNumber || member.kind == io::Json::Kind::kString) {
    const io::ParsedElement element = io::parse_element(io::trim(member.text), modulus);
    if (element.fault == io::ElementFault::kNone) return element.value;
    reason = io::explain(element.fault, member.text, modulus);
  }
  fail_input("{}, line {}: public value {}: {}", io::display(path), member.line, quote(member.key),
             reason);
}

PublicValues read_all_public_values(const Definition& air, const fs::path& path, uint32_t modulus) {
  std::error_code error;
  if (!fs::exists(path, error) && !error) {
    fail_input("{} is missing; it gives the AIR's public values, as in {{\"{}\": 0}}",
               io::display(path), air.publics.front());
  }
  PublicValues values = read_public_values(air, path, modulus);
  for (const std::string& name : air.publics) {
    if (!values.contains(name)) {
      fail_input("{} lacks the public value {}", io::display(path), quote(name));
    }
  }
  return values;
}

}  // namespace

TraceFiles read_traces(const Definition& air, const fs::path& folder, uint32_t modulus) {
  // What is quick to check goes first, so that a slip shows before gigabytes are read.
  const TraceFolder listing(air, folder);
  TraceFiles files;
  for (const Table& table : air.tables) {
    if (table.columns.empty()) continue;
    if (const std::optional<fs::path> path = listing.find_trace(table)) {
      files.tables[table.name].path = *path;
    }
  }
  if (!air.publics.empty()) {
    files.public_values = read_all_public_values(air, folder / "public.json", modulus);
  }
  for (const Table& table : air.tables) {
    const auto entry = files.tables.find(table.name);
    if (entry == files.tables.end()) continue;
    entry->second.values = io::read_table(entry->second.path, {table.columns, modulus});
  }
  return files;
}

PublicValues read_public_values(const Definition& air, const fs::path& path, uint32_t modulus) {
  const io::Json document = io::read_json(path, kMaxPublicFileBytes);
  if (document.kind != io::Json::Kind::kObject) {
    fail_input("{}: expected an object of public values by name, not {}", io::display(path),
               document.describe());
  }
  const std::unordered_set<std::string_view> names(air.publics.begin(), air.publics.end());
  PublicValues values;
  for (const io::Json& member : document.items) {
    if (!names.contains(member.key)) {
      fail_input("{}, line {}: {} has no public value {}{}", io::display(path), member.line,
                 air.origin, quote(member.key), suggest(member.key, air.publics));
    }
    values[member.key] = read_public_value(member, path, modulus);
  }
  return values;
}

io::HostTable read_fixed_group(const Definition& air, const FixedGroup& group, uint32_t modulus) {
  return io::read_table(
      air.folder / group.file,
      {.columns = group.columns, .modulus = modulus, .allow_other_columns = true});
}

}  // namespace gyre::air
