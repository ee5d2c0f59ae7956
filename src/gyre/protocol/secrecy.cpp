#include "gyre/protocol/secrecy.hpp"

#include "gyre/base/fail.hpp"

namespace gyre::protocol {
namespace {

bool is_secret(const AirState& air, const ProveOptions& options) {
  return air.definition.is_secret && !options.reveal;
}

}  // namespace

bool is_hiding(const AirState& air, const ProveOptions& options) {
  if (options.key) return state_of(*options.key).is_hiding();
  return air.system.traits.can_hide && is_secret(air, options);
}

void require_secrets_kept(const AirState& air, const ProveOptions& options) {
  constexpr const char* kRemedy =
      R"(if they are no secret, put "secret": false in the AIR, or give --reveal)";
  if (options.key) air.require_key(*options.key);
  const bool hides = is_hiding(air, options);
  if (is_secret(air, options) && !air.system.traits.can_hide) {
    fail_input("{} cannot hide the traces; {}", protocol_name(air.system.traits.protocol), kRemedy);
  }
  if (!options.key) return;
  const std::string& origin = state_of(*options.key).origin;
  if (is_secret(air, options) && !hides) {
    fail_input("{} is for proofs that reveal the traces; make a new key or, {}", origin, kRemedy);
  }
  if (options.reveal && hides) fail_input("{} is for hidden proofs, so leave out --reveal", origin);
}

}  // namespace gyre::protocol
