

#include "tests/support/devices.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre {
namespace {

constexpr uint32_t kRows = 16;

// Counts up from zero with its cached squares, and looks each count up in a fixed table.
constexpr std::string_view kCounter =
    R"json({"gyre_air": 1, "secret": false, "protocol": "swirl", "tables": [
  {"name": "counter", "columns": ["n", "square", "twice"], "cached": [["square"]], "public": ["end"],
   "max_rows": 16,
   "constraints": ["first * n", "(1 - last) * (next(n) - n - 1)", "square - n^2", "twice - 2 * n",
                   "last * (n - end)"],
   "lookups": [{"bus": "small", "values": ["n"]}]},
  {"name": "range", "fixed": {"file": "range.csv", "columns": ["value"]}, "columns": ["uses"],
   "lookups": [{"bus": "small", "values": ["value"], "count": "-uses", "weight": 0}]},
  {"name": "echo", "optional": true, "columns": ["copy"], "public": ["end"],
   "constraints": ["copy - end"]}]})json";

Air counter_air(std::string_view json = kCounter, uint32_t first_in_range = 0) {
  const std::vector<uint32_t> range = counting(kRows, first_in_range);
  return Air::parse(json, {.fixed_files = {{"range.csv", {{"value", range}}}}});
}

Traces counter_traces(uint32_t n_rows = kRows, uint32_t wrong_square = 0) {
  std::vector<uint32_t> rows;
  std::vector<uint32_t> uses(kRows);
  for (uint32_t n = 0; n < n_rows; ++n) {
    rows.insert(rows.end(), {n, n * n + (n == 3 ? wrong_square : 0), 2 * n});
    uses[n] = 1;
  }
  return {{{"counter", trace_of_rows(rows, 3)},
           {"range", trace_of_rows(uses, 1)},
           {"echo", trace_of_rows({n_rows - 1}, 1)}},
          {{"end", n_rows - 1}}};
}

ProveOptions quick(uint32_t log_height = 6) {
  return {.swirl = {.preset = swirl::Preset::kTest, .log_stacked_height = log_height}};
}

std::string reason(const Air& air, std::string_view bytes, VerifyOptions options = {}) {
  options.min_security_bits = 0;
  const Verdict verdict = verify(air, bytes, options);
  return verdict ? "accepted" : verdict.reason;
}

class SwirlApi : public test::BackendTest {
 protected:
  static Device open() { return test::make_device(GetParam()); }

  Air air_ = counter_air();
  Traces traces_ = counter_traces();
};

TEST(SwirlMemory, ACompactTreeSavesEightBytesALeafAndKeepsTheProof) {
  constexpr uint32_t kLogRows = 11;
  constexpr size_t kPairs = 32;
  const std::vector<std::string_view> pairs(kPairs, R"({"bus": "b", "values": ["n"]},
      {"bus": "b", "values": ["n"], "count": "-1"})");
  const Air air = Air::parse(fmt::format(R"({{"gyre_air": 1, "secret": false, "protocol": "swirl",
      "tables": [{{"name": "t", "columns": ["n"], "lookups": [{}]}}]}})",
                                         fmt::join(pairs, ", ")));
  const Traces traces{{{"t", trace_of_rows(counting(1U << kLogRows, 0), 1)}}};
  const auto prove_with = [&](size_t least_compact_leaves) {
    test::Backend backend{.name = "Simulator", .kind = test::Backend::Kind::kSimulator};
    backend.gpu.log_most_grid_nodes = 10;  // Far below the tree, as by default.
    backend.gpu.least_compact_leaves = least_compact_leaves;
    return Prover(test::make_device(backend), air).prove(traces, quick(kLogRows));
  };
  constexpr size_t kLeaves = 2 * kPairs << kLogRows;
  const ProveResult compact = prove_with(kLeaves);
  const ProveResult wide = prove_with(kLeaves + 1);
  EXPECT_EQ(compact.proof.bytes(), wide.proof.bytes());
  EXPECT_NEAR(static_cast<double>(wide.report.peak_bytes - compact.report.peak_bytes) / kLeaves, 8,
              0.5);
}

