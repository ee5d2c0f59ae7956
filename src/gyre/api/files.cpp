#include "gyre/air/file_frame.hpp"
#include "gyre/protocol/state.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/swirl/format/proof_codec.hpp"

namespace gyre {
namespace {

Proof proof_from(std::string bytes, std::string_view origin) {
  const auto state = std::make_shared<detail::ProofState>();
  try {
    if (swirl::is_upstream_proof(bytes)) {
      fail_input("it is in OpenVM's codec, which only a verifier with a key reads");
    }
    if (air::protocol_of_file(bytes, air::FileKind::kProof) == Protocol::kSwirl) {
      state->contents = swirl::decode_proof_file(bytes);
    } else {
      const auto& proof = state->contents.emplace<circle::Proof>(circle::decode_proof(bytes));
      state->circle_security = circle::security_of(proof.shape.settings, circle::size_of(proof));
    }
  } catch (const Error& error) {
    fail_input("{}: not a valid proof: {}", origin, error.what());
  }
  state->bytes = std::move(bytes);
  return {state};
}

const swirl::ProofFile* as_swirl(const Proof& proof) {
  return std::get_if<swirl::ProofFile>(&state_of(proof).contents);
}

const circle::Proof& as_circle(const Proof& proof) {
  return std::get<circle::Proof>(state_of(proof).contents);
}

}  // namespace

Statement detail::statement_of(const circle::Shape& shape, const circle::Security& security,
                               std::span<const circle::PublicValue> public_values) {
  Statement statement{.circle = shape.settings,
                      .security_bits = security.bits,
                      .proven_bits = security.proven_bits};
  for (const auto& [name, log_rows] : shape.tables) {
    statement.tables.push_back({name, log_rows == 0 ? 0 : uint64_t{1} << log_rows});
  }
  for (const auto& [name, value] : public_values) statement.public_values[name] = value.value;
  return statement;
}

Statement detail::statement_of(const swirl::ProofFile& file) {
  const swirl::Header& header = file.header;
  Statement statement{.public_values = swirl::public_values_of(file),
                      .protocol = Protocol::kSwirl,
                      .swirl = header.params,
                      .key_hash = swirl::integers_of(header.key_hash),
                      .security_bits = swirl::security_bits(header.params, header.key_size)};
  statement.proven_bits = statement.security_bits;
  for (size_t i = 0; i < header.tables.size(); ++i) {
    TableRows& table = statement.tables.emplace_back(TableRows{header.tables[i].name});
    const std::optional<swirl::TableClaim>& claim = file.proof.tables[i];
    if (!claim) continue;
    table.n_rows = air::n_rows_of(claim->log_rows);
    for (const swirl::Digest& root : claim->cached_roots) {
      table.cached_roots.push_back(swirl::integers_of(root));
    }
  }
  return statement;
}

Proof Proof::from_bytes(std::string bytes) { return proof_from(std::move(bytes), "the bytes"); }

Proof Proof::load(const std::filesystem::path& path) {
  return proof_from(io::read_file(path, detail::kMostProofBytes), io::display(path));
}

const std::string& Proof::bytes() const { return state_of(*this).bytes; }
void Proof::save(const std::filesystem::path& path) const { io::write_file(path, bytes()); }

Statement Proof::statement() const {
  if (const swirl::ProofFile* file = as_swirl(*this)) return detail::statement_of(*file);
  const circle::Proof& proof = as_circle(*this);
  return detail::statement_of(proof.shape, state_of(*this).circle_security, proof.public_values);
}

std::string Proof::export_proof() const {
  if (const swirl::ProofFile* file = as_swirl(*this)) return swirl::encode(file->proof);
  return circle::to_stwo_json(as_circle(*this).stark, as_circle(*this).shape.settings);
}

std::string Proof::export_statement() const {
  if (const swirl::ProofFile* file = as_swirl(*this)) return swirl::statement_json(*file);
  return circle::statement_json(as_circle(*this));
}

}  // namespace gyre
