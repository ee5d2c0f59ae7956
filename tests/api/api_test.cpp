
#include <array>

#include "tests/support/devices.hpp"

namespace gyre {
namespace {

constexpr circle::Settings kQuick{.pow_bits = 4, .n_queries = 8};
constexpr uint32_t kRows = 64;

// Counts up from zero, and looks each count up in a fixed table.
constexpr std::string_view kCounter = R"json({"gyre_air": 1, "secret": false, "tables": [
  {"name": "counter", "columns": ["n", "square"], "public": ["end"],
   "let": {"product": "n * n"},
   "constraints": ["first * n", "(1 - last) * (next(n) - n - 1)", "square - product",
                   "last * (n - end)"],
   "lookups": [{"bus": "small", "values": ["n"]}]},
  {"name": "range", "fixed": {"file": "range.csv", "columns": ["value"]}, "columns": [],
   "lookups": [{"bus": "small", "values": ["value"], "count": -1, "weight": 0}]}]})json";

Air counter_air(uint32_t first_in_range = 0) {
  const std::vector<uint32_t> range = counting(kRows, first_in_range);
  return Air::parse(kCounter, {.fixed_files = {{"range.csv", {{"value", range}}}}});
}

class Api : public test::BackendTest {
 protected:
  Api() {
    for (uint32_t n = 0; n < kRows; ++n) rows_.insert(rows_.end(), {n, n * n});
    traces_.tables["counter"].view = {
        .data = rows_.data(), .n_rows = kRows, .n_columns = 2, .layout = Layout::kRowMajor};
    traces_.public_values = {{"end", kRows - 1}};
  }

  static Device open() { return test::make_device(GetParam()); }

  Traces on_device(const Device& device) const {
    const auto uploaded = std::make_shared<circle::Evaluations>(
        circle::upload(device, traces_.tables.at("counter").view));
    return {{{"counter", {uploaded->view(), uploaded}}}, traces_.public_values};
  }

  std::vector<uint32_t> rows_;
  Traces traces_;
  Air air_ = counter_air();
};

TEST_P(Api, ProvesAVectorAsStwoDoes) {
  const Proof expected = Proof::load("tests/vectors/lookups/proof.gyre");
  const Air air = Air::load("tests/vectors/lookups/air.json");
  const Prover prover(open(), air);
  const Traces traces = load_traces(air, "tests/vectors/lookups/traces");
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(
        prover.prove(traces, {.circle = expected.statement().circle, .reveal = true}).proof.bytes(),
        expected.bytes());
  }
}

TEST_P(Api, TracesOnTheHostAndOnTheDeviceGiveOneProof) {
  const Device device = open();
  const Prover prover(device, air_);
  const ProveResult result = prover.prove(traces_, {.circle = kQuick});
  EXPECT_EQ(prover.prove(on_device(device), {.circle = kQuick}).proof.bytes(),
            result.proof.bytes());
  EXPECT_EQ(result.report.device, device.name());
  EXPECT_GT(result.report.peak_bytes, 2 * rows_.size() * sizeof(uint32_t));

  const Verdict verdict = verify(air_, result.proof.bytes(), {.min_security_bits = 11});
  ASSERT_TRUE(verdict) << verdict.reason;
  EXPECT_EQ(verdict.statement.public_values, traces_.public_values);
  EXPECT_EQ(verdict.statement.tables.at(1).n_rows, kRows);
}

TEST_P(Api, TheVerifierTrustsOnlyItsCaller) {
  const Prover prover(open(), air_);
  const std::string bytes = prover.prove(traces_, {.circle = kQuick}).proof.bytes();
  const Key key = Key::from_bytes(prover.make_key(traces_, {.circle = kQuick}).bytes());
  EXPECT_THAT(verify(air_, bytes).reason, HasSubstr("11 bits of security, and 88 are required"));
  EXPECT_THAT(verify(air_, bytes, {.min_security_bits = 0, .public_values = {{"end", 1}}}).reason,
              HasSubstr("'end' is 63, not 1"));
  EXPECT_THAT(verify(counter_air(1), bytes, {.min_security_bits = 0}).reason,
              HasSubstr("other fixed columns"));
  // With a key the fixed columns' file, which does not exist, is not read.
  EXPECT_TRUE(verify(Air::parse(kCounter), bytes, {.key = key, .min_security_bits = 0}));
  EXPECT_THAT(verify(air_, bytes, {.key = prover.make_key(traces_), .min_security_bits = 0}).reason,
              HasSubstr("settings are not the key's"));
  EXPECT_REFUSED(Prover(open(), counter_air(1)).prove(traces_, {.key = key}),
                 "are not those that the key pins");
}

