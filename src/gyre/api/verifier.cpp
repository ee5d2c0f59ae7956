#include "gyre/api/verifier.hpp"

#include "gyre/protocol/inputs.hpp"
#include "gyre/runtime/driver.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"

namespace gyre {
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

void require_cached_groups(const detail::AirState& air, const VerifyOptions& options) {
  for (const auto& [name, roots] : options.cached_roots) {
    air.require_protocol(Protocol::kSwirl, "a root of cached columns");
    const air::Table& table = air.definition.tables[detail::table_named(air.definition, name)];
    if (roots.size() != table.cached.size()) {
      fail_input("table {} has {} of cached columns, and is required to have {}", quote(name),
                 counted(table.cached.size(), "group"), counted(roots.size(), "root"));
    }
  }
}

void expect_cached_roots(const Statement& statement, const VerifyOptions& options) {
  for (const TableRows& table : statement.tables) {
    const auto required = options.cached_roots.find(table.name);
    if (required != options.cached_roots.end() && table.cached_roots != required->second) {
      throw Rejection(fmt::format("it does not have the required cached columns in table {}",
                                  quote(table.name)));
    }
  }
}

}  // namespace

Verdict verify(const Air& air, std::string_view proof_bytes, const VerifyOptions& options) {
  const detail::AirState& state = state_of(air);
  detail::require_public_names(state, options.public_values);
  require_cached_groups(state, options);
  try {
    expect(proof_bytes.size() <= detail::kMostProofBytes, "it is larger than any proof may be");
    Statement statement = state.is_swirl() ? detail::verify_swirl(state, proof_bytes, options)
                                           : detail::verify_circle(state, proof_bytes, options);
    expect_public_values(statement, options.public_values);
    expect_cached_roots(statement, options);
    return {.accepted = true, .statement = std::move(statement)};
  } catch (const Rejection& rejection) {
    return {.reason = rejection.what()};
  }
}

Verdict verify_file(const Air& air, const std::filesystem::path& proof_path,
                    const VerifyOptions& options) {
  return verify(air, io::read_file(proof_path, detail::kMostProofBytes), options);
}

}  // namespace gyre
