#include "gyre/runtime/prover.hpp"

#include "gyre/api/forecast.hpp"
#include "gyre/io/file.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/protocol/choice.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/protocol/plain_air.hpp"

namespace gyre {

Prover::Prover(Device device, const Air& air)
    : Handle(std::make_shared<detail::ProverState>(std::move(device), air,
                                                   driver_of(air.protocol()))) {}

ProveResult Prover::prove(const Traces& traces, const ProveOptions& options) const {
  return runtime::prove(state_of(*this), traces, options);
}

Key Prover::make_key(const Traces& traces, const ProveOptions& options) const {
  return runtime::make_key(state_of(*this), traces, options);
}

uint32_t best_n_ranks(std::string_view choice, const DeviceOptions& device_options, const Air& air,
                      const Traces& traces, const ProveOptions& options) {
  return runtime::best_n_ranks(driver_of(air.protocol()), choice, device_options, air, traces,
                               options);
}

// These are here, and not in the verifier's library, since they may commit to fixed columns.

CheckReport check(const Air& air, const Traces& traces, const std::optional<Key>& key) {
  const detail::AirState& written = state_of(air);
  // Only a lowered AIR agrees with a key that has its intermediates.
  const auto limits =
      key ? std::optional(written.system.degree_limits(written, {.key = key})) : std::nullopt;
  const protocol::Completed whole = protocol::complete(air, traces, limits);
  CheckReport report = protocol::check_traces(state_of(whole.air), whole.traces, key);
  if (key) runtime::require_key_fits(driver_of(air.protocol()), air, traces, *key);
  return report;
}

Verdict verify(const Air& air, std::string_view proof_bytes, const VerifyOptions& options) {
  return protocol::verify(air, proof_bytes, options, [&](const Statement& claimed) {
    const Device device = Device::open("cpu");
    shard::Rank rank = state_of(device).rank();
    return fixed_roots_on(rank, state_of(protocol::plain_air(air, claimed)), claimed);
  });
}

Verdict verify_file(const Air& air, const std::filesystem::path& proof_path,
                    const VerifyOptions& options) {
  return verify(air, io::read_file(proof_path, protocol::kMostProofBytes), options);
}

}  // namespace gyre
