// What is at a limit of docs/reference/limits.md can be proved, what is past one is refused, and
// names stay text. The readers' own tests have the other refusals.

#include "gyre/air/definition.hpp"
#include "gyre/circle/proof_system.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/proof_system.hpp"
#include "tests/simulator/simulated_driver.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace gyre {
namespace {

using air::repeat;

constexpr std::string_view kAccepted = "(accepted)";

std::string file_of(const std::string& tables) {
  return R"({"gyre_air": 1, "tables": [)" + tables + "]}";
}

std::string names(const std::string& prefix, size_t count) {
  return "[" + repeat('"' + prefix + "#\"", count, ",") + "]";
}

class AtALimit : public test::PlatformTest<> {
 protected:
  // Every column, fixed column and public value is zero, on four rows.
  static void expect_provable(const std::string& tables,
                              std::span<const Protocol> protocols = kProtocols) {
    constexpr size_t kRows = 4;
    const air::Definition definition = air::air_of_tables(tables);
    const std::vector<uint32_t> zeros(kRows * air::kMaxColumns);
    AirOptions air_options;
    Traces traces;
    for (const air::Table& table : definition.tables) {
      traces.tables[table.name].view = {zeros.data(), kRows, table.columns.size()};
    }
    for (const std::string& name : definition.publics) traces.public_values[name] = 0;
    for (const air::FixedGroup& group : definition.fixed_groups) {
      for (const std::string& name : group.columns) {
        air_options.fixed_files[group.file][name].resize(kRows);
      }
    }
    swirl::Params params = swirl::preset_params(swirl::Preset::kTest, 8);
    params.log_max_message_length = 13;
    const ProveOptions options{.circle = {.pow_bits = 0, .n_queries = 2},
                               .swirl = {.params = params},
                               .self_check = false,
                               .reveal = true};

    const Device device = Device::open(choice());
    for (const Protocol protocol : protocols) {
      air_options.protocol = protocol;
      const Air air = Air::parse(file_of(tables), air_options);
      const Prover prover(device, air);
      const Verdict verdict =
          verify(air, prover.prove(traces, options).proof.bytes(),
                 {.key = Key::from_bytes(prover.make_key(traces, options).bytes()),
                  .min_security_bits = 0});
      EXPECT_TRUE(verdict) << protocol_name(protocol) << ": " << verdict.reason;
    }
  }
};

GYRE_INSTANTIATE(AtALimit, testing::Values(test::Platform{"Cpu"}, test::Platform{"Gpu"}));

TEST_P(AtALimit, OfColumnsFixedColumnsAndPublicValuesAnAirIsProved) {
  expect_provable(fmt::format(
      R"({{"name": "t", "columns": {}, "fixed": {{"file": "k.csv", "columns": {}}}, "public": {},)"
      R"( "constraints": ["{} + k65535 - p65535"]}})",
      names("c", air::kMaxColumns), names("k", air::kMaxColumns), names("p", air::kMaxColumns),
      repeat("c#", air::kMaxColumns, "+")));
}

TEST_P(AtALimit, OfTablesAnAirIsProved) {
  expect_provable(repeat(R"({"name": "t#", "columns": ["a"], "constraints": ["first * a"],)"
                         R"( "lookups": [{"bus": "b", "values": ["a"], "count": "a"}]})",
                         air::kMaxTables, ","));
}

TEST_P(AtALimit, OfTuplesNestingAndNamesAnAirIsProved) {
  expect_provable(fmt::format(
      R"({{"name": "{0}", "columns": ["a", "{0}"], "constraints": ["{1}a{2}"], "lookups": [)"
      R"({{"bus": "{0}", "values": [{3}], "count": "a"}}]}})",
      std::string(air::kMaxNameBytes, 'n'), repeat("(a-", air::kMaxNesting, ""),
      std::string(air::kMaxNesting, ')'), repeat("\"a + #\"", air::kMaxTupleLength, ",")));
}

TEST_P(AtALimit, OfRowOffsetsAndExponentsACircleAirIsProved) {
  expect_provable(R"({"name": "t", "columns": ["a"], "public": ["p"], "constraints": [)"
                  R"( "shift(a, 1048576) - shift(a, -1048576) + p^4294967295"]})",
                  std::array{Protocol::kCircle});
}

TEST(PastALimit, AFileIsRefusedUnread) {
  const io::ScratchFolder scratch;
  const auto file_past = [](size_t n_mebibytes) {
    io::save("large", "");
    fs::resize_file("large", (n_mebibytes << 20) + 1);
    return "large";
  };
  const Air air = Air::parse(file_of(R"({"name": "t", "columns": ["a"], "public": ["p"]})"));
  const auto past = [](std::string_view limit) {
    return fmt::format("large is larger than the limit of {}", limit);
  };
  EXPECT_EQ(input_error([&] { Air::load(file_past(64)); }), past("64 MiB"));
  EXPECT_EQ(input_error([&] { Key::load(file_past(64)); }), past("64 MiB"));
  EXPECT_EQ(input_error([&] { load_public_values(air, file_past(64)); }), past("64 MiB"));
  EXPECT_EQ(input_error([&] { swirl::load_params(file_past(1)); }), past("1 MiB"));
  EXPECT_EQ(input_error([&] { Proof::load(file_past(1024)); }), past("1024 MiB"));
  EXPECT_EQ(input_error([&] { return verify_file(air, file_past(1024)); }), past("1024 MiB"));
}

air::Definition air_with_fixed(size_t n_tables, size_t n_columns) {
  return air::air_of_tables(repeat(R"({"name": "t#", "columns": ["a"], "constraints": ["a - k0"],)"
                                   R"( "fixed": {"file": "k.csv", "columns": )" +
                                       names("k", n_columns) + "}}",
                                   n_tables, ","));
}

TEST(WithoutAKey, ACircleProofCannotChooseTheVerifiersWork) {
  const auto refusal = [](size_t n_tables, size_t n_columns, uint32_t log_rows,
                          const circle::Settings& settings) {
    const air::Definition air = air_with_fixed(n_tables, n_columns);
    const circle::StarkLayout layout =
        circle::make_layout(air, std::vector(n_tables, log_rows), settings);
    return input_error([&] { circle::require_affordable(layout); });
  };
  EXPECT_EQ(refusal(4, 1000, 20, {.log_blowup = 4}), kAccepted);
  EXPECT_THAT(refusal(1, 1, 21, {}), HasSubstr("committed to up to 2^20"));
  EXPECT_THAT(refusal(1, 1, 20, {.log_blowup = 5}), HasSubstr("hashes, and the limit is 2^25"));
  EXPECT_THAT(refusal(1, 1, 20, {.log_blowup = 3, .log_lifting = 30}), HasSubstr("hashes"));
  EXPECT_EQ(refusal(16, 1, 8, {.log_blowup = 16}), kAccepted);
  EXPECT_THAT(refusal(17, 1, 8, {.log_blowup = 16}), HasSubstr("all the fixed columns"));
  EXPECT_THAT(refusal(1, 17, 8, {.log_blowup = 16}), HasSubstr("all the fixed columns"));
  EXPECT_THAT(refusal(1, 17, 8, {.hash = Hash::kPoseidon252, .log_blowup = 10}),
              HasSubstr("cells, and the limit is 4194304"));
}

TEST(WithoutAKey, ASwirlProofCannotChooseTheVerifiersWork) {
  const auto refusal = [](size_t n_tables, size_t n_columns, uint32_t log_rows,
                          uint32_t log_stacked_height) {
    const air::Definition air = air_with_fixed(n_tables, n_columns);
    const swirl::Key key =
        swirl::draft_key(air, swirl::preset_params(swirl::Preset::kApp, log_stacked_height),
                         std::vector(n_tables, log_rows));
    return input_error([&] { swirl::require_affordable(air, key); });
  };
  EXPECT_EQ(refusal(4, 1000, 20, 24), kAccepted);
  EXPECT_THAT(refusal(1, 1, 21, 24), HasSubstr("committed to up to 2^20"));
  EXPECT_THAT(refusal(1, 1, 4, 25), HasSubstr("a codeword of 2^26 rows, and the limit is 2^25"));
  EXPECT_EQ(refusal(8, 1, 4, 24), kAccepted);
  EXPECT_THAT(refusal(9, 1, 4, 24), HasSubstr("all the fixed columns"));
}

// A table's name becomes a file's, and any name may be printed.
TEST(Names, CannotLeaveAFolderOrALine) {
  const std::string tables[] = {
      R"({"name": "#", "columns": ["a"]})",
      R"({"name": "t", "columns": ["#"]})",
      R"({"name": "t", "columns": ["a"], "public": ["#"]})",
      R"({"name": "t", "columns": ["a"], "let": {"#": "a"}})",
      R"({"name": "t", "columns": ["a"], "fixed": {"file": "k.csv", "columns": ["#"]}})",
      R"({"name": "t", "columns": ["a"], "lookups": [{"bus": "#", "values": ["a"]}]})"};
  for (const std::string& table : tables) {
    const auto refusal = [&](std::string_view name) {
      const std::string text = file_of(std::string(table).replace(table.find('#'), 1, name));
      return input_error([&] { Air::parse(text); });
    };
    EXPECT_EQ(refusal("fine"), kAccepted);
    for (const char* name : {"../x", "/x", "..", R"(x\"y)", R"(x\ny)", R"(x\u001b[2J)",
                             R"(x\u0000)", R"(x\u202e)", "x*/y"}) {
      EXPECT_THAT(refusal(name), AllOf(Not(kAccepted), Not(HasSubstr("\n")), Not(HasSubstr("\x1b")),
                                       Not(HasSubstr("\xe2\x80"))))
          << table << " with " << name;
    }
  }
}

class RecordingCompiler final : public gpu::Compiler {
 public:
  std::string identity() const override { return inner_.identity(); }
  std::string compile(const std::string& source) const override {
    const std::scoped_lock lock(mutex_);
    sources_ += source;
    return inner_.compile(source);
  }

  std::string take_sources() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(sources_, {});
  }

 private:
  simulator::HostCompiler inner_;
  mutable std::mutex mutex_;
  mutable std::string sources_;
};

TEST(Names, DoNotReachTheSourceThatASimulatedGpuCompiles) {
  auto owned = std::make_unique<RecordingCompiler>();
  RecordingCompiler& compiler = *owned;
  const Device device = test::make_device(std::make_unique<gpu::GpuOps>(
      std::make_unique<simulator::SimulatedDriver>(), std::move(owned), std::nullopt,
      gpu::GpuOptions{
          .log_least_compiled_rows = 0, .log_least_compiled_cells = 0, .waits_for_jit = true}));
  const std::string json = file_of(
      R"({"name": "marker_table", "columns": ["marker_column"], "public": ["marker_public"],)"
      R"( "fixed": {"file": "marker.csv", "id": "marker_id", "columns": ["marker_fixed"]},)"
      R"( "let": {"marker_let": "marker_column * marker_fixed"},)"
      R"( "constraints": ["marker_let - marker_public"], "lookups": [)"
      R"({"bus": "marker_bus", "values": ["marker_column"], "count": "marker_column"}]})");
  const std::vector<uint32_t> zeros(16);
  for (const Protocol protocol : kProtocols) {
    const Air air = Air::parse(json, {protocol, {{"marker.csv", {{"marker_fixed", zeros}}}}});
    Prover(device, air)
        .prove({{{"marker_table", {{zeros.data(), zeros.size(), 1}}}}, {{"marker_public", 0}}},
               quick_options());
    EXPECT_THAT(compiler.take_sources(), AllOf(HasSubstr("GYRE_ENTRY"), Not(HasSubstr("marker"))))
        << protocol_name(protocol);
  }
}

}  // namespace
}  // namespace gyre
