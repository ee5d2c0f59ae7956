#include <csignal>
#include <thread>

#include "tests/processes/launcher.hpp"
#include "tests/support/batch_command.hpp"

namespace gyre::cli {
namespace {

template <class Condition>
bool eventually(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!holds() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return holds();
}

// Its threads end one by one, and only the first stays as a zombie.
bool is_running(pid_t process) {
  const fs::path folder = fmt::format("/proc/{}", process);
  std::string status;
  std::getline(std::ifstream(folder / "status"), status, '\0');
  return !status.empty() && (status.find("State:\tZ") == std::string::npos ||
                             status.find("Threads:\t1\n") == std::string::npos);
}

// `gyre batch -`, with the test at the other end of its standard input.
class Service {
 public:
  Service() {
    const std::string command =
        fmt::format("exec >results 2>log; echo $$ >pid; exec '{}' batch - --device cpu{}",
                    program(), kQuickFlags);
    // NOLINTNEXTLINE(bugprone-command-processor): the tests stand for a user at a shell.
    input_ = popen(command.c_str(), "w");
    EXPECT_TRUE(eventually([] { return fs::exists("pid") && !contents("log").empty(); }));
  }
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() { close(); }

  void send(const std::string& text) const {
    std::fputs(text.c_str(), input_);
    std::fflush(input_);
  }

  static BatchOutcome await_results(ptrdiff_t count) {
    EXPECT_TRUE(eventually([&] { return std::ranges::count(contents("results"), '\n') >= count; }));
    return BatchOutcome({0, contents("results"), contents("log")});
  }

  static pid_t id() { return std::stoi(contents("pid")); }
  static pid_t worker_id() {
    for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", id()))) {
      if (pid_t child = 0; std::ifstream(thread.path() / "children") >> child) return child;
    }
    throw std::runtime_error("the batch has no worker process");
  }

  int close() { return input_ == nullptr ? 0 : pclose(std::exchange(input_, nullptr)); }

 private:
  FILE* input_;
};

class BatchProcesses : public BatchCli {
 protected:
  static BatchOutcome on_gpus(const std::string& gpus, size_t n_jobs,
                              const std::string& flags = "") {
    io::save("jobs", jobs(n_jobs));
    return BatchOutcome(simulated_gyre(
        gpus, fmt::format("batch jobs --schedule round-robin{} {}", kQuickFlags, flags)));
  }

  static void expect_proofs(const BatchOutcome& outcome, size_t n_jobs) {
    ASSERT_EQ(outcome.code, 0) << outcome.errors;
    ASSERT_EQ(outcome.results.size(), n_jobs);
    const std::string expected = single_proof();
    for (const std::string& out : outcome.all("out")) EXPECT_EQ(contents(out), expected) << out;
  }

  // Its job waits in the stage `reading` until the file is replaced and the pipe is closed.
  static std::string blocking_job(const std::string& out) {
    mkfifo("slow.json", 0600);
    return fmt::format(R"({{"air": "slow.json", "traces": "traces", "out": "{}"}})", out) + '\n';
  }
};

TEST_F(BatchProcesses, AStreamIsAnsweredAsItArrivesAndSeesChangedFiles) {
  Service service;
  service.send(job("p"));
  EXPECT_THAT(Service::await_results(1).all("ok"), ElementsAre("true"));
  const std::string first = contents("p");
  io::save("gaps.csv", "gap\n0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n99\n");
  service.send("not json\r\n" + std::string(100000, 'x') + "\n" + job("p"));
  const BatchOutcome outcome = Service::await_results(4);
  EXPECT_THAT(outcome.all("error"),
              ElementsAre("", HasSubstr("standard input, line 2, column 1"),
                          HasSubstr("line 3: it is longer than the limit"), ""));
  EXPECT_NE(contents("p"), first);
  EXPECT_EQ(contents("p"), single_proof());
  EXPECT_EQ(WEXITSTATUS(service.close()), 2);
}

TEST_F(BatchProcesses, AKilledWorkerIsStartedAgain) {
  Service service;
  const pid_t idle = Service::worker_id();
  kill(idle, SIGKILL);
  ASSERT_TRUE(eventually([&] { return !is_running(idle); }));
  service.send(job("a") + blocking_job("b"));
  Service::await_results(1);
  {
    const std::ofstream pipe("slow.json");  // Opening it waits for the worker.
    fs::copy("air.json", "copy.json");
    fs::rename("copy.json", "slow.json");
    const pid_t busy = Service::worker_id();
    kill(busy, SIGKILL);
    ASSERT_TRUE(eventually([&] { return !is_running(busy); }));
  }
  const BatchOutcome outcome = Service::await_results(2);
  EXPECT_THAT(outcome.all("attempts"), ElementsAre("1", "2"));
  EXPECT_THAT(outcome.out, HasSubstr("killed by signal 9 (Killed) (on cpu, in the stage reading)"));
  EXPECT_EQ(service.close(), 0);
  EXPECT_EQ(contents("b"), single_proof());
}

TEST_F(BatchProcesses, AKilledBatchTakesItsWorkerAlongAndResumes) {
  const std::string lines = jobs(2) + blocking_job("p2");
  {
    const Service service;
    service.send(lines);
    Service::await_results(2);
    const pid_t worker = Service::worker_id();
    kill(Service::id(), SIGKILL);
    EXPECT_TRUE(eventually([&] { return !is_running(worker); }));
  }
  fs::remove("slow.json");
  fs::copy("air.json", "slow.json");
  const BatchOutcome outcome = batch(lines);
  EXPECT_THAT(outcome.all("skipped"), ElementsAre("true", "true", "false"));
  expect_proofs(outcome, 3);
}

TEST_F(BatchProcesses, AStickyErrorGetsTheGpuANewProcess) {
  const BatchOutcome outcome = on_gpus("fault=sticky,after=20,once=struck", 4);
  expect_proofs(outcome, 4);
  EXPECT_THAT(outcome.all("device"), Each("gpu:0"));
  EXPECT_THAT(outcome.errors, HasSubstr("starting the worker process of gpu:0 again"));
}

TEST_F(BatchProcesses, AGpuThatKeepsKillingItsWorkerIsRetired) {
  const BatchOutcome outcome = on_gpus("fault=kill;fault=start;", 16, "--lanes 1");
  expect_proofs(outcome, 16);
  EXPECT_THAT(outcome.all("device"), Each("gpu:2"));
  EXPECT_THAT(outcome.errors, HasSubstr("gpu:1 is left out"));
  EXPECT_THAT(outcome.errors, HasSubstr("gpu:0 keeps failing, and is retired"));
}

TEST_F(BatchProcesses, WithEveryGpuRetiredEachJobSaysWhy) {
  const BatchOutcome outcome = on_gpus("fault=sticky", 8);
  EXPECT_EQ(outcome.code, 3);
  ASSERT_EQ(outcome.results.size(), 8);
  EXPECT_THAT(outcome.all("error"), Each(HasSubstr("(on gpu:0, in the stage ")));
  EXPECT_THAT(outcome.all("error").back(), HasSubstr("every worker is retired"));
  EXPECT_FALSE(fs::exists("p0"));
}

TEST_F(BatchProcesses, AWorkerThatHangsIsEndedAtTheTimeout) {
  const BatchOutcome outcome = on_gpus("fault=stop", 1, "--timeout 1");
  EXPECT_THAT(outcome.all("error"),
              ElementsAre(HasSubstr("the timeout of 1 second; all 3 attempts failed")));
  EXPECT_EQ(outcome.code, 3);
}

TEST_F(BatchProcesses, JobsThatTimeOutCostOnlyThemselves) {
  io::save("jobs", blocking_job("a") + blocking_job("b") + blocking_job("c") + jobs(2));
  // With one worker, each attempt takes its whole second.
  const BatchOutcome outcome(
      gyre(fmt::format("batch jobs --device cpu --timeout 1{}", kQuickFlags)));
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.all("ok"), ElementsAre("false", "false", "false", "true", "true"));
  EXPECT_THAT(outcome.errors, Not(HasSubstr("retired")));
  EXPECT_EQ(contents("p1"), single_proof());
}

