#include "gyre/cli/exit_guard.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace gyre::cli {
namespace {

// As a `main` that returns the guarded program's code.
void run_as_main(const std::function<int()>& program) {
  std::exit(with_exit_guard(program, [](int code) { std::_Exit(code); }));
}

TEST(ExitGuardDeathTest, OnlyTheProgramItselfCanExitWithCode1) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_as_main([] { return 1; }), testing::ExitedWithCode(1), "");
  EXPECT_EXIT(run_as_main([]() -> int { std::exit(1); }), testing::ExitedWithCode(3),
              "a library ended the process");
}

}  // namespace
}  // namespace gyre::cli
