#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre {
namespace {

constexpr size_t kMostKeyBytes = size_t{64} << 20;

// A file in upstream's encoding has no header that would name its protocol.
const protocol::ProofSystem& system_of_file(std::string_view bytes, air::FileKind kind) {
  for (const Protocol protocol : kProtocols) {
    if (proof_system_of(protocol).is_upstream(bytes, kind)) return proof_system_of(protocol);
  }
  if (kind == air::FileKind::kKey && !bytes.starts_with("GYRE")) {
    fail_input("it is neither Gyre's key file nor OpenVM's verifying key in postcard");
  }
  return proof_system_of(air::protocol_of_file(bytes, kind));
}

Proof proof_from(std::string bytes, std::string_view origin) {
  try {
    const protocol::ProofSystem& system = system_of_file(bytes, air::FileKind::kProof);
    return {system.read_proof(std::move(bytes))};
  } catch (const Error& error) {
    fail_input("{}: not a valid proof: {}", origin, error.what());
  }
}

Key key_from(std::string_view bytes, const std::string& origin) {
  try {
    const std::shared_ptr key = system_of_file(bytes, air::FileKind::kKey).read_key(bytes);
    key->origin = origin;
    return {key};
  } catch (const Error& error) {
    fail_input("{}: not a valid key: {}", origin, error.what());
  }
}

}  // namespace

Proof Proof::from_bytes(std::string bytes) { return proof_from(std::move(bytes), "the bytes"); }

Proof Proof::load(const std::filesystem::path& path) {
  return proof_from(io::read_file(path, protocol::kMostProofBytes), io::display(path));
}

const std::string& Proof::bytes() const { return state_of(*this).bytes; }
void Proof::save(const std::filesystem::path& path) const { io::write_file(path, bytes()); }
Statement Proof::statement() const { return state_of(*this).statement(); }
std::string Proof::export_proof() const { return state_of(*this).exported(); }
std::string Proof::export_statement() const { return state_of(*this).exported_statement(); }

Key Key::from_bytes(std::string_view bytes) { return key_from(bytes, "the key"); }

Key Key::load(const std::filesystem::path& path) {
  return key_from(io::read_file(path, kMostKeyBytes), io::display(path));
}

std::string Key::bytes() const { return state_of(*this).bytes(); }
void Key::save(const std::filesystem::path& path) const { io::write_file(path, bytes()); }
Statement Key::statement() const { return state_of(*this).statement(); }
std::string Key::export_key() const { return state_of(*this).exported(); }

}  // namespace gyre
