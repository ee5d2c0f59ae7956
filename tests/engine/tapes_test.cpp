#include <future>

#include "tests/engine/every_backend.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_tape.hpp"

namespace gyre::test {
namespace {

// What `prepare` is told of the height, which decides whether a GPU compiles the tape.
constexpr uint32_t kInterpreted = 1;
constexpr uint32_t kCompiled = 30;

// Runs the tape in 2^log_blocks blocks of rows, the last first, so that an overrun is not covered.
testing::AssertionResult computes(Ops& ops, const TapeShape& shape, uint32_t log_expected_rows,
                                  uint32_t log_blocks = 0) {
  const RandomTape sample = random_tape(shape);
  const std::unique_ptr<Program> program = ops.prepare(sample.tape, log_expected_rows);
  const Matrix inputs = upload(ops, sample.inputs);
  const std::vector<const uint32_t*> columns = column_pointers(inputs.view());
  Columns expected = filled_columns(sample.outputs.size(), shape.log_rows, M31{7});
  Matrix out = upload(ops, expected);
  const uint32_t n_rows = 1U << (shape.log_rows - log_blocks);
  for (uint32_t block = 1U << log_blocks; block-- > 0;) {
    const uint32_t first = block * n_rows;
    ops.run(std::array{ProgramRun{program.get(), columns, sample.uniforms, shape.log_step, first,
                                  n_rows, out.view()}});
    for (size_t i = 0; i < expected.size(); ++i) {
      std::copy_n(&sample.outputs[i][first], n_rows, &expected[i][first]);
    }
    if (testing::AssertionResult result = holds(ops, out.view(), expected); !result) {
      return result << ", after block " << block << " of tape " << shape.seed << " with log step "
                    << shape.log_step;
    }
  }
  return testing::AssertionSuccess();
}

TEST_P(EveryBackend, InterpretsRandomTapes) {
  for (uint32_t seed = 1; seed <= 26; ++seed) {
    const uint32_t log_rows = (seed + 1) / 2;
    const uint32_t log_step = log_rows > 1 ? seed % 2 : 0;
    ASSERT_TRUE(computes(ops(), {seed, 120, log_rows, log_step}, kInterpreted, log_step));
  }
}

TEST_P(EveryBackend, RunsATapeOnlyOnTheRowsAskedFor) {
  for (const uint32_t log_rows : {3, 6, 10}) {
    ASSERT_TRUE(computes(ops(), {log_rows, 60, log_rows, 1}, kInterpreted, 2));
  }
}

TEST_P(EveryBackend, RunsTapesPreparedForTallTables) {
  Backend backend = GetParam();
  backend.gpu.waits_for_jit = true;
  const std::unique_ptr<Ops> ops = make_ops(backend);
  for (const uint32_t seed : {1, 2}) {
    EXPECT_TRUE(computes(*ops, {seed, 120, 1, 0}, kCompiled));
    EXPECT_TRUE(computes(*ops, {seed, 120, 5, 1}, kCompiled, 1));
    EXPECT_TRUE(computes(*ops, {seed, 120, 11, seed % 2}, kCompiled, 1));
  }
  EXPECT_EQ(ops->n_interpreted_pieces(), 0U);
}

// Compiles nothing until the gate opens.
class GatedCompiler final : public gpu::Compiler {
 public:
  GatedCompiler(std::unique_ptr<gpu::Compiler> compiler, std::future<void> gate)
      : compiler_(std::move(compiler)), gate_(std::move(gate)) {}

  std::string identity() const override { return compiler_->identity(); }
  std::string compile(const std::string& source) const override {
    gate_.wait();
    return compiler_->compile(source);
  }

 private:
  std::unique_ptr<gpu::Compiler> compiler_;
  std::shared_future<void> gate_;
};

GYRE_BACKEND_SUITE(EveryCompiler, gpu_backends());

// Returns how many it removed.
size_t remove_every_other_file(const fs::path& folder) {
  const std::vector<fs::path> files(fs::directory_iterator(folder), {});
  for (size_t i = 1; i < files.size(); i += 2) fs::remove(files[i]);
  return files.size() / 2;
}

TEST_P(EveryCompiler, InterpretsOnlyThePiecesThatAreNotCompiledYet) {
  const TapeShape shape{3, 120, 9, 1};
  const io::TemporaryFolder folder;
  const gpu::KernelCache cache(folder.path());
  gpu::GpuOptions options = GetParam().gpu;
  options.max_piece_cost = 100;
  options.waits_for_jit = true;
  gpu::GpuOps first(make_driver(GetParam()), make_compiler(GetParam()), cache, options);
  ASSERT_TRUE(computes(first, shape, kCompiled));
  const size_t n_missing = remove_every_other_file(folder.path());
  ASSERT_GE(n_missing, 2U);

  options.waits_for_jit = false;
  std::optional<gpu::GpuOps> second;
  std::promise<void> gate;  // Its destruction opens it, before `second` waits for its threads.
  second.emplace(make_driver(GetParam()),
                 std::make_unique<GatedCompiler>(make_compiler(GetParam()), gate.get_future()),
                 cache, options);
  EXPECT_TRUE(computes(*second, shape, kCompiled));
  EXPECT_EQ(second->n_interpreted_pieces(), n_missing);
}

}  // namespace
}  // namespace gyre::test
