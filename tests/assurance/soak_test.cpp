// Many mixed proofs in one process. $GYRE_SOAK_PROOFS and $GYRE_SOAK_THREADS set the size.

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <random>
#include <thread>

#include "tests/support/devices.hpp"
#include "tests/support/swirl_files.hpp"
#include "tests/support/vectors.hpp"

namespace gyre {
namespace {

struct Job {
  std::string name;
  Air air;
  Traces traces;
  ProveOptions options;
  std::string expected;
};

// Its expected bytes are the CPU's, which have passed the verifier.
Job job_of(std::string name, const Air& air, Traces traces, ProveOptions options) {
  options.reveal = true;
  std::string bytes = Prover(Device::open("cpu"), air).prove(traces, options).proof.bytes();
  options.self_check = false;
  return {std::move(name), air, std::move(traces), std::move(options), std::move(bytes)};
}

// Each of 0, 1, 2... is sent from one column, and received in another that holds them reversed.
Job counting_job(Protocol protocol, uint32_t log_rows) {
  const Air air = Air::parse(
      R"json({"gyre_air": 1, "secret": false, "tables": [{"name": "t", "columns": ["up", "down"],
        "constraints": ["first * up", "(1 - last) * (next(up) - up - 1)"],
        "lookups": [{"bus": "b", "values": ["up"]}, {"bus": "b", "values": ["down"], "count": -1}]}]})json",
      {.protocol = protocol});
  const uint32_t n_rows = 1U << log_rows;
  const auto values = std::make_shared<std::vector<uint32_t>>(2 * n_rows);
  for (uint32_t i = 0; i < n_rows; ++i) (*values)[i] = (*values)[2 * n_rows - 1 - i] = i;
  return job_of(
      fmt::format("{}, 2^{} rows", protocol_name(protocol), log_rows), air,
      {{{"t", {{values->data(), n_rows, 2}, values}}}},
      {.circle = {.pow_bits = 8, .n_queries = 20}, .swirl = {.preset = swirl::Preset::kTest}});
}

std::vector<Job> mixed_jobs() {
  std::vector<Job> jobs;
  for (const char* name : test::kVectorNames) {
    const fs::path folder = fs::path("tests/vectors") / name;
    const Air air = Air::load(folder / "air.json");
    jobs.push_back(job_of(folder, air, load_traces(air, folder / "traces"),
                          {.circle = Proof::load(folder / "proof.gyre").statement().circle}));
  }
  for (const char* name : swirl::kVectorNames) {
    const swirl::Vector vector(name);
    const Air air = Air::load(vector.folder / "air.json");
    jobs.push_back(job_of(vector.folder, air, load_traces(air, vector.folder / "traces"),
                          {.key = Key::from_bytes(vector.key_bytes)}));
  }
  for (const uint32_t log_rows : {10, 13}) {
    jobs.push_back(counting_job(Protocol::kCircle, log_rows));
    jobs.push_back(counting_job(Protocol::kSwirl, log_rows));
  }
  return jobs;
}

size_t resident_mebibytes() {
  size_t n_mapped_pages = 0;
  size_t n_resident_pages = 0;
  std::ifstream("/proc/self/statm") >> n_mapped_pages >> n_resident_pages;
  return n_resident_pages * ::sysconf(_SC_PAGESIZE) >> 20;
}

// One thread's device, with a prover for each job.
class Worker {
 public:
  Worker(std::string_view device, const std::vector<Job>& jobs, uint32_t seed)
      : device_(Device::open(device)), random_(seed) {
    for (const Job& job : jobs) provers_.emplace_back(&job, Prover(device_, job.air));
  }

  // Every job once, in a new order. Returns the number of wrong proofs.
  size_t run_round() {
    std::ranges::shuffle(provers_, random_);
    size_t n_wrong = 0;
    for (const auto& [job, prover] : provers_) {
      if (prover.prove(job->traces, job->options).proof.bytes() == job->expected) continue;
      ADD_FAILURE() << "a wrong proof of " << job->name;
      ++n_wrong;
    }
    return n_wrong;
  }

  size_t live_bytes() const { return device_.memory_stats().live_bytes; }

 private:
  Device device_;
  std::mt19937 random_;
  std::vector<std::pair<const Job*, Prover>> provers_;
};

class Soak : public test::PlatformTest<> {};

GYRE_INSTANTIATE(Soak, testing::ValuesIn(test::kPlatforms));

TEST_P(Soak, EveryProofIsRightAndMemoryStaysFlat) {
  constexpr size_t kParts = 5;
  const std::vector<Job> jobs = mixed_jobs();
  const size_t n_part_proofs = setting("GYRE_SOAK_PROOFS", 200) / kParts;
  std::vector<Worker> workers;
  while (workers.size() < std::max<size_t>(setting("GYRE_SOAK_THREADS", 2), 1)) {
    workers.emplace_back(choice(), jobs, workers.size());
  }

  std::atomic<size_t> n_proofs = 0;
  std::atomic<size_t> n_wrong = 0;
  std::vector<size_t> live_bytes;
  std::vector<size_t> resident;
  const auto start = std::chrono::steady_clock::now();
  for (size_t part = 1; part <= kParts; ++part) {
    // Each part has new threads, since one that has used a device must be able to exit.
    std::vector<std::jthread> threads;
    threads.reserve(workers.size());
    for (Worker& worker : workers) {
      threads.emplace_back([&] {
        do {  // The macro catches what a thread must not throw.
          ASSERT_NO_THROW(n_wrong += worker.run_round());
        } while ((n_proofs += jobs.size()) < part * n_part_proofs);
      });
    }
    threads.clear();
    live_bytes.push_back(0);
    for (const Worker& worker : workers) live_bytes.back() += worker.live_bytes();
    resident.push_back(resident_mebibytes());
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fmt::print("{} proofs, {} wrong, in {:.1f} s; {} bytes live on devices, {} MiB resident\n",
               n_proofs.load(), n_wrong.load(), time.count(), live_bytes.back(), resident.back());
    std::fflush(stdout);
    EXPECT_EQ(live_bytes.back(), live_bytes.front());
  }
  if (kIsSanitized) return;  // Sanitizers hold freed memory back.
  // The allocator's arenas and the pools take the first parts to reach their size.
  EXPECT_LE(resident.back(), resident[1] + 16 + 4 * workers.size());
}

}  // namespace
}  // namespace gyre
