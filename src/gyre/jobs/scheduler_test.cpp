#include "gyre/jobs/scheduler.hpp"

#include <algorithm>
#include <random>

#include "tests/support/assertions.hpp"

namespace gyre::jobs {
namespace {

using testing::Pair;
using Outcome = Scheduler::Outcome;
using Starts = std::vector<std::pair<Scheduler::JobId, size_t>>;

constexpr Schedule kSchedules[] = {Schedule::kDynamic, Schedule::kRoundRobin, Schedule::kWeighted,
                                   Schedule::kMemory};

Starts start_all(Scheduler& scheduler) {
  Starts starts;
  while (const auto start = scheduler.start_next()) starts.emplace_back(start->job, start->worker);
  return starts;
}

Scheduler with_jobs(Schedule schedule, const std::vector<WorkerTraits>& workers,
                    const std::vector<size_t>& sizes) {
  Scheduler scheduler(schedule, workers);
  for (size_t i = 0; i < sizes.size(); ++i) scheduler.add(i, sizes[i]);
  return scheduler;
}

// Each job's worker, where jobs take no time.
std::vector<size_t> placed(Schedule schedule, const std::vector<WorkerTraits>& workers,
                           const std::vector<size_t>& sizes) {
  Scheduler scheduler = with_jobs(schedule, workers, sizes);
  std::vector<size_t> places(sizes.size(), workers.size());
  for (Starts starts; !(starts = start_all(scheduler)).empty();) {
    for (const auto& [job, worker] : starts) {
      places[job] = worker;
      scheduler.finish(job, Outcome::kProved);
    }
  }
  return places;
}

TEST(Scheduler, StaticSchedulesShareByTurnsBySpeedAndByMemory) {
  const std::vector<WorkerTraits> workers{{"a", 3, 100}, {"b", 1, 200}};
  const std::vector<size_t> sizes(12, 10);
  EXPECT_THAT(placed(Schedule::kRoundRobin, workers, {10, 10, 10}), ElementsAre(0, 1, 0));
  EXPECT_EQ(std::ranges::count(placed(Schedule::kWeighted, workers, sizes), 0), 9);
  EXPECT_EQ(std::ranges::count(placed(Schedule::kMemory, workers, sizes), 0), 4);
}

TEST(Scheduler, SharesAreOfWorkAndNotOfJobs) {
  EXPECT_THAT(placed(Schedule::kWeighted, {{"a", 1, 100}, {"b", 1, 100}}, {30, 10, 10, 10, 10}),
              ElementsAre(0, 1, 1, 1, 0));
}

TEST(Scheduler, UnderTheDynamicScheduleAnIdleWorkerTakesTheNextJobThatFits) {
  Scheduler scheduler =
      with_jobs(Schedule::kDynamic, {{"a", 1, 100}, {"b", 1, 10}}, {50, 50, 5, 5, 5});
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(0, 0), Pair(2, 1)));
  scheduler.finish(2, Outcome::kProved);
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(3, 1)));
  scheduler.finish(0, Outcome::kProved);
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(1, 0)));
}

TEST(Scheduler, FewJobsAreSpreadBeforeSlotsAreFilled) {
  EXPECT_THAT(placed(Schedule::kDynamic, {{"a", 1, 100, 4}, {"b", 1, 100, 4}}, {1, 1, 1, 1}),
              ElementsAre(0, 1, 0, 1));
}

TEST(Scheduler, NoScheduleGivesAJobToAWorkerThatIsTooSmall) {
  const std::vector<WorkerTraits> workers{{"a", 9, 10}, {"b", 1, 100}, {"c", 1, 98}};
  for (const Schedule schedule : kSchedules) {
    EXPECT_THAT(placed(schedule, workers, {99, 99}), ElementsAre(1, 1));
    // What fits nowhere may yet be proved in less, on cards of much the same size.
    EXPECT_THAT(placed(schedule, workers, {500, 500}), ElementsAre(1, 2));
  }
}

TEST(Scheduler, AWorkerHoldsTwoLargeJobsAndSmallOnesDoNotOvertakeAThird) {
  Scheduler scheduler = with_jobs(Schedule::kDynamic, {{"a", 1, 100, 5}}, {45, 45, 45, 1});
  EXPECT_EQ(start_all(scheduler).size(), 2);
  scheduler.finish(0, Outcome::kProved);
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(2, 0), Pair(3, 0)));
}

