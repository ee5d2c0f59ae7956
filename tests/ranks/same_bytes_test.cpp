// One device's proofs are checked against upstream's elsewhere, so they are the reference here.

#include "gyre/math/baby_bear.hpp"
#include "tests/ranks/jobs.hpp"
#include "tests/support/devices.hpp"

namespace gyre::test {
namespace {

struct Hardware : Platform {
  uint32_t log_rows;
  uint32_t most_ranks;
};

constexpr const char* kStrangers =
    "island=-1,speed=3;island=-1;island=-1,memory=90000000;island=-1";
constexpr Hardware kHardware[] = {
    {{"Cpu"}, 13, 16},
    {{"SimulatedPeers", "island=1;island=1,speed=2,memory=90000000"}, 10, 8},
    {{"SimulatedStrangers", kStrangers}, 10, 8},
    {{"Gpu"}, 16, 16}};

class EveryHardware : public PlatformTest<Hardware> {
 protected:
  static Device open(uint32_t n_ranks, std::optional<MemoryTier> tier = {}) {
    return eager_device(choice(), {.n_ranks = n_ranks, .tier = tier});
  }

  static void expect_same_bytes(const Job& job) {
    const std::string expected = job.bytes_on(eager_device("cpu", {}));
    for (uint32_t n_ranks = 1; n_ranks <= GetParam().most_ranks; n_ranks *= 2) {
      for (const MemoryTier tier : kTiers) {
        SCOPED_TRACE(fmt::format("{} ranks in tier {}", n_ranks, static_cast<int>(tier) + 1));
        const auto [proof, report] = job.prove_on(open(n_ranks, tier));
        EXPECT_TRUE(proof.bytes() == expected);
        EXPECT_EQ(report.n_ranks, n_ranks);
        EXPECT_EQ(report.tier, tier);
        EXPECT_EQ(report.spilled_bytes != 0, tier == MemoryTier::kSpilled);
      }
    }
  }
};

GYRE_INSTANTIATE(EveryHardware, testing::ValuesIn(kHardware));

TEST_P(EveryHardware, CircleBytesIgnoreRanksAndTiers) {
  expect_same_bytes(mixed_job(Protocol::kCircle, GetParam().log_rows));
}

TEST_P(EveryHardware, HiddenBytesIgnoreRanksAndTiers) {
  Job job = mixed_job(Protocol::kCircle, GetParam().log_rows - 1);
  job.options.reveal = false;
  expect_same_bytes(job);
}

TEST_P(EveryHardware, SwirlBytesIgnoreRanksAndTiers) {
  expect_same_bytes(mixed_job(Protocol::kSwirl, GetParam().log_rows));
}

// The main and the lookup columns both take several legs, and the leaves' hashing begins early.
TEST_P(EveryHardware, WideTablesTravelInLegs) {
  const Job job = wide_job(Protocol::kCircle, GetParam().log_rows - 2, 67, 2, 22);
  const std::string expected = job.bytes_on(eager_device("cpu", {}));
  for (const uint32_t n_ranks : {2, 4}) EXPECT_TRUE(job.bytes_on(open(n_ranks)) == expected);
}

Trace in_montgomery_form(const TraceView& view) {
  Trace trace =
      trace_of(view.n_rows, view.n_columns, Layout::kColumnMajor, [&](size_t row, size_t column) {
        const size_t index = view.layout == Layout::kRowMajor ? row * view.n_columns + column
                                                              : column * view.n_rows + row;
        return BabyBear::from(view.data[index]).value;
      });
  trace.view.is_montgomery = true;
  return trace;
}

TEST_P(EveryHardware, SwirlReadsTracesOfEitherFormInPlace) {
  const Job job = mixed_job(Protocol::kSwirl, GetParam().log_rows);
  const std::string expected = job.bytes_on(eager_device("cpu", {}));
  for (const std::vector<std::string>& in_montgomery :
       {std::vector<std::string>{}, {"tall", "short"}, {"narrow", "range"}}) {
    Job placed = job;
    for (const std::string& name : in_montgomery) {
      placed.traces.tables.at(name) = in_montgomery_form(job.traces.tables.at(name).view);
    }
    placed.traces = upload_traces(open(1), job.air, placed.traces);
    EXPECT_TRUE(placed.bytes_on(open(1)) == expected) << testing::PrintToString(in_montgomery);
  }
}

TEST_P(EveryHardware, SwirlTakesNoMemoryForTracesThatItReadsInPlace) {
  constexpr size_t kColumns = 64;
  const uint32_t log_rows = GetParam().log_rows;
  Job job = wide_job(Protocol::kSwirl, log_rows, kColumns);
  job.traces.tables.at("t") = trace_of(size_t{1} << log_rows, kColumns, Layout::kRowMajor,
                                       [](uint32_t row, uint32_t) { return row % 2; });
  const size_t with_copy = job.prove_on(open(1)).report.peak_bytes;
  job.traces = upload_traces(open(1), job.air, job.traces);
  EXPECT_LE(job.prove_on(open(1)).report.peak_bytes + (sizeof(uint32_t) * kColumns << log_rows),
            with_copy);
}

TEST_P(EveryHardware, PrimitivesGiveTheSameOverAnyRanks) {
  const Job job = wide_job(Protocol::kCircle, GetParam().log_rows, 4);
  const TraceView& trace = job.traces.tables.at("t").view;
  const auto results_on = [&](const Device& device) {
    const QM31 alpha{{M31{3}, M31{1}, M31{4}, M31{15}}};
    const circle::Evaluations values = circle::upload(device, trace);
    const circle::Coefficients coefficients = circle::interpolate(values);
    const circle::Evaluations extension = circle::evaluate(coefficients, values.log_rows() + 2);
    const circle::LineEvaluations line = circle::fold(circle::fold(extension, alpha), alpha);
    const std::vector<circle::Columns> all{values, coefficients, extension, line};
    std::vector<std::vector<uint32_t>> results;
    for (size_t i = 0; i < all.size(); ++i) {
      const Digest root = circle::commit(Hash::kBlake2s, std::span(all).first(i + 1));
      results.emplace_back(root.begin(), root.end());
      results.push_back(circle::download(all[i]));
    }
    return results;
  };
  const auto expected = results_on(Device::open("cpu"));
  for (const uint32_t n_ranks : {2, 8})
    EXPECT_TRUE(results_on(open(n_ranks)) == expected) << n_ranks;
}

void expect_same_bytes_on_cpu(const Job& job, const Traces& traces) {
  const std::string expected = job.bytes_on(eager_device("cpu", {}));
  for (const uint32_t n_ranks : {1, 4}) {
    for (const MemoryTier tier : kTiers) {
      const Prover prover(eager_device("cpu", {.n_ranks = n_ranks, .tier = tier}), job.air);
      EXPECT_TRUE(prover.prove(traces, job.options).proof.bytes() == expected)
          << n_ranks << " ranks in tier " << static_cast<int>(tier) + 1;
    }
  }
}

TEST(SameBytes, UnderEverySettingOfCircle) {
  const circle::Settings choices[] = {
      {.hash = Hash::kBlake2sM31, .pow_bits = 14, .n_queries = 40, .log_blowup = 3},
      {.pow_bits = 0, .n_queries = 9, .fold_step = 3, .log_last_layer = 6},
      {.pow_bits = 2, .n_queries = 30, .log_blowup = 2, .fold_step = 2, .log_lifting = 14},
      {.hash = Hash::kPoseidon252, .pow_bits = 3, .n_queries = 2}};
  for (const circle::Settings& settings : choices) {
    SCOPED_TRACE(&settings - choices);
    Job job = mixed_job(Protocol::kCircle, settings.hash == Hash::kPoseidon252 ? 8 : 10);
    job.options.circle = settings;
    expect_same_bytes_on_cpu(job, job.traces);
    job.options.reveal = false;
    expect_same_bytes_on_cpu(job, job.traces);
  }
}

TEST(SameBytes, UnderEveryPresetOfSwirl) {
  for (const swirl::Preset preset :
       {swirl::Preset::kApp, swirl::Preset::kLeaf, swirl::Preset::kInternal}) {
    SCOPED_TRACE(static_cast<int>(preset));
    Job job = mixed_job(Protocol::kSwirl, 11);
    job.options.swirl = {.preset = preset, .log_stacked_height = 12};
    swirl::Params params = job.prove_on(Device::open("cpu")).proof.statement().swirl;
    params.lookup_pow_bits = params.batching_pow_bits = params.query_pow_bits = 13;
    params.folding_pow_bits = 2;
    job.options.swirl = {.params = params};
    expect_same_bytes_on_cpu(job, job.traces);
  }
}

// The ranks' pages are used up before WHIR's first round has folded so many variables.
TEST(SameBytes, WhenWhirFoldsMoreThanAPage) {
  Job job = mixed_job(Protocol::kSwirl, 11);
  swirl::Params params = job.prove_on(Device::open("cpu")).proof.statement().swirl;
  params.log_skip = 2;
  params.log_fold = 8;
  params.n_queries.resize(1);
  job.options.swirl = {.params = params};
  expect_same_bytes_on_cpu(job, job.traces);
}

TEST(SameBytes, FromTracesThatAreOnTheDevice) {
  for (const Protocol protocol : kProtocols) {
    Job job = mixed_job(protocol, 10);
    expect_same_bytes_on_cpu(job, upload_traces(Device::open("cpu"), job.air, job.traces));
    if (protocol == Protocol::kSwirl) continue;
    job.options.reveal = false;
    expect_same_bytes_on_cpu(job, upload_traces(Device::open("cpu"), job.air, job.traces));
  }
}

TEST(SameBytes, StepByStep) {
  const Job job = mixed_job(Protocol::kCircle, 10);
  const auto proof_on = [&](const Device& device) {
    const circle::StepProver steps(Prover(device, job.air), job.traces, job.options.circle);
    circle::Channel channel(Hash::kBlake2s);
    channel.mix_root(steps.fixed_root());
    channel.mix_root(steps.commit_main());
    channel.mix_u64(steps.grind(channel, 13));
    channel.mix_qm31s(steps.compute_lookups({channel.draw_qm31(), channel.draw_qm31()}));
    channel.mix_root(steps.commit_lookups());
    const std::string json = circle::to_stwo_json(steps.finish(channel), steps.settings());
    return std::pair(json, channel.draw_qm31()[0].value);
  };
  EXPECT_TRUE(proof_on(eager_device("cpu", {.n_ranks = 4})) == proof_on(Device::open("cpu")));
}

}  // namespace
}  // namespace gyre::test
