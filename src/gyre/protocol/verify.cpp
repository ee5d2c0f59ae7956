#include "gyre/base/fail.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/base/text.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/plain_air.hpp"

namespace gyre::protocol {
namespace {

void expect_public_values(const Statement& statement, const PublicValues& expected) {
  for (const auto& [name, value] : expected) {
    if (!statement.public_values.contains(name)) {
      throw Rejection(
          fmt::format("it leaves out every table with the public value {}", quote(name)));
    }
    if (const uint32_t found = statement.public_values.at(name); found != value) {
      throw Rejection(fmt::format("its public value {} is {}, not {}", quote(name), found, value));
    }
  }
}

Air plain_air_for(const Air& air, std::string_view bytes, const VerifyOptions& options) {
  const AirState& written = state_of(air);
  const air::Degrees limits = written.system.degree_limits(written, {.key = options.key});
  if (written.degrees.is_within(limits) && !needs_heights(written)) return air;
  // A key stands for the fixed columns, so any height will do for their formulas.
  if (options.key) return plain_air(air, air::Heights(written.definition.tables.size(), 0), limits);
  return plain_air(
      air, rejecting([&] { return written.system.read_proof(std::string(bytes))->statement(); }));
}

}  // namespace

Verdict verify(const Air& air, std::string_view proof_bytes, const VerifyOptions& options,
               const FixedRoots& fixed_roots) {
  const AirState& state = state_of(air);
  require_public_names(state, options.public_values);
  try {
    expect(proof_bytes.size() <= kMostProofBytes, "it is larger than any proof may be");
    const Air plain = plain_air_for(air, proof_bytes, options);
    Statement statement = state.system.verify(state_of(plain), proof_bytes, options, fixed_roots);
    expect_public_values(statement, options.public_values);
    return {.accepted = true, .statement = std::move(statement)};
  } catch (const Rejection& rejection) {
    return {.reason = rejection.what()};
  }
}

uint32_t require_bounded_height(const air::Table& table, uint32_t log_rows) {
  constexpr uint32_t kLogDefaultRows = 20;
  const uint32_t log_bound = table.log_rows.value_or(table.log_max_rows.value_or(kLogDefaultRows));
  if (log_rows > log_bound) {
    fail_input(
        "verifying needs a key (from `gyre key`), or `rows` or `max_rows` in the AIR: table {} has "
        "2^{} rows, and without those fixed columns are committed to up to 2^{}",
        quote(table.name), log_rows, log_bound);
  }
  return log_bound;
}

void require_bounded_total(uint64_t n_encoded_cells, uint64_t most) {
  if (n_encoded_cells > most) {
    fail_input(
        "verifying needs a key (from `gyre key`): under the proof's settings all the fixed columns "
        "are encoded into {} cells, and the limit is {}",
        n_encoded_cells, most);
  }
}

}  // namespace gyre::protocol
