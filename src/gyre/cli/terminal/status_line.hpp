#pragma once

// The last line of the terminal on standard error, which is drawn over as work goes on. Any thread
// may call these.

#include <mutex>
#include <string_view>

namespace gyre::cli {

// False for a pipe, a file, and a terminal that cannot erase a line.
bool has_status_line();

void show_status(std::string_view text);

// The line stays empty for as long as the result is held.
std::unique_lock<std::mutex> clear_status();

}  // namespace gyre::cli
