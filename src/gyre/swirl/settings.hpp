#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "gyre/swirl/params.hpp"

namespace gyre::swirl {

// OpenVM's sets of parameters: see docs/specification/swirl.md. The last gives no security.
enum class Preset { kApp, kLeaf, kInternal, kTest };

struct Settings {
  Preset preset = Preset::kApp;
  // Left unset, the prover takes one that fits the traces.
  std::optional<uint32_t> log_stacked_height;
  // Replaces both of the above. Unless they are a preset's, a verifier then needs the key.
  std::optional<Params> params;
};

// "app", "leaf", "internal" or "test".
std::string_view preset_name(Preset preset);
Preset preset_named(std::string_view name);

// Throws for a height that the preset cannot have.
Params preset_params(Preset preset, uint32_t log_stacked_height);
// The preset that gives these at their height, if there is one.
std::optional<Preset> preset_of(const Params& params);

// OpenVM's serde JSON of SystemParams.
Params load_params(const std::filesystem::path& path);
std::string params_json(const Params& params);

}  // namespace gyre::swirl
