#include <fcntl.h>
#include <poll.h>

#include <array>
#include <chrono>
#include <csignal>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

using namespace std::chrono_literals;

// Hours of grinding, in one stage.
constexpr const char* kEndlessProof =
    "prove air.json traces -o p --device cpu --hash poseidon252 --pow-bits 32";

// The program, with its standard error on a terminal or a pipe that the test reads.
class WatchedRun {
 public:
  enum class Output { kTerminal, kPipe };

  WatchedRun(const std::string& arguments, Output output) {
    std::array<int, 2> ends{-1, -1};
    if (output == Output::kTerminal) {
      ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
      if (grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0) {
        ends[1] = open(ptsname(ends[0]), O_WRONLY | O_NOCTTY);
      }
    } else if (pipe(ends.data()) != 0) {
      ends[1] = -1;
    }
    const std::string command =
        fmt::format("TERM=xterm OMP_NUM_THREADS=1 exec '{}' {} >/dev/null", program(), arguments);
    process_ = ends[1] < 0 ? -1 : fork();
    if (process_ < 0) throw std::runtime_error("cannot start the program");
    if (process_ == 0) {
      std::signal(SIGINT, SIG_DFL);  // The test may be a background job, which ignores it.
      dup2(ends[1], STDERR_FILENO);
      execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
      _exit(127);
    }
    close(ends[1]);
    reader_ = ends[0];
  }
  WatchedRun(const WatchedRun&) = delete;
  WatchedRun& operator=(const WatchedRun&) = delete;
  ~WatchedRun() { close(reader_); }

  const std::string& errors() const { return errors_; }

  // Gives up at the end of the output, or when the time is over.
  bool await(std::string_view text, std::chrono::milliseconds patience = 30s) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (errors_.find(text) == std::string::npos) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      pollfd request{reader_, POLLIN, 0};
      if (poll(&request, 1, 50) <= 0) continue;
      std::array<char, 256> buffer{};
      const ssize_t size = read(reader_, buffer.data(), buffer.size());
      if (size <= 0) return false;
      errors_.append(buffer.data(), size);
    }
    return true;
  }

  // The signal that the program died of: SIGKILL if it lingered.
  int end_with(int signal) {
    kill(process_, signal);
    await("(the end of the output)", 10s);
    kill(process_, SIGKILL);
    int status = 0;
    waitpid(process_, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }

 private:
  pid_t process_ = -1;
  int reader_ = -1;
  std::string errors_;
};

using Watching = Cli;

TEST_F(Watching, CtrlCInALongStageClearsTheBarAndLeavesTheFolderAsItWas) {
  use_example("fibonacci");
  io::save("p", "precious");
  const auto start = std::chrono::steady_clock::now();
  WatchedRun run(kEndlessProof, WatchedRun::Output::kTerminal);
  EXPECT_TRUE(run.await(" s  "));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 1s);
  EXPECT_TRUE(run.await(" s  grinding"));
  EXPECT_EQ(run.end_with(SIGINT), SIGINT);
  EXPECT_THAT(run.errors(), HasSubstr("[####"));
  EXPECT_THAT(run.errors(), EndsWith("\r\x1b[K"));
  EXPECT_EQ(contents("p"), "precious");
  EXPECT_THAT(shell("ls -A").out, Not(HasSubstr(".tmp")));
}

TEST_F(Watching, BenchAndVerifyHaveBarsToo) {
  WatchedRun bench("bench fibonacci --log-rows 4 --device cpu --hash poseidon252 --pow-bits 32",
                   WatchedRun::Output::kTerminal);
  EXPECT_TRUE(bench.await(" s  cold proof")) << bench.errors();
  EXPECT_EQ(bench.end_with(SIGINT), SIGINT);

  use_example("fibonacci");
  ASSERT_EQ(shell("mkfifo never_written").code, 0);
  WatchedRun verify("verify air.json never_written", WatchedRun::Output::kTerminal);
  EXPECT_TRUE(verify.await(" s  verifying")) << verify.errors();
  EXPECT_EQ(verify.end_with(SIGINT), SIGINT);
}

TEST_F(Watching, EveryCommandsHelpHasAnExample) {
  for (const std::string name : {"prove", "verify", "key", "check", "inspect", "export", "bench"}) {
    EXPECT_THAT(gyre(name + " --help").out, HasSubstr("Example:\n  gyre " + name + ' '));
  }
}

TEST_F(Watching, APipeGetsNoBar) {
  use_example("fibonacci");
  WatchedRun run(kEndlessProof, WatchedRun::Output::kPipe);
  EXPECT_TRUE(run.await("using cpu"));
  run.await("\r", 1500ms);
  EXPECT_EQ(run.end_with(SIGTERM), SIGTERM);
  EXPECT_THAT(run.errors(), Not(HasSubstr("\r")));
  EXPECT_FALSE(fs::exists("p"));
}

}  // namespace
}  // namespace gyre::cli
