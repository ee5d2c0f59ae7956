#include "gyre/jobs/dispatcher.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <latch>

namespace gyre::jobs {
namespace {

using testing::ElementsAre;

bool succeed(size_t /*worker*/) { return true; }

TEST(Dispatcher, ReportsInOrderWhateverOrderTasksEndIn) {
  std::latch others_ended(3);
  std::vector<size_t> order;
  Dispatcher dispatcher(Schedule::kDynamic, {{"a"}, {"b"}});
  for (size_t i = 0; i < 4; ++i) {
    const auto attempt = [&, i](size_t /*worker*/) {
      i == 0 ? others_ended.wait() : others_ended.count_down();
      return true;
    };
    dispatcher.submit({0, attempt, [&, i](const Ending&) { order.push_back(i); }});
  }
  const BatchReport report = dispatcher.finish();
  EXPECT_THAT(order, ElementsAre(0, 1, 2, 3));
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

TEST(Dispatcher, AnyOtherFailureIsGraverThanAVerdict) {
  Dispatcher dispatcher(Schedule::kDynamic, {{"a"}});
  const auto gravest_after = [&](ErrorCode code) {
    dispatcher.refuse({.report = [](const Ending&) {}}, Error(code, "failed"));
    dispatcher.finish();
    return dispatcher.gravest_failure();
  };
  EXPECT_EQ(gravest_after(ErrorCode::kUnsatisfied), ErrorCode::kUnsatisfied);
  EXPECT_EQ(gravest_after(ErrorCode::kInvalidInput), ErrorCode::kInvalidInput);
  EXPECT_EQ(gravest_after(ErrorCode::kOutOfMemory), ErrorCode::kOutOfMemory);
  EXPECT_EQ(gravest_after(ErrorCode::kUnsatisfied), ErrorCode::kOutOfMemory);
}

TEST(Dispatcher, OpenTasksAreBounded) {
  std::latch release(1);
  std::atomic<size_t> n_submitted = 0;
  Dispatcher dispatcher(Schedule::kDynamic, {{"a"}});
  auto sender = std::async(std::launch::async, [&] {
    for (; n_submitted <= Dispatcher::kMostOpenTasks; ++n_submitted) {
      dispatcher.submit({0, succeed, [&](const Ending&) { release.wait(); }});
    }
  });
  while (n_submitted < Dispatcher::kMostOpenTasks) std::this_thread::yield();
  EXPECT_EQ(sender.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  release.count_down();
  sender.get();
  EXPECT_EQ(dispatcher.finish().n_proofs, Dispatcher::kMostOpenTasks + 1);
}

TEST(Dispatcher, AReportThatThrowsEndsTheBatch) {
  Dispatcher dispatcher(Schedule::kDynamic, {{"a"}});
  dispatcher.submit({0, succeed, [](const Ending&) { throw std::logic_error("full"); }});
  EXPECT_THROW(dispatcher.finish(), std::logic_error);
  EXPECT_THROW(dispatcher.submit({0, succeed}), std::logic_error);
}

}  // namespace
}  // namespace gyre::jobs
