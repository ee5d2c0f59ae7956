#include "gyre/capi/circle_steps.h"

#include "gyre/api/circle_steps.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/capi/handles.hpp"

struct gyre_steps {
  gyre::circle::StepProver value;
  std::vector<gyre_qm31> sums;
};

struct gyre_stark_proof {
  gyre::circle::StarkProof value;
  gyre::circle::Settings settings;
  std::vector<gyre_digest> roots;
};

namespace gyre::capi {
namespace {

circle::LookupChallenges challenges_of(const gyre_lookup_challenges& challenges) {
  return {from_c(challenges.z), from_c(challenges.alpha)};
}

circle::StepStatement step_statement_of(const gyre_step_statement* given) {
  const gyre_step_statement known = read_struct(&need(given, "statement"), "statement");
  circle::StepStatement statement{
      .settings = from_c(known.settings),
      .public_values = public_values_of(known.public_values, known.n_public_values),
      .challenges = challenges_of(known.challenges),
      .lookup_sums = list_from_c(known.lookup_sums, known.n_lookup_sums, "lookup_sums")};
  if (known.min_security_bits != 0) statement.min_security_bits = known.min_security_bits;
  for (const gyre_table_rows& table : span_of(known.tables, known.n_tables, "tables")) {
    add_entry(statement.n_rows, text(table.name, "name"), table.n_rows);
  }
  return statement;
}

}  // namespace
}  // namespace gyre::capi

using namespace gyre::capi;

gyre_status gyre_steps_new(const gyre_prover* prover, const gyre_traces* traces,
                           const gyre_circle_settings* settings, gyre_steps** steps) {
  return give(steps, "steps", [&] {
    return new gyre_steps{
        {need(prover, "prover").value, need(traces, "traces").value, from_c(settings)}};
  });
}

void gyre_steps_free(gyre_steps* steps) { delete steps; }

gyre_status gyre_steps_settings(const gyre_steps* steps, gyre_circle_settings* settings) {
  return guard(
      [&] { write_struct(settings, to_c(need(steps, "steps").value.settings()), "settings"); });
}

gyre_status gyre_steps_has_lookups(const gyre_steps* steps, bool* has_lookups) {
  return guard(
      [&] { need(has_lookups, "has_lookups") = need(steps, "steps").value.has_lookups(); });
}

gyre_status gyre_steps_fixed_root(const gyre_steps* steps, gyre_digest* root) {
  return guard([&] { need(root, "root") = to_c(need(steps, "steps").value.fixed_root()); });
}

gyre_status gyre_steps_commit_main(gyre_steps* steps, gyre_digest* root) {
  return give(root, "root", [&] { return to_c(need(steps, "steps").value.commit_main()); });
}

gyre_status gyre_steps_compute_lookups(gyre_steps* steps, const gyre_lookup_challenges* challenges,
                                       const gyre_qm31** sums, size_t* n_sums) {
  return guard([&] {
    cleared(sums, "sums");
    cleared(n_sums, "n_sums");
    gyre_steps& handle = need(steps, "steps");
    handle.sums =
        list_to_c(handle.value.compute_lookups(challenges_of(need(challenges, "challenges"))));
    lend(handle.sums, sums, n_sums);
  });
}

gyre_status gyre_steps_commit_lookups(gyre_steps* steps, gyre_digest* root) {
  return give(root, "root", [&] { return to_c(need(steps, "steps").value.commit_lookups()); });
}

gyre_status gyre_steps_finish(gyre_steps* steps, gyre_channel* channel, gyre_stark_proof** proof,
                              gyre_report** report) {
  return guard([&] {
    clear_if_wanted(report);
    auto& result = cleared(proof, "proof");
    const gyre::circle::StepProver& value = need(steps, "steps").value;
    gyre_stark_proof made{value.finish(need(channel, "channel").value), value.settings()};
    made.roots = list_to_c(made.value.roots);
    give_with_report(result, std::move(made), report, value.report());
  });
}

gyre_status gyre_steps_grind(const gyre_steps* steps, const gyre_channel* channel, uint32_t n_bits,
                             uint64_t* nonce) {
  return give(nonce, "nonce", [&] {
    return need(steps, "steps").value.grind(need(channel, "channel").value, n_bits);
  });
}

void gyre_stark_proof_free(gyre_stark_proof* proof) { delete proof; }

gyre_status gyre_stark_proof_roots(const gyre_stark_proof* proof, const gyre_digest** roots,
                                   size_t* n_roots) {
  return guard([&] { lend(need(proof, "proof").roots, roots, n_roots); });
}

gyre_status gyre_stark_proof_export(const gyre_stark_proof* proof, gyre_bytes* json) {
  return give(json, "json", [&] {
    const gyre_stark_proof& handle = need(proof, "proof");
    return new_bytes(to_stwo_json(handle.value, handle.settings));
  });
}

gyre_status gyre_verify_steps(const gyre_air* air, const gyre_step_statement* statement,
                              const gyre_stark_proof* proof, gyre_channel* channel) {
  return guard([&] {
    const gyre::Verdict verdict =
        verify_steps(need(air, "air").value, step_statement_of(statement),
                     need(proof, "proof").value, need(channel, "channel").value);
    if (!verdict) throw gyre::Rejection(verdict.reason);
  });
}
