#include "gyre/api/circle_steps.hpp"

#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/base/rejection.hpp"
#include "gyre/base/text.hpp"
#include "gyre/circle/driver/driver.hpp"
#include "gyre/circle/proof_system.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/verifier.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/plain_air.hpp"

namespace gyre {

struct detail::StepProverState {
  enum class Step { kCommitMain, kComputeLookups, kCommitLookups, kFinish, kReport, kFailed };

  Prover owner;
  Traces traces;
  runtime::Ranks ranks;
  circle::CircleProver::Setups setups;
  runtime::PerRank<std::unique_ptr<circle::StarkProver>> starks;
  Step next = Step::kCommitMain;
  ProveReport report;

  StepProverState(Prover prover, Traces given, const circle::Settings& settings)
      : owner(std::move(prover)),
        traces(std::move(given)),
        ranks(state_of(state_of(owner).device)) {
    ProverState& state = state_of(owner);
    const AirState& air = state_of(state.air);
    ranks.guarded([&] {
      air.require_protocol(Protocol::kCircle, "StepProver");
      protocol::require_plain(state_of(state.written), "StepProver");
      const std::vector<M31> public_values = circle::public_elements(air, traces.public_values);
      const ProveOptions options{.circle = settings, .reveal = true};
      const runtime::Job job{state.device, air, ranks, traces, options};
      runtime::plan_proof(state, job);
      setups = dynamic_cast<circle::CircleProver&>(*state.prover).set_up(job);
      starks = ranks.map([&](shard::Rank& rank) {
        return std::make_unique<circle::StarkProver>(rank, (*setups)[rank], public_values);
      });
    });
  }

  const circle::StarkLayout& layout() const { return setups->front().layout; }

  void require_next(Step step, const char* name) const {
    if (next == Step::kFailed) fail_input("{} was called after a step had failed", name);
    if (next != step) fail_input("{} was called out of order", name);
  }

  template <class Work>
  auto take(Step step, const char* name, Step following, Work work) {
    require_next(step, name);
    next = Step::kFailed;
    auto result = ranks.run([&](shard::Rank& rank) { return work(*starks[rank]); });
    next = following;
    return result;
  }
};

namespace circle {
namespace {

using Step = detail::StepProverState::Step;

void require_hash(const Channel& channel, const Settings& settings) {
  if (channel.hash() != settings.hash) {
    fail_input("the channel's hash is {}, but the settings' is {}", hash_name(channel.hash()),
               hash_name(settings.hash));
  }
}

void require_reduced(const LookupChallenges& challenges) {
  if (!is_canonical(challenges.z) || !is_canonical(challenges.alpha)) {
    fail_input("a challenge is not below the modulus");
  }
}

// The caller vouches for the settings, but a prover may have chosen the heights.
uint32_t promised_bits(const Settings& settings) {
  constexpr uint32_t kLeastSeriousBits = 64;
  const uint32_t bits = settings.security_bits();
  return bits < kLeastSeriousBits ? 0 : std::min(bits, kDefaultMinSecurityBits);
}

}  // namespace

StepProver::StepProver(const Prover& prover, const Traces& traces, const Settings& settings)
    : Handle(std::make_shared<detail::StepProverState>(prover, traces, settings)) {}

const Settings& StepProver::settings() const { return state_of(*this).layout().settings; }
bool StepProver::has_lookups() const { return state_of(*this).layout().has_lookups(); }
Digest StepProver::fixed_root() const { return state_of(*this).starks.front()->fixed_root(); }

Digest StepProver::commit_main() const {
  detail::StepProverState& state = state_of(*this);
  return state.take(Step::kCommitMain, "commit_main",
                    has_lookups() ? Step::kComputeLookups : Step::kFinish, [&](StarkProver& stark) {
                      return stark.commit_main(trace_views(state.layout(), state.traces));
                    });
}

std::vector<QM31> StepProver::compute_lookups(const LookupChallenges& challenges) const {
  detail::StepProverState& state = state_of(*this);
  require_reduced(challenges);
  return state.take(Step::kComputeLookups, "compute_lookups", Step::kCommitLookups,
                    [&](StarkProver& stark) { return stark.compute_lookups(challenges); });
}

Digest StepProver::commit_lookups() const {
  detail::StepProverState& state = state_of(*this);
  return state.take(Step::kCommitLookups, "commit_lookups", Step::kFinish,
                    [&](StarkProver& stark) { return stark.commit_lookups(); });
}

StarkProof StepProver::finish(Channel& channel) const {
  detail::StepProverState& state = state_of(*this);
  require_hash(channel, settings());
  auto [proof, finished] =
      state.take(Step::kFinish, "finish", Step::kReport, [&](StarkProver& stark) {
        Channel own = channel;
        StarkProof made = stark.finish(own);
        return std::pair(std::move(made), own);
      });
  channel = finished;
  state.report = state.ranks.report();
  return std::move(proof);
}

uint64_t StepProver::grind(const Channel& channel, uint32_t n_bits) const {
  Settings{.hash = channel.hash(), .pow_bits = n_bits}.validate();
  return state_of(*this).ranks.run(
      [&](shard::Rank& rank) { return circle::grind(rank, channel, n_bits); });
}

const ProveReport& StepProver::report() const {
  state_of(*this).require_next(Step::kReport, "report");
  return state_of(*this).report;
}

Verdict verify_steps(const Air& air, const StepStatement& statement, const StarkProof& proof,
                     Channel& channel) {
  state_of(air).require_protocol(Protocol::kCircle, "verify_steps");
  protocol::require_plain(state_of(air), "verify_steps");
  const air::Definition& definition = state_of(air).definition;
  std::vector<uint32_t> log_rows(definition.tables.size());
  for (const auto& [name, n_rows] : statement.n_rows) {
    if (n_rows < 2 || !std::has_single_bit(n_rows)) {
      fail_input("table {} cannot have {} rows", quote(name), n_rows);
    }
    log_rows[protocol::table_named(definition, name)] =
        static_cast<uint32_t>(std::countr_zero(n_rows));
  }
  const StarkLayout layout = make_layout(definition, log_rows, statement.settings);
  require_hash(channel, layout.settings);
  require_reduced(statement.challenges);
  const Claim claim{public_elements(state_of(air), statement.public_values), statement.challenges,
                    statement.lookup_sums};
  Proof whole{.shape = shape_of(layout, state_of(air).digest),
              .lookup_sums = claim.lookup_sums,
              .stark = proof};
  for (size_t i = 0; i < definition.publics.size(); ++i) {
    whole.public_values.push_back({definition.publics[i], claim.public_values[i]});
  }
  const Security security = security_of(layout);
  try {
    expect_security(security.bits,
                    statement.min_security_bits.value_or(promised_bits(layout.settings)));
    // The caller built these structs, so they pass the decoder's range checks here.
    rejecting([&] { decode_proof(encode(whole)); });
    verify_stark(layout, claim, proof, channel);
  } catch (const Rejection& rejection) {
    return {.reason = rejection.what()};
  }
  return {.accepted = true, .statement = proved_statement(definition, whole, security)};
}

}  // namespace circle
}  // namespace gyre
