#include <algorithm>
#include <atomic>
#include <future>

#include "gyre/base/timer.hpp"
#include "gyre/jobs/device_worker.hpp"
#include "gyre/runtime/prover.hpp"
#include "tests/simulator/machine.hpp"
#include "tests/support/batch_jobs.hpp"

namespace gyre::test {
namespace {

using simulator::SimulatedGpus;

constexpr std::chrono::milliseconds kDeadline{60'000};

std::vector<size_t> shares_of(const BatchResult& batch) {
  std::vector<size_t> shares(batch.report.loads.size());
  std::ranges::transform(batch.report.loads, shares.begin(), &WorkerLoad::n_proofs);
  return shares;
}

// How many plans the jobs make, which is the work of loading a key.
std::shared_ptr<std::atomic<size_t>> count_plans(std::vector<BatchJob>& jobs) {
  const auto n_plans = std::make_shared<std::atomic<size_t>>();
  for (BatchJob& job : jobs) {
    job.options.on_stage = [n_plans](std::string_view stage) {
      *n_plans += stage == "plan" ? 1 : 0;
    };
  }
  return n_plans;
}

TEST(Batch, BothProtocolsGiveOneProversBytesInOrder) {
  std::vector<BatchJob> jobs = ladder_jobs(4);
  for (BatchJob& job : ladder_jobs(2, Protocol::kSwirl)) jobs.insert(jobs.begin() + 1, job);
  jobs[0].traces = ladder_traces(9, 64);
  jobs[3].make_traces = [] { return ladder_traces(5, 4); };
  const SimulatedGpus gpus(";");
  for (const char* choice : {"cpu", "gpu"}) {
    std::vector<std::string> ids;
    const BatchResult batch =
        prove_batch(Workers::open(choice, {.n_workers = 2}), jobs,
                    {.on_result = [&](const JobResult& result) { ids.push_back(result.id); }});
    expect_proofs_of(jobs, batch);
    EXPECT_THAT(ids, ElementsAre("job 0", "job 1", "job 0", "job 1", "job 2", "job 3"));
    EXPECT_THAT(batch.jobs[0].report.device, StartsWith(choice));
    EXPECT_EQ(batch.report.n_proofs, jobs.size());
    EXPECT_EQ(batch.report.n_retries, 0);
  }
}

TEST(Batch, SchedulesFollowTheGpusSpeedAndMemory) {
  const SimulatedGpus gpus({{.speed = 3, .memory = 1U << 30}, {.speed = 1, .memory = 3U << 30}});
  const Workers workers = Workers::open("auto", {.n_lanes = 1});
  EXPECT_THAT(workers.names(), ElementsAre("gpu:0", "gpu:1"));
  const std::vector<BatchJob> jobs = ladder_jobs(4);
  EXPECT_THAT(shares_of(prove_batch(workers, jobs, {Schedule::kRoundRobin})), ElementsAre(2, 2));
  EXPECT_THAT(shares_of(prove_batch(workers, jobs, {Schedule::kWeighted})), ElementsAre(3, 1));
  EXPECT_THAT(shares_of(prove_batch(workers, jobs, {Schedule::kMemory})), ElementsAre(1, 3));
}

TEST(Batch, AGpuThatFailsToStartIsLeftOutUnlessItIsNamed) {
  const SimulatedGpus gpus("fault=start;");
  const Workers workers = Workers::open("gpu");
  EXPECT_THAT(workers.names(), ElementsAre("gpu:1"));
  EXPECT_THAT(workers.notes(), Contains(HasSubstr("gpu:0 is left out")));
  EXPECT_THROW(Workers::open("gpu:0,1"), Error);

  const SimulatedGpus none("fault=start");
  EXPECT_THROW(Workers::open("gpu"), Error);
  EXPECT_THAT(Workers::open().names(), ElementsAre("cpu"));
  EXPECT_THAT(Workers::open().notes(), ElementsAre(HasSubstr("no GPU is used")));
}

// Each of four jobs waits in a different phase for the others to reach theirs.
TEST(Batch, ReadingUploadingProvingAndVerifyingOverlap) {
  const SimulatedGpus gpus("");
  const std::string_view phases[] = {"self-check", "fri", "upload", "reading"};
  std::vector<BatchJob> jobs = ladder_jobs(4);
  std::vector<std::promise<void>> arrivals(4);
  std::vector<std::shared_future<void>> arrived(4);
  for (size_t i = 0; i < jobs.size(); ++i) {
    arrived[i] = arrivals[i].get_future();
    jobs[i].make_traces = [traces = jobs[i].traces] { return traces; };
    jobs[i].options.on_stage = [&, i](std::string_view stage) {
      if (stage == "reading" && i > 0) arrived[i - 1].wait_for(kDeadline);
      if (stage != phases[i]) return;
      arrivals[i].set_value();
      EXPECT_EQ(arrived.back().wait_for(kDeadline), std::future_status::ready);
    };
  }
  expect_proofs_of(jobs, prove_batch(Workers::open("gpu", {.n_lanes = 2}), jobs));
}

// Its 16 MiB are the least that a GPU's worker leaves to the device.
TEST(Batch, AJobWhoseTracesTheGpuComputesAnnouncesItsSelfCheckOnce) {
  constexpr size_t kRows = size_t{1} << 14;
  constexpr size_t kColumns = 256;
  std::vector<std::string> formulas;
  for (size_t i = 1; i < kColumns; ++i) formulas.push_back(fmt::format(R"("y{0}": "x + {0}")", i));
  const Air air = Air::parse(fmt::format(
      R"({{"gyre_air": 1, "tables": [{{"name": "t", "columns": ["x"], "computed": {{{}}},
          "constraints": ["y2 - y1 - 1"]}}]}})",
      fmt::join(formulas, ",")));
  const auto column = std::make_shared<std::vector<uint32_t>>(kRows, 5);
  BatchJob job{
      "computed", air, {{{"t", {{column->data(), kRows, 1}, column}}}}, {}, quick_options()};
  std::vector<std::string> stages;
  job.options.on_stage = [&](std::string_view stage) { stages.emplace_back(stage); };

  const SimulatedGpus gpus("");
  const BatchResult batch = prove_batch(Workers::open("gpu"), {&job, 1});
  expect_proof_of(job, batch.jobs[0]);
  EXPECT_THAT(stages, testing::Contains("witness"));
  EXPECT_THAT(stages, testing::Contains("self-check").Times(1));
}

