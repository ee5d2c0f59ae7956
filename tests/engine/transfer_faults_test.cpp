#include <functional>

#include "gyre/gpu/transfer/relay.hpp"
#include "tests/engine/failing_device.hpp"
#include "tests/support/columns.hpp"

namespace gyre::test {
namespace {

// Fails each of the calls that `transfer` makes, on a fresh device. It returns what arrived.
void fail_each_call(const Failure& failure, const Columns& expected,
                    const std::function<Columns(gpu::GpuOps&)>& transfer) {
  SimulatedGpu healthy;
  ASSERT_TRUE(transfer(healthy.ops) == expected);
  for (size_t n_successes = 0; n_successes < healthy.driver->n_calls(failure.call); ++n_successes) {
    SCOPED_TRACE(n_successes);
    SimulatedGpu gpu;
    gpu.driver->fail_after(failure.call, n_successes);
    try {
      transfer(gpu.ops);
      FAIL() << "the failure was lost";
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), failure.code);
    }
    ASSERT_TRUE(transfer(gpu.ops) == expected);
    ASSERT_EQ(gpu.ops.pool().stats().live_bytes, healthy.ops.pool().stats().live_bytes);
  }
}

TEST_P(FailingDevice, AFailureAmongLooseColumnsSparesTheNextImport) {
  const Columns columns = Random().columns(9, 8);
  std::vector<const uint32_t*> pointers;
  for (const Column& column : columns) pointers.push_back(column.data());
  fail_each_call(GetParam(), columns, [&](gpu::GpuOps& ops) {
    ops.limit_scratch(3 << 10);  // Five chunks, so that the ring comes round.
    Matrix out(ops.pool(), columns.size(), 8);
    EXPECT_TRUE(ops.import_loose(pointers, out.view(), [](uint32_t, uint32_t) {}));
    return download(ops, out.view());
  });
}

TEST_P(FailingDevice, AFailureInARelaySparesTheNextCopy) {
  const Columns columns = Random().columns(1, 9);
  fail_each_call(GetParam(), columns, [&](gpu::GpuOps& ops) {
    const Matrix from = upload(ops, columns);
    Matrix to(ops.pool(), 1, 9);
    ops.wait();
    const RegionCopy copy{{from.view().data, 512, {1, 1}, {0, 0}},
                          {to.view().data, 512, {1, 1}, {0, 0}}};
    gpu::Relay(ops.driver(), 400).copy(ops.driver(), {&copy, 1}, gpu::Relay::Waiter::kStream);
    return download(ops, to.view());
  });
}

}  // namespace
}  // namespace gyre::test