TEST(Scheduler, AGpuReadsAheadOnlyWhatItsHostHasRoomFor) {
  Scheduler scheduler =
      with_jobs(Schedule::kDynamic, {{"a", 1, 100, 5, false, 35}}, {10, 10, 10, 10});
  EXPECT_EQ(start_all(scheduler).size(), 3);
}

TEST(Scheduler, TheCpuReadsAheadOnlyWhatFitsBesideItsProof) {
  Scheduler scheduler = with_jobs(Schedule::kDynamic, {{"cpu", 1, 100, 3, true}}, {60, 60, 40});
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(0, 0)));
  scheduler.finish(0, Outcome::kProved);
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(1, 0), Pair(2, 0)));
}

TEST(Scheduler, AFaultRerunsThatJobAloneOnAnotherDevice) {
  Scheduler scheduler = with_jobs(
      Schedule::kDynamic, {{"a", 1, 100, 2}, {"a", 1, 100, 2}, {"b", 1, 100, 2}}, {1, 1, 1});
  start_all(scheduler);
  EXPECT_TRUE(scheduler.finish(0, Outcome::kFault));
  EXPECT_THAT(start_all(scheduler), IsEmpty());
  scheduler.finish(2, Outcome::kProved);
  for (size_t job = 3; job < 8; ++job) scheduler.add(job, 1);
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(0, 2), Pair(3, 0), Pair(4, 0), Pair(5, 1)));
}

TEST(Scheduler, AJobThatAlwaysFailsGivesUpAndRetiresNobody) {
  Scheduler scheduler = with_jobs(Schedule::kDynamic, {{"a"}}, {0});
  for (const bool runs_again : {true, true, false}) {
    EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(0, 0)));
    EXPECT_EQ(scheduler.finish(0, Outcome::kFault), runs_again);
  }
  EXPECT_TRUE(scheduler.has_workers());
}

TEST(Scheduler, JobsThatFailTogetherAreOneStrike) {
  Scheduler scheduler = with_jobs(Schedule::kDynamic, {{"a", 1, 100, 4}}, {1, 1, 1, 1});
  for (const auto& [job, worker] : start_all(scheduler)) scheduler.finish(job, Outcome::kFault);
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(0, 0)));
}

TEST(Scheduler, ThreeFailuresInARowAndAFailedCheckRetireAWorkerAndItsJobsMove) {
  Scheduler scheduler =
      with_jobs(Schedule::kRoundRobin, {{"a", 1, 100}, {"b", 1, 100}}, std::vector<size_t>(16, 1));
  start_all(scheduler);
  Scheduler::JobId job = 0;
  for (const Outcome outcome : {Outcome::kFault, Outcome::kFault, Outcome::kProved, Outcome::kFault,
                                Outcome::kUntried, Outcome::kFault}) {
    scheduler.finish(job, outcome);
    job += 2;
    EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(job, 0)));
  }
  EXPECT_EQ(scheduler.start_health_check(), std::nullopt);
  scheduler.finish(job, Outcome::kFault);
  EXPECT_THAT(start_all(scheduler), IsEmpty());
  EXPECT_EQ(scheduler.start_health_check(), 0);
  scheduler.finish_health_check(0, false);
  EXPECT_TRUE(scheduler.is_retired(0));
  std::vector<Scheduler::JobId> moved;
  for (Starts starts{{1, 1}}; !starts.empty(); starts = start_all(scheduler)) {
    moved.push_back(starts[0].first);
    scheduler.finish(starts[0].first, Outcome::kProved);
  }
  EXPECT_THAT(moved, ElementsAre(1, 0, 2, 3, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15));
}

// Runs the jobs, with workers that pass every health check. Returns how many are proved.
template <class OutcomeOf>
size_t n_proved(Scheduler& scheduler, OutcomeOf outcome_of) {
  size_t count = 0;
  for (Starts starts; !(starts = start_all(scheduler)).empty();) {
    for (const auto& [job, worker] : starts) {
      const Outcome outcome = outcome_of(job, worker);
      if (outcome == Outcome::kProved) ++count;
      scheduler.finish(job, outcome);
    }
    while (const auto suspect = scheduler.start_health_check()) {
      scheduler.finish_health_check(*suspect, true);
    }
  }
  return count;
}

TEST(Scheduler, JobsThatFailEverywhereRetireNobody) {
  for (const Outcome failure : {Outcome::kFault, Outcome::kTimedOut}) {
    for (const Schedule schedule : kSchedules) {
      Scheduler scheduler =
          with_jobs(schedule, {{"a", 1, 100, 3}, {"b", 1, 100, 3}}, std::vector<size_t>(30, 1));
      const auto outcome_of = [&](size_t job, size_t /*worker*/) {
        return job < 24 ? failure : Outcome::kProved;
      };
      EXPECT_EQ(n_proved(scheduler, outcome_of), 6);
      EXPECT_FALSE(scheduler.is_retired(0) || scheduler.is_retired(1));
    }
  }
}

