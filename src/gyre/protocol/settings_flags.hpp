#pragma once

// Settings as a person gives them: one by one, on the command line or in a batch's job.

#include <cstdint>
#include <optional>
#include <string>

#include "gyre/api/prover.hpp"

namespace gyre::protocol {

struct SettingsFlags {
  std::optional<std::string> hash;
  std::optional<uint32_t> pow_bits;
  std::optional<uint32_t> n_queries;
  std::optional<uint32_t> log_blowup;
  std::optional<uint32_t> fold_step;
  std::optional<uint32_t> log_last_layer;
  std::optional<uint32_t> log_lifting;

  std::optional<std::string> preset;
  std::optional<uint32_t> log_stack;
  std::optional<std::string> params;  // A file's path.

  std::optional<bool> reveal;  // Under either protocol.

  // Each of those members that is not set takes the default's value.
  template <class... Members>
  void inherit(const SettingsFlags& defaults, Members... members) {
    ((this->*members = this->*members ? this->*members : defaults.*members), ...);
  }
};

// `base` with the flags' settings. Refuses a flag of another protocol.
ProveOptions options_from(const SettingsFlags& flags, Protocol protocol, ProveOptions base = {});

}  // namespace gyre::protocol