TEST(Batch, SameShapedKeysStayLoadedAndApart) {
  for (const Protocol protocol : kProtocols) {
    const auto with_constant = [&](uint32_t constant) {
      const Air air = Air::parse(
          R"({"gyre_air": 1, "tables": [{"name": "t", "columns": ["x"],
              "fixed": {"file": "k.csv", "columns": ["k"]}, "constraints": ["x * k"]}]})",
          {protocol, {{"k.csv", {{"k", {0, 0, 0, constant}}}}}});
      static constexpr uint32_t kValues[] = {1, 2, 3, 0};
      BatchJob job{
          std::to_string(constant), air, {{{"t", {{kValues, 4, 1}}}}}, {}, ladder_options()};
      job.options.key = Prover(Device::open("cpu"), air).make_key(job.traces, job.options);
      return job;
    };
    const BatchJob a = with_constant(1);
    const BatchJob b = with_constant(2);
    std::vector<BatchJob> jobs{a, b, a, a};
    jobs[3].options.key = Key::from_bytes(a.options.key ? a.options.key->bytes() : "");
    const auto n_plans = count_plans(jobs);
    const Workers workers = Workers::open("cpu");
    prove_batch(workers, std::span(jobs).first(2));
    EXPECT_GT(n_plans->exchange(0), 0);
    const BatchResult batch = prove_batch(workers, jobs);
    expect_proofs_of(jobs, batch);
    EXPECT_EQ(*n_plans, 0);
    for (const JobResult& result : batch.jobs) {
      const std::string bytes = result.proof ? result.proof->bytes() : "";
      for (const BatchJob& owner : {a, b}) {
        EXPECT_EQ(verify(owner.air, bytes, {owner.options.key, 0}).accepted, owner.id == result.id);
      }
    }
  }
}

TEST(Batch, OnlyTheLatestKeysAreKept) {
  std::vector<BatchJob> jobs = ladder_jobs(9);
  for (uint32_t i = 0; i < jobs.size(); ++i) jobs[i].options.circle.n_queries = i + 1;
  const auto n_plans = count_plans(jobs);
  const Workers workers = Workers::open("cpu");
  const auto n_plans_after = [&](size_t job) {
    prove_batch(workers, {&jobs[job], 1});
    return n_plans->load();
  };
  for (size_t job = 0; job < jobs.size(); ++job) EXPECT_EQ(n_plans_after(job), job + 1);
  EXPECT_EQ(n_plans_after(1), 9);
  EXPECT_EQ(n_plans_after(0), 10);
}