TEST(Scheduler, AWorkerWhoseFailedJobsOthersProveIsRetiredUnlessItIsOnlySlow) {
  for (const Outcome failure : {Outcome::kFault, Outcome::kTimedOut}) {
    Scheduler scheduler =
        with_jobs(Schedule::kDynamic, {{"a", 1, 100}, {"b", 1, 100}}, std::vector<size_t>(20, 1));
    const auto outcome_of = [&](size_t /*job*/, size_t worker) {
      return worker == 0 ? failure : Outcome::kProved;
    };
    EXPECT_EQ(n_proved(scheduler, outcome_of), 20);
    EXPECT_EQ(scheduler.is_retired(0), failure == Outcome::kFault);
  }
}

TEST(Scheduler, AJobThatRanOutOfMemoryBesideOthersRunsOnceAlone) {
  Scheduler scheduler = with_jobs(Schedule::kDynamic, {{"a", 1, 100, 2}}, {1, 1});
  start_all(scheduler);
  EXPECT_TRUE(scheduler.finish(0, Outcome::kOutOfMemory));
  EXPECT_THAT(start_all(scheduler), IsEmpty());
  scheduler.finish(1, Outcome::kProved);
  EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(0, 0)));
  EXPECT_FALSE(scheduler.finish(0, Outcome::kOutOfMemory));
}

TEST(Scheduler, AFatalFaultRetiresAtOnceAndTheLastWorkerStrandsTheRest) {
  Scheduler scheduler = with_jobs(Schedule::kWeighted, {{"a"}}, {0, 0, 0});
  start_all(scheduler);
  EXPECT_THAT(scheduler.take_stranded(), IsEmpty());
  EXPECT_FALSE(scheduler.finish(0, Outcome::kFatalFault));
  EXPECT_THAT(scheduler.take_stranded(), ElementsAre(1, 2));
}

TEST(Scheduler, RunningOutOfMemoryMovesAJobOnlyToMoreAndBlamesNobody) {
  Scheduler scheduler(Schedule::kDynamic, {{"a", 9, 50}, {"b", 1, 10}, {"c", 1, 100}});
  for (size_t job = 0; job < 4; ++job) {
    scheduler.add(job, 1);
    EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(job, 0)));
    EXPECT_TRUE(scheduler.finish(job, Outcome::kOutOfMemory));
    EXPECT_THAT(start_all(scheduler), ElementsAre(Pair(job, 2)));
    EXPECT_FALSE(scheduler.finish(job, Outcome::kOutOfMemory));
  }
}

TEST(Scheduler, EveryJobEndsOnceWhateverFails) {
  constexpr size_t kJobs = 40;
  for (uint32_t seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    std::vector<WorkerTraits> workers(1 + random() % 4);
    for (WorkerTraits& worker : workers) {
      worker = {std::to_string(random() % 3), static_cast<double>(1 + random() % 4), random() % 100,
                static_cast<uint32_t>(1 + random() % 4)};
    }
    std::vector<size_t> sizes(kJobs);
    for (size_t& size : sizes) size = random() % 120;
    Scheduler scheduler = with_jobs(kSchedules[seed % 4], workers, sizes);
    std::vector<size_t> n_starts(kJobs);
    std::vector<size_t> n_endings(kJobs);
    for (std::vector<Scheduler::JobId> running;;) {
      while (const auto suspect = scheduler.start_health_check()) {
        scheduler.finish_health_check(*suspect, random() % 2 == 0);
      }
      for (const auto& [job, worker] : start_all(scheduler)) {
        ASSERT_FALSE(scheduler.is_retired(worker));
        ASSERT_LE(scheduler.n_running(worker), workers[worker].n_slots);
        ASSERT_LE(++n_starts[job], Scheduler::kMostAttempts);
        running.push_back(job);
      }
      if (running.empty()) break;
      std::swap(running.back(), running[random() % running.size()]);
      const auto outcome = static_cast<Outcome>(random() % 50 == 0 ? 4 : random() % 4);
      if (!scheduler.finish(running.back(), outcome)) ++n_endings[running.back()];
      running.pop_back();
    }
    for (const Scheduler::JobId job : scheduler.take_stranded()) ++n_endings[job];
    ASSERT_THAT(n_endings, Each(1)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace gyre::jobs
