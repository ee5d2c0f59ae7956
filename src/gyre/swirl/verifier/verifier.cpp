#include "gyre/swirl/verifier/verifier.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/verifier/stages.hpp"

namespace gyre::swirl {
namespace {

void expect_header(const Header& found, const Header& expected) {
  expect(found.air_digest == expected.air_digest, "it is a proof of another AIR");
  expect(found.params == expected.params, "its settings are not the key's");
  expect(std::ranges::equal(found.tables, expected.tables, {}, &TableHeader::fixed_root,
                            &TableHeader::fixed_root),
         "it was made with other fixed columns");
  expect(found.key_hash == expected.key_hash, "it was made with another key");
  expect(found == expected, "its header is not that of the AIR and the key");
}

// Each table has its own copy of a public value.
void expect_copies_agree(const ProofFile& file) {
  const std::map<std::string, uint32_t> values = public_values_of(file);
  for (size_t i = 0; i < file.proof.tables.size(); ++i) {
    const std::optional<TableClaim>& claim = file.proof.tables[i];
    for (size_t k = 0; claim && k < claim->public_values.size(); ++k) {
      const std::string& name = file.header.tables[i].public_names[k];
      if (claim->public_values[k].integer() != values.at(name)) {
        throw Rejection(fmt::format("its tables differ on the public value {}", quote(name)));
      }
    }
  }
}

}  // namespace

void verify(const Key& key, const Proof& proof) {
  const Layout layout = verify_shape(key, proof);
  Transcript transcript;
  observe_statement(transcript, key, proof.common_root, proof.tables);
  const FractionClaim fractions = verify_gkr(transcript, proof.gkr, key.params);
  const std::vector<Quartic> trace_point = verify_zerocheck(transcript, layout, proof, fractions);
  const std::vector<Quartic> stacked_point =
      verify_stacking(transcript, layout, proof, trace_point);
  verify_whir(transcript, layout, proof, stacked_point);
}

void verify_proof_file(const Trusted& trusted, const ProofFile& file) {
  const Header& header = file.header;
  expect_header(header, header_of(trusted.air, trusted.air_digest, trusted.key));
  expect_security(security_bits(header.params, header.key_size), trusted.min_security_bits);
  expect(file.names_everything(), "its tables and public values are not the AIR's");
  rejecting([&] { require_valid_heights(trusted.air, trusted.key, heights_of(file.proof)); });
  expect_copies_agree(file);
  verify(trusted.key, file.proof);
}

}  // namespace gyre::swirl
