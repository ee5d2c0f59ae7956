#include <algorithm>

#include "gyre/api/protocols.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/base/text.hpp"
#include "gyre/circle/verifier/proof_verifier.hpp"

namespace gyre {
namespace {

// The proof chooses the heights and the settings, and must not choose how much work the verifier
// does. docs/limits.md states these bounds.
void require_affordable(const circle::StarkLayout& layout) {
  const bool is_slow = layout.settings.hash == Hash::kPoseidon252;
  for (const circle::Component& component : layout.components) {
    const air::Table& table = *component.table;
    if (!component.has_fixed_columns) continue;
    const uint32_t log_bound = detail::require_keyless_height(table, component.log_rows);
    const uint32_t log_extension = component.log_rows + layout.settings.log_blowup;
    // The leaves, their parents, and half as many again for each level of lifting.
    const uint64_t n_hashes = uint64_t{4 + layout.log_leaves() - log_extension}
                              << (log_extension - 1);
    const uint32_t log_most = is_slow ? std::max(log_bound + 3, 18U) : std::max(log_bound + 5, 25U);
    if (n_hashes > uint64_t{1} << log_most) {
      fail_input(
          "verifying needs a key (from `gyre key`): under the proof's settings the fixed columns "
          "of table {} take {} hashes, and the limit is 2^{}",
          quote(table.name), n_hashes, log_most);
    }
  }
}

Digest commit_to_fixed_columns(const detail::AirState& air, const circle::StarkLayout& layout) {
  // A file that cannot be read is the caller's fault, but one of another height is the proof's.
  for (const circle::Component& component : layout.components) {
    for (const uint32_t group : component.table->fixed_groups) air.fixed_group(group);
  }
  rejecting([&] { circle::require_fixed_heights(layout, air.fixed_values()); });
  require_affordable(layout);
  const Device device = Device::open("cpu");
  shard::Rank rank = state_of(device).rank();
  return circle::commit_fixed(rank, layout, air.fixed_values()).commitment.tree.root();
}

// Nothing constrains a public value whose tables are all absent, so it is no part of the verdict.
Statement proved_statement(const air::Definition& air, const circle::Proof& proof) {
  std::vector<circle::PublicValue> constrained;
  for (size_t i = 0; i < air.tables.size(); ++i) {
    if (proof.shape.tables[i].log_rows == 0) continue;
    for (const uint32_t index : air.tables[i].publics)
      constrained.push_back(proof.public_values[index]);
  }
  return detail::statement_of(proof.shape, constrained);
}

}  // namespace

Statement detail::verify_circle(const AirState& air, std::string_view bytes,
                                const VerifyOptions& options) {
  const circle::Key* key = options.key ? &circle_key_for(air, *options.key) : nullptr;
  const circle::Proof proof = rejecting([&] { return circle::decode_proof(bytes); });
  const auto fixed_root = [&](const circle::StarkLayout& layout) {
    if (key == nullptr) return commit_to_fixed_columns(air, layout);
    expect(proof.shape.settings == key->shape.settings, "its settings are not the key's");
    expect(proof.shape.tables == key->shape.tables, "its heights are not the key's");
    return key->fixed_root;
  };
  circle::verify_proof({air.definition, air.digest, options.min_security_bits, fixed_root}, proof);
  return proved_statement(air.definition, proof);
}

}  // namespace gyre