TEST_P(SwirlApi, MakesUpstreamsKeysAndProofs) {
  const Device device = open();
  for (const std::string name : swirl::kVectorNames) {
    SCOPED_TRACE(name);
    const swirl::Vector vector(name);
    const Air air = Air::load(vector.folder / "air.json");
    const Traces traces = load_traces(air, vector.folder / "traces");
    const Key key = Key::from_bytes(vector.key_bytes);
    const Proof proof = Prover(device, air).prove(traces, {.key = key, .reveal = true}).proof;
    EXPECT_EQ(proof.export_proof(), vector.proof_bytes);
    EXPECT_EQ(reason(air, proof.bytes(), {.key = key}), "accepted");
    EXPECT_EQ(reason(air, vector.proof_bytes, {.key = key}), "accepted");
    EXPECT_THAT(check(air, traces, key).failures, IsEmpty());
    if (name == "upstream_key") continue;
    EXPECT_EQ(Prover(device, air)
                  .make_key(traces, {.swirl = {.params = vector.key.params}, .reveal = true})
                  .export_key(),
              vector.key_bytes);
  }
}

TEST_P(SwirlApi, TracesOnTheHostAndOnTheDeviceGiveOneProof) {
  const Device device = open();
  const Prover prover(device, air_);
  const std::string bytes = prover.prove(traces_, quick()).proof.bytes();
  EXPECT_EQ(prover.prove(upload_traces(device, air_, traces_), quick()).proof.bytes(), bytes);
  EXPECT_EQ(reason(air_, bytes), "accepted");
  const Traces false_traces = upload_traces(device, air_, counter_traces(kRows, 1));
  EXPECT_THAT(unsatisfied([&] { prover.prove(false_traces, quick()); }),
              AllOf(HasSubstr("constraint 3 fails on 1 of 16 rows, first on row 3"),
                    HasSubstr("square = 10, n = 3")));
}

TEST_P(SwirlApi, CachedColumnsServeManyProofs) {
  const Prover prover(open(), air_);
  const std::string bytes = prover.prove(traces_, quick()).proof.bytes();
  std::vector<std::string> stages;
  ProveOptions options = quick();
  options.cached = {prover.commit_cached(traces_, "counter", options)};
  options.on_stage = [&](std::string_view stage) { stages.emplace_back(stage); };
  for (int repeat = 0; repeat < 2; ++repeat)
    EXPECT_EQ(prover.prove(traces_, options).proof.bytes(), bytes);
  EXPECT_THAT(stages, AllOf(Not(Contains("plan")), Not(Contains("cached columns"))));

  const std::vector<Digest> roots = options.cached[0].roots();
  EXPECT_EQ(Proof::from_bytes(bytes).statement().tables[0].cached_roots, roots);
  EXPECT_EQ(reason(air_, bytes, {.cached_roots = {{"counter", roots}}}), "accepted");
  EXPECT_THAT(reason(air_, bytes, {.cached_roots = {{"counter", {Digest{}}}}}),
              HasSubstr("required cached columns"));
  EXPECT_REFUSED(reason(air_, bytes, {.cached_roots = {{"range", roots}}}), "0 groups");

  EXPECT_REFUSED(prover.prove(counter_traces(8), options), "not as tall");
  EXPECT_REFUSED(Prover(open(), air_).prove(traces_, options), "another device");
  options.cached = {prover.commit_cached(counter_traces(kRows, 1), "counter", quick())};
  EXPECT_THAT(unsatisfied([&] { prover.prove(traces_, options); }),
              HasSubstr("not those of its trace"));
  options.swirl.log_stacked_height = 7;
  EXPECT_REFUSED(prover.prove(traces_, options), "another stacked height");
}

GYRE_INSTANTIATE(SwirlApi, testing::ValuesIn(test::all_backends()));

