// What a plan admits must fit. GYRE_SHAPES sets the number of random jobs, GYRE_SHAPES_SEED the
// first one's seed, and GYRE_SHAPES_LOG_ROWS the most that their tallest table has.

#include <future>

#include "gyre/comm/groups.hpp"
#include "gyre/runtime/prover.hpp"
#include "tests/ranks/shaped_jobs.hpp"
#include "tests/support/devices.hpp"

namespace gyre::test {
namespace {

// Takes the memory for messages that MPI's and NCCL's groups take, but links threads.
class PackedThreadGroup final : public PackedGroup {
 public:
  PackedThreadGroup(Ops& ops, std::unique_ptr<Group> threads)
      : PackedGroup(ops), threads_(std::move(threads)) {}

  uint32_t size() const override { return threads_->size(); }
  uint32_t rank() const override { return threads_->rank(); }
  void abort() noexcept override { threads_->abort(); }

  std::vector<uint32_t> all_gather(std::span<const uint32_t> words) override {
    try {
      return threads_->all_gather(words);
    } catch (const PeerFailure& failure) {
      throw Error(ErrorCode::kDevice, failure.what());
    }
  }

 private:
  void all_to_all(const Messages& outgoing, const Messages& incoming) override {
    std::vector<Send> sends;
    std::vector<Receive> receives;
    for (uint32_t peer = 0; peer < size(); ++peer) {
      sends.push_back({peer, {outgoing[peer].data(), outgoing[peer].size(), {1, 1}, {0, 0}}});
      receives.push_back({peer, {incoming[peer].data(), incoming[peer].size(), {1, 1}, {0, 0}}});
    }
    try {
      threads_->exchange(sends, receives, {});
    } catch (const PeerFailure& failure) {
      throw Error(ErrorCode::kDevice, failure.what());
    }
  }

  std::unique_ptr<Group> threads_;
};

struct Hardware {
  std::string choice;
  DeviceOptions options;
  bool is_eager = false;
  bool has_processes = false;  // Each rank then has a Device of its own.

  std::vector<Device> open() const {
    std::vector<Device> devices;
    if (has_processes) {
      std::vector<runtime::OpenedDevice> opened = runtime::open_devices(choice, options);
      std::vector<Ops*> all(opened.size());
      for (size_t i = 0; i < all.size(); ++i) all[i] = opened[i].ops.get();
      for (std::unique_ptr<Group>& threads : make_thread_group(all)) {
        const uint32_t rank = threads->rank();
        auto group = std::make_unique<PackedThreadGroup>(*all[rank], std::move(threads));
        devices.emplace_back(std::make_shared<detail::DeviceState>(
            runtime::Team::Member{std::move(opened[rank]), std::move(group)}, options));
      }
    } else {
      devices.push_back(Device::open(choice, options));
    }
    for (const Device& device : devices) {
      if (is_eager) make_eager(device);
    }
    return devices;
  }

  // Returns the first rank's result, or nothing after a failure.
  template <class Work>
  auto run(Work work) const {
    const std::vector<Device> devices = open();
    std::vector<std::future<decltype(work(devices[0]))>> results;
    results.reserve(devices.size());
    for (const Device& device : devices)
      results.push_back(std::async(std::launch::async, work, device));
    std::optional<decltype(work(devices[0]))> first;
    for (size_t i = devices.size(); i-- > 0;) {
      try {
        first = results[i].get();
      } catch (const Error& error) {
        ADD_FAILURE() << error.what();
        first.reset();
      }
    }
    return first;
  }

