#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "gyre/base/export.hpp"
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
GYRE_API std::string_view preset_name(Preset preset);
GYRE_API Preset preset_named(std::string_view name);

// Throws for a height that the preset cannot have.
GYRE_API Params preset_params(Preset preset, uint32_t log_stacked_height);
// The preset that gives these at their height, if there is one.
GYRE_API std::optional<Preset> preset_of(const Params& params);

// OpenVM's serde JSON of SystemParams.
GYRE_API Params load_params(const std::filesystem::path& path);
GYRE_API std::string params_json(const Params& params);

}  // namespace gyre::swirl
