#pragma once

// The insides of the public classes. This header is not public.

#include <mutex>
#include <variant>

#include "gyre/api/ranks.hpp"
#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/prover/plan.hpp"
#include "gyre/circle/security.hpp"
#include "gyre/math/field.hpp"
#include "gyre/swirl/format/files.hpp"

namespace gyre::detail {

struct AirState {
  air::Definition definition;
  Protocol protocol;
  Digest digest{};

  AirState(air::Definition air, const AirOptions& options);

  bool is_swirl() const { return protocol == Protocol::kSwirl; }
  Field field() const { return is_swirl() ? Field::kBabyBear : Field::kM31; }
  // Refuses `what`, a part of the interface, unless the protocol is the one that it belongs to.
  void require_protocol(Protocol owner, std::string_view what) const;

  // Reads the group's file on first use.
  const io::HostTable& fixed_group(uint32_t group) const;
  circle::FixedValues fixed_values() const {
    return [this](uint32_t group) -> const io::HostTable& { return fixed_group(group); };
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<uint32_t, io::HostTable> fixed_groups_;
};

struct ProofState {
  std::string bytes;
  std::variant<circle::Proof, swirl::ProofFile> contents;
  circle::Security circle_security;
};

struct KeyState {
  std::variant<circle::Key, swirl::KeyFile> contents;
  std::string origin = "the key";
  circle::Security circle_security;
};

struct SwirlPlan;

struct ProverState {
  Device device;  // First, so that it outlives the plans' memory.
  Air air;

  // Circle's latest plan, and what it was made for. Step provers that use it share it.
  using CirclePlans = std::shared_ptr<const PerRank<circle::Plan>>;
  CirclePlans plan;
  std::vector<uint32_t> plan_log_rows;
  circle::Settings plan_settings;
  shard::Strategy plan_strategy;

  std::shared_ptr<SwirlPlan> swirl_plan;

  // The planner's latest choice, and a description of the job that it was for.
  shard::Strategy chosen_strategy;
  std::string chosen_for;

  CirclePlans plan_for(Ranks& ranks, std::vector<uint32_t> log_rows,
                       const circle::Settings& settings);
};

inline constexpr size_t kMostProofBytes = size_t{1} << 30;

Statement statement_of(const circle::Shape& shape, const circle::Security& security,
                       std::span<const circle::PublicValue> public_values = {});
Statement statement_of(const swirl::ProofFile& file);

// Both refuse a key of the other protocol, and one that Gyre made for another AIR.
const circle::Key& circle_key_for(const AirState& air, const Key& key);
const swirl::KeyFile& swirl_key_for(const AirState& air, const Key& key);

// Refuses a SWIRL key whose shape or constraints are not the AIR's.
void require_agreement(const AirState& air, const Key& key);

}  // namespace gyre::detail
