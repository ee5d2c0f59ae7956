#pragma once

// For tests that run the built program as a user's shell would.

#include <sys/wait.h>

#include <cstdlib>

#include "gyre/io/byte_source.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/json.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre::cli {

// Unlike `read_file`, it takes a log that is still growing.
inline std::string contents(const std::filesystem::path& path) {
  return io::Descriptor::for_reading(path).read_all(size_t{1} << 24);
}

struct Outcome {
  int code;
  std::string out;
  std::string errors;

  io::Json json() const { return io::parse_json(out, "standard output"); }
};

inline Outcome shell(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the tests stand for a user at a shell.
  const int status = std::system((command + " >stdout 2>stderr").c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents("stdout"), contents("stderr")};
}

inline std::string program() {
  const char* given = std::getenv("GYRE_PROGRAM");
  return given == nullptr ? GYRE_PROGRAM : given;
}

inline Outcome gyre(const std::string& arguments, const std::string& environment = "") {
  return shell(fmt::format("{} '{}' {}", environment, program(), arguments));
}

// The test-only build of the program, which lies beside the tests.
inline std::string simulated_program() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("gyre_simulated");
}

// `gpus` is as in tests/simulator/gpu_spec.hpp.
inline Outcome simulated_gyre(const std::string& gpus, const std::string& arguments,
                              const std::string& environment = "") {
  return shell(fmt::format("env -u CUDA_VISIBLE_DEVICES GYRE_SIMULATED_GPUS='{}' {} '{}' {}", gpus,
                           environment, simulated_program(), arguments));
}

// In a scratch folder that holds a copy of an example.
class Cli : public testing::Test {
 protected:
  void use_example(const std::string& name) {
    std::filesystem::copy(examples_ / name, ".", std::filesystem::copy_options::recursive);
  }

  // The released form of two_protocols, which has a fixed file and supplies its counts.
  void use_example_with_files() {
    for (const char* name : {"air.json", "gaps.csv", "traces"}) {
      std::filesystem::copy(examples_ / "../tests/stored/v1" / name, name);
    }
    mark_as_no_secret("air.json");
  }

  static void mark_as_no_secret(const std::string& air) {
    io::save(air, contents(air).replace(0, 1, R"({"secret": false,)"));
  }

  static Outcome prove(const std::string& flags = "") {
    return gyre("prove air.json traces -o p --device cpu --pow-bits 10 --queries 104 " + flags);
  }

  static void expect_failure(const Outcome& outcome, int code, const std::string& cause) {
    EXPECT_EQ(outcome.code, code) << cause;
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
  }

  static void expect_refusal(const Outcome& outcome, const std::string& cause) {
    expect_failure(outcome, 2, cause);
  }

 private:
  std::filesystem::path examples_ = std::filesystem::absolute("examples");
  io::ScratchFolder folder_;
};

}  // namespace gyre::cli
