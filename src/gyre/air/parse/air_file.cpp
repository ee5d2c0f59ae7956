#include "gyre/air/parse/air_file.hpp"

#include <algorithm>
#include <utility>

#include "gyre/air/parse/table_parser.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/json.hpp"

namespace gyre::air {
namespace {

constexpr uint64_t kFormatVersion = 1;

// Comes before the check of the keys, since a later version may have others.
void require_version(const Value& root) {
  const std::optional<Value> given = root.find("gyre_air");
  if (!given) root.fail("the key 'gyre_air' is missing; an AIR file has \"gyre_air\": 1");
  const uint64_t version = given->integer(UINT32_MAX);
  if (version != kFormatVersion) {
    given->fail(fmt::format("the format's version is {}, but this release reads version {}",
                            version, kFormatVersion));
  }
}

Protocol read_protocol(const Value& root) {
  const std::optional<Value> given = root.find("protocol");
  if (!given) return kDefaultProtocol;
  const std::string& name = given->string();
  if (std::ranges::count(kProtocols, name, protocol_name) == 0) {
    given->fail("'protocol' must be 'circle' or 'swirl', not " + quote(name));
  }
  return protocol_named(name);
}

}  // namespace

Definition load_air(const std::filesystem::path& path) {
  Definition air =
      parse_air(io::read_file(path, kMaxAirFileBytes), io::display(path), path.parent_path());
  air.file_name = path.filename();
  return air;
}

Definition parse_air(std::string_view json, const std::string& origin,
                     const std::filesystem::path& folder) {
  if (json.size() > kMaxAirFileBytes) {
    fail_input("{} is larger than the limit of {} MiB", origin, kMaxAirFileBytes >> 20);
  }
  const io::Json document = io::parse_json(json, origin);
  const Value root(document, origin);
  require_version(root);
  root.allow_keys({"gyre_air", "tables", "protocol", "buses", "$schema", "inputs", "secret"});

  Draft draft{.air = {.origin = origin, .folder = folder, .protocol = read_protocol(root)}};
  if (const std::optional<Value> secret = root.find("secret"))
    draft.air.is_secret = secret->boolean();
  draft.n_spare_items = json.size() + kMaxExpansion;
  const Value list = root.require("tables");
  const std::vector<Value> tables = list.items();
  if (tables.empty()) list.fail("'tables' needs at least one table");
  if (tables.size() > kMaxTables) {
    list.fail(fmt::format("more tables than the limit of {}", kMaxTables));
  }
  for (const Value& table : tables) read_table(table, draft);
  number_buses(root.find("buses"), draft);
  finish_recipe(root.find("inputs"), json, draft);
  return std::move(draft.air);
}

}  // namespace gyre::air