// What does not depend on the device.
class SwirlStatement : public testing::Test {
 protected:
  Air air_ = counter_air();
  Traces traces_ = counter_traces();
  Prover prover_{Device::open("cpu"), air_};
  Proof proof_ = prover_.prove(traces_, quick()).proof;
  Key key_ = Key::from_bytes(prover_.make_key(traces_, quick()).bytes());
  Key upstream_key_ = Key::from_bytes(key_.export_key());
};

TEST_F(SwirlStatement, CachedColumnsOfOtherRanksAreRefusedBeforeAPlanReadsThem) {
  ProveOptions options = quick();
  options.cached = {prover_.commit_cached(traces_, "counter", options)};
  const Prover split(Device::open("cpu", {.memory_bytes = 1 << 16, .n_ranks = 4}), air_);
  EXPECT_REFUSED(split.prove(traces_, options), "another device");
  EXPECT_EQ(split.commit_cached(traces_, "counter", options).roots(), options.cached[0].roots());
  EXPECT_EQ(forecast(prover_, traces_, options).peak_bytes,
            forecast(prover_, traces_, quick()).peak_bytes);
}

TEST_F(SwirlStatement, TheVerdictHoldsIt) {
  const Verdict verdict = verify(air_, proof_.bytes(), {.min_security_bits = 4});
  ASSERT_TRUE(verdict) << verdict.reason;
  EXPECT_EQ(verdict.statement.protocol, Protocol::kSwirl);
  EXPECT_EQ(verdict.statement.public_values, traces_.public_values);
  EXPECT_EQ(verdict.statement.tables.at(2).n_rows, 1);
  EXPECT_EQ(verdict.statement.key_hash, upstream_key_.statement().key_hash);
  EXPECT_EQ(swirl::preset_of(verdict.statement.swirl), swirl::Preset::kTest);
}

TEST_F(SwirlStatement, TheVerifierTrustsOnlyItsCaller) {
  const std::string& bytes = proof_.bytes();
  EXPECT_THAT(verify(air_, bytes).reason, HasSubstr("and 88 are required"));
  EXPECT_THAT(verify(air_, bytes, {.key = key_}).reason, HasSubstr("and 88 are required"));
  EXPECT_THAT(reason(air_, bytes, {.public_values = {{"end", 1}}}),
              HasSubstr("'end' is 15, not 1"));
  EXPECT_THAT(reason(counter_air(kCounter, 1), bytes), HasSubstr("other fixed columns"));
  EXPECT_THAT(reason(counter_air(replaced(kCounter, "2 * n", "3 * n")), bytes),
              HasSubstr("another AIR"));
  EXPECT_THAT(reason(counter_air(replaced(kCounter, "swirl", "circle")), bytes),
              HasSubstr("its protocol is swirl, not circle"));
  EXPECT_THAT(reason(air_, proof_.export_proof()), HasSubstr("only with a key"));
  EXPECT_THAT(reason(air_, bytes, {.key = prover_.make_key(traces_, quick(7))}),
              HasSubstr("settings are not the key's"));
  // With a key the fixed columns' file, which does not exist, is not read.
  EXPECT_EQ(reason(Air::parse(kCounter), bytes, {.key = key_}), "accepted");
}

TEST_F(SwirlStatement, SettingsOfNoPresetNeedTheKey) {
  swirl::Params params = proof_.statement().swirl;
  params.max_degree = 4;
  const ProveOptions options{.swirl = {.params = params}};
  const std::string bytes = prover_.prove(traces_, options).proof.bytes();
  EXPECT_THAT(reason(air_, bytes), HasSubstr("not a preset's"));
  EXPECT_EQ(reason(air_, bytes, {.key = prover_.make_key(traces_, options)}), "accepted");
}

