#include "gyre/swirl/verifier/verifier.hpp"

#include <algorithm>

#include "gyre/base/text.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/verifier/stages.hpp"

namespace gyre::swirl {
namespace {

template <class List>
void expect_size(const List& list, uint64_t size, std::string_view what) {
  if (list.size() != size) {
    throw Rejection(fmt::format("it has {} {}, and the key calls for {}", list.size(), what, size));
  }
}

Layout layout_of_claims(const Key& key, const Claims& tables) {
  expect_size(tables, key.tables.size(), "tables");
  std::vector<std::optional<uint32_t>> log_rows(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const std::optional<TableClaim>& claim = tables[i];
    if (!claim) continue;
    log_rows[i] = claim->log_rows;
    expect_size(claim->cached_roots, key.tables[i].n_cached(), "cached roots in a table");
    expect_size(claim->public_values, key.tables[i].n_public_values, "public values in a table");
  }
  return rejecting([&] { return make_layout(key, log_rows); });
}

void expect_gkr_shape(const Layout& layout, const GkrProof& gkr) {
  expect_size(gkr.layers, layout.n_gkr_layers, "layers of fractions");
  for (size_t i = 0; i < gkr.layers.size(); ++i) {
    expect_size(gkr.layers[i].rounds, i, "rounds in a layer of fractions");
  }
}

void expect_zerocheck_shape(const Layout& layout, const ZerocheckProof& zerocheck) {
  const uint64_t degree = layout.params().max_degree + 1;
  const uint64_t skipped_degree = (uint64_t{1} << layout.params().log_skip) - 1;
  expect_size(zerocheck.numerator_sums, layout.traces.size(), "sums of numerators");
  expect_size(zerocheck.denominator_sums, layout.traces.size(), "sums of denominators");
  expect_size(zerocheck.univariate_round, degree * skipped_degree + 1,
              "coefficients in the zerocheck's first round");
  expect_size(zerocheck.rounds, layout.n_rounds(layout.traces[0]), "rounds in the zerocheck");
  for (const auto& round : zerocheck.rounds) {
    expect_size(round, degree, "values in a round of the zerocheck");
  }
  expect_size(zerocheck.openings, layout.traces.size(), "opened tables");
  for (size_t i = 0; i < layout.traces.size(); ++i) {
    const TableKey& table = *layout.traces[i].key;
    expect_size(zerocheck.openings[i], table.widths.size(), "opened parts in a table");
    for (size_t part = 0; part < table.widths.size(); ++part) {
      expect_size(zerocheck.openings[i][part], table.widths[part] * (table.reads_next ? 2 : 1),
                  "opened values in a part of a table");
    }
  }
}

void expect_stacking_shape(const Layout& layout, const StackingProof& stacking) {
  const Params& params = layout.params();
  expect_size(stacking.univariate_round, (uint64_t{2} << params.log_skip) - 1,
              "coefficients in the stacking's first round");
  expect_size(stacking.rounds, params.log_stacked_height - params.log_skip,
              "rounds in the stacking");
  expect_size(stacking.openings, layout.commitments.size(), "opened commitments");
  for (size_t i = 0; i < layout.commitments.size(); ++i) {
    expect_size(stacking.openings[i], layout.commitments[i].width, "columns in a commitment");
  }
}

void expect_whir_shape(const Layout& layout, const WhirProof& whir) {
  const Params& params = layout.params();
  expect_size(whir.rounds, params.n_rounds(), "rounds of WHIR");
  expect_size(whir.final_coefficients, uint64_t{1} << params.log_final_size(),
              "final coefficients");
  for (uint32_t i = 0; i < params.n_rounds(); ++i) {
    const WhirRound& round = whir.rounds[i];
    expect_size(round.folds, params.log_fold, "folds in a round of WHIR");
    expect_size(round.openings, i == 0 ? layout.commitments.size() : 1, "trees in a round of WHIR");
    for (size_t tree = 0; tree < round.openings.size(); ++tree) {
      const uint64_t width = i == 0 ? layout.commitments[tree].width : 4;
      expect_size(round.openings[tree], params.n_queries[i], "queries in a round of WHIR");
      for (const QueryOpening& opening : round.openings[tree]) {
        expect_size(opening.rows, width << params.log_fold, "values in a query");
        expect_size(opening.path, params.log_codeword_size(i) - params.log_fold,
                    "digests in a path");
      }
    }
  }
}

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

Layout verify_shape(const Key& key, const Proof& proof) {
  Layout layout = layout_of_claims(key, proof.tables);
  expect_gkr_shape(layout, proof.gkr);
  expect_zerocheck_shape(layout, proof.zerocheck);
  expect_stacking_shape(layout, proof.stacking);
  expect_whir_shape(layout, proof.whir);
  return layout;
}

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
