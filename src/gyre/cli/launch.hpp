#pragma once

// How the program meets what starts and ends it: signals, and the commands that the processes of
// one mpirun or srun carry out together.

#include <atomic>
#include <functional>
#include <string>

#include "gyre/base/error.hpp"
#include "gyre/cli/arguments.hpp"

namespace gyre::cli {

// Makes SIGINT, SIGTERM and SIGHUP clear the status line and then end the process, at once and by
// that signal, but never while an output has a temporary file. Call it before any other thread
// starts.
void end_cleanly_on_signals();

// From now on SIGTERM shows this message, unless it is empty, and exits with code 3.
void fail_on_termination(const std::string& message);

// From now on the first SIGTERM only sets this flag.
const std::atomic<bool>& drain_on_termination();

bool runs_together(const Command& command);

// Sets the arguments' `processes`, and calls `run`. Only the first process prints, and all end with
// its exit code. `report` shows an error and returns the code for it.
int run_together(const Invocation& call, const std::function<int()>& run,
                 const std::function<int(const Error&)>& report);

// Whether this process is the one to write a command's files.
bool is_first_process(const Arguments& arguments);

}  // namespace gyre::cli
