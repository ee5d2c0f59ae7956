#pragma once

// From flags to the API's objects.

#include "gyre/cli/arguments.hpp"
#include "gyre/gyre.hpp"

namespace gyre::cli {

AirOptions air_options(const Arguments& arguments);

// `base`, with the flags that were given on top.
circle::Settings settings_from(const SettingsFlags& flags, circle::Settings base);

// The settings of a protocol. The other one's flags are refused.
ProveOptions options_from(const SettingsFlags& flags, Protocol protocol);

// Whether each flag that was given has the value that a key pins.
bool flags_agree(const SettingsFlags& flags, const Statement& pinned);

// Those of the flags, and the key that they name.
ProveOptions settings_and_key(const Arguments& arguments, const Air& air);

DeviceOptions device_options(const Arguments& arguments, Compilation by_default);
WorkerOptions worker_options(const Arguments& arguments, Compilation by_default);
Schedule schedule_of(const Arguments& arguments);

// Says on standard error which device it is.
Device open_device(const Arguments& arguments, Compilation by_default);
// The same for one job. With `--device auto` and no `--ranks` it takes as many GPUs as suit the
// job.
Device open_device_for(const Arguments& arguments, const Air& air, const Traces& traces,
                       const ProveOptions& options);

}  // namespace gyre::cli
