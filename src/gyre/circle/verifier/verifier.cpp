#include "gyre/circle/verifier/verifier.hpp"

#include <algorithm>
#include <numeric>

#include "gyre/base/rejection.hpp"
#include "gyre/circle/out_of_domain.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/fri_verifier.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::circle {
namespace {

void expect_shape(const StarkLayout& layout, const Claim& claim, const StarkProof& proof) {
  expect(claim.public_values.size() == layout.air->publics.size(),
         "the number of public values is wrong");
  expect(claim.lookup_sums.size() == layout.n_lookup_sums(), "the number of lookup sums is wrong");
  const size_t n_trees = layout.trees.size();
  expect(proof.roots.size() == n_trees && proof.samples.size() == n_trees &&
             proof.witnesses.size() == n_trees && proof.queried_values.size() == n_trees,
         "the number of trees is wrong");
  for (size_t tree = 0; tree < n_trees; ++tree) {
    const std::vector<ColumnShape>& columns = layout.trees[tree];
    expect(proof.samples[tree].size() == columns.size() &&
               proof.queried_values[tree].size() == columns.size(),
           "a tree has the wrong number of columns");
    for (size_t i = 0; i < columns.size(); ++i) {
      expect(proof.samples[tree][i].size() == columns[i].mask.size(),
             "a column has the wrong number of samples");
    }
  }
}

void verify_openings(const StarkLayout& layout, const StarkProof& proof, size_t tree,
                     std::span<const uint32_t> queries) {
  const Hash hash = layout.settings.hash;
  const std::vector<ColumnShape>& columns = layout.trees[tree];
  if (columns.empty()) {  // Only the fixed tree can be, and the caller checks its root.
    expect(proof.witnesses[tree].empty(), "a tree without columns has a Merkle witness");
    return;
  }
  const std::vector<std::vector<M31>>& values = proof.queried_values[tree];
  for (const std::vector<M31>& column : values) {
    expect(column.size() == queries.size(), "a column has the wrong number of queried values");
  }
  std::vector<size_t> shortest_first(columns.size());
  std::iota(shortest_first.begin(), shortest_first.end(), 0);
  std::ranges::stable_sort(shortest_first, {}, [&](size_t i) { return columns[i].log_rows; });

  std::vector<MerkleNode> leaves;
  std::vector<M31> row(columns.size());
  for (size_t query = 0; query < queries.size(); ++query) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = values[shortest_first[i]][query];
    leaves.push_back({queries[query], hash_row(hash, row)});
  }
  verify_paths(hash, proof.roots[tree], layout.log_leaves(), std::move(leaves),
               proof.witnesses[tree]);
}

QM31 quotient_at(std::span<const PointQuotient> quotients, const StarkProof& proof, size_t query,
                 const CirclePoint<M31>& point) {
  QM31 sum{};
  for (const auto& [combination, lines] : quotients) {
    QM31 combined{};
    for (const auto& [id, coefficient] : combination) {
      combined = combined + coefficient * proof.queried_values[id.tree][id.column][query];
    }
    const CM31 denominator = lines.denominator(point.x, point.y);
    expect(norm(denominator) != M31{0}, "a quotient's denominator is zero");
    sum = sum + lines.numerator(combined, point.y) *
                    inverse_given_norm(denominator, inverse(norm(denominator)));
  }
  return sum;
}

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

void verify_stark(const StarkLayout& layout, const Claim& claim, const StarkProof& proof,
                  Channel& channel) {
  const Settings& settings = layout.settings;
  expect_shape(layout, claim, proof);

  const QM31 constraint_coefficient = channel.draw_qm31();
  channel.mix_root(proof.roots.back());
  const CirclePoint<QM31> point = draw_point(channel);
  expect(!is_degenerate(layout, point), "the sampled point is degenerate");
  expect(composition_matches(layout, claim, proof.samples, point, constraint_coefficient),
         "the constraints do not hold at the sampled point");

  mix_samples(channel, proof.samples);
  const std::vector<PointQuotient> quotients =
      point_quotients(layout, proof.samples, point, channel.draw_qm31());
  const FriVerifier fri(proof, layout.log_lifted_rows, settings, channel);

  // Any nonce would pass, and in a short domain many draw the same queries.
  expect(settings.pow_bits > 0 || proof.nonce == 0, "it has a nonce, and needs no proof of work");
  expect(channel.accepts_nonce(settings.pow_bits, proof.nonce), "the proof of work is wrong");
  channel.mix_u64(proof.nonce);
  const std::vector<uint32_t> queries =
      draw_queries(channel, layout.log_leaves(), settings.n_queries);
  for (size_t tree = 0; tree < layout.trees.size(); ++tree) {
    verify_openings(layout, proof, tree, queries);
  }

  const Domain domain = Domain::canonical(layout.log_leaves());
  std::vector<QueriedValue> values;
  for (size_t i = 0; i < queries.size(); ++i) {
    const CirclePoint<M31> queried_point = point_of_node(domain.node_of_row(queries[i]));
    values.push_back({queries[i], quotient_at(quotients, proof, i, queried_point)});
  }
  fri.verify(std::move(values));
}

Security verify_proof(const Trusted& trusted, const Proof& proof) {
  expect_statement_of(trusted, proof);
  const StarkLayout layout = rejecting([&] {
    return make_layout(trusted.air, log_rows_of(proof.shape), proof.shape.settings,
                       proof.shape.is_hiding);
  });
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
