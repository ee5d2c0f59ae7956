// Proofs from traces that were packed as their files were read.

#include "gyre/io/table_file.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/runtime/prover.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace gyre::test {
namespace {

std::string air_with(std::string_view rules) {
  return fmt::format(R"({{"gyre_air": 1, "tables": [
      {{"name": "tall", "columns": ["flag", "count", "zero"], {}}},
      {{"name": "short", "columns": ["x"], "constraints": ["x - 5"]}}]}})",
                     rules);
}

// Under the second Gyre adds columns to the file's, and under the third rows.
constexpr const char* kRules[] = {
    R"j("constraints": ["flag * (flag - 1) + zero * count"])j",
    R"j("constraints": ["flag * (flag - 1) * count^5"])j",
    R"j("constraints": ["zero"], "rows": 2048, "padding": {"flag": 0, "count": 7, "zero": 0})j"};

class PackedTraces : public BackendTest {
 protected:
  Traces packed(const Air& air, uint32_t last_flag = 1) const {
    io::HostTable table(1024, 3);
    for (uint32_t row = 0; row < table.n_rows(); ++row) {
      table.column(0)[row] = row + 1 < table.n_rows() ? row % 3 % 2 : last_flag;
      table.column(1)[row] = row;
      table.column(2)[row] = 0;
    }
    io::save(folder_.path() / "short.csv", "x\n5\n5\n");
    io::write_npy(folder_.path() / "tall.npy", table);
    return protocol::traces_in(state_of(air), folder_.path(), PackedSizes{});
  }

  static Device open() {
    Backend backend = GetParam();
    backend.gpu.waits_for_jit = true;
    backend.gpu.log_least_compiled_rows = 0;
    return make_device(backend);
  }

  io::TemporaryFolder folder_;
};

GYRE_INSTANTIATE(PackedTraces, testing::Values(gpu_backends()[0], gpu_backends()[2]));

TEST_P(PackedTraces, GiveThePlainProofWhoeverUnpacksThem) {
  for (const Protocol protocol : {Protocol::kCircle, Protocol::kSwirl}) {
    for (const char* rules : kRules) {
      const Air air = Air::parse(air_with(rules), {.protocol = protocol});
      const Traces traces = packed(air);
      ASSERT_NE(traces.tables.at("tall").view.packed, nullptr);
      const auto bytes_from = [](const Prover& prover, const Traces& given) {
        return prover.prove(given, quick_options()).proof.bytes();
      };
      const std::string expected =
          bytes_from(Prover(Device::open("cpu"), air), load_traces(air, folder_.path()));
      const Prover prover(open(), air);
      EXPECT_EQ(bytes_from(prover, traces), expected) << rules;
      EXPECT_NE(state_of(prover).sweeper, nullptr);
      EXPECT_EQ(bytes_from(Prover(Device::open("cpu", {.n_ranks = 2}), air), traces), expected);
    }
  }
}

TEST_P(PackedTraces, AHeadStartIsKeptAndServesOnlyItsOwnJob) {
  const Air air = Air::parse(air_with(kRules[1]));
  const Traces traces = packed(air);
  ProveOptions other = quick_options();
  ++other.circle.log_blowup;
  for (const ProveOptions& options : {quick_options(), other}) {
    const Prover prover(open(), air);
    runtime::HeadStart start(state_of(prover).driver, air, traces, quick_options());
    const runtime::AirProver* prepared = start.prover.get();
    std::move(start).hand_over(state_of(prover));
    EXPECT_EQ(prover.prove(traces, options).proof.bytes(),
              Prover(open(), air).prove(packed(air), options).proof.bytes());
    EXPECT_EQ(state_of(prover).prover.get(), prepared);
  }
}

TEST_P(PackedTraces, AFalseRowIsNamed) {
  const Air air = Air::parse(air_with(kRules[0]));
  EXPECT_THAT(error_of([&] { Prover(open(), air).prove(packed(air, 2)); }).what(),
              testing::HasSubstr("first on row 1023"));
}

}  // namespace
}  // namespace gyre::test