TEST_F(SwirlStatement, GyresKeyPinsTheHeightsAndTheAirBoundsThem) {
  const Traces shorter = counter_traces(8);
  const Proof proof = prover_.prove(shorter, {.key = upstream_key_}).proof;
  EXPECT_EQ(reason(air_, proof.bytes(), {.key = upstream_key_}), "accepted");
  EXPECT_THAT(reason(air_, proof.bytes(), {.key = key_}), HasSubstr("heights are not the key's"));
  EXPECT_REFUSED(prover_.prove(shorter, {.key = key_}), "has 8 rows, but the key pins 16");
  // OpenVM's key is the same for each of these AIRs.
  const auto under = [&](std::string_view bound) {
    return reason(counter_air(replaced(kCounter, "\"max_rows\": 16", bound)), proof.export_proof(),
                  {.key = upstream_key_});
  };
  EXPECT_EQ(under("\"rows\": 8"), "accepted");
  EXPECT_THAT(under("\"rows\": 16"), HasSubstr("the AIR says 16"));
  EXPECT_THAT(under("\"max_rows\": 4"), HasSubstr("at most 4"));
}

// OpenVM's own verifier accepts this proof, since its tables' public values are unrelated.
TEST_F(SwirlStatement, APublicNameIsOneValue) {
  const Air apart =
      counter_air(replaced(replaced(kCounter, "copy - end", "copy - other"),
                           R"(["copy"], "public": ["end"])", R"(["copy"], "public": ["other"])"));
  traces_.tables["echo"] = trace_of_rows({7}, 1);
  traces_.public_values["other"] = 7;
  const std::string bytes =
      Prover(Device::open("cpu"), apart).prove(traces_, quick()).proof.export_proof();
  EXPECT_EQ(reason(apart, bytes, {.key = upstream_key_}), "accepted");
  EXPECT_THAT(reason(air_, bytes, {.key = upstream_key_}),
              HasSubstr("differ on the public value 'end'"));
}

TEST_F(SwirlStatement, AnOptionalTableMayBeAbsent) {
  traces_.tables.erase("echo");
  const Verdict verdict =
      verify(air_, prover_.prove(traces_, quick()).proof.bytes(), {.min_security_bits = 0});
  ASSERT_TRUE(verdict) << verdict.reason;
  EXPECT_EQ(verdict.statement.tables.at(2).n_rows, 0);
}

TEST_F(SwirlStatement, EveryByteOfTheHeaderAndTheKeyCounts) {
  const size_t n_header_bytes = proof_.bytes().size() - proof_.export_proof().size();
  for (size_t i = 0; i < n_header_bytes + 200; ++i) {
    const std::string bytes = flipped(proof_.bytes(), i);
    for (const std::optional<Key>& key : {std::optional<Key>(), std::optional(upstream_key_)}) {
      EXPECT_NE(reason(air_, bytes, {.key = key}), "accepted") << i;
      EXPECT_NE(reason(air_, proof_.bytes().substr(0, i), {.key = key}), "accepted") << i;
    }
  }
  for (size_t i = 0; i < key_.bytes().size(); ++i) {
    EXPECT_REFUSED(Key::from_bytes(flipped(key_.bytes(), i)), "not a valid key") << i;
  }
}

TEST_F(SwirlStatement, AKeyStandsForItsOwnAirAlone) {
  const auto refusal = [&](const Air& air, const Key& key) {
    return input_error([&] { Prover(Device::open("cpu"), air).prove(traces_, {.key = key}); });
  };
  const Air other = counter_air(replaced(kCounter, "2 * n", "3 * n"));
  EXPECT_THAT(refusal(other, key_), HasSubstr("another AIR"));
  EXPECT_THAT(refusal(other, upstream_key_),
              HasSubstr("table 'counter' has 1 constraint that the key lacks"));
  EXPECT_REFUSED(reason(other, proof_.export_proof(), {.key = upstream_key_}), "another AIR");
  EXPECT_THAT(refusal(counter_air(kCounter, 1), upstream_key_),
              HasSubstr("are not those that the key pins"));
  EXPECT_THAT(refusal(counter_air(replaced(kCounter, "swirl", "circle")), key_),
              HasSubstr("the key is for the protocol swirl"));
}

