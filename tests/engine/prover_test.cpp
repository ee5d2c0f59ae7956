// Whole proofs of both protocols on one rank, against those that Stwo and OpenVM made.

#include "gyre/swirl/prover/proving_key.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/columns.hpp"
#include "tests/support/vectors.hpp"

namespace gyre::test {
namespace {

GYRE_BACKEND_SUITE(Prover, all_backends());

TEST_P(Prover, GivesStwosBytes) {
  for (const char* name : kVectorNames) EXPECT_TRUE(gives_its_proof(ops(), load_vector(name)));
}

void make_twiddles(Ops& ops, uint32_t log_size) {
  Matrix values(ops.pool(), 1, log_size);
  ops.transform({.in = upload(ops, {{1, 2}}).view(), .evaluates = true, .out = values.view()});
}

TEST_P(Prover, KeepsNoMemoryButTwiddles) {
  make_twiddles(ops(), 14);
  const size_t live_bytes = ops().pool().stats().live_bytes;
  EXPECT_TRUE(gives_its_proof(ops(), load_vector("lookups")));
  EXPECT_EQ(ops().pool().stats().live_bytes, live_bytes);
}

TEST_P(Prover, RefusesATraceThatBreaksTheAirAndThenProvesAgain) {
  Vector vector = load_vector("plain");
  io::HostTable& table = vector.traces.tables.begin()->second.values;
  const size_t last = table.n_columns() - 1;
  const uint32_t right = std::exchange(table.column(last)[1], 123456789);
  EXPECT_EQ(error_of([&] { prove(ops(), vector); }).code(), ErrorCode::kUnsatisfied);
  table.column(last)[1] = right;
  EXPECT_TRUE(gives_its_proof(ops(), vector));
}

TEST_P(Prover, GivesOpenVmsBytes) {
  const std::vector<fs::path> folders = swirl_vector_folders();
  ASSERT_FALSE(folders.empty());
  for (const fs::path& folder : folders) {
    SCOPED_TRACE(folder);
    EXPECT_TRUE(gives_its_proof(ops(), load_swirl_vector(folder)));
  }
}

TEST_P(Prover, KeepsNoMemoryButTwiddlesUnderSwirl) {
  const SwirlVector vector = swirl_vector("mixed");
  ASSERT_TRUE(gives_its_proof(ops(), vector));
  const size_t live_bytes = ops().pool().stats().live_bytes;
  ASSERT_TRUE(gives_its_proof(ops(), vector));
  EXPECT_EQ(ops().pool().stats().live_bytes, live_bytes);
}

TEST_P(Prover, RefusesFalseSwirlTracesAndThenProvesAgain) {
  for (const char* name : {"plain", "lookups"}) {
    SwirlVector vector = swirl_vector(name);
    for (auto& [table, trace] : vector.traces.tables) {
      for (size_t i = 0; i < trace.values.n_columns(); ++i) trace.values.column(i)[0] = 123456789;
    }
    EXPECT_EQ(error_of([&] { prove(ops(), vector); }).code(), ErrorCode::kUnsatisfied) << name;
    EXPECT_TRUE(gives_its_proof(ops(), swirl_vector(name)));
  }
}

TEST_P(Prover, GivesOpenVmsBytesInAnyBudgetThatSuffices) {
  const SwirlVector vector = swirl_vector("mixed");
  ASSERT_TRUE(gives_its_proof(ops(), vector));
  Backend backend = GetParam();
  backend.cpu.budget_bytes = backend.gpu.budget_bytes = 2 * ops().pool().stats().peak_bytes;
  backend.cpu.batch_bytes = backend.gpu.batch_bytes = 1;
  backend.gpu.max_slot_bytes = 256;
  EXPECT_TRUE(gives_its_proof(*make_ops(backend), vector));
}

TEST_P(Prover, RefusesAValueAtBabyBearsModulus) {
  SwirlVector vector = swirl_vector("plain");
  vector.traces.tables.begin()->second.values.column(0)[0] = BabyBear::kModulus;
  EXPECT_EQ(error_of([&] { prove(ops(), vector); }).code(), ErrorCode::kInvalidInput);
}

GYRE_BACKEND_SUITE(CompilingProver, gpu_backends());

TEST_P(CompilingProver, GivesUpstreamsBytes) {
  Backend backend = GetParam();
  backend.gpu.log_least_compiled_rows = 0;
  backend.gpu.log_least_compiled_cells = 0;
  backend.gpu.waits_for_jit = true;
  const std::unique_ptr<Ops> ops = make_ops(backend);
  EXPECT_TRUE(gives_its_proof(*ops, load_vector("fixed_and_offsets")));
  EXPECT_TRUE(gives_its_proof(*ops, load_vector("lookups")));
  EXPECT_TRUE(gives_its_proof(*ops, swirl_vector("mixed")));
  EXPECT_EQ(ops->n_interpreted_pieces(), 0U);
}

// Each cheap constraint is followed by one on a long chain that they all share.
TEST(SwirlTapes, DoNotRepeatASharedExpressionForEveryConstraint) {
  using Kind = swirl::Node::Kind;
  constexpr uint32_t kLength = 2000;
  swirl::TableKey table{.widths = {1}, .nodes = {{Kind::kCell}}};
  for (uint32_t i = 0; i < kLength; ++i) table.nodes.push_back({.kind = Kind::kAdd, .left = i});
  for (uint32_t i = 0; i < kLength; ++i) {
    table.constraints.insert(table.constraints.end(), {0, kLength});
  }
  size_t n_instructions = 0;
  const swirl::TableTapes tapes = swirl::lower_table(table);
  for (const tape::Tape& tape : tapes.sums[swirl::kConstraints].tapes) {
    n_instructions += tape.instructions.size();
  }
  EXPECT_LE(n_instructions, 8 * kLength);
}

}  // namespace
}  // namespace gyre::test
