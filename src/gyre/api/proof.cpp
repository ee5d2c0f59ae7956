#include "gyre/api/state.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"

namespace gyre {
namespace {

constexpr size_t kMostKeyBytes = size_t{64} << 20;

template <class Decode>
auto decoded(std::string_view origin, std::string_view kind, Decode decode) {
  try {
    return decode();
  } catch (const Error& error) {
    fail_input("{}: not a valid {}: {}", origin, kind, error.what());
  }
}

Proof proof_from(std::string bytes, std::string_view origin) {
  circle::Proof contents = decoded(origin, "proof", [&] { return circle::decode_proof(bytes); });
  return {std::make_shared<detail::ProofState>(
      detail::ProofState{std::move(bytes), std::move(contents)})};
}

Key key_from(std::string_view bytes, const std::string& origin) {
  return {std::make_shared<detail::KeyState>(
      detail::KeyState{decoded(origin, "key", [&] { return circle::decode_key(bytes); }), origin})};
}

}  // namespace

Statement detail::statement_of(const circle::Shape& shape,
                               std::span<const circle::PublicValue> public_values) {
  Statement statement{.circle = shape.settings, .security_bits = shape.settings.security_bits()};
  for (const auto& [name, log_rows] : shape.tables) {
    statement.tables.push_back({name, log_rows == 0 ? 0 : uint64_t{1} << log_rows});
  }
  for (const auto& [name, value] : public_values) statement.public_values[name] = value.value;
  return statement;
}

const circle::Key& detail::key_for(const AirState& air, const Key& key) {
  const KeyState& state = state_of(key);
  if (state.contents.shape.air_digest != air.digest) {
    fail_input("{} was made for another AIR than {}", state.origin, air.definition.origin);
  }
  return state.contents;
}

Proof Proof::from_bytes(std::string bytes) { return proof_from(std::move(bytes), "the bytes"); }

Proof Proof::load(const std::filesystem::path& path) {
  return proof_from(io::read_file(path, detail::kMostProofBytes), io::display(path));
}

const std::string& Proof::bytes() const { return state_of(*this).bytes; }
void Proof::save(const std::filesystem::path& path) const { io::write_file(path, bytes()); }

Statement Proof::statement() const {
  const circle::Proof& proof = state_of(*this).contents;
  return detail::statement_of(proof.shape, proof.public_values);
}

std::string Proof::export_proof() const {
  const circle::Proof& proof = state_of(*this).contents;
  return circle::to_stwo_json(proof.stark, proof.shape.settings);
}

std::string Proof::export_statement() const {
  return circle::statement_json(state_of(*this).contents);
}

Key Key::from_bytes(std::string_view bytes) { return key_from(bytes, "the key"); }

Key Key::load(const std::filesystem::path& path) {
  return key_from(io::read_file(path, kMostKeyBytes), io::display(path));
}

std::string Key::bytes() const { return circle::encode(state_of(*this).contents); }
void Key::save(const std::filesystem::path& path) const { io::write_file(path, bytes()); }
Statement Key::statement() const { return detail::statement_of(state_of(*this).contents.shape); }
std::string Key::export_key() const { return circle::key_json(state_of(*this).contents); }

}  // namespace gyre
