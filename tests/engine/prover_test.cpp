#include <algorithm>

#include "gyre/base/error.hpp"
#include "tests/engine/failing_device.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/columns.hpp"
#include "tests/support/vectors.hpp"

namespace gyre::test {
namespace {

testing::AssertionResult gives_stwos_bytes(Ops& ops, const Vector& vector) {
  const std::string bytes = prove(ops, vector);
  if (bytes == vector.proof_bytes) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the proof of " << vector.air.origin << " differs from byte "
         << std::ranges::mismatch(bytes, vector.proof_bytes).in1 - bytes.begin();
}

std::optional<ErrorCode> error_of_proving(Ops& ops, const Vector& vector) {
  try {
    prove(ops, vector);
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

class Prover : public BackendTest {};

INSTANTIATE_TEST_SUITE_P(, Prover, testing::ValuesIn(all_backends()),
                         testing::PrintToStringParamName());

TEST_P(Prover, GivesStwosBytes) {
  for (const char* name : kVectorNames) EXPECT_TRUE(gives_stwos_bytes(ops(), load_vector(name)));
}

void make_twiddles(Ops& ops, uint32_t log_size) {
  Matrix values(ops.pool(), 1, log_size);
  ops.transform({.in = upload(ops, {{1, 2}}).view(), .evaluates = true, .out = values.view()});
}

TEST_P(Prover, KeepsNoMemoryButTwiddles) {
  make_twiddles(ops(), 14);
  const size_t live_bytes = ops().pool().stats().live_bytes;
  EXPECT_TRUE(gives_stwos_bytes(ops(), load_vector("lookups")));
  EXPECT_EQ(ops().pool().stats().live_bytes, live_bytes);
}

TEST_P(Prover, RefusesATraceThatBreaksTheAirAndThenProvesAgain) {
  Vector vector = load_vector("plain");
  io::HostTable& table = vector.traces.tables.begin()->second.values;
  const size_t last = table.n_columns() - 1;
  const uint32_t right = std::exchange(table.column(last)[1], 123456789);
  EXPECT_EQ(error_of_proving(ops(), vector), ErrorCode::kUnsatisfied);
  table.column(last)[1] = right;
  EXPECT_TRUE(gives_stwos_bytes(ops(), vector));
}

class CompilingProver : public BackendTest {};

INSTANTIATE_TEST_SUITE_P(, CompilingProver,
                         testing::ValuesIn(backends_of({Backend::Kind::kSimulator,
                                                        Backend::Kind::kGpu})),
                         testing::PrintToStringParamName());

TEST_P(CompilingProver, GivesStwosBytes) {
  Backend backend = GetParam();
  backend.gpu.log_least_compiled_rows = 0;
  backend.gpu.waits_for_jit = true;
  const std::unique_ptr<Ops> ops = make_ops(backend);
  EXPECT_TRUE(gives_stwos_bytes(*ops, load_vector("fixed_and_offsets")));
  EXPECT_TRUE(gives_stwos_bytes(*ops, load_vector("lookups")));
  EXPECT_EQ(ops->n_interpreted_pieces(), 0U);
}

INSTANTIATE_TEST_SUITE_P(
    , FailingDevice,
    testing::Values(Failure{"SimulatorAllocation", Call::kAllocate, ErrorCode::kOutOfMemory},
                    Failure{"SimulatorPinning", Call::kAllocatePinned, ErrorCode::kOutOfMemory},
                    Failure{"SimulatorCopy", Call::kCopy, ErrorCode::kDevice},
                    Failure{"SimulatorLaunch", Call::kLaunch, ErrorCode::kDevice}),
    testing::PrintToStringParamName());

// Each failure meets a fresh device, so that the calls of first use fail too.
TEST_P(FailingDevice, EveryFailureIsTypedLeaksNothingAndSparesTheNextProof) {
  const Vector vector = load_vector("batches_m31");
  SimulatedGpu healthy;
  ASSERT_TRUE(gives_stwos_bytes(healthy.ops, vector));
  const size_t n_calls = healthy.driver->n_calls(GetParam().call);
  ASSERT_GT(n_calls, 0U);
  for (size_t n_successes = 0; n_successes < n_calls; ++n_successes) {
    SCOPED_TRACE(n_successes);
    SimulatedGpu gpu;
    gpu.driver->fail_after(GetParam().call, n_successes);
    ASSERT_EQ(error_of_proving(gpu.ops, vector), GetParam().code);
    ASSERT_TRUE(gives_stwos_bytes(gpu.ops, vector));
    ASSERT_EQ(gpu.ops.pool().stats().live_bytes, healthy.ops.pool().stats().live_bytes);
    ASSERT_EQ(gpu.driver->n_allocations_in_use(), healthy.driver->n_allocations_in_use());
  }
}

}  // namespace
}  // namespace gyre::test
