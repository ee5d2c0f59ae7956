#pragma once

#include "gyre/cli/bench/workloads.hpp"

namespace gyre::cli {

// Times `--batch` jobs of a workload from host memory, beside one upload and one proof.
void time_batch(const Arguments& arguments, const std::function<Workload()>& make_workload);

}  // namespace gyre::cli
