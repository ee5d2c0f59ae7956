#include <algorithm>
#include <bit>

#include "gyre/air/compute/compute.hpp"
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

size_t n_formula_rows(const air::Definition& air, const air::FixedGroup& group) {
  if (!group.log_rows) {
    fail_input("the fixed columns of table {} have no height yet",
               quote(air.tables[group.table].name));
  }
  return size_t{1} << *group.log_rows;
}

io::HostTable computed_group(const air::Definition& air, uint32_t group, Field field) {
  const size_t n_rows = n_formula_rows(air, air.fixed_groups[group]);
  const std::vector<air::FixedFormulas>& columns = air.recipe->fixed.at(group);
  const std::string owner = "table " + quote(air.tables[air.fixed_groups[group].table].name);
  if (columns.size() * n_rows > air::kMaxFormulaCells) {
    fail_input("{}: {} of {} rows are past the limit of {} cells for a group of formulas", owner,
               counted(columns.size(), "fixed column"), n_rows, air::kMaxFormulaCells);
  }
  io::HostTable table = io::allocate_table(n_rows, columns.size(), owner);
  for (size_t i = 0; i < columns.size(); ++i) {
    air::compute_fixed(columns[i], field, table.column(i));
  }
  return table;
}

}  // namespace

AirState::AirState(const AirState& written, air::Definition plain)
    : definition(std::move(plain)),
      system(written.system),
      digest(written.digest),
      degrees(air::highest_degrees(definition)),
      is_derived(true),
      of_files_(written.of_files_) {
  if (degrees != written.degrees) unlowered = std::make_shared<air::Definition>(written.definition);
}

AirState::AirState(air::Definition air, const protocol::ProofSystem& proof_system,
                   const AirOptions& options)
    : definition(std::move(air)), system(proof_system), degrees(air::highest_degrees(definition)) {
  // Fixed columns are read later, perhaps from another working directory.
  definition.folder = std::filesystem::current_path() / definition.folder;
  system.require_provable(definition);
  digest = air::air_digest(definition);

  const std::vector<air::FixedGroup>& groups = definition.fixed_groups;
  for (const auto& [file, columns] : options.fixed_files) {
    if (file.empty() || std::ranges::find(groups, file, &air::FixedGroup::file) == groups.end()) {
      fail_input("{} has no fixed columns in the file {}", definition.origin, quote(file));
    }
    for (uint32_t i = 0; i < groups.size(); ++i) {
      if (groups[i].file == file) of_files_->values[i] = given_group(groups[i], columns, field());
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
  const air::FixedGroup& own = definition.fixed_groups[group];
  FixedGroups& groups = own.has_formulas() ? of_formulas_ : *of_files_;
  const std::scoped_lock lock(groups.mutex);
  if (const auto known = groups.values.find(group); known != groups.values.end()) {
    return known->second;
  }
  io::HostTable values = own.has_formulas()
                             ? computed_group(definition, group, field())
                             : air::read_fixed_group(definition, own, modulus_of(field()));
  return groups.values[group] = std::move(values);
}

size_t AirState::n_fixed_rows(uint32_t group) const {
  const air::FixedGroup& own = definition.fixed_groups[group];
  return own.has_formulas() ? n_formula_rows(definition, own) : fixed_group(group).n_rows();
}

void AirState::require_counts_cannot_wrap(const air::Heights& heights) const {
  const std::scoped_lock lock(mutex_);
  if (unwrapping_heights_ == heights) return;
  air::require_counts_cannot_wrap(definition, heights, modulus_of(field()));
  unwrapping_heights_ = heights;
}

const air::Sweeps& AirState::sweeps() const {
  const std::scoped_lock lock(mutex_);
  if (!sweeps_) sweeps_ = std::make_shared<air::Sweeps>(air::sweeps_of(definition, field()));
  return *sweeps_;
}

Air AirState::derived(const std::vector<uint32_t>& key,
                      const std::function<air::Definition()>& make) const {
  const std::scoped_lock lock(mutex_);
  return derived_.get(key, [&] { return Air(std::make_shared<AirState>(*this, make())); });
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
