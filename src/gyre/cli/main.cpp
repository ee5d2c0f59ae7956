#include <malloc.h>

#include <algorithm>
#include <cstdio>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/exit_guard.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/jobs/files/outputs.hpp"

namespace gyre::cli {
namespace {

// A heap for each thread would reserve 64 MiB of the addresses that `ulimit -v` allows.
void save_addresses_if_limited() {
  if (free_address_bytes() != SIZE_MAX) mallopt(M_ARENA_MAX, 1);
}

int run_program(int argc, char** argv) {
  // Not from the parsed arguments, since they may be what is wrong.
  const bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  const auto report = [json](const Error& error) {
    const std::string message = jobs::error_text(error);
    log(message);
    if (json) std::fputs(json_line({{"ok", false}, {"error", message}}).c_str(), stdout);
    return exit_code_of(error.code());
  };
  try {
    save_addresses_if_limited();
    end_cleanly_on_signals();
    const std::optional<Invocation> call = parse_arguments(kCommands, argc, argv);
    if (!call) return 0;
    const auto run = [&] { return call->action.run() ? 0 : 1; };
    return runs_together(call->command) ? run_together(*call, run, report) : run();
  } catch (...) {
    return report(current_error());
  }
}

}  // namespace
}  // namespace gyre::cli

int main(int argc, char** argv) {
  return gyre::cli::with_exit_guard([&] { return gyre::cli::run_program(argc, argv); },
                                    gyre::jobs::exit_between_writes);
}