// With this blowup a proof takes far more than any small multiple of its traces.
class BatchMemory : public testing::Test {
 protected:
  BatchMemory() {
    for (BatchJob& job : jobs)
      job.options.circle = {.pow_bits = 0, .n_queries = 2, .log_blowup = 5};
    const SimulatedGpus large("");
    const BatchJob& job = jobs[0];
    need_bytes =
        forecast(Prover(Device::open("gpu"), job.air), job.traces, job.options).peak_bytes +
        runtime::bytes_of(job.traces);
  }

  // No leaner tier can hide a want of memory.
  BatchResult prove_on(const std::vector<simulator::GpuSpec>& specs) const {
    const SimulatedGpus gpus(specs);
    return prove_batch(Workers::open("gpu", {.device = {.tier = MemoryTier::kResident}}), jobs,
                       {Schedule::kRoundRobin});
  }

  std::vector<BatchJob> jobs = ladder_jobs(4);
  size_t need_bytes = 0;
};

TEST_F(BatchMemory, AsManyJobsShareAGpuAsThePlannerFindsRoomFor) {
  std::atomic<size_t> n_uploads = 0;
  std::atomic<size_t> n_uploads_at_first_end = 0;
  for (BatchJob& job : jobs) {
    job.options.on_stage = [&](std::string_view stage) {
      if (stage == "upload") ++n_uploads;
      if (stage != "fri" || n_uploads_at_first_end != 0) return;
      for (const Timer timer; n_uploads < 2 && timer.ms() < 60'000;) std::this_thread::yield();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));  // For a third to slip in.
      size_t unset = 0;
      n_uploads_at_first_end.compare_exchange_strong(unset, n_uploads);
    };
  }
  const BatchResult batch = prove_on({{.memory = need_bytes * 29 / 10}});
  expect_proofs_of(jobs, batch);
  EXPECT_EQ(n_uploads_at_first_end, 2);
  EXPECT_EQ(n_uploads, jobs.size());
  EXPECT_EQ(batch.report.n_retries, 0);
}

TEST_F(BatchMemory, AJobThatTakesOverHalfAGpuHasItAloneFromTheStart) {
  for (BatchJob& job : jobs) {
    job.options.on_stage = [](std::string_view stage) { EXPECT_NE(stage, "upload"); };
  }
  const BatchResult batch = prove_on({{.memory = need_bytes * 3 / 2}});
  expect_proofs_of(jobs, batch);
  EXPECT_EQ(batch.report.n_retries, 0);
}

TEST_F(BatchMemory, AJobThatIsTooLargeForItsGpuMoves) {
  const BatchResult batch = prove_on({{.memory = need_bytes / 8}, {}});
  expect_proofs_of(jobs, batch);
  ASSERT_EQ(batch.jobs[0].faults.size(), 1);
  EXPECT_EQ(batch.jobs[0].faults[0].code(), ErrorCode::kOutOfMemory);
}

TEST(Batch, TheCpuReadsTheNextTracesOnlyIfTheyFitBesideItsProof) {
  BatchJob job = ladder_jobs(1)[0];
  const ScopedShare as_the_worker({.n_threads = 1});
  const size_t peak_bytes =
      forecast(Prover(Device::open("cpu"), job.air), job.traces, job.options).peak_bytes;
  for (const bool has_room : {true, false}) {
    jobs::DeviceWorker worker(
        {{.device = "cpu", .is_cpu = true}},
        {.memory_bytes = peak_bytes + runtime::bytes_of(job.traces) - (has_room ? 0 : 1)});
    std::future<void> next_read;
    job.options.on_stage = [&](std::string_view /*stage*/) {
      if (next_read.valid()) return;
      next_read = std::async(std::launch::async, [&] { worker.await_reading_turn(); });
      const auto patience = has_room ? kDeadline : std::chrono::milliseconds(50);
      EXPECT_EQ(next_read.wait_for(patience) == std::future_status::ready, has_room);
    };
    worker.prove(job.air, job.traces, job.options, worker.await_reading_turn());
    EXPECT_TRUE(next_read.valid());
  }
}

}  // namespace
}  // namespace gyre::test