  std::string description() const {
    return fmt::format("{} {}, tier {}{}", options.n_ranks, has_processes ? "processes" : "ranks",
                       options.tier ? std::to_string(static_cast<int>(*options.tier) + 1) : "any",
                       is_eager ? ", eager" : "");
  }
};

// In the least memory that the plan admits, or in that of the strategy which it takes given
// `eighths` of the way from there to the most. The prover checks its own proof.
void expect_fit(Hardware hardware, const JobShape& shape, uint32_t eighths = 0) {
  SCOPED_TRACE(hardware.description() + "; " + shape.description());
  const Job job = shape.make();
  const auto plan = [&](const Device& device) { return job.forecast_on(device); };
  std::optional<Forecast> planned = hardware.run(plan);
  if (!planned) return;
  size_t budget = planned->least_bytes;
  if (eighths != 0) {
    hardware.options.memory_bytes = budget + (planned->peak_bytes - budget) / 8 * eighths;
    planned = hardware.run(plan);
    if (!planned) return;
    budget = planned->planned_bytes;
  }
  hardware.options.memory_bytes = budget;
  const std::optional<size_t> peak_bytes =
      hardware.run([&](const Device& device) { return job.prove_on(device).report.peak_bytes; });
  // A plan that only had room to spare would be of little use.
  EXPECT_GE(peak_bytes.value_or(budget) * 2 + 80'000, budget);
}

struct Sizes : Platform {
  uint32_t n_shapes;
  uint32_t log_most_rows;
  uint32_t most_columns;
};

class LeastBudget : public PlatformTest<Sizes> {};

GYRE_INSTANTIATE(
    LeastBudget,
    testing::Values(Sizes{{"Cpu"}, 24, 12, 100},
                    Sizes{{"Simulator", "island=1;island=1;island=1;island=-1"}, 6, 9, 40},
                    Sizes{{"Gpu"}, 24, 18, 200}));

TEST_P(LeastBudget, HoldsRandomShapes) {
  const uint32_t first_seed = setting("GYRE_SHAPES_SEED", 0);
  const uint32_t n_shapes = setting("GYRE_SHAPES", GetParam().n_shapes);
  const uint32_t log_most_rows = setting("GYRE_SHAPES_LOG_ROWS", GetParam().log_most_rows);
  for (uint32_t seed = first_seed; seed != first_seed + n_shapes; ++seed) {
    SCOPED_TRACE(fmt::format("GYRE_SHAPES=1 GYRE_SHAPES_SEED={}", seed));
    std::mt19937 random(seed);
    // Seeds go through both protocols with 1, 2 and 4 ranks in each tier. A few take 8 or 16.
    Hardware hardware{choice(), {.n_ranks = 1U << seed % 3}};
    if (const uint32_t tier = seed / 2 % 4; tier < 3) hardware.options.tier = kTiers[tier];
    hardware.options.compilation =
        is_card() && draw(random, 0, 7) == 0 ? Compilation::kBeforeUse : Compilation::kNever;
    if (!is_simulated() && hardware.options.n_ranks > 1 && draw(random, 0, 7) == 0) {
      hardware.options.n_ranks *= 4;
    }
    hardware.has_processes = hardware.options.n_ranks > 1 && draw(random, 0, 1) == 0;
    const uint32_t log_tallest = draw(random, draw(random, 3, log_most_rows), log_most_rows);
    hardware.is_eager = log_tallest < 14 && draw(random, 0, 3) != 0;
    const uint32_t eighths = draw(random, 0, 3) == 0 ? draw(random, 1, 7) : 0;
    expect_fit(hardware,
               random_shape(random, kProtocols[seed % 2], log_tallest, GetParam().most_columns),
               eighths);
  }
}

// A lean tree opens 16 rows of every table for each query, and the queries do not fall evenly to
// the ranks. The simulator proves a shorter job, but plans the whole one.
TEST_P(LeastBudget, HoldsTheOpeningsOfWideShortTablesBesideTallOnes) {
  const auto shape_with = [](uint32_t log_tall, uint32_t n_queries) {
    const std::vector<TableShape> tables{{1, 23, 1},
                                         {log_tall, 27, 1},
                                         {log_tall, 19},
                                         {8, 61, 2},
                                         {std::min(log_tall, 11U), 149, 1},
                                         {8, 2, 1}};
    return JobShape{
        Protocol::kCircle,
        tables,
        {.circle = {.pow_bits = 4, .n_queries = n_queries, .log_blowup = 2}, .reveal = true}};
  };
  const Hardware hardware{
      choice(), {.compilation = Compilation::kNever, .n_ranks = 2}, is_simulated()};
  expect_fit(hardware, shape_with(is_simulated() ? 9 : 17, 90));

  const Device device = Device::open(hardware.choice, hardware.options);
  const auto least_bytes = [&](uint32_t n_queries) {
    return shape_with(17, n_queries).make_without_cells().forecast_on(device).least_bytes;
  };
  EXPECT_EQ(least_bytes(90), least_bytes(1));
}

TEST_P(LeastBudget, LeavesNoneForOpenings) {
  const runtime::OpenedDevice device = runtime::open_device(choice(), {.memory_bytes = 12});
  const Buffer<uint32_t> words(device.ops->pool(), 3);
  device.ops->write(std::array{5U, 6U, 7U}, words.data());
  const std::vector<WordRun> runs(100, {words.data(), 2, 2});
  const std::vector<uint32_t> gathered = device.ops->gather(runs);
  ASSERT_EQ(gathered.size(), 200U);
  EXPECT_THAT(std::span(gathered).last(4), ElementsAre(5, 7, 5, 7));
}

// `prove` skips the planner where a rough bound on the job's memory fits with gigabytes to spare.
TEST(Planner, ProveTakesTheTierThatPlanNamesForLargeJobs) {
  const simulator::SimulatedGpus gpus("memory=4000000000000;memory=4000000000000");
  const auto expect_agreement = [](const JobShape& shape, uint32_t n_ranks) {
    SCOPED_TRACE(fmt::format("{} ranks; {}", n_ranks, shape.description()));
    const Job job = shape.make_without_cells();
    const Forecast unlimited = job.forecast_on(Device::open("gpu", {.n_ranks = n_ranks}));
    const Device device =
        Device::open("gpu", {.memory_bytes = unlimited.peak_bytes - 1, .n_ranks = n_ranks});
    const Prover prover(device, job.air);
    runtime::Ranks ranks(state_of(device));
    runtime::plan_proof(state_of(prover),
                        {device, state_of(job.air), ranks, job.traces, job.options});
    EXPECT_FALSE(ranks.strategy() == runtime::strategies_of(state_of(device)).front());
  };
  // Beside a taller table, each offset takes a column of its own.
  expect_agreement({.tables = {{.log_rows = 21, .n_far_offsets = 200}, {.log_rows = 22}}}, 1);
  expect_agreement({.tables = {{.log_rows = 22, .n_far_offsets = 200}}}, 2);
  const uint32_t first_seed = setting("GYRE_SHAPES_SEED", 0);
  for (uint32_t seed = first_seed; seed != first_seed + setting("GYRE_SHAPES", 2); ++seed) {
    std::mt19937 random(seed);
    JobShape shape = random_shape(random, kProtocols[seed % 2], 22, 400);
    for (TableShape& table : shape.tables) table.n_fixed_columns = 0;
    expect_agreement(shape, 1U << seed / 2 % 2);
  }
}

}  // namespace
}  // namespace gyre::test
