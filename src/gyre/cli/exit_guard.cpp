#include "gyre/cli/exit_guard.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace gyre::cli {
namespace {

constexpr int kFailure = 3;

// Null once the program has returned.
std::atomic<void (*)(int)> early_end = nullptr;

void refuse_early_exit() {
  const auto end = early_end.load();
  if (end == nullptr) return;
  // Not through `log`, since there may be no memory left.
  std::fputs("gyre: a library ended the process before the work was done\n", stderr);
  end(kFailure);
}

}  // namespace

int with_exit_guard(const std::function<int()>& program, void (*end)(int code)) {
  early_end = end;
  std::atexit(refuse_early_exit);
  const int code = program();
  early_end = nullptr;
  return code;
}

}  // namespace gyre::cli

// Open MPI aborts through _exit, which runs no handlers. Libraries find the program's definition
// before the C library's. Gyre itself calls only std::_Exit, which is another symbol.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void _exit(int status) {
  std::_Exit(status == 1 ? gyre::cli::kFailure : status);
}
