// The public classes that are read from files: AIRs, traces, proofs and keys.

#include "gyre/air/builder/air_draft.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/protocol/choice.hpp"
#include "gyre/protocol/inputs.hpp"

namespace gyre {
namespace {

Air air_of(air::Definition definition, const AirOptions& options) {
  const Protocol protocol = options.protocol.value_or(definition.protocol);
  return {std::make_shared<detail::AirState>(std::move(definition), proof_system_of(protocol),
                                             options)};
}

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
  return blaming(fmt::format("{}: not a valid proof", origin), [&]() -> Proof {
    const protocol::ProofSystem& system = system_of_file(bytes, air::FileKind::kProof);
    return {system.read_proof(std::move(bytes))};
  });
}

Key key_from(std::string_view bytes, const std::string& origin) {
  const std::shared_ptr key = blaming(origin + ": not a valid key", [&] {
    return system_of_file(bytes, air::FileKind::kKey).read_key(bytes);
  });
  key->origin = origin;
  return {key};
}

}  // namespace

Air Air::load(const std::filesystem::path& path, const AirOptions& options) {
  return air_of(air::load_air(path), options);
}

Air Air::parse(std::string_view json, const AirOptions& options) {
  return air_of(air::parse_air(json, "the AIR", ""), options);
}

Air AirBuilder::build(const AirOptions& options) const {
  return air_of(air::parse_air(to_json(), "the built AIR", state_of(*this).folder), options);
}

Protocol Air::protocol() const { return state_of(*this).system.traits.protocol; }

Traces load_traces(const Air& air, const std::filesystem::path& folder) {
  return protocol::traces_in(state_of(air), folder);
}

PublicValues load_public_values(const Air& air, const std::filesystem::path& path) {
  return air::read_public_values(state_of(air).definition, path, modulus_of(state_of(air).field()));
}

ProveOptions protocol::options_from(const SettingsFlags& flags, Protocol protocol,
                                    ProveOptions base) {
  for (const Protocol other : kProtocols) {
    const std::optional<std::string_view> flag = proof_system_of(other).first_flag(flags);
    if (flag && other != protocol) {
      fail_input("{} is a setting of {}, and the protocol is {}", *flag, protocol_name(other),
                 protocol_name(protocol));
    }
  }
  proof_system_of(protocol).apply(flags, base);
  base.reveal = flags.reveal.value_or(base.reveal);
  return base;
}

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
