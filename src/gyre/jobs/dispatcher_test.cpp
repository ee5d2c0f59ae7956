#include "gyre/jobs/dispatcher.hpp"
#include "gyre/jobs/lanes.hpp"

#include <future>
#include <latch>

#include "tests/support/assertions.hpp"

namespace gyre::jobs {
namespace {

bool succeed(size_t /*worker*/) { return true; }

TEST(Dispatcher, JobsEndAsTheyFinishAndInOrderSortsThem) {
  std::latch others_ended(3);
  std::vector<size_t> ended;
  std::vector<size_t> reported;
  InOrder in_order;
  Dispatcher dispatcher(Schedule::kDynamic, {{"a"}, {"b"}});
  for (size_t i = 0; i < 4; ++i) {
    const auto attempt = [&, i](size_t /*worker*/) {
      if (i == 0) others_ended.wait();
      return true;
    };
    const OnEnd report = in_order.reserve([&, i](const Ending&) { reported.push_back(i); });
    dispatcher.submit({0, attempt, [&, i, report](const Ending& ending) {
                         ended.push_back(i);
                         if (i != 0) others_ended.count_down();
                         report(ending);
                       }});
  }
  in_order.finish();
  const BatchReport report = dispatcher.finish();
  EXPECT_THAT(ended, ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(reported, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(report.loads[0].n_proofs, 1);
  EXPECT_EQ(report.loads[1].n_proofs, 3);
  EXPECT_GT(report.loads[0].busy_ms, 0);
  EXPECT_DOUBLE_EQ(report.proofs_per_second(), 4000 / report.ms);
}

TEST(Dispatcher, ARetiredLastWorkerFailsTheRestWithItsCause) {
  std::vector<std::string> errors;
  std::vector<size_t> retired;
  Dispatcher dispatcher(Schedule::kDynamic, {{"a"}},
                        [&](size_t worker) { retired.push_back(worker); });
  for (size_t i = 0; i < 2; ++i) {
    dispatcher.submit({0, [](size_t) -> bool { throw Error::fatal("stuck"); },
                       [&](const Ending& ending) {
                         errors.emplace_back(ending.error ? ending.error->what() : "");
                       }});
  }
  EXPECT_EQ(dispatcher.finish().n_failures, 2);
  EXPECT_THAT(errors, ElementsAre("stuck", "every worker is retired, the last after: stuck"));
  EXPECT_THAT(retired, ElementsAre(0));
}

TEST(Dispatcher, ASuspectWorkerStaysIfItPassesItsHealthCheck) {
  for (const bool is_healthy : {true, false}) {
    Dispatcher dispatcher(Schedule::kDynamic, {{"a"}}, {}, [&](size_t /*worker*/) {
      if (!is_healthy) throw Error(ErrorCode::kDevice, "broken");
    });
    const auto time_out = [](size_t) -> bool { throw TimedOut({ErrorCode::kDevice, "late"}); };
    for (size_t i = 0; i < 7; ++i) dispatcher.submit({0, time_out, [](const Ending&) {}});
    dispatcher.submit({0, succeed, [](const Ending&) {}});
    EXPECT_EQ(dispatcher.finish().n_proofs, is_healthy ? 1 : 0);
    EXPECT_EQ(dispatcher.has_workers(), is_healthy);
  }
}

TEST(InOrder, UnreportedJobsAreBounded) {
  size_t n_reported = 0;
  InOrder in_order;
  const auto reserve = [&] { return in_order.reserve([&](const Ending&) { ++n_reported; }); };
  const OnEnd first = reserve();
  for (size_t i = 1; i < InOrder::kMostUnreported; ++i) reserve()({});
  auto sender = std::async(std::launch::async, [&] { reserve()({}); });
  EXPECT_EQ(sender.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  first({});
  sender.get();
  in_order.finish();
  EXPECT_EQ(n_reported, InOrder::kMostUnreported + 1);
}

TEST(InOrder, AReportThatThrowsEndsTheBatch) {
  InOrder in_order;
  in_order.reserve([](const Ending&) { throw std::logic_error("full"); })({});
  EXPECT_THROW(in_order.finish(), std::logic_error);
  EXPECT_THROW(in_order.reserve({}), std::logic_error);
}

TEST(Lanes, AJobWaitsForWhatTheRunningLanesPoolsHold) {
  Lanes lanes(4, "cpu", {});
  lanes.set_capacity(100);
  const auto lend = [&](size_t bytes) { return lanes.lend([=](Lane&, size_t) { return bytes; }); };
  EXPECT_TRUE(lend(51).is_alone);
  EXPECT_FALSE(lend(50).is_alone);
  Lanes::Lease small = lend(1);  // Its lane's pool still has the 50.
  const Lanes::Lease second = lend(40);
  auto third = std::async(std::launch::async, lend, 20);
  EXPECT_EQ(third.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  small = {};
  const Lanes::Lease in_same_lane = third.get();
  EXPECT_FALSE(in_same_lane.is_alone);
  EXPECT_FALSE(lend(10).is_alone);
}

}  // namespace
}  // namespace gyre::jobs
