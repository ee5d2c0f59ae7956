// One program for every target, since linking them apart would cost more than a short run.
//
//   gyre_fuzz                               lists the targets
//   gyre_fuzz --target=NAME [FLAG...] DIR   adds the target's seeds to DIR, and fuzzes from it
//   gyre_fuzz --target=NAME FILE            runs one input again
//
// The flags are libFuzzer's, and --seconds=N, which ends the run after that much processor time.

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <span>

#include "gyre/io/file.hpp"
#include "tests/fuzz/targets.hpp"

namespace gyre::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr time_t kMostSecondsForAnInput = 60;

void (*run_target)(std::string_view) = nullptr;

// libFuzzer's own limits go by the wall clock, so on a busy machine they come early.
class ProcessorTimer {
 public:
  explicit ProcessorTimer(int signal) {
    sigevent event{.sigev_signo = signal, .sigev_notify = SIGEV_SIGNAL};
    require(::timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer_) == 0, "a timer is made");
  }

  void signal_after(time_t seconds) const {
    const itimerspec once{.it_value = {.tv_sec = seconds}};
    require(::timer_settime(timer_, 0, &once, nullptr) == 0, "a timer is set");
  }

 private:
  timer_t timer_{};
};

// On SIGUSR1 libFuzzer finishes its input, prints its counts and exits with 0.
void limit_the_run(std::span<char*> arguments) {
  constexpr std::string_view kFlag = "--seconds=";
  for (const std::string_view argument : arguments) {
    if (!argument.starts_with(kFlag)) continue;
    ProcessorTimer(SIGUSR1).signal_after(std::stol(std::string(argument.substr(kFlag.size()))));
  }
}

void add_seeds(const Target& target, const fs::path& corpus) {
  const Inputs seeds = target.seeds();
  require(!seeds.empty(), "a target has seeds");
  for (size_t i = 0; i < seeds.size(); ++i) {
    const fs::path path = corpus / fmt::format("seed-{}", i);
    if (!fs::exists(path)) io::write_file(path, seeds[i]);
  }
}

// libFuzzer leaves alone the flags that begin with two hyphens.
void choose_target(std::span<char*> arguments) {
  for (const Target& target : all_targets()) {
    if (arguments.size() == 1) {
      fmt::print("{}\n", target.name);
    } else if (arguments[1] == fmt::format("--target={}", target.name)) {
      run_target = target.run;
      if (fs::is_directory(arguments.back())) add_seeds(target, arguments.back());
      return;
    }
  }
  require(arguments.size() == 1, "the first argument is --target=NAME, for a name that is listed");
  std::exit(0);
}

}  // namespace
}  // namespace gyre::fuzz

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer fixes the signature.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span arguments(*argv, *argc);
  gyre::fuzz::choose_target(arguments);
  gyre::fuzz::limit_the_run(arguments);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // On SIGABRT libFuzzer shows the stack, and saves the input.
  static const gyre::fuzz::ProcessorTimer kTooSlow(SIGABRT);
  kTooSlow.signal_after(gyre::fuzz::kMostSecondsForAnInput);
  gyre::fuzz::run_target({reinterpret_cast<const char*>(data), size});
  return 0;
}
