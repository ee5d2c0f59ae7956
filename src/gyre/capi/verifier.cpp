#include "gyre/capi/verifier.h"

#include <fmt/format.h>

#include "gyre/api/check.hpp"
#include "gyre/api/verifier.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/capi/handles.hpp"

namespace gyre::capi {
namespace {

VerifyOptions verify_options_of(const gyre_verify_options* given) {
  const gyre_verify_options known = read_struct(given, "options");
  VerifyOptions options{
      .key = from_c(known.key),
      .public_values = public_values_of(known.public_values, known.n_public_values)};
  if (known.accepts_any_security && known.min_security_bits != 0) {
    fail_input("`accepts_any_security` contradicts `min_security_bits`");
  }
  if (known.accepts_any_security || known.min_security_bits != 0) {
    options.min_security_bits = known.min_security_bits;
  }
  for (const gyre_cached_root_list& list :
       span_of(known.cached_roots, known.n_cached_roots, "cached_roots")) {
    add_entry(options.cached_roots, text(list.table, "table"),
              list_from_c(list.roots, list.n_roots, "roots"));
  }
  return options;
}

void give_verdict(Verdict verdict, gyre_statement** wanted) {
  if (!verdict) throw Rejection(verdict.reason);
  if (wanted != nullptr) *wanted = new_statement(std::move(verdict.statement));
}

std::string lines_of(const std::vector<std::string>& findings) {
  return fmt::format("{}", fmt::join(findings, "\n"));
}

}  // namespace
}  // namespace gyre::capi

using namespace gyre::capi;

gyre_status gyre_verify(const gyre_air* air, const void* proof_data, size_t proof_size,
                        const gyre_verify_options* options, gyre_statement** statement) {
  return guard([&] {
    clear_if_wanted(statement);
    give_verdict(
        gyre::verify(need(air, "air").value, bytes_of(proof_data, proof_size, "proof_data"),
                     verify_options_of(options)),
        statement);
  });
}

gyre_status gyre_verify_file(const gyre_air* air, const char* proof_path,
                             const gyre_verify_options* options, gyre_statement** statement) {
  return guard([&] {
    clear_if_wanted(statement);
    give_verdict(gyre::verify_file(need(air, "air").value, text(proof_path, "proof_path"),
                                   verify_options_of(options)),
                 statement);
  });
}

gyre_status gyre_check(const gyre_air* air, const gyre_traces* traces, const gyre_key* key,
                       gyre_bytes* warnings) {
  return guard([&] {
    clear_if_wanted(warnings);
    const gyre::CheckReport report =
        gyre::check(need(air, "air").value, need(traces, "traces").value, from_c(key));
    if (!report.failures.empty()) {
      throw gyre::Error(gyre::ErrorCode::kUnsatisfied, lines_of(report.failures));
    }
    if (warnings != nullptr) *warnings = new_bytes(lines_of(report.warnings));
  });
}