TEST_F(BatchProcesses, TheBenchmarkComparesABatchWithItsSlowerPart) {
  const Outcome outcome = gyre(
      "bench fibonacci --log-rows 6 --batch 5 --lanes 2 --repeats 1 --device cpu --pow-bits 4 "
      "--json");
  ASSERT_EQ(outcome.code, 0) << outcome.errors;
  const io::Json json = outcome.json();
  const auto figure = [&](const char* key) { return std::stod(json.find(key)->text); };
  EXPECT_NEAR(
      figure("ratio"),
      figure("proofs_per_second") * std::max(figure("upload_ms"), figure("proof_ms")) / 1000, 1e-9);
  EXPECT_GT(figure("ratio"), 0);
  expect_refusal(gyre("bench fibonacci --lanes 2"), "need --batch");
}

class LaunchedBatch : public Launched {
 protected:
  BatchOutcome batch(const std::string& lines, const std::string& gpus, const std::string& flags) {
    use_example("two_protocols");
    io::save("jobs", lines);
    return BatchOutcome(
        mpirun(fmt::format("-n 2 '{}' batch {}{} <jobs", simulated_program(), flags, kQuickFlags),
               fmt::format("GYRE_SIMULATED_GPUS='{}'", gpus)));
  }
};

TEST_F(LaunchedBatch, ProcessesShareTheJobsAndTheFirstHasTheResultsInOrder) {
  const BatchOutcome outcome = batch(jobs(3) + job("s", R"("protocol": "swirl")") + job("p0"), ";",
                                     "jobs --schedule round-robin");
  EXPECT_EQ(outcome.code, 2) << outcome.errors;
  EXPECT_THAT(outcome.all("out"), ElementsAre("p0", "p1", "p2", "s", "p0"));
  EXPECT_THAT(outcome.all("device"), ElementsAre(EndsWith("/gpu:0"), EndsWith("/gpu:1"),
                                                 EndsWith("/gpu:0"), EndsWith("/gpu:1"), ""));
  EXPECT_EQ(contents("p0"), single_proof());
  EXPECT_EQ(contents("p1"), single_proof());
  EXPECT_EQ(contents("s"), single_proof("--protocol swirl --preset test"));
}

TEST_F(LaunchedBatch, AJobThatFailsInOneProcessMovesToAnother) {
  const BatchOutcome outcome = batch(jobs(2), ";fault=sticky", "- --schedule round-robin");
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_THAT(outcome.all("attempts"), ElementsAre("1", "2"));
  EXPECT_THAT(outcome.all("device"), Each(EndsWith("/gpu:0")));
}

TEST_F(LaunchedBatch, AProcessWithoutAGpuIsLeftOut) {
  const BatchOutcome outcome = batch(jobs(1), "fault=start;", "jobs --device gpu");
  EXPECT_THAT(outcome.all("device"), ElementsAre(EndsWith("/gpu:1")));
  EXPECT_THAT(outcome.errors, HasSubstr("is left out: no GPU starts"));
}

TEST_F(LaunchedBatch, AWrongFileEndsEveryProcess) {
  expect_refusal(batch("[]", ";", "jobs"), "jobs, line 1: this is a list");
}

}  // namespace
}  // namespace gyre::cli
