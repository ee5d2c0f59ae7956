// Traces that a GPU computes, against the host's. Conformance compares those with the oracles'.

#include "gyre/gpu/driver/platform.hpp"
#include "gyre/gpu/jit/pieces.hpp"
#include "gyre/gpu/jit/sweep_source.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/runtime/prover.hpp"
#include "tests/support/devices.hpp"

namespace gyre::test {
namespace {

// Every opcode, a long run that does not divide the height, a short one, and words of 64 bits.
constexpr const char* kAir = R"j({"gyre_air": 1,
  "inputs": [{"name": "pairs", "columns": ["key", "value"]}],
  "tables": [
    {"name": "long", "columns": ["x", "y"], "padding": {"x": "row", "y": 0}, "run": 300,
     "public": ["given"], "periodic": {"k": [3, 5, 7]},
     "fixed": {"computed": {"ends": "row % 8 == 7"}},
     "words": {"wide": {"start": "x << 33", "then": "add64(mul64(rotl64(prev(wide), y), k), x)"},
               "narrow": {"start": 1, "then": "select(prev(ends), x, rotr32(prev(narrow), k))"}},
     "computed": {"a": "xor(wide, next(wide) >> k, narrow) // (y % 5) + wide % (y & 3)",
                  "b": "sub32(mul32(x, narrow), add32(y, 1)) | (x <= y) << y % 70",
                  "c": "inverse(x - y) * -a + given^3 + sub64(first, last)",
                  "d": "at(pairs.value, row_of(pairs.key, x % 16)) + rows(pairs) + (x != rows)",
                  "e": "(x * y)^5", "low": "a & 7"},
     "computed_public": {"end": "wide"},
     "constraints": ["e - (x * y)^5"],
     "lookups": [{"bus": "small", "values": ["low"], "count": "k", "weight": 7}]},
    {"name": "short", "rows": 64, "run": 5,
     "computed": {"sum": {"start": "at(long.x, row)", "then": "prev(sum) * prev(sum) + row"}},
     "fixed": {"computed": {"value": "row % 8"}},
     "lookups": [{"bus": "small", "values": ["value"], "count": "auto"}]}]})j";

Traces some_inputs() {
  std::vector<uint32_t> cells(size_t{2} * 1001);
  for (uint32_t i = 0; i < cells.size(); ++i) cells[i] = i * i * 2654435761U >> (2 + i % 29);
  return {{{"long", trace_of_rows(cells, 2)},
           {"pairs", trace_of_rows({3, 30, 9, 90, 3, 31, 0, 7, 12, 5}, 2)}},
          {{"given", 77}}};
}

class Sweeps : public BackendTest {
 protected:
  static Device open() {
    Backend backend = GetParam();
    backend.gpu.waits_for_jit = true;
    backend.gpu.log_least_compiled_rows = 0;
    return make_device(backend);
  }
};

GYRE_INSTANTIATE(Sweeps, testing::Values(gpu_backends()[0], gpu_backends()[2]));

TEST_P(Sweeps, GiveTheHostsCells) {
  const Device device = open();
  Ops& ops = state_of(device).ops();
  for (const Protocol protocol : {Protocol::kCircle, Protocol::kSwirl}) {
    const Air air = Air::parse(kAir, {.protocol = protocol});
    const protocol::Completed expected = protocol::complete(air, some_inputs(), ProveOptions{});
    const auto sweeper = ops.make_sweeper(state_of(expected.air).sweeps(), 10);
    ASSERT_TRUE(sweeper->is_ready());
    const protocol::Completed found = protocol::complete(
        air, some_inputs(), ProveOptions{}, [&](const auto&, size_t) { return sweeper.get(); });
    EXPECT_EQ(found.traces.public_values, expected.traces.public_values);
    for (const auto& [name, trace] : expected.traces.tables) {
      const TraceView& view = found.traces.tables.at(name).view;
      EXPECT_EQ(view.memory, Memory::kGpu);
      EXPECT_EQ(ops.download({view.data, view.stride, static_cast<uint32_t>(view.n_columns),
                              floor_log2(view.n_rows)}),
                std::vector(trace.view.data, trace.view.data + view.n_rows * view.n_columns))
          << name;
    }
  }
}

TEST_P(Sweeps, ServeAProofAndTheAccountOfItsFailure) {
  const Air air = Air::parse(R"j({"gyre_air": 1, "tables": [{"name": "t",
      "columns": ["x"], "computed": {"y": "x & 3"}, "constraints": ["y * (y - 1) * (y - 2)"]}]})j");
  const Prover prover(open(), air);
  const Traces traces{{{"t", trace_of_rows({4, 1, 2, 6}, 1)}}};
  const ProveResult result = prover.prove(traces, quick_options());
  EXPECT_NE(state_of(prover).sweeper, nullptr);
  EXPECT_EQ(result.proof.bytes(),
            Prover(Device::open("cpu"), air).prove(traces, quick_options()).proof.bytes());
  EXPECT_THAT(error_of([&] {
                prover.prove({{{"t", trace_of_rows({4, 1, 7, 6}, 1)}}});
              }).what(),
              testing::HasSubstr("first on row 2"));
}

TEST(SweepSource, CompilesUnderNvrtc) {
  std::unique_ptr<gpu::Compiler> compiler;
  try {
    compiler = gpu::open_nvrtc(80);
  } catch (const Error& error) {
    return skip_for_want_of_cuda(error);
  }
  const Air plain = protocol::complete(Air::parse(kAir), some_inputs(), ProveOptions{}).air;
  for (const air::Sweep& sweep : state_of(plain).sweeps().all) {
    using enum gpu::SweepKernel;
    for (const auto kernel : sweep.run == 0 ? std::vector{kRows} : std::vector{kRuns, kScout}) {
      EXPECT_THAT(compiler->compile(gpu::sweep_source(sweep, kernel)),
                  testing::HasSubstr(gpu::kPieceEntry));
    }
  }
}

}  // namespace
}  // namespace gyre::test
