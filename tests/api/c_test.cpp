// The C interface gives what the C++ interface gives.

#include <cstring>

#include "gyre/capi/handles.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/c_calls.hpp"
#include "tests/support/files.hpp"
#include "tests/support/inputs.hpp"

namespace gyre::capi {
namespace {

using OwnedStatement = Owned<gyre_statement, gyre_statement_free>;
using OwnedReport = Owned<gyre_report, gyre_report_free>;

class CApi : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override {
    if (choice() == "gpu") test::require_gpu();
  }

  static const std::string& choice() { return std::get<0>(GetParam()); }
  static const std::string& protocol() { return std::get<1>(GetParam()); }
  static StoredCase open() { return {choice().c_str(), protocol()}; }

  const Proof expected_ = Proof::load(stored(protocol() + ".proof"));
};

INSTANTIATE_TEST_SUITE_P(
    , CApi, testing::Combine(testing::Values("cpu", "gpu"), testing::Values("circle", "swirl")),
    [](const auto& test) {
      return (std::get<0>(test.param) == "cpu" ? "Cpu_" : "Gpu_") + std::get<1>(test.param);
    });

TEST_P(CApi, ProvesTheStoredBytesAndReports) {
  StoredCase stored_case = open();
  std::vector<std::string> stages;
  stored_case.options.progress = {[](void* list, const char* stage) {
                                    static_cast<decltype(stages)*>(list)->emplace_back(stage);
                                    return true;
                                  },
                                  &stages};
  // The prover keeps both alive.
  stored_case.device.out();
  stored_case.air.out();
  OwnedProof proof;
  OwnedReport report;
  ok(gyre_prove(stored_case.prover, stored_case.traces, &stored_case.options, proof.out(),
                report.out()));
  EXPECT_TRUE(bytes_from(gyre_proof_bytes, proof) == expected_.bytes());
  EXPECT_TRUE(bytes_from(gyre_proof_export, proof) == expected_.export_proof());
  EXPECT_EQ(bytes_from(gyre_proof_export_statement, proof), expected_.export_statement());
  EXPECT_THAT(report->device, StartsWith(choice()));
  EXPECT_GT(report->peak_bytes, 0);
  ASSERT_GT(report->n_stages, 3);
  for (const gyre_stage_time& stage : std::span(report->stages, report->n_stages)) {
    EXPECT_THAT(stages, Contains(stage.name));
  }
}

TEST_P(CApi, SettingsGivenInFullMakeTheStoredKey) {
  const StoredCase stored_case = open();
  OwnedStatement statement;
  ok(gyre_key_statement(stored_case.key, statement.out()));
  const gyre_prove_options options{.struct_size = sizeof options,
                                   .circle = statement->circle,
                                   .swirl_params_json = statement->swirl_params_json,
                                   .reveal = 1};
  OwnedKey key;
  ok(gyre_make_key(stored_case.prover, stored_case.traces, &options, key.out()));
  const Key expected = Key::load(stored(protocol() + ".key"));
  EXPECT_TRUE(bytes_from(gyre_key_bytes, key) == expected.bytes());
  EXPECT_TRUE(bytes_from(gyre_key_export, key) == expected.export_key());
}

TEST_P(CApi, TakesPointersToTheDevicesMemory) {
  StoredCase stored_case = open();
  OwnedTraces uploaded;
  ok(gyre_traces_upload(stored_case.device, stored_case.air, stored_case.traces, uploaded.out()));
  for (const char* table : {"list", "gaps"}) {
    gyre_trace_view view{.struct_size = sizeof view};
    ok(gyre_traces_table(uploaded, table, &view));
    EXPECT_EQ(view.memory == GYRE_GPU_MEMORY, choice() == "gpu");
    ok(gyre_traces_set_table(stored_case.traces, table, &view));
  }
  EXPECT_TRUE(stored_case.proof_bytes() == expected_.bytes());
}

TEST_P(CApi, TakesRowsWithGapsAndFixedColumnsFromMemory) {
  StoredCase stored_case = open();
  const std::vector<uint32_t> gaps = counting(16);
  const gyre_fixed_column column{"gaps.csv", "gap", gaps.data(), gaps.size()};
  gyre_air_options options{sizeof options, GYRE_PROTOCOL_OF_FILE, &column, 1};
  ok(gyre_air_protocol(stored_case.air, &options.protocol));
  // The working directory has no gaps.csv.
  const std::string json = AirBuilder::load(stored("air.json")).to_json();
  ok(gyre_air_parse(json.c_str(), &options, stored_case.air.out()));
  ok(gyre_prover_new(stored_case.device, stored_case.air, stored_case.prover.out()));

  const uint32_t rows[8][4] = {{31, 4, 4},  {4, 5, 1},   {15, 9, 4},  {9, 9, 0},
                               {26, 15, 6}, {5, 26, 11}, {35, 31, 5}, {9, 35, 4}};
  const gyre_trace_view view{sizeof view, rows[0], 8, 3, 4, GYRE_ROW_MAJOR};
  ok(gyre_traces_set_table(stored_case.traces, "list", &view));
  EXPECT_TRUE(stored_case.proof_bytes() == expected_.bytes());
}

TEST_P(CApi, SaysWhereTheTracesAreFalse) {
  const StoredCase stored_case = open();
  EXPECT_EQ(gyre_check(stored_case.air, stored_case.traces, stored_case.key, nullptr), GYRE_OK);
  ok(gyre_traces_set_public_value(stored_case.traces, "largest", 36));
  const auto names_it = FailsWith(GYRE_UNSATISFIED, "last * (sorted - largest)");
  EXPECT_THAT(gyre_check(stored_case.air, stored_case.traces, nullptr, nullptr), names_it);
  EXPECT_THAT(stored_case.try_to_prove(), names_it);
  EXPECT_THAT(gyre_last_error()->device, StartsWith(choice()));
  EXPECT_STRNE(gyre_last_error()->stage, "");
}

TEST_P(CApi, ACallbackCancels) {
  StoredCase stored_case = open();
  EXPECT_TRUE(stored_case.proof_bytes() == expected_.bytes());
  stored_case.options.progress.on_stage = [](void*, const char* stage) {
    return std::strcmp(stage, "self-check") != 0;
  };
  EXPECT_THAT(stored_case.try_to_prove(), FailsWith(GYRE_CANCELLED, "cancelled"));
  EXPECT_STREQ(gyre_last_error()->stage, "self-check");
  stored_case.options.skips_self_check = true;
  EXPECT_TRUE(stored_case.proof_bytes() == expected_.bytes());
}

TEST_P(CApi, VerifiesWhatTheCallerRequires) {
  const StoredCase stored_case = open();
  std::string bytes = expected_.bytes();
  gyre_public_value required[] = {{"largest", 35}, {"largest", 35}};
  gyre_verify_options options{
      .struct_size = sizeof options, .public_values = required, .n_public_values = 1};
  OwnedStatement statement;
  const auto verify = [&] {
    return gyre_verify(stored_case.air, bytes.data(), bytes.size(), &options, statement.out());
  };
  EXPECT_THAT(verify(), FailsWith(GYRE_REJECTED, "88 are required"));
  options.accepts_any_security = true;
  ok(verify());
  ASSERT_EQ(statement->n_tables, 2);
  EXPECT_STREQ(statement->tables[1].name, "gaps");
  EXPECT_EQ(statement->tables[1].n_rows, 16);
  ASSERT_EQ(statement->n_public_values, 1);
  EXPECT_EQ(statement->public_values[0].value, 35);
  EXPECT_EQ(statement->security_bits, expected_.statement().security_bits);
  EXPECT_EQ(statement->proven_bits, expected_.statement().proven_bits);
  EXPECT_EQ(from_c(statement->key_hash), expected_.statement().key_hash);

  options.n_public_values = 2;
  EXPECT_THAT(verify(), FailsWith(GYRE_INVALID_INPUT, "'largest' is given twice"));
  options.n_public_values = 1;
  required[0].value = 36;
  EXPECT_THAT(verify(), FailsWith(GYRE_REJECTED, "largest"));
  required[0].value = 35;
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_EQ(verify(), GYRE_REJECTED);
  EXPECT_EQ(static_cast<gyre_statement*>(statement), nullptr);
}

TEST(CApiFiles, AreSavedAndLoaded) {
  const StoredCase stored_case("cpu", "circle");
  const io::TemporaryFolder folder;
  const std::string proof_path = folder.path() / "proof";
  const std::string key_path = folder.path() / "key";
  const std::string bytes = stored_case.proof_bytes();
  OwnedProof proof;
  ok(gyre_proof_from_bytes(bytes.data(), bytes.size(), proof.out()));
  ok(gyre_proof_save(proof, proof_path.c_str()));
  ok(gyre_proof_load(proof_path.c_str(), proof.out()));
  OwnedStatement statement;
  ok(gyre_proof_statement(proof, statement.out()));
  ok(gyre_key_save(stored_case.key, key_path.c_str()));
  const std::string key_bytes = Key::load(key_path).bytes();
  OwnedKey key;
  ok(gyre_key_from_bytes(key_bytes.data(), key_bytes.size(), key.out()));
  gyre_verify_options options{sizeof options, key, statement->security_bits};
  EXPECT_EQ(gyre_verify_file(stored_case.air, proof_path.c_str(), &options, nullptr), GYRE_OK);
  ++options.min_security_bits;
  EXPECT_EQ(gyre_verify_file(stored_case.air, proof_path.c_str(), &options, nullptr),
            GYRE_REJECTED);
  EXPECT_THAT(gyre_proof_load("missing.proof", proof.out()),
              FailsWith(GYRE_INVALID_INPUT, "missing.proof"));
}

TEST(CApiSwirl, CachedColumnsStandForTheTracesAndAreRequired) {
  StoredCase stored_case("cpu", "swirl");
  stored_case.options = {.struct_size = sizeof(gyre_prove_options),
                         .swirl_preset = GYRE_PRESET_TEST,
                         .swirl_log_stacked_height = 7,
                         .reveal = 1};
  Owned<gyre_cached, gyre_cached_free> cached;
  ok(gyre_commit_cached(stored_case.prover, stored_case.traces, "list", &stored_case.options,
                        cached.out()));
  const gyre_cached* list[] = {cached};
  stored_case.options.cached = list;
  stored_case.options.n_cached = 1;
  const std::string bytes = stored_case.proof_bytes();
  EXPECT_EQ(Proof::from_bytes(bytes).statement().swirl,
            swirl::preset_params(swirl::Preset::kTest, 7));

  gyre_cached_root_list roots{"list"};
  ok(gyre_cached_roots(cached, &roots.roots, &roots.n_roots));
  const gyre_verify_options options{.struct_size = sizeof options,
                                    .accepts_any_security = true,
                                    .cached_roots = &roots,
                                    .n_cached_roots = 1};
  OwnedStatement statement;
  ok(gyre_verify(stored_case.air, bytes.data(), bytes.size(), &options, statement.out()));
  ASSERT_EQ(statement->tables[0].n_cached_roots, 1);
  EXPECT_EQ(from_c(statement->tables[0].cached_roots[0]), from_c(roots.roots[0]));
  const gyre_digest other{};
  roots.roots = &other;
  EXPECT_THAT(gyre_verify(stored_case.air, bytes.data(), bytes.size(), &options, nullptr),
              FailsWith(GYRE_REJECTED, "cached columns"));
  stored_case.options.swirl_log_stacked_height = 8;
  EXPECT_THAT(stored_case.try_to_prove(), FailsWith(GYRE_INVALID_INPUT, "stacked height"));
}

TEST(CApiCheck, GivesTheWarnings) {
  OwnedAir air;
  ok(gyre_air_parse(R"({"gyre_air": 1, "tables": [{"name": "t", "columns": ["a", "idle"],
                        "constraints": ["a"]}]})",
                    nullptr, air.out()));
  const uint32_t zeros[4] = {};
  const gyre_trace_view view{sizeof view, zeros, 2, 2};
  OwnedTraces traces;
  ok(gyre_traces_new(traces.out()));
  ok(gyre_traces_set_table(traces, "t", &view));
  gyre_bytes warnings;
  ok(gyre_check(air, traces, nullptr, &warnings));
  EXPECT_THAT(warnings.data, HasSubstr("idle"));
  gyre_bytes_free(&warnings);
}

}  // namespace
}  // namespace gyre::capi
