#include "tests/processes/launcher.hpp"

namespace gyre::cli {
namespace {

std::string check(int n_processes, const std::string& device) {
  return fmt::format("-n {} '{}' {}", n_processes, test_file("group_check"), device);
}

void expect_sound(const Outcome& outcome, const std::string& devices) {
  EXPECT_EQ(outcome.out, "the group is sound: " + devices + '\n') << outcome.errors;
  EXPECT_EQ(outcome.code, 0);
}

TEST_F(Launched, CpuRanksExchangeThroughMpi) {
  expect_sound(mpirun(check(4, "cpu")), "cpu cpu cpu cpu");
}

TEST_F(Launched, MpichsInterfaceServesToo) {
  if (shell("command -v mpirun.mpich").code != 0) GTEST_SKIP() << "MPICH is not installed";
  expect_sound(shell("UCX_TLS=self,posix timeout 200 mpirun.mpich " + check(2, "cpu")), "cpu cpu");
}

TEST_F(Launched, GpuRanksExchangeThroughNccl) {
  expect_sound(mpirun(check(4, "gpu"), with_mock_nccl(";;;")), "gpu:0 gpu:1 gpu:2 gpu:3");
  EXPECT_EQ(n_nccl_messages(), 2 * 10U);
}

TEST_F(Launched, GpuRanksSayWhyTheyGoThroughTheHost) {
  EXPECT_EQ(mpirun(check(2, "gpu"), with_mock_nccl("")).out,
            "the group is sound: gpu:0 gpu:0\n"
            "NCCL is not used, so data passes through host memory: several ranks share a GPU\n");
  EXPECT_THAT(mpirun(check(2, "gpu"), with_mock_nccl("name=MIG;name=MIG")).out,
              HasSubstr("gpu:0 gpu:1\nNCCL is not used, so data passes through host memory: sev"));
  // Open MPI refuses -x beside the list of variables that the ASan preset gives it.
  const std::string without =
      fmt::format("-n 1 env GYRE_NCCL=absent.so '{}' gpu", test_file("group_check"));
  EXPECT_THAT(
      mpirun(check(1, "gpu") + " : " + without, with_mock_nccl(";")).out,
      HasSubstr("gpu:0 gpu:1\nNCCL is not used, so data passes through host memory: absent"));
  EXPECT_THAT(mpirun(check(2, "gpu"), with_mock_nccl(";") + " NCCL_COMM_BLOCKING=0").out,
              HasSubstr("through host memory: NCCL_COMM_BLOCKING is 0"));
  EXPECT_EQ(n_nccl_messages(), 0U);
}

// Under srun's --gpus-per-task a cgroup closes the other ranks' GPUs, and NCCL fails.
TEST_F(Launched, RanksThatSeeOnlyTheirOwnGpuUseNcclUnlessTheOthersAreClosed) {
  const auto seeing = [](int gpu) {
    return fmt::format("-n 1 env CUDA_VISIBLE_DEVICES={} '{}' gpu", gpu, test_file("group_check"));
  };
  const std::string both = seeing(0) + " : " + seeing(1);
  EXPECT_THAT(mpirun(both, with_mock_nccl("is_confined=1;is_confined=1")).out,
              testing::ContainsRegex("^the group is sound.*NCCL is not used.*use --gpus-per-node"));
  EXPECT_EQ(n_nccl_messages(), 0U);
  EXPECT_EQ(mpirun(both, with_mock_nccl(";")).out, "the group is sound: gpu:0 gpu:0\n");
  EXPECT_GT(n_nccl_messages(), 0U);
}

TEST_F(Launched, NcclIsKeptOffPeerAccessThatIsFaultyOrSwitchedOff) {
  const std::string faulty = with_mock_nccl(";corrupts=writes");
  EXPECT_THAT(mpirun(check(2, "gpu"), faulty).out,
              HasSubstr("gpu:0 gpu:1\nNCCL is not used, so data passes through host memory: from "
                        "the GPU of rank 0, a kernel's test writes were lost"));
  EXPECT_THAT(mpirun(check(2, "gpu"), with_mock_nccl(";") + " GYRE_PEER_ACCESS=off").out,
              HasSubstr("through host memory: GYRE_PEER_ACCESS is off"));
  EXPECT_EQ(n_nccl_messages(), 0U);
  EXPECT_EQ(mpirun(check(2, "gpu"), faulty + " NCCL_P2P_DISABLE=1").out,
            "the group is sound: gpu:0 gpu:1\n");
}

TEST_F(Launched, AFailureOfNcclEndsRanksThatWaitInIt) {
  expect_failure(mpirun(check(2, "gpu"), with_mock_nccl(";") + " MOCK_NCCL_BREAKS=hang"), 3,
                 "through NCCL failed: the mock's network is down");
}

TEST_F(Launched, AFailedCallOfNcclEndsRanksWithoutWaitingForTheirGpus) {
  expect_failure(mpirun(check(2, "gpu stuck"), with_mock_nccl(";") + " MOCK_NCCL_BREAKS=call"), 3,
                 "ncclGroupEnd failed: the mock's network is down");
}

TEST_F(Launched, AFailureOfNcclEndsRanksThatWaitToFreeTheirGpus) {
  expect_failure(mpirun(check(2, "gpu stuck"), with_mock_nccl(";") + " MOCK_NCCL_BREAKS=late"), 3,
                 "through NCCL failed: the mock's network is down");
}

TEST_F(Launched, RanksOfBothKindsAreRefused) {
  expect_failure(mpirun(check(1, "gpu") + " : " + check(1, "cpu"), with_mock_nccl("")), 3,
                 "rank 0 has gpu:0 and rank 1 has cpu");
}

}  // namespace
}  // namespace gyre::cli
