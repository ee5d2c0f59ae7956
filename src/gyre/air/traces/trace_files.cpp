#include "gyre/air/traces/trace_files.hpp"

#include <algorithm>
#include <system_error>
#include <unordered_set>

#include "gyre/air/parse/value.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/json.hpp"
#include "gyre/io/text_file.hpp"

namespace gyre::air {
namespace {

namespace fs = std::filesystem;

uint32_t read_public_value(const std::string& name, const io::Json& member, std::string_view origin,
                           uint32_t modulus) {
  std::string reason = "expected an integer, not " + member.describe();
  if (member.kind == io::Json::Kind::kNumber || member.kind == io::Json::Kind::kString) {
    const io::ParsedElement element = io::parse_element(io::trim(member.text), modulus);
    if (element.fault == io::ElementFault::kNone) return element.value;
    reason = io::explain(element.fault, member.text, modulus);
  }
  Place{origin, member.line}.fail(fmt::format("public value {}: {}", quote(name), reason));
}

PublicValues read_given_values(const Definition& air, const fs::path& path, uint32_t modulus) {
  return public_values_of(air, io::read_json(path, kMaxPublicFileBytes), io::display(path),
                          modulus);
}

PublicValues read_all_public_values(const Definition& air, const fs::path& path, uint32_t modulus) {
  std::vector<std::string> needed;
  for (size_t i = 0; i < air.publics.size(); ++i) {
    if (!air.recipe || !air.recipe->is_computed_public[i]) needed.push_back(air.publics[i]);
  }
  std::error_code error;
  if (!fs::exists(path, error) && !error) {
    if (needed.empty()) return {};
    fail_input("{} is missing; it gives the AIR's public values, as in {{\"{}\": 0}}",
               io::display(path), needed.front());
  }
  PublicValues values = read_given_values(air, path, modulus);
  for (const std::string& name : needed) {
    if (!values.contains(name)) {
      fail_input("{} lacks the public value {}", io::display(path), quote(name));
    }
  }
  return values;
}

io::HostTable read_input(const Input& input, const fs::path& path, uint32_t modulus) {
  if (!input.is_bytes) return io::read_table(path, schema_of(input, modulus));
  const std::string bytes = io::read_file(path, kMaxInputBytes);
  io::HostTable table(bytes.size(), 1);
  std::ranges::transform(bytes, table.column(0).begin(),
                         [](char byte) { return static_cast<uint8_t>(byte); });
  return table;
}

TraceFiles::Entry read_trace(const fs::path& path, io::TableSchema schema,
                             std::optional<PackedSizes> packed_sizes) {
  TraceFiles::Entry entry{path};
  if (packed_sizes) entry.packed = std::make_unique<PackedTrace>(*packed_sizes);
  schema.sink = entry.packed.get();
  entry.values = io::read_table(path, schema);
  if (entry.packed && entry.packed->n_rows() == 0) entry.packed.reset();
  return entry;
}

}  // namespace

TraceView TraceFiles::Entry::view() const {
  return {.data = values.data(),
          .n_rows = packed ? packed->n_rows() : values.n_rows(),
          .n_columns = packed ? packed->n_columns() : values.n_columns(),
          .known_canonical = true,
          .packed = packed.get()};
}

io::TableSchema schema_of(const Definition& air, size_t table, uint32_t modulus) {
  const bool is_padded = air.recipe && !air.recipe->tables[table].padding.empty();
  return {.columns = air.tables[table].supplied(),
          .modulus = modulus,
          .allow_no_rows = air.tables[table].optional || is_padded,
          .allow_any_height = is_padded};
}

io::TableSchema schema_of(const Input& input, uint32_t modulus) {
  return {.columns = input.columns,
          .modulus = modulus,
          .allow_no_rows = true,
          .allow_any_height = true};
}

PublicValues public_values_of(const Definition& air, const io::Json& document,
                              std::string_view origin, uint32_t modulus) {
  if (document.kind != io::Json::Kind::kObject) {
    fail_input("{}: expected an object of public values by name, not {}", origin,
               document.describe());
  }
  const std::unordered_set<std::string_view> names(air.publics.begin(), air.publics.end());
  PublicValues values;
  const auto read = [&](const std::string& name, const io::Json& given) {
    const Place place{origin, given.line};
    if (!names.contains(name)) {
      place.fail(fmt::format("{} has no public value {}{}", air.origin, quote(name),
                             suggest(name, air.publics)));
    }
    if (!values.emplace(name, read_public_value(name, given, origin, modulus)).second) {
      place.fail(quote(name) + " is given twice");
    }
  };
  for (const io::Json& member : document.items) {
    if (member.kind != io::Json::Kind::kList || !names.contains(member.key + "[0]")) {
      read(member.key, member);
      continue;
    }
    const auto element = [&](size_t index) { return fmt::format("{}[{}]", member.key, index); };
    for (size_t i = 0; i < member.items.size(); ++i) read(element(i), member.items[i]);
    if (const std::string next = element(member.items.size()); names.contains(next)) {
      Place{origin, member.line}.fail("the list ends before " + quote(next));
    }
  }
  return values;
}

TraceFiles read_traces(const Definition& air, const fs::path& folder, uint32_t modulus,
                       std::optional<PackedSizes> packed_sizes) {
  // What is quick to check goes first, so that a slip shows before gigabytes are read.
  const TraceFolder found = find_traces(air, folder);
  TraceFiles files;
  if (!air.publics.empty()) {
    files.public_values = read_all_public_values(air, folder / kPublicFileName, modulus);
  }
  std::vector<std::string> empty;
  for (size_t i = 0; i < air.tables.size(); ++i) {
    const Table& table = air.tables[i];
    const auto path = found.traces.find(table.name);
    if (path == found.traces.end()) continue;
    TraceFiles::Entry entry = read_trace(path->second, schema_of(air, i, modulus), packed_sizes);
    if (entry.view().n_rows == 0 && table.optional) {
      empty.push_back(table.name);
    } else {
      files.tables[table.name] = std::move(entry);
    }
  }
  require_none_left_out(air, found, empty);
  for (const Input& input : inputs_of(air)) {
    const fs::path& path = found.traces.at(input.name);
    files.tables[input.name] = {path, read_input(input, path, modulus)};
  }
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
