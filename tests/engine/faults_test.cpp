// Each test runs once for each kind of call that a simulated GPU can fail, and fails every such
// call in turn.

#include <functional>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/transfer/peers.hpp"
#include "tests/simulator/simulated_driver.hpp"
#include "tests/support/columns.hpp"
#include "tests/support/vectors.hpp"

namespace gyre::test {
namespace {

using Call = simulator::SimulatedDriver::Call;

struct Failure {
  const char* name;
  Call call;
  ErrorCode code;
};

std::ostream& operator<<(std::ostream& out, const Failure& failure) { return out << failure.name; }

struct SimulatedGpu {
  simulator::SimulatedDriver* driver = new simulator::SimulatedDriver;  // Owned by `ops`.
  gpu::GpuOps ops{std::unique_ptr<gpu::Driver>(driver), nullptr, std::nullopt};
};

class FailingDevice : public testing::TestWithParam<Failure> {
 protected:
  // Each failure meets a fresh device, so that the calls of first use fail too, such as those that
  // make twiddles and pinned buffers. `work` returns whether its result was right.
  static void fail_each_call(const std::function<bool(gpu::GpuOps&)>& work) {
    SimulatedGpu healthy;
    ASSERT_TRUE(work(healthy.ops));
    const size_t n_calls = healthy.driver->n_calls(GetParam().call);
    for (size_t n_successes = 0; n_successes < n_calls; ++n_successes) {
      SCOPED_TRACE(n_successes);
      SimulatedGpu gpu;
      gpu.driver->fail_after(GetParam().call, n_successes);
      ASSERT_EQ(error_of([&] { work(gpu.ops); }).code(), GetParam().code);
      ASSERT_TRUE(work(gpu.ops));
      ASSERT_EQ(gpu.ops.pool().stats().live_bytes, healthy.ops.pool().stats().live_bytes);
      ASSERT_EQ(gpu.driver->n_allocations_in_use(), healthy.driver->n_allocations_in_use());
    }
  }
};

GYRE_INSTANTIATE(
    FailingDevice,
    testing::Values(Failure{"SimulatorAllocation", Call::kAllocate, ErrorCode::kOutOfMemory},
                    Failure{"SimulatorPinning", Call::kAllocatePinned, ErrorCode::kOutOfMemory},
                    Failure{"SimulatorCopy", Call::kCopy, ErrorCode::kDevice},
                    Failure{"SimulatorLaunch", Call::kLaunch, ErrorCode::kDevice}));

TEST_P(FailingDevice, EveryFailureIsTypedLeaksNothingAndSparesTheNextProof) {
  const Vector vector = load_vector("batches_m31");
  SimulatedGpu healthy;
  prove(healthy.ops, vector);
  ASSERT_GT(healthy.driver->n_calls(GetParam().call), 0U);
  fail_each_call([&](Ops& ops) { return prove(ops, vector) == vector.proof_bytes; });
}

TEST_P(FailingDevice, AFailedFirstSwirlProofSparesTheNext) {
  const SwirlVector vector = swirl_vector("fixed_and_cached");
  fail_each_call([&](Ops& ops) { return prove(ops, vector) == vector.proof_bytes; });
}

TEST_P(FailingDevice, OneDeviceMeetsEveryFailureOfASwirlProofAndLeaksNothing) {
  const auto& [name, call, code] = GetParam();
  const SwirlVector vector = swirl_vector("lookups");
  SimulatedGpu gpu;
  ASSERT_TRUE(gives_its_proof(gpu.ops, vector));
  const size_t live_bytes = gpu.ops.pool().stats().live_bytes;
  const size_t n_before = gpu.driver->n_calls(call);
  ASSERT_TRUE(gives_its_proof(gpu.ops, vector));
  for (size_t n_successes = gpu.driver->n_calls(call) - n_before; n_successes-- > 0;) {
    gpu.driver->fail_after(call, n_successes);
    ASSERT_EQ(error_of([&] { prove(gpu.ops, vector); }).code(), code);
    ASSERT_EQ(gpu.ops.pool().stats().live_bytes, live_bytes);
  }
  EXPECT_TRUE(gives_its_proof(gpu.ops, vector));
}

TEST_P(FailingDevice, AFailureAmongLooseColumnsSparesTheNextImport) {
  const Columns columns = Random().columns(9, 8);
  fail_each_call([&](gpu::GpuOps& ops) {
    ops.limit_scratch(3 << 10);  // Five chunks, so that the ring comes round.
    Matrix out(ops.pool(), columns.size(), 8);
    EXPECT_TRUE(ops.import_loose(column_pointers(columns), out.view(), [](uint32_t, uint32_t) {}));
    return download(ops, out.view()) == columns;
  });
}

TEST_P(FailingDevice, AFailureInARelaySparesTheNextCopy) {
  const Columns columns = Random().columns(1, 9);
  fail_each_call([&](gpu::GpuOps& ops) {
    const Matrix from = upload(ops, columns);
    Matrix to(ops.pool(), 1, 9);
    ops.wait();
    const RegionCopy copy{{from.view().data, 512, {1, 1}, {0, 0}},
                          {to.view().data, 512, {1, 1}, {0, 0}}};
    gpu::Relay(ops.driver(), 400).copy(ops.driver(), {&copy, 1}, gpu::Relay::Waiter::kStream);
    return download(ops, to.view()) == columns;
  });
}

}  // namespace
}  // namespace gyre::test