TEST_P(Api, AFalseTraceIsExplainedAndTheNextProofSucceeds) {
  const Device device = open();
  const Prover prover(device, air_);
  rows_[2 * 5 + 1] = 24;
  const Error error = error_of([&] { prover.prove(on_device(device), {.circle = kQuick}); });
  EXPECT_EQ(error.code(), ErrorCode::kUnsatisfied);
  EXPECT_STREQ(error.what(),
               "the traces break the AIR\n"
               "table 'counter', constraint 3 fails on 1 of 64 rows, first on row 5:\n"
               "  square - product = -1\n"
               "  where square = 24, product = 25, n = 5");
  rows_[2 * 5 + 1] = 25;
  EXPECT_TRUE(verify(air_, prover.prove(traces_, {.circle = kQuick}).proof.bytes(),
                     {.min_security_bits = 0}));
}

TEST_P(Api, CancellingAtAnyStageReturnsTheMemoryAndTheNextProofSucceeds) {
  const Device device = open();
  const Prover prover(device, air_);
  const std::string expected = prover.prove(traces_, {.circle = kQuick}).proof.bytes();
  const size_t idle_bytes = device.memory_stats().live_bytes;
  for (const StageTime& last : prover.prove(traces_, {.circle = kQuick}).report.stages) {
    std::stop_source source;
    const auto stop_at_last = [&](std::string_view stage) {
      if (stage == last.name) source.request_stop();
    };
    const Error error = error_of([&] {
      prover.prove(traces_,
                   {.circle = kQuick, .on_stage = stop_at_last, .stop_token = source.get_token()});
    });
    EXPECT_EQ(error.code(), ErrorCode::kCancelled);
    EXPECT_EQ(error.stage(), last.name);
    EXPECT_EQ(device.memory_stats().live_bytes, idle_bytes) << last.name;
  }
  EXPECT_EQ(prover.prove(traces_, {.circle = kQuick}).proof.bytes(), expected);
}

TEST_P(Api, AnUnbalancedBusIsExplained) {
  EXPECT_THAT(check(air_, traces_).failures, ElementsAre());
  EXPECT_THAT(check(counter_air(1), traces_).failures,
              ElementsAre("bus 'small': the tuple (0) has a net count of 1:\n"
                          "  count 1 from table 'counter', lookup 1, row 0",
                          "bus 'small': the tuple (64) has a net count of -1:\n"
                          "  count -1 from table 'range', lookup 1, row 63"));
  const Error error =
      error_of([&] { Prover(open(), counter_air(1)).prove(traces_, {.circle = kQuick}); });
  EXPECT_EQ(error.code(), ErrorCode::kUnsatisfied);
  EXPECT_THAT(error.what(), HasSubstr("the tuple (64)"));
}

TEST_P(Api, WrongInputsAreNamed) {
  const Prover prover(open(), air_);
  const auto refusal = [&](auto change) {
    Traces traces = traces_;
    change(traces);
    return input_error([&] { prover.prove(traces, {.circle = kQuick}); });
  };
  EXPECT_THAT(refusal([](Traces& t) { t.tables.clear(); }), HasSubstr("'counter' is missing"));
  EXPECT_THAT(refusal([](Traces& t) { t.tables["countr"]; }), HasSubstr("did you mean 'counter'"));
  EXPECT_THAT(refusal([](Traces& t) { t.tables["counter"].view.n_rows = 63; }),
              HasSubstr("63 rows"));
  EXPECT_THAT(refusal([](Traces& t) { t.tables["counter"].view.n_columns = 1; }),
              HasSubstr("1 columns"));
  EXPECT_THAT(refusal([](Traces& t) { t.public_values.clear(); }), HasSubstr("'end' is missing"));
  EXPECT_THAT(refusal([](Traces& t) { t.tables["counter"].view.memory = Memory::kGpu; }),
              HasSubstr("GPU memory"));
  rows_[2 * 9 + 1] = M31::kModulus;
  EXPECT_THAT(refusal([](Traces& /*t*/) {}),
              AllOf(HasSubstr("'counter'"), HasSubstr("row 9 of column 1")));
}

TEST_P(Api, StepsLeaveTheTranscriptToTheCaller) {
  const circle::StepProver steps(Prover(open(), air_), traces_, kQuick);
  circle::Channel channel(Hash::kBlake2s);
  EXPECT_REFUSED(steps.finish(channel), "out of order");
  channel.mix_root(steps.fixed_root());
  channel.mix_root(steps.commit_main());
  EXPECT_TRUE(channel.accepts_nonce(6, steps.grind(channel, 6)));
  circle::StepStatement statement{steps.settings(),
                                  {{"counter", kRows}, {"range", kRows}},
                                  traces_.public_values,
                                  {channel.draw_qm31(), channel.draw_qm31()}};
  statement.lookup_sums = steps.compute_lookups(statement.challenges);
  EXPECT_EQ(statement.lookup_sums.at(0) + statement.lookup_sums.at(1), QM31{});
  channel.mix_qm31s(statement.lookup_sums);
  channel.mix_root(steps.commit_lookups());
  const circle::Channel before = channel;
  const circle::StarkProof proof = steps.finish(channel);

  const auto accepts = [&](circle::Channel replay) {
    return circle::verify_steps(air_, statement, proof, replay).accepted;
  };
  EXPECT_TRUE(accepts(before));
  EXPECT_FALSE(accepts(channel));
  statement.public_values["end"] = 0;
  EXPECT_FALSE(accepts(before));
}

