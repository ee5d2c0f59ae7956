#include <algorithm>

#include "gyre/protocol/keyless.hpp"
#include "gyre/runtime/driver.hpp"
#include "gyre/api/swirl_parts.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/format/proof_codec.hpp"
#include "gyre/swirl/verifier/statement.hpp"

namespace gyre::detail {
namespace {

// Committing to the fixed columns is costly. So the key is made with the roots that the proof
// claims, and those are checked last, when all else has passed.
swirl::ProofFile verify_without_key(const AirState& air, std::string_view bytes,
                                    uint32_t min_security_bits) {
  swirl::require_all_constraints(air.definition);
  const std::vector<uint32_t> log_rows = fixed_log_rows(air);
  expect(!swirl::is_upstream_proof(bytes),
         "it is in OpenVM's codec, which can be verified only with a key");
  swirl::ProofFile file = rejecting([&] { return swirl::decode_proof_file(bytes); });
  const swirl::Header& header = file.header;
  expect(header.air_digest == air.digest && header.tables.size() == log_rows.size(),
         "it is a proof of another AIR");
  expect(swirl::preset_of(header.params).has_value(),
         "its settings are not a preset's, so it can be verified only with a key");

  std::vector<swirl::Digest> roots(header.tables.size());
  std::ranges::transform(header.tables, roots.begin(), &swirl::TableHeader::fixed_root);
  swirl::Key key =
      rejecting([&] { return swirl::draft_key(air.definition, header.params, log_rows); });
  swirl::finish_key(key, roots);
  expect(header.key_hash == key.hash,
         "it was not made with the key that the AIR and its fixed columns give; if it was made "
         "with another, give that one");
  swirl::verify_proof_file({air.definition, air.digest, key, min_security_bits}, file);

  if (!air.definition.fixed_groups.empty()) {
    require_affordable(air.definition, key);
    const Device device = Device::open("cpu");
    shard::Rank rank = state_of(device).rank();
    for (size_t i = 0; i < roots.size(); ++i) {
      // One at a time, so that memory does not grow with their number.
      const auto part = commit_fixed(rank, air, air.definition.tables[i], key.params);
      expect(!part || swirl::root_of(*part) == roots[i], "it was made with other fixed columns");
    }
  }
  return file;
}

swirl::ProofFile verify_with_key(const AirState& air, std::string_view bytes, const Key& given,
                                 uint32_t min_security_bits) {
  require_agreement(air, given);
  const swirl::KeyFile& pinned = swirl_key_for(air, given);
  const swirl::Key& key = *pinned.key;
  swirl::ProofFile file = rejecting([&] {
    if (!swirl::is_upstream_proof(bytes)) return swirl::decode_proof_file(bytes);
    return swirl::ProofFile{swirl::header_of(air.definition, air.digest, key),
                            swirl::decode_proof(bytes)};
  });
  swirl::verify_proof_file({air.definition, air.digest, key, min_security_bits}, file);
  expect(!pinned.pins || swirl::heights_of(file.proof) == pinned.pins->heights,
         "its heights are not the key's");
  return file;
}

}  // namespace

Statement verify_swirl(const AirState& air, std::string_view bytes, const VerifyOptions& options) {
  return statement_of(options.key
                          ? verify_with_key(air, bytes, *options.key, options.min_security_bits)
                          : verify_without_key(air, bytes, options.min_security_bits));
}

}  // namespace gyre::detail
