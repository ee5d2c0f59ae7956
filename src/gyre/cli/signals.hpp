#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gyre::cli {

// Makes SIGINT, SIGTERM and SIGHUP clear the status line and then end the process, at once and by
// that signal. Call it before any other thread starts.
void end_cleanly_on_signals();

// From now on SIGTERM shows this message, unless it is empty, and exits with code 3.
void fail_on_termination(const std::string& message);

// At once, but not while a temporary file exists.
[[noreturn]] void exit_between_writes(int code = 3);

// As io::require_writable and io::write_file, but those signals wait until the temporary file is
// gone.
void require_writable_output(const std::filesystem::path& path);
void write_output(const std::filesystem::path& path, std::string_view contents);

}  // namespace gyre::cli
