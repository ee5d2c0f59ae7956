#pragma once

// Commands that the processes of one mpirun or srun carry out together.

#include <functional>

#include "gyre/base/error.hpp"
#include "gyre/cli/arguments.hpp"

namespace gyre::cli {

bool runs_together(const Command& command);

// Sets the arguments' `processes`, and calls `run`. Only the first process prints, and all end with
// its exit code. `report` shows an error and returns the code for it.
int run_together(const Invocation& call, const std::function<int()>& run,
                 const std::function<int(const Error&)>& report);

// Whether this process is the one to write a command's files.
bool is_first_process(const Arguments& arguments);

}  // namespace gyre::cli
