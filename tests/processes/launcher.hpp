#pragma once

#include "tests/support/program.hpp"

namespace gyre::cli {

// A program or library of the tests' own.
inline std::string test_file(const std::string& name) {
  return std::filesystem::path(simulated_program()).replace_filename(name);
}

// Local processes under Open MPI, through shared memory, however few the cores are.
class Launched : public Cli {
 protected:
  void SetUp() override {
    if (shell("mpirun --version").out.find("Open MPI") == std::string::npos) {
      GTEST_SKIP() << "Open MPI is not installed";
    }
  }

  // `command` may be several, as in "-n 1 a : -n 2 b". All get the variables of `environment`.
  static Outcome mpirun(const std::string& command, const std::string& environment = "") {
    return shell(fmt::format(
        "env -u CUDA_VISIBLE_DEVICES TMPDIR=\"$PWD\" OMP_WAIT_POLICY=passive {} timeout 200 mpirun "
        "--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader --mca pml ob1 {}",
        environment, command));
  }

  static std::string with_mock_nccl(const std::string& gpus) {
    return fmt::format("GYRE_NCCL='{}' GYRE_SIMULATED_GPUS='{}'", test_file("libmock_nccl.so"),
                       gpus);
  }

  static size_t n_nccl_messages() {
    size_t count = 0;
    for (const auto& entry : std::filesystem::directory_iterator(".")) {
      if (entry.path().filename().string().starts_with("nccl-")) ++count;
    }
    return count;
  }
};

}  // namespace gyre::cli
