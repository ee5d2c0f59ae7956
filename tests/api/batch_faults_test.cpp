#include <algorithm>
#include <set>

#include "tests/simulator/machine.hpp"
#include "tests/support/batch_jobs.hpp"

namespace gyre::test {
namespace {

using simulator::SimulatedGpus;

// Calls `action` when the job first begins that stage.
void once_at(BatchJob& job, const std::string& wanted, const std::function<void()>& action) {
  job.options.on_stage = [=, is_done = std::make_shared<bool>()](std::string_view stage) {
    if (stage == wanted && !std::exchange(*is_done, true)) action();
  };
}

std::vector<uint32_t> attempts_of(const BatchResult& batch) {
  std::vector<uint32_t> attempts(batch.jobs.size());
  std::ranges::transform(batch.jobs, attempts.begin(), &JobResult::n_attempts);
  return attempts;
}

// The word is of the uploaded trace, or of its extension once that has been committed to.
TEST(BatchFaults, ACorruptedWordInJobFiveOfEightRerunsThatJobAlone) {
  const std::pair<const char*, const char*> cases[] = {{"main extension", "uploaded copy"},
                                                       {"openings", "failed its self-check"}};
  for (const auto& [stage, cause] : cases) {
    const SimulatedGpus gpus(";");
    std::vector<BatchJob> jobs = ladder_jobs(8);
    for (BatchJob& job : jobs) job.traces = ladder_traces(1, 2);
    jobs[4].traces = ladder_traces(4, 32);
    once_at(jobs[4], stage, [&] { gpus.machine().corrupt_largest_buffer(0); });
    const BatchResult batch = prove_batch(Workers::open("gpu"), jobs, {Schedule::kRoundRobin});
    expect_proofs_of(jobs, batch);
    EXPECT_THAT(attempts_of(batch), ElementsAre(1, 1, 1, 1, 2, 1, 1, 1));
    EXPECT_EQ(batch.report.n_retries, 1);
    EXPECT_EQ(batch.jobs[4].report.device, "gpu:1");
    ASSERT_EQ(batch.jobs[4].faults.size(), 1);
    EXPECT_THAT(batch.jobs[4].faults[0].what(), HasSubstr(cause));
    EXPECT_EQ(batch.jobs[4].faults[0].device(), "gpu:0");
  }
}

TEST(BatchFaults, AJobThatAlwaysFailsCarriesItsFirstCauseDeviceAndStage) {
  const SimulatedGpus gpus(";");
  std::vector<BatchJob> jobs = ladder_jobs(3);
  jobs[1].options.on_stage = [n_faults = std::make_shared<int>()](std::string_view stage) {
    if (stage != (*n_faults == 0 ? "main tree" : "upload")) return;
    throw Error(ErrorCode::kDevice, fmt::format("fault {}", ++*n_faults));
  };
  const BatchResult batch = prove_batch(Workers::open("gpu"), jobs, {Schedule::kRoundRobin});
  const Error error = error_of(batch.jobs[1]);
  EXPECT_STREQ(error.what(), "fault 1; all 3 attempts failed");
  EXPECT_EQ(error.device(), "gpu:1");
  EXPECT_EQ(error.stage(), "main tree");
  EXPECT_EQ(batch.report.n_proofs, 2);
  for (const WorkerLoad& load : batch.report.loads) EXPECT_FALSE(load.is_retired);
}

TEST(BatchFaults, JobsThatAlwaysFailDoNotRetireTheOnlyWorker) {
  std::vector<BatchJob> jobs = ladder_jobs(5);
  for (size_t i = 0; i < 4; ++i) {
    jobs[i].make_traces = []() -> Traces { throw std::runtime_error("its generator is broken"); };
  }
  const BatchResult batch = prove_batch(Workers::open("cpu"), jobs);
  EXPECT_THAT(attempts_of(batch), ElementsAre(3, 3, 3, 3, 1));
  expect_proof_of(jobs[4], batch.jobs[4]);
  EXPECT_FALSE(batch.report.loads[0].is_retired);
}

TEST(BatchFaults, ABadInputFailsOnlyItsOwnJobAndIsNotRetried) {
  const SimulatedGpus gpus("");
  for (const Protocol protocol : kProtocols) {
    std::vector<BatchJob> jobs = ladder_jobs(6, protocol);
    jobs[0].traces = ladder_traces(0, 8, 2);
    jobs[1].traces.public_values.clear();
    jobs[2].traces = ladder_traces(0, 8, 0x8000'0000);
    jobs[3].traces.tables.at("t").view.memory = Memory::kGpu;
    jobs[4].make_traces = []() -> Traces { throw Error(ErrorCode::kInvalidInput, "no such file"); };
    for (const char* choice : {"cpu", "gpu"}) {
      const BatchResult batch = prove_batch(Workers::open(choice), jobs);
      EXPECT_THAT(attempts_of(batch), Each(1));
      EXPECT_THAT(error_of(batch.jobs[0]).what(), HasSubstr("constraint 2 fails on 8 of 8 rows"));
      EXPECT_THAT(error_of(batch.jobs[1]).what(), HasSubstr("'start' is missing"));
      EXPECT_THAT(error_of(batch.jobs[2]).what(), HasSubstr("modulus"));
      EXPECT_THAT(error_of(batch.jobs[3]).what(), HasSubstr("must be in host memory"));
      EXPECT_EQ(error_of(batch.jobs[4]).stage(), "reading");
      expect_proof_of(jobs[5], batch.jobs[5]);
    }
  }
}

TEST(BatchFaults, AStickyErrorRetiresItsGpuAndTheOtherFinishes) {
  const SimulatedGpus gpus("fault=sticky,after=5;");
  const std::vector<BatchJob> jobs = ladder_jobs(6);
  const BatchResult batch = prove_batch(Workers::open("gpu"), jobs, {Schedule::kRoundRobin});
  expect_proofs_of(jobs, batch);
  EXPECT_TRUE(batch.report.loads[0].is_retired);
  EXPECT_EQ(batch.report.loads[1].n_proofs, 6);
}

class BatchPhases : public testing::TestWithParam<Protocol> {};
INSTANTIATE_TEST_SUITE_P(, BatchPhases, testing::Values(Protocol::kCircle, Protocol::kSwirl));

// With two lanes, one that was not given back would soon stop the batch.
TEST_P(BatchPhases, AWorkerFailedOrCancelledInAnyOneLeavesNothingBehind) {
  const Workers workers = Workers::open("cpu", {.n_workers = 2, .n_lanes = 2});
  std::vector<BatchJob> jobs = ladder_jobs(2, GetParam());
  jobs[0].make_traces = [] { return ladder_traces(0); };
  std::set<std::string> stages;
  jobs[0].options.on_stage = [&](std::string_view stage) { stages.emplace(stage); };
  prove_batch(workers, jobs);
  stages.erase("plan");  // It is kept.
  EXPECT_THAT(stages, testing::IsSupersetOf({"reading", "upload", "main tree", "self-check"}));
  const size_t peak_bytes = prove_batch(workers, jobs).jobs[0].report.peak_bytes;
  for (const std::string& stage : stages) {
    SCOPED_TRACE(stage);
    std::stop_source source;
    jobs[0].options.stop_token = source.get_token();
    once_at(jobs[0], stage, [&] { source.request_stop(); });
    const BatchResult cancelled = prove_batch(workers, jobs);
    EXPECT_EQ(error_of(cancelled.jobs[0]).code(), ErrorCode::kCancelled);
    EXPECT_THAT(attempts_of(cancelled), ElementsAre(1, 1));
    EXPECT_TRUE(cancelled.jobs[1].proof);

    jobs[0].options = ladder_options();
    EXPECT_LE(prove_batch(workers, jobs).jobs[0].report.peak_bytes, peak_bytes);

    once_at(jobs[0], stage, [] { throw Error(ErrorCode::kDevice, "a fault"); });
    const BatchResult failed = prove_batch(workers, jobs);
    expect_proofs_of(jobs, failed);
    ASSERT_THAT(attempts_of(failed), ElementsAre(2, 1));
    EXPECT_EQ(failed.jobs[0].faults[0].stage(), stage);
  }
}

TEST(BatchFaults, AStoppedBatchCancelsWhatIsLeft) {
  std::stop_source source;
  std::vector<BatchJob> jobs = ladder_jobs(20);
  for (BatchJob& job : jobs) once_at(job, "fri", [&] { source.request_stop(); });
  const Workers workers = Workers::open("cpu");
  for (const JobResult& result :
       prove_batch(workers, jobs, {.stop_token = source.get_token()}).jobs) {
    EXPECT_EQ(error_of(result).code(), ErrorCode::kCancelled);
  }
  EXPECT_EQ(prove_batch(workers, jobs).report.n_proofs, jobs.size());
}

}  // namespace
}  // namespace gyre::test
