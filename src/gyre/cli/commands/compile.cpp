// The hidden command that compiles the kernels which `gyre prove` lacked, once that has ended.

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

#include "gyre/base/text.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/commands/compile.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/gpu/jit/postponed.hpp"
#include "gyre/io/byte_source.hpp"

namespace gyre::cli {
namespace {

// It has a process group of its own and none of our descriptors, so that nobody waits for it. In a
// session of its own, Linux would give it an equal share of the cores whatever its priority.
void start_detached(const io::Descriptor& input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.number(), STDIN_FILENO);
  for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_WRONLY, 0);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string program = "gyre";
  std::string command = "compile-postponed";
  const std::array<char*, 3> words{program.data(), command.data(), nullptr};
  const int error =
      posix_spawn(nullptr, "/proc/self/exe", &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) io::fail_system("start", "the compiler's process", error);
}

bool run_compile(const Arguments& /*arguments*/) {
  prctl(PR_SET_NAME, "gyre-compile");
  setpriority(PRIO_PROCESS, 0, 19);
  gpu::compile_postponed(io::read_file("/dev/stdin", SIZE_MAX / 2));
  return true;
}

}  // namespace

void compile_in_another_process() {
  const std::string kernels = gpu::postponed_kernels();
  if (kernels.empty()) return;
  try {
    if (const std::optional<std::string> cause = gpu::take_postponed_failure()) {
      log("the GPU interprets constraints that failed to compile, which is slower: " +
          printable(*cause));
    }
    const io::Descriptor input(memfd_create("kernels", MFD_CLOEXEC), "make", "a file in memory");
    input.write_all(kernels);
    start_detached(input);
    log("a background process compiles this AIR's kernels, so later proofs will be faster");
  } catch (const Error& error) {
    log(fmt::format("{}; `--compile first` fills the cache instead", error.what()));
  }
}

void declare_compile_postponed(Flags& flags) { flags.bind(run_compile); }

}  // namespace gyre::cli
