#pragma once

#include <string>

namespace gyre::cli {

// Makes SIGINT, SIGTERM and SIGHUP clear the status line and then end the process, at once and by
// that signal, but never while an output has a temporary file. Call it before any other thread
// starts.
void end_cleanly_on_signals();

// From now on SIGTERM shows this message, unless it is empty, and exits with code 3.
void fail_on_termination(const std::string& message);

}  // namespace gyre::cli
