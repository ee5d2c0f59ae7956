#include <algorithm>
#include <bit>

#include "gyre/air/parse/air_file.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/protocol/state.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/swirl/air_rules.hpp"

namespace gyre {
namespace {

using GivenColumns = std::map<std::string, std::vector<uint32_t>>;

io::HostTable given_group(const air::FixedGroup& group, const GivenColumns& given, Field field) {
  io::HostTable table;
  for (size_t i = 0; i < group.columns.size(); ++i) {
    const auto refuse = [&](std::string_view cause) {
      fail_input("the column {} given for {} {}", quote(group.columns[i]), quote(group.file),
                 cause);
    };
    const auto column = given.find(group.columns[i]);
    if (column == given.end()) refuse("is missing");
    const std::vector<uint32_t>& values = column->second;
    if (i == 0) table = io::HostTable(values.size(), group.columns.size());
    if (values.size() != table.n_rows()) refuse("is not as tall as the others");
    if (!std::has_single_bit(values.size())) refuse("has a height that is not a power of two");
    if (!all_canonical(values, field)) refuse("has a value that is not below the modulus");
    std::ranges::copy(values, table.column(i).begin());
  }
  return table;
}

}  // namespace

Protocol protocol_named(std::string_view name) {
  if (name == "circle") return Protocol::kCircle;
  if (name == "swirl") return Protocol::kSwirl;
  fail_input("there is no protocol {}; choose circle or swirl", quote(name));
}

std::string_view protocol_name(Protocol protocol) {
  return protocol == Protocol::kCircle ? "circle" : "swirl";
}

detail::AirState::AirState(air::Definition air, const AirOptions& options)
    : definition(std::move(air)),
      protocol(options.protocol.value_or(protocol_named(definition.protocol))) {
  // Fixed columns are read later, perhaps from another working directory.
  definition.folder = std::filesystem::current_path() / definition.folder;
  if (is_swirl()) {
    swirl::require_provable(definition);
  } else {
    circle::require_provable(definition);
  }
  digest = circle::air_digest(definition);

  const std::vector<air::FixedGroup>& groups = definition.fixed_groups;
  for (const auto& [file, columns] : options.fixed_files) {
    if (std::ranges::find(groups, file, &air::FixedGroup::file) == groups.end()) {
      fail_input("{} has no fixed columns in the file {}", definition.origin, quote(file));
    }
    for (uint32_t i = 0; i < groups.size(); ++i) {
      if (groups[i].file == file) fixed_groups_[i] = given_group(groups[i], columns, field());
    }
  }
}

void detail::AirState::require_protocol(Protocol owner, std::string_view what) const {
  if (protocol != owner) {
    fail_input("{} is for the protocol {}, and {} is under {}", what, protocol_name(owner),
               definition.origin, protocol_name(protocol));
  }
}

const io::HostTable& detail::AirState::fixed_group(uint32_t group) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = fixed_groups_.find(group); known != fixed_groups_.end())
    return known->second;
  io::HostTable values =
      air::read_fixed_group(definition, definition.fixed_groups[group], modulus_of(field()));
  return fixed_groups_[group] = std::move(values);
}

Air Air::load(const std::filesystem::path& path, const AirOptions& options) {
  return {std::make_shared<detail::AirState>(air::load_air(path), options)};
}

Air Air::parse(std::string_view json, const AirOptions& options) {
  return {std::make_shared<detail::AirState>(air::parse_air(json, "the AIR", ""), options)};
}

Protocol Air::protocol() const { return state_of(*this).protocol; }

}  // namespace gyre
