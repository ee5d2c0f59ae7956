#include <cstdlib>

#include "gyre/base/timer.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/comm/replay.hpp"
#include "gyre/io/file.hpp"
#include "tests/ranks/jobs.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace gyre::test {
namespace {

using testing::HasSubstr;

constexpr uint32_t kRanks = 4;

class Replay : public PlatformTest<> {
 protected:
  static Device open_with(const char* variable, const std::string& value,
                          uint32_t n_ranks = kRanks) {
    setenv(variable, value.c_str(), 1);
    const auto unset = [variable](const void* /*unused*/) { unsetenv(variable); };
    const std::shared_ptr<const void> restorer(nullptr, unset);
    return eager_device(choice(), {.n_ranks = n_ranks});
  }

  Device recording(uint32_t rank) const {
    std::filesystem::remove(record());
    return open_with("GYRE_RECORD", fmt::format("{}:{}", rank, record()));
  }
  Device replaying(uint32_t n_ranks = kRanks) const {
    return open_with("GYRE_REPLAY", "300:" + record(), n_ranks);
  }
  std::string record() const { return folder_.path() / "record"; }

 private:
  io::TemporaryFolder folder_;
};

GYRE_INSTANTIATE(Replay, testing::ValuesIn(kPlatforms));

TEST_P(Replay, ARankAloneMakesTheProofOfAll) {
  for (const Protocol protocol : {Protocol::kCircle, Protocol::kSwirl}) {
    const Job job = mixed_job(protocol, 9);
    for (const uint32_t rank : {0U, kRanks - 1}) {
      const ProveResult together = job.prove_on(recording(rank));
      const Device alone = replaying();
      EXPECT_EQ(state_of(alone).team.members().size(), 1U);
      EXPECT_THAT(alone.notes().back(), HasSubstr(fmt::format("rank {} works alone", rank)));
      const ProveResult replayed = job.prove_on(alone);
      EXPECT_TRUE(replayed.proof.bytes() == together.proof.bytes());
      EXPECT_EQ(replayed.report.sent_bytes, together.report.sent_bytes);
    }
  }
}

TEST_P(Replay, ARepeatedProofAddsLittleToTheRecord) {
  const Job job = wide_job(Protocol::kCircle, 10, 16);
  const Device device = recording(1);
  const std::string proof = job.bytes_on(device);
  const size_t once = std::filesystem::file_size(record());
  job.prove_on(device);
  EXPECT_LT(std::filesystem::file_size(record()), once + once / 10);
  const Device alone = replaying();
  EXPECT_TRUE(job.bytes_on(alone) == proof);
  EXPECT_TRUE(job.bytes_on(alone) == proof);
  EXPECT_THAT(input_error([&] { job.prove_on(alone); }), HasSubstr("not the recorded work"));
}

TEST_P(Replay, OtherWorkAndDamagedRecordsAreRefused) {
  wide_job(Protocol::kCircle, 9, 4).prove_on(recording(1));
  EXPECT_THAT(input_error([&] { wide_job(Protocol::kCircle, 9, 8).prove_on(replaying()); }),
              HasSubstr("not the recorded work"));
  EXPECT_THAT(input_error([&] { replaying(2); }), HasSubstr("a record of 4 ranks, not 2"));
  const std::string whole = io::read_file(record(), SIZE_MAX / 2);
  for (const std::string& damaged :
       {std::string(), whole.substr(0, whole.size() - 1), flipped(whole, 0)}) {
    io::write_file(record(), damaged);
    EXPECT_THAT(input_error([&] { replaying(); }), HasSubstr("is no whole record of a rank"));
  }
}

TEST_P(Replay, ARecordIsPrivateAndReplacesNothing) {
  using std::filesystem::perms;
  recording(0);
  EXPECT_EQ(std::filesystem::status(record()).permissions(),
            perms::owner_read | perms::owner_write);
  EXPECT_THAT(error_of([&] { open_with("GYRE_RECORD", "0:" + record()); }).what(),
              HasSubstr("File exists"));
}

TEST_P(Replay, WrongRequestsAreRefused) {
  const auto refusal = [](const char* variable, const char* value) {
    return input_error([&] { open_with(variable, value); });
  };
  EXPECT_EQ(refusal("GYRE_RECORD", "3"), "GYRE_RECORD takes RANK:FILE, not '3'");
  EXPECT_EQ(refusal("GYRE_RECORD", "4:r"), "GYRE_RECORD names rank 4, and the last is 3");
  EXPECT_EQ(refusal("GYRE_REPLAY", "r:1"), "GYRE_REPLAY takes GB_PER_SECOND:FILE, not 'r:1'");
  EXPECT_EQ(refusal("GYRE_REPLAY", "0:r"), "GYRE_REPLAY needs a link of at least 1 GB/s");
}

TEST(ReplayedLink, HoldsAnExchangeBackByTheLargerOfItsDirections) {
  const io::TemporaryFolder folder;
  const std::filesystem::path record = folder.path() / "record";
  const auto cpu = [] { return runtime::open_device("cpu", {}).ops; };
  const std::unique_ptr<Ops> ops = cpu();
  std::vector<uint32_t> words(1024);
  const Group::Send sends[] = {{0, ConstRegion::of({words.data(), words.size(), 1, 10})}};
  comm::make_recording_group(std::make_unique<SoloGroup>(), *ops, cpu(), record)
      ->exchange(sends, {}, {});

  const comm::Link link{.gigabytes_per_second = 4096e-9 / 0.02, .latency_ms = 5};
  EXPECT_DOUBLE_EQ(link.ms_for(words.size()), 25);
  const std::unique_ptr<Group> group = comm::make_replaying_group(*ops, cpu(), record, link);
  const Timer timer;
  bool has_worked = false;
  group->exchange(sends, {}, {[&] { has_worked = true; }});
  EXPECT_TRUE(has_worked);
  EXPECT_GE(timer.ms(), 25);
}

}  // namespace
}  // namespace gyre::test
