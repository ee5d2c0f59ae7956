#pragma once

// From the flags of devices and workers to the API's objects.

#include "gyre/cli/arguments.hpp"
#include "gyre/gyre.hpp"

namespace gyre::cli {

WorkerOptions worker_options(const Arguments& arguments, Compilation by_default);
Schedule schedule_of(const Arguments& arguments);

// Says on standard error which device it is.
Device open_device(const Arguments& arguments, Compilation by_default);
// The same for one job. With `--device auto` and no `--ranks` it takes as many GPUs as suit the
// job.
Device open_device_for(const Arguments& arguments, const Air& air, const Traces& traces,
                       const ProveOptions& options);

}  // namespace gyre::cli
