#include "gyre/api/verifier.hpp"

#include <algorithm>

#include "gyre/api/inputs.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/base/text.hpp"
#include "gyre/circle/verifier/proof_verifier.hpp"
#include "gyre/io/file.hpp"

namespace gyre {
namespace {

// The proof chooses the heights and the settings, and must not choose how much work the verifier
// does. docs/limits.md states these bounds.
void require_affordable(const circle::StarkLayout& layout) {
  constexpr uint32_t kLogDefaultRows = 20;
  const bool is_slow = layout.settings.hash == Hash::kPoseidon252;
  for (const circle::Component& component : layout.components) {
    const air::Table& table = *component.table;
    if (!component.has_fixed_columns) continue;
    const uint32_t log_bound =
        table.log_rows.value_or(table.log_max_rows.value_or(kLogDefaultRows));
    if (component.log_rows > log_bound) {
      fail_input(
          "verifying needs a key (from `gyre key`), or `rows` or `max_rows` in the AIR: table {} "
          "has "
          "2^{} rows, and without those fixed columns are committed to up to 2^{}",
          quote(table.name), component.log_rows, log_bound);
    }
    const uint32_t log_extension = component.log_rows + layout.settings.log_blowup;
    // The leaves, their parents, and half as many again for each level of lifting.
    const uint64_t n_hashes = uint64_t{4 + layout.log_leaves() - log_extension}
                              << (log_extension - 1);
    const uint32_t log_most = is_slow ? std::max(log_bound + 3, 18U) : std::max(log_bound + 5, 25U);
    if (n_hashes > uint64_t{1} << log_most) {
      fail_input(
          "verifying needs a key (from `gyre key`): under the proof's settings the fixed columns "
          "of table {} take {} hashes, and the limit is 2^{}",
          quote(table.name), n_hashes, log_most);
    }
  }
}

Digest commit_to_fixed_columns(const detail::AirState& air, const circle::StarkLayout& layout) {
  // A file that cannot be read is the caller's fault, but one of another height is the proof's.
  for (const circle::Component& component : layout.components) {
    for (const uint32_t group : component.table->fixed_groups) air.fixed_group(group);
  }
  try {
    circle::require_fixed_heights(layout, air.fixed_values());
  } catch (const Error& error) {
    throw Rejection(error.what());
  }
  require_affordable(layout);
  const Device device = Device::open("cpu");
  shard::Rank rank = state_of(device).rank();
  return circle::commit_fixed(rank, layout, air.fixed_values()).commitment.tree.root();
}

circle::Proof decode_or_reject(std::string_view bytes) {
  expect(bytes.size() <= detail::kMostProofBytes, "it is larger than any proof may be");
  try {
    return circle::decode_proof(bytes);
  } catch (const Error& error) {
    throw Rejection(error.what());
  }
}

// Nothing constrains a public value whose tables are all absent, so it is no part of the verdict.
Statement proved_statement(const air::Definition& air, const circle::Proof& proof) {
  std::vector<circle::PublicValue> constrained;
  for (size_t i = 0; i < air.tables.size(); ++i) {
    if (proof.shape.tables[i].log_rows == 0) continue;
    for (const uint32_t index : air.tables[i].publics)
      constrained.push_back(proof.public_values[index]);
  }
  return detail::statement_of(proof.shape, constrained);
}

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

}  // namespace

Verdict verify(const Air& air, std::string_view proof_bytes, const VerifyOptions& options) {
  const detail::AirState& state = state_of(air);
  detail::require_public_names(state.definition, options.public_values);
  const circle::Key* key = options.key ? &detail::key_for(state, *options.key) : nullptr;
  try {
    const circle::Proof proof = decode_or_reject(proof_bytes);
    const auto fixed_root = [&](const circle::StarkLayout& layout) {
      if (key == nullptr) return commit_to_fixed_columns(state, layout);
      expect(proof.shape.settings == key->shape.settings, "its settings are not the key's");
      expect(proof.shape.tables == key->shape.tables, "its heights are not the key's");
      return key->fixed_root;
    };
    circle::verify_proof({state.definition, state.digest, options.min_security_bits, fixed_root},
                         proof);
    Statement statement = proved_statement(state.definition, proof);
    expect_public_values(statement, options.public_values);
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
