#include <malloc.h>

#include <algorithm>

#include "gyre/base/current_error.hpp"
#include "gyre/base/free_memory.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/exit_guard.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/cli/signals.hpp"

namespace gyre::cli {
namespace {

enum ExitCode { kDone = 0, kFalse = 1, kWrongCall = 2, kFailure = 3 };

ExitCode run(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::kProve: run_prove(arguments); break;
    case Command::kVerify: return run_verify(arguments) ? kDone : kFalse;
    case Command::kKey: run_key(arguments); break;
    case Command::kCheck: return run_check(arguments) ? kDone : kFalse;
    case Command::kPlan: run_plan(arguments); break;
    case Command::kInspect: run_inspect(arguments); break;
    case Command::kExport: run_export(arguments); break;
    case Command::kBench: run_bench(arguments); break;
    case Command::kDevices: run_devices(arguments); break;
    case Command::kBatch: return run_batch(arguments) ? kDone : kFalse;
  }
  return kDone;
}

ExitCode report(const Error& error, bool json) {
  print_error(error, json);
  if (error.code() == ErrorCode::kUnsatisfied) return kFalse;
  return error.code() == ErrorCode::kInvalidInput ? kWrongCall : kFailure;
}

// A heap for each thread would reserve 64 MiB of the addresses that `ulimit -v` allows.
void save_addresses_if_limited() {
  if (free_address_bytes() != SIZE_MAX) mallopt(M_ARENA_MAX, 1);
}

int run_program(int argc, char** argv) {
  // Not from the parsed arguments, since they may be what is wrong.
  const bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  try {
    save_addresses_if_limited();
    end_cleanly_on_signals();
    const std::optional<Arguments> arguments = parse_arguments(argc, argv);
    if (!arguments) return kDone;
    if (!runs_together(*arguments)) return run(*arguments);
    return run_together(*arguments, run,
                        [json](const Error& error) { return report(error, json); });
  } catch (...) {
    return report(current_error(), json);
  }
}

}  // namespace
}  // namespace gyre::cli

int main(int argc, char** argv) {
  return gyre::cli::with_exit_guard([&] { return gyre::cli::run_program(argc, argv); },
                                    gyre::cli::exit_between_writes);
}
