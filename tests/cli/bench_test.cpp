#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

// The tall table of the second segment is narrower than that of the first.
constexpr std::string_view kProfile =
    R"({"airs": [{"log_height": 22, "width": {"common_main": 1}, "num_constraints": 0, )"
    R"("max_constraint_degree": 1, "buses": [2], "interaction_message_lens": [4], )"
    R"("interaction_count_weights": [0]}, )"
    R"({"log_height": 3, "width": {"common_main": 3}, "num_constraints": 8, )"
    R"("max_constraint_degree": 4, "buses": [0, 0, 7], "interaction_message_lens": [2, 1, 1], )"
    R"("interaction_count_weights": [1, 1, 1]}]})"
    "\n"
    R"({"airs": [{"log_height": 22, "width": {"common_main": 2}, "num_constraints": 4, )"
    R"("max_constraint_degree": 2, "buses": [], "interaction_message_lens": [], )"
    R"("interaction_count_weights": []}]})"
    "\n";

class Bench : public Cli {
 protected:
  Bench() { io::write_file("block", kProfile); }

  static Outcome bench(const std::string& flags) {
    return gyre("bench --device cpu --repeats 1 " + flags);
  }
};

// The digests here are those that `openvm-cpu-bench` prints for the same flags.
constexpr std::string_view kRethKeyHash =
    "cc5019567ed42e5bdd3c91473b59b1149c30c6356c48ef2046bb1f395d735c6a";
constexpr std::string_view kRethTraceRoot =
    "7baeae27c672273526dd5b27ad56356fbff0a83dea6a061ca60d6e128100221d";

TEST_F(Bench, VmHasTheKeyAndTracesOfItsPeer) {
  EXPECT_THAT(bench("vm --log-rows 8").out,
              AllOf(HasSubstr("d0515d2cd32d6b0e043f8e25c9980125473324586bee816a7a2d96670be2db28"),
                    HasSubstr("3c65820a000fc3600684d62abdd6dc4e3383c438f010ff3a32db2108c332ab74")));
}

TEST_F(Bench, RethHasTheKeyAndTracesOfItsPeer) {
  EXPECT_THAT(bench("reth --profile block --segment 0 --log-rows 6 --json").out,
              AllOf(HasSubstr(kRethKeyHash), HasSubstr(kRethTraceRoot)));
}

TEST_F(Bench, FilesHaveTheKeyAndTracesOfTheirPeer) {
  use_example("../tests/vectors/swirl/mixed");
  ASSERT_EQ(shell("mkdir in && mv air.json key.bin *.npy traces in").code, 0);
  EXPECT_THAT(bench("files --inputs in").out,
              AllOf(HasSubstr("0b648274a093b71fa74ec640afe21b732c107a0023067f3f06b7ee41c41b9a4d"),
                    HasSubstr("3dba610a7d13f22e7f5c0e0e2add5110424b7a2544ea82692388e811e53b3662"),
                    Not(HasSubstr("cached columns"))));
}

TEST_F(Bench, ReplaysEverySegment) {
  const Outcome outcome = bench("reth --profile block --segment all --log-rows 6 --preset test");
  EXPECT_THAT(outcome.out, HasSubstr("2 segments proved")) << outcome.errors;
}

TEST_F(Bench, AReplayedSegmentHasTheKeyAndTracesOfItsPeer) {
  EXPECT_THAT(bench("reth --profile block --segment all --log-rows 6 --json").out,
              AllOf(HasSubstr(kRethKeyHash), HasSubstr(kRethTraceRoot)));
}

TEST_F(Bench, RefusesWrongInputs) {
  expect_refusal(bench("reth"), "reth needs --profile");
  expect_refusal(bench("reth --profile block"), "--segment is 115, but must be from 0 to 1");
  expect_refusal(bench("reth --profile block --segment 1x"), "a number or all");
  expect_refusal(bench("vm --segment all"), "only the workload reth takes --segment");
  expect_refusal(bench("vm --log-rows 24"), "from 3 to 23");
  expect_refusal(bench("vm --queries 3"), "a setting of circle");
  expect_refusal(bench("keccak"), "keccak needs --inputs");
  expect_refusal(bench("files"), "files needs --inputs");
  expect_refusal(bench("vm --inputs ."), "only keccak and files take --inputs");
  io::write_file("block", R"({"airs": [{"buses": [-1]}]})");
  expect_refusal(bench("reth --profile block --segment 0"), "segment 0, table 0: 'buses' has -1");
}

}  // namespace
}  // namespace gyre::cli