TEST_F(SwirlStatement, OneProverTakesTurnsBetweenKeys) {
  const Key taller = prover_.make_key(traces_, quick(7));
  for (const Key& key : {key_, taller, upstream_key_, taller}) {
    const Proof proof = prover_.prove(traces_, {.key = key}).proof;
    EXPECT_EQ(proof.statement().key_hash, key.statement().key_hash);
    EXPECT_EQ(prover_.prove(traces_, quick()).proof.bytes(), proof_.bytes());
  }
}

TEST_F(SwirlStatement, FailuresAreExplainedFromTheKeysConstraintsToo) {
  const Air names_only =
      counter_air(R"json({"gyre_air": 1, "protocol": "swirl", "secret": false, "tables": [
    {"name": "counter", "columns": ["n", "square", "twice"], "cached": [["square"]], "public": ["end"]},
    {"name": "range", "fixed": {"file": "range.csv", "columns": ["value"]}, "columns": ["uses"]},
    {"name": "echo", "columns": ["copy"], "public": ["end"]}]})json");
  const Prover prover(Device::open("cpu"), names_only);
  EXPECT_EQ(prover.prove(traces_, {.key = upstream_key_}).proof.export_proof(),
            proof_.export_proof());
  EXPECT_THAT(check(names_only, traces_, upstream_key_).warnings, IsEmpty());
  EXPECT_REFUSED(prover.prove(traces_, quick()), "needs a key");
  EXPECT_REFUSED(check(names_only, traces_), "needs a key");
  EXPECT_THAT(unsatisfied([&] { prover.prove(counter_traces(kRows, 1), {.key = upstream_key_}); }),
              AllOf(HasSubstr("first on row 3"), HasSubstr("the key's f(square, n) = 1"),
                    HasSubstr("square = 10, n = 3")));

  traces_.tables["range"] = counter_traces(8).tables["range"];
  EXPECT_THAT(unsatisfied([&] { prover.prove(traces_, {.key = upstream_key_}); }),
              HasSubstr("bus '0': the tuple (8) has a net count of 1"));
  EXPECT_THAT(unsatisfied([&] { prover_.prove(traces_, quick()); }),
              HasSubstr("bus 'small': the tuple (8) has a net count of 1"));
}

TEST_F(SwirlStatement, WrongInputsAreNamed) {
  const auto expect_refusal = [&](const char* cause, auto change) {
    Traces traces = traces_;
    change(traces);
    EXPECT_REFUSED(prover_.prove(traces, quick()), cause);
  };
  constexpr uint32_t kModulus = 0x78000001;
  expect_refusal("stored order of rows is Circle's",
                 [](Traces& t) { t.tables["range"].view.order = RowOrder::kStored; });
  expect_refusal("'range' is missing", [](Traces& t) { t.tables.erase("range"); });
  expect_refusal("modulus 2013265921", [](Traces& t) { t.public_values["end"] = kModulus; });
  expect_refusal("row 0 of column 2", [](Traces& t) {
    t.tables["counter"] = trace_of_rows({0, 0, kModulus}, 3);
  });
  expect_refusal("modulus 2013265921",
                 [](Traces& t) { t.tables["echo"] = trace_of_rows({kModulus}, 1); });
  expect_refusal("its fixed columns in 'range.csv' have 16", [](Traces& t) {
    t.tables["range"] = trace_of_rows({1, 1}, 1);
  });
  EXPECT_REFUSED(prover_.prove(traces_, quick(3)), "has 2^4 rows, but the stacked height is 2^3");
  EXPECT_REFUSED(circle::StepProver(prover_, traces_, {}), "is for the protocol circle");
  const Air heavy = counter_air(replaced(kCounter, R"(["n"]})", R"(["n"], "weight": 200000000})"));
  EXPECT_REFUSED(Prover(Device::open("cpu"), heavy).prove(traces_, quick()), "on bus 'small'");
}

}  // namespace
}  // namespace gyre