TEST_P(Api, PrimitivesComposeIntoTheProversSteps) {
  const Device device = open();
  const circle::Evaluations values = circle::upload(device, traces_.tables["counter"].view);
  const circle::Coefficients coefficients = circle::interpolate(values);
  EXPECT_EQ(circle::download(circle::evaluate(coefficients, 6)), circle::download(values));
  const std::vector<uint32_t> zeros(2 * kRows);  // For the table without columns.
  const std::array<circle::Columns, 2> extension{
      circle::evaluate(coefficients, 7),
      circle::upload(device, {.data = zeros.data(), .n_rows = zeros.size(), .n_columns = 1})};
  EXPECT_EQ(circle::commit(Hash::kBlake2s, extension),
            circle::StepProver(Prover(device, air_), traces_, kQuick).commit_main());

  // Two folds take a polynomial of four coefficients to a constant.
  const circle::Evaluations four =
      circle::upload(device, {.data = &rows_[20], .n_rows = 4, .n_columns = 4});
  const QM31 alpha{{M31{1}, M31{2}, M31{3}, M31{4}}};
  const circle::LineEvaluations once =
      circle::fold(circle::evaluate(circle::interpolate(four), 3), alpha);
  EXPECT_NE(circle::download(once).at(0), circle::download(once).at(1));
  const std::vector<uint32_t> twice = circle::download(circle::fold(once, alpha));
  for (size_t k = 0; k < 4; ++k) EXPECT_EQ(twice.at(2 * k), twice.at(2 * k + 1));
}

GYRE_INSTANTIATE(Api, testing::ValuesIn(test::all_backends()));

TEST(Check, WarnsOfFreeColumnsAndOneSidedBuses) {
  const Air air = Air::parse(R"({"gyre_air": 1, "tables": [{"name": "t", "columns": ["a", "free"],
    "let": {"unused": "free"}, "lookups": [{"bus": "b", "values": ["a"], "count": "a"}]}]})");
  const std::array<uint32_t, 4> zeros{};
  const CheckReport report =
      check(air, {{{"t", {{.data = zeros.data(), .n_rows = 2, .n_columns = 2}}}}});
  EXPECT_THAT(report.failures, ElementsAre());
  EXPECT_THAT(report.warnings,
              ElementsAre("table 't': no constraint or lookup mentions the column 'free'",
                          "bus 'b' has only one side", HasSubstr("nothing keeps its count")));
}

TEST(Verify, DoesNotVouchForThePublicValueOfAnAbsentTable) {
  const Air air = Air::parse(R"({"gyre_air": 1, "tables": [{"name": "t", "rows": 2, "columns": []},
    {"name": "u", "optional": true, "columns": ["y"], "public": ["x"], "constraints": ["y - x"]}]})");
  const std::string bytes = Prover(Device::open("cpu"), air)
                                .prove({.public_values = {{"x", 5}}}, {.circle = kQuick})
                                .proof.bytes();
  const Verdict verdict = verify(air, bytes, {.min_security_bits = 0});
  ASSERT_TRUE(verdict);
  EXPECT_THAT(verdict.statement.public_values, ElementsAre());
  EXPECT_THAT(verify(air, bytes, {.min_security_bits = 0, .public_values = {{"x", 5}}}).reason,
              HasSubstr("leaves out every table"));
}

TEST(Verify, AsksForAKeyRatherThanCommitToAnyHeight) {
  const Air air = Air::parse(
      R"({"gyre_air": 1, "tables": [{"name": "t", "columns": ["a"], "constraints": ["first * a"]}]})");
  const std::vector<uint32_t> zeros(size_t{1} << 21);
  const Traces traces{{{"t", {{.data = zeros.data(), .n_rows = zeros.size(), .n_columns = 1}}}}};
  const Prover prover(Device::open("cpu"), air);
  const std::string bytes = prover.prove(traces, {.circle = kQuick}).proof.bytes();
  VerifyOptions options{.min_security_bits = 0};
  EXPECT_REFUSED(verify(air, bytes, options), "needs a key");
  options.key = prover.make_key(traces, {.circle = kQuick});
  EXPECT_TRUE(verify(air, bytes, options));
}

}  // namespace
}  // namespace gyre
