#include "gyre/circle/verifier/proof_verifier.hpp"

#include <algorithm>

#include "gyre/base/rejection.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/stark_verifier.hpp"

namespace gyre::circle {
namespace {

void expect_statement_of(const Trusted& trusted, const Proof& proof) {
  expect(proof.shape.air_digest == trusted.air_digest, "it is a proof of another AIR");
  expect(std::ranges::equal(proof.shape.tables, trusted.air.tables, {}, &TableHeight::name,
                            &air::Table::name),
         "its tables are not the AIR's");
  expect(std::ranges::equal(proof.public_values, trusted.air.publics, {}, &PublicValue::name),
         "its public values are not the AIR's");
}

void replay_lookups(const Proof& proof, uint32_t grinding_bits, Channel& channel, Claim& claim) {
  if (grinding_bits > 0) {
    expect(channel.accepts_nonce(grinding_bits, proof.lookup_nonce),
           "the lookups' proof of work is wrong");
    channel.mix_u64(proof.lookup_nonce);
  }
  claim.challenges = draw_lookup_challenges(channel);
  expect(sums_cancel(proof.lookup_sums), "the lookups do not balance");
  channel.mix_qm31s(proof.lookup_sums);
  channel.mix_root(proof.stark.roots[kLookupTree]);
}

}  // namespace

Security verify_proof(const Trusted& trusted, const Proof& proof) {
  expect_statement_of(trusted, proof);
  const StarkLayout layout = rejecting(
      [&] { return make_layout(trusted.air, log_rows_of(proof.shape), proof.shape.settings); });
  const uint32_t grinding_bits = rejecting([&] { return lookup_grinding_bits(layout); });
  expect(layout.settings == proof.shape.settings, "its heights need a lifting size");
  const Security security = security_of(layout);
  expect_security(security.bits, trusted.min_security_bits);
  expect(proof.stark.roots.size() == layout.trees.size(), "the number of trees is wrong");
  expect(grinding_bits > 0 || proof.lookup_nonce == 0, "it has a lookup nonce that nothing uses");

  Claim claim{.lookup_sums = proof.lookup_sums};
  for (const PublicValue& entry : proof.public_values) claim.public_values.push_back(entry.value);
  Channel channel = open_channel(proof.shape, proof.public_values);
  channel.mix_root(proof.stark.roots[kFixedTree]);
  channel.mix_root(proof.stark.roots[kMainTree]);
  if (layout.has_lookups()) replay_lookups(proof, grinding_bits, channel, claim);
  verify_stark(layout, claim, proof.stark, channel);

  expect(proof.stark.roots[kFixedTree] == trusted.fixed_root(layout),
         "it was made with other fixed columns");
  return security;
}

}  // namespace gyre::circle
