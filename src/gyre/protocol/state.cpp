#include <algorithm>
#include <bit>

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::detail {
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

AirState::AirState(air::Definition air, const protocol::ProofSystem& proof_system,
                   const AirOptions& options)
    : definition(std::move(air)), system(proof_system) {
  // Fixed columns are read later, perhaps from another working directory.
  definition.folder = std::filesystem::current_path() / definition.folder;
  system.require_provable(definition);
  digest = air::air_digest(definition);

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

Field AirState::field() const { return system.traits.field; }

void AirState::require_protocol(Protocol owner, std::string_view what) const {
  if (system.traits.protocol != owner) {
    fail_input("{} is for the protocol {}, and {} is under {}", what, protocol_name(owner),
               definition.origin, protocol_name(system.traits.protocol));
  }
}

const io::HostTable& AirState::fixed_group(uint32_t group) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = fixed_groups_.find(group); known != fixed_groups_.end())
    return known->second;
  io::HostTable values =
      air::read_fixed_group(definition, definition.fixed_groups[group], modulus_of(field()));
  return fixed_groups_[group] = std::move(values);
}

void AirState::require_key(const Key& given) const {
  const KeyState& key = state_of(given);
  require_protocol(key.protocol(), key.origin);
  if (key.air_digest().value_or(digest) != digest) {
    fail_input("{} was made for another AIR than {}", key.origin, definition.origin);
  }
}

void AirState::fail_other_fixed_columns(const Key& key) const {
  fail_input("the fixed columns of {} are not those that {} pins", definition.origin,
             state_of(key).origin);
}

}  // namespace gyre::detail
