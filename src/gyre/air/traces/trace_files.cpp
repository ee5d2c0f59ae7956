#include "gyre/air/traces/trace_files.hpp"

#include <system_error>
#include <unordered_set>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/json.hpp"
#include "gyre/io/text_file.hpp"

namespace gyre::air {
namespace {

namespace fs = std::filesystem;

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

PublicValues read_given_values(const Definition& air, const fs::path& path, uint32_t modulus) {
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

PublicValues read_all_public_values(const Definition& air, const fs::path& path, uint32_t modulus) {
  std::error_code error;
  if (!fs::exists(path, error) && !error) {
    fail_input("{} is missing; it gives the AIR's public values, as in {{\"{}\": 0}}",
               io::display(path), air.publics.front());
  }
  PublicValues values = read_given_values(air, path, modulus);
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
  const TraceFolder found = find_traces(air, folder);
  TraceFiles files;
  if (!air.publics.empty()) {
    files.public_values = read_all_public_values(air, folder / kPublicFileName, modulus);
  }
  std::vector<std::string> empty;
  for (const Table& table : air.tables) {
    const auto path = found.traces.find(table.name);
    if (path == found.traces.end()) continue;
    io::HostTable values = io::read_table(
        path->second,
        {.columns = table.columns, .modulus = modulus, .allow_no_rows = table.optional});
    if (values.n_rows() == 0) {
      empty.push_back(table.name);
    } else {
      files.tables[table.name] = {path->second, std::move(values)};
    }
  }
  require_none_left_out(air, found, empty);
  return files;
}

PublicValues read_public_values(const Definition& air, const fs::path& path, uint32_t modulus) {
  PublicValues values = read_given_values(air, path, modulus);
  if (values.empty() && !air.publics.empty()) {
    fail_input("{} gives no public value, so it would require nothing; write as in {{\"{}\": 0}}",
               io::display(path), air.publics.front());
  }
  return values;
}

io::HostTable read_fixed_group(const Definition& air, const FixedGroup& group, uint32_t modulus) {
  return io::read_table(
      air.folder / group.file,
      {.columns = group.columns, .modulus = modulus, .allow_other_columns = true});
}

}  // namespace gyre::air
