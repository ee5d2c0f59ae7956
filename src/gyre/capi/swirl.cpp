#include "gyre/capi/swirl.h"

#include <fmt/format.h>

#include "gyre/api/swirl_key_prover.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/capi/handles.hpp"

struct gyre_swirl_commitment {
  gyre::swirl::Commitment value;
};

struct gyre_swirl_prover {
  gyre::swirl::KeyProver value;
};

namespace gyre::capi {
namespace {

swirl::TableParts table_of(const gyre_swirl_table& given) {
  const auto values = span_of(given.public_values, given.n_public_values, "public_values");
  swirl::TableParts table{.name = given.name == nullptr ? "" : given.name,
                          .public_values = {values.begin(), values.end()}};
  if (given.common != nullptr) table.common = from_c(given.common);
  for (const gyre_swirl_part& part : span_of(given.parts, given.n_parts, "parts")) {
    table.parts.push_back({from_c(part.trace)});
    if (part.commitment != nullptr) table.parts.back().commitment = part.commitment->value;
  }
  return table;
}

std::vector<swirl::TableParts> tables_of(const gyre_swirl_table* given, size_t count) {
  return map_vector(span_of(given, count, "tables"), table_of);
}

// The caller's sponge changes only if `work` returns.
template <class Work>
void with_sponge(gyre_swirl_sponge* given, Work work) {
  auto sponge = std::bit_cast<swirl::Sponge>(need(given, "sponge"));
  work(sponge);
  *given = std::bit_cast<gyre_swirl_sponge>(sponge);
}

void give_proof(swirl::KeyProof made, gyre_bytes& proof, gyre_report** wanted) {
  std::unique_ptr<gyre_report, void (*)(gyre_report*)> report(
      wanted == nullptr ? nullptr : new_report(std::move(made.report)), gyre_report_free);
  proof = new_bytes(std::move(made.bytes));
  if (wanted != nullptr) *wanted = report.release();
}

}  // namespace
}  // namespace gyre::capi

using namespace gyre::capi;

gyre_status gyre_swirl_sponge_observe(gyre_swirl_sponge* sponge, uint32_t value) {
  return guard([&] { with_sponge(sponge, [&](auto& known) { known.observe(value); }); });
}

gyre_status gyre_swirl_sponge_sample(gyre_swirl_sponge* sponge, uint32_t* value) {
  return guard([&] {
    auto& result = cleared(value, "value");
    with_sponge(sponge, [&](auto& known) { result = known.sample(); });
  });
}

gyre_status gyre_swirl_commit(const gyre_device* device, const char* params_json,
                              const gyre_trace_view* const* traces, size_t n_traces,
                              const gyre_prove_options* options,
                              gyre_swirl_commitment** commitment) {
  return give(commitment, "commitment", [&] {
    const gyre::swirl::Params params = params_of(params_json, "params_json");
    const std::vector<gyre::TraceView> views = list_from_c(traces, n_traces, "traces");
    return new gyre_swirl_commitment{gyre::swirl::commit_traces(
        need(device, "device").value, params, views, prove_options_of(options))};
  });
}

gyre_status gyre_swirl_commitment_root(const gyre_swirl_commitment* commitment, gyre_digest* root) {
  return guard([&] { need(root, "root") = to_c(need(commitment, "commitment").value.root()); });
}

void gyre_swirl_commitment_free(gyre_swirl_commitment* commitment) { delete commitment; }

gyre_status gyre_swirl_prover_new(const gyre_device* device, const gyre_key* key,
                                  gyre_swirl_prover** prover) {
  return give(prover, "prover", [&] {
    return new gyre_swirl_prover{{need(device, "device").value, need(key, "key").value}};
  });
}

void gyre_swirl_prover_free(gyre_swirl_prover* prover) { delete prover; }

gyre_status gyre_swirl_prove(const gyre_swirl_prover* prover, const gyre_swirl_table* tables,
                             size_t n_tables, const gyre_prove_options* options, gyre_bytes* proof,
                             gyre_report** report) {
  return guard([&] {
    clear_if_wanted(report);
    auto& result = cleared(proof, "proof");
    const gyre::swirl::KeyProver& value = need(prover, "prover").value;
    give_proof(value.prove(tables_of(tables, n_tables), prove_options_of(options)), result, report);
  });
}

gyre_status gyre_swirl_finish(const gyre_swirl_prover* prover, const gyre_swirl_table* tables,
                              size_t n_tables, const gyre_swirl_commitment* common,
                              gyre_swirl_sponge* sponge, const gyre_prove_options* options,
                              gyre_bytes* proof, gyre_report** report) {
  return guard([&] {
    clear_if_wanted(report);
    auto& result = cleared(proof, "proof");
    const gyre::swirl::KeyProver& value = need(prover, "prover").value;
    with_sponge(sponge, [&](auto& known) {
      give_proof(value.finish(tables_of(tables, n_tables), need(common, "common").value, known,
                              prove_options_of(options)),
                 result, report);
    });
  });
}

gyre_status gyre_swirl_check_tables(const gyre_key* key, const gyre_swirl_table* tables,
                                    size_t n_tables) {
  return guard([&] {
    const gyre::CheckReport report =
        gyre::swirl::check_tables(need(key, "key").value, tables_of(tables, n_tables));
    if (report.failures.empty()) return;
    gyre::fail(gyre::ErrorCode::kUnsatisfied, "the traces break the AIR\n{}",
               fmt::join(report.failures, "\n"));
  });
}

gyre_status gyre_swirl_save_tables(const gyre_key* key, const gyre_swirl_table* tables,
                                   size_t n_tables, const char* folder) {
  return guard([&] {
    gyre::swirl::save_tables(need(key, "key").value, tables_of(tables, n_tables),
                             text(folder, "folder"));
  });
}
