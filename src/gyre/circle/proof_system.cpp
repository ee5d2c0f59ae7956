#include "gyre/protocol/keyless.hpp"
#include "gyre/runtime/driver.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/circle/verifier/proof_verifier.hpp"

namespace gyre {
namespace {

Digest commit_to_fixed_columns(const detail::AirState& air, const circle::StarkLayout& layout) {
  // A file that cannot be read is the caller's fault, but one of another height is the proof's.
  for (const circle::Component& component : layout.components) {
    for (const uint32_t group : component.table->fixed_groups) air.fixed_group(group);
  }
  rejecting([&] { circle::require_fixed_heights(layout, air.fixed_values()); });
  detail::require_affordable(layout);
  const Device device = Device::open("cpu");
  shard::Rank rank = state_of(device).rank();
  return circle::commit_fixed(rank, layout, air.fixed_values()).commitment.tree.root();
}

// Nothing constrains a public value whose tables are all absent, so it is no part of the verdict.
Statement proved_statement(const air::Definition& air, const circle::Proof& proof,
                           const circle::Security& security) {
  std::vector<circle::PublicValue> constrained;
  for (size_t i = 0; i < air.tables.size(); ++i) {
    if (proof.shape.tables[i].log_rows == 0) continue;
    for (const uint32_t index : air.tables[i].publics)
      constrained.push_back(proof.public_values[index]);
  }
  return detail::statement_of(proof.shape, security, constrained);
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
  const circle::Security security = circle::verify_proof(
      {air.definition, air.digest, options.min_security_bits, fixed_root}, proof);
  return proved_statement(air.definition, proof, security);
}

}  // namespace gyre
