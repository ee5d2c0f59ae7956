#include <gtest/gtest.h>

#include "gyre/base/fail.hpp"
#include "gyre/comm/processes.hpp"

namespace gyre::comm {
namespace {

// A world of one process, which sends nothing.
class UnclosableMpi final : public Mpi {
 public:
  uint32_t rank() const override { return 0; }
  uint32_t size() const override { return 1; }
  Request send(uint32_t /*peer*/, int /*tag*/, std::span<const std::byte> /*bytes*/) override {
    return {};
  }
  Request receive(uint32_t /*peer*/, int /*tag*/, std::span<std::byte> /*bytes*/) override {
    return {};
  }
  bool is_done(Request& /*request*/) override { return true; }
  std::optional<size_t> peek(uint32_t /*peer*/, int /*tag*/) override { return std::nullopt; }
  void finalize() override { fail(ErrorCode::kDevice, "MPI_Finalize failed"); }
};

TEST(Processes, FinishReportsThatMpiCannotClose) {
  std::string reported;
  const auto report = [&](const Error& error) {
    reported = error.what();
    return 3;
  };
  Processes processes(std::make_unique<UnclosableMpi>(), {report, {}});
  EXPECT_EQ(processes.finish(0), 3);
  EXPECT_EQ(reported, "MPI_Finalize failed");
}

}  // namespace
}  // namespace gyre::comm
