// The rules of the C interface, on the shared library. This program is linked with a mock driver.

#include <functional>
#include <thread>

#include "tests/boundary/allocator.hpp"
#include "tests/support/c_calls.hpp"

namespace gyre::capi {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct EntryPoint {
  std::string name;
  std::function<gyre_status()> call_with_zeros;  // Empty unless it returns a status.
  std::function<void()> free_null;               // Empty unless it returns nothing.
};

template <class Result, class... Args>
EntryPoint entry_point(const char* name, Result (*function)(Args...)) {
  const auto call = [function] { return function(Args{}...); };
  if constexpr (std::is_same_v<Result, gyre_status>) return {name, call, {}};
  if constexpr (std::is_void_v<Result>) return {name, {}, call};
  return {name};
}

// The build lists every function of the public headers.
std::vector<EntryPoint> entry_points() {
#define GYRE_ENTRY_POINT(name) entry_point(#name, name),
  return {
#include "entry_points.inc"
  };
}

TEST(EveryEntryPoint, ReturnsAStatusOrFreesOrCannotFail) {
  ASSERT_GT(entry_points().size(), 60);
  for (const EntryPoint& entry : entry_points()) {
    if (entry.free_null) {
      EXPECT_THAT(entry.name, testing::EndsWith("_free"));
      entry.free_null();
    } else if (!entry.call_with_zeros) {
      EXPECT_THAT(entry.name, testing::AnyOf("gyre_last_error", "gyre_version"));
    }
  }
}

TEST(EveryEntryPoint, RefusesNullArguments) {
  for (const EntryPoint& entry : entry_points()) {
    if (!entry.call_with_zeros) continue;
    const char* reason = entry.name == "gyre_require_abi" ? "needs Gyre's C ABI 0.0" : "null";
    EXPECT_THAT(entry.call_with_zeros(), FailsWith(GYRE_INVALID_INPUT, reason)) << entry.name;
  }
}

// Each allocates at least the message of its refusal.
TEST(EveryEntryPoint, StopsEveryKindOfException) {
  struct Fault {
    void (*raise)();
    gyre_status status;
    const char* message;
  };
  struct Foreign {};
  const Fault faults[] = {
      {[] { throw std::bad_alloc(); }, GYRE_OUT_OF_MEMORY, "out of host memory"},
      {[] { throw std::logic_error("on purpose"); }, GYRE_INTERNAL, "on purpose"},
      // NOLINTNEXTLINE(bugprone-std-exception-baseclass)
      {[] { throw Foreign{}; }, GYRE_INTERNAL, "unknown type"}};
  for (const EntryPoint& entry : entry_points()) {
    if (!entry.call_with_zeros) continue;
    for (const Fault& fault : faults) {
      test::allocation_fault = {fault.raise};
      const gyre_status status = entry.call_with_zeros();
      test::allocation_fault = {};
      EXPECT_THAT(status, FailsWith(fault.status, fault.message)) << entry.name;
    }
  }
}

// Of this thread, in turn, until the call ends before the one that would fail.
void fail_each_allocation(const std::function<gyre_status()>& call) {
  for (size_t n_spared = 0;; ++n_spared) {
    test::allocation_fault = {[] { throw std::bad_alloc(); }, n_spared};
    const gyre_status status = call();
    if (std::exchange(test::allocation_fault, {}).raise != nullptr) {
      ASSERT_EQ(status, GYRE_OK);
      ASSERT_GT(n_spared, 10);
      return;
    }
    // A sort does without its buffer.
    ASSERT_THAT(status, testing::AnyOf(GYRE_OUT_OF_MEMORY, GYRE_OK)) << n_spared;
  }
}

TEST(Boundary, TheProcessOutlivesAFailureOfEachHostAllocation) {
  for (const char* protocol : {"circle", "swirl"}) {
    StoredCase stored_case("cpu", protocol);
    const std::string expected = stored_case.proof_bytes();
    const std::string folder = stored("traces");
    fail_each_allocation([&] {
      return gyre_traces_load(stored_case.air, folder.c_str(), stored_case.traces.out());
    });
    fail_each_allocation(
        [&] { return gyre_check(stored_case.air, stored_case.traces, stored_case.key, nullptr); });
    fail_each_allocation([&] { return stored_case.try_to_prove(); });
    EXPECT_TRUE(stored_case.proof_bytes() == expected);
  }
}

TEST(Boundary, AProverOutlivesAnExceptionInEachStage) {
  for (const char* protocol : {"circle", "swirl"}) {
    StoredCase stored_case("cpu", protocol);
    const std::string expected = stored_case.proof_bytes();
    int n_stages_left = 0;
    stored_case.options.progress = {[](void* left, const char*) {
                                      if ((*static_cast<int*>(left))-- == 0) throw std::bad_alloc();
                                      return true;
                                    },
                                    &n_stages_left};
    int n_failures = 0;
    for (; stored_case.try_to_prove() == GYRE_OUT_OF_MEMORY; n_stages_left = ++n_failures) {
    }
    EXPECT_GT(n_failures, 3);
    stored_case.options.progress = {};
    EXPECT_TRUE(stored_case.proof_bytes() == expected);
  }
}

TEST(Boundary, RanksShareAProofAndAFailedAllocation) {
  StoredCase stored_case("cpu", "circle");
  const std::string expected = stored_case.proof_bytes();
  const gyre_device_options options{.struct_size = sizeof options, .n_ranks = 2};
  ok(gyre_device_open("cpu", &options, stored_case.device.out()));
  ok(gyre_prover_new(stored_case.device, stored_case.air, stored_case.prover.out()));
  EXPECT_TRUE(stored_case.proof_bytes() == expected);
  fail_each_allocation([&] { return stored_case.try_to_prove(); });
  OwnedProof proof;
  Owned<gyre_report, gyre_report_free> report;
  ok(gyre_prove(stored_case.prover, stored_case.traces, &stored_case.options, proof.out(),
                report.out()));
  EXPECT_EQ(report->n_ranks, 2);
  EXPECT_TRUE(bytes_from(gyre_proof_bytes, proof) == expected);
}

TEST(Boundary, AnOldDriverIsAnErrorWithBothVersions) {
  if (!GYRE_HAS_CUDA) GTEST_SKIP() << "this build loads no driver";
  OwnedDevice device;
  EXPECT_EQ(gyre_device_open("gpu", nullptr, device.out()), GYRE_DEVICE_FAILED);
  const auto names_both = AllOf(HasSubstr("CUDA 11.4"), testing::ContainsRegex("needs 1[2-9]\\.0"));
  EXPECT_THAT(gyre_last_error()->message, names_both);

  ok(gyre_device_open("auto", nullptr, device.out()));
  const gyre_device_info* info = nullptr;
  ok(gyre_device_describe(device, &info));
  EXPECT_STREQ(info->name, "cpu");
  ASSERT_EQ(info->n_notes, 1);
  EXPECT_THAT(info->notes[0], names_both);
}

TEST(Boundary, ADriverThatFailsIsNotTakenForAnOldOne) {
  if (!GYRE_HAS_CUDA) GTEST_SKIP() << "this build loads no driver";
  OwnedDevice device;
  for (const auto& [error, reason] : {std::pair{"34", "a toolkit's stub"}, {"999", "error 999"}}) {
    setenv("MOCK_CUDA_ERROR", error, 1);
    EXPECT_THAT(gyre_device_open("gpu", nullptr, device.out()),
                FailsWith(GYRE_DEVICE_FAILED, reason));
  }
  unsetenv("MOCK_CUDA_ERROR");
}

TEST(Boundary, AGpuThatTheBuildHasNoCodeForIsAnErrorWithBothArchitectures) {
  if (!GYRE_HAS_CUDA) GTEST_SKIP() << "this build loads no driver";
  OwnedDevice device;
  for (const auto& [architecture, reason] :
       {std::pair{"89", "Mock GPU is sm_89, and this build has code for [0-9]+"},
        {"75", "Mock GPU is sm_75, and Gyre needs sm_80 or later"}}) {
    setenv("MOCK_CUDA_ARCHITECTURE", architecture, 1);
    EXPECT_EQ(gyre_device_open("gpu", nullptr, device.out()), GYRE_DEVICE_FAILED);
    EXPECT_THAT(gyre_last_error()->message, testing::ContainsRegex(reason));
  }
  unsetenv("MOCK_CUDA_ARCHITECTURE");
}

TEST(Boundary, AFailureClearsItsResult) {
  int unrelated = 0;
  auto* air = reinterpret_cast<gyre_air*>(&unrelated);
  EXPECT_THAT(gyre_air_parse("{", nullptr, &air), FailsWith(GYRE_INVALID_INPUT, ""));
  EXPECT_EQ(air, nullptr);
}

TEST(Boundary, EachThreadHasItsOwnError) {
  EXPECT_EQ(gyre_traces_new(nullptr), GYRE_INVALID_INPUT);
  std::thread([] {
    EXPECT_STREQ(gyre_last_error()->message, "");
    EXPECT_EQ(gyre_require_abi(GYRE_ABI_MAJOR, GYRE_ABI_MINOR + 1), GYRE_INVALID_INPUT);
  }).join();
  EXPECT_EQ(gyre_require_abi(GYRE_ABI_MAJOR, GYRE_ABI_MINOR), GYRE_OK);
  EXPECT_STREQ(gyre_last_error()->message, "`traces` is null");
}

TEST(Boundary, StructsOfOlderAndNewerCallersAreRead) {
  struct {
    gyre_device_options known{.struct_size = sizeof known, .compilation = 9};
    uint64_t future = 0;
  } options;
  OwnedDevice device;
  const auto open = [&] { return gyre_device_open("cpu", &options.known, device.out()); };
  EXPECT_THAT(open(), FailsWith(GYRE_INVALID_INPUT, "`compilation` is 9"));
  options.known.struct_size = offsetof(gyre_device_options, n_ranks);
  EXPECT_EQ(open(), GYRE_OK);
  options.known = {.struct_size = sizeof options};
  EXPECT_EQ(open(), GYRE_OK);
  options.future = 1;
  EXPECT_THAT(open(), FailsWith(GYRE_INVALID_INPUT, "newer than this library"));
  for (const size_t size : {size_t{0}, size_t{12}, ~size_t{7}}) {
    options.known.struct_size = size;
    EXPECT_THAT(open(), FailsWith(GYRE_INVALID_INPUT, "struct_size"));
  }
}

TEST(Boundary, StructsOfOlderAndNewerCallersAreWritten) {
  const StoredCase stored_case("cpu", "circle");
  ok(stored_case.try_to_prove());
  ok(gyre_device_trim_memory(stored_case.device));
  struct {
    gyre_memory_stats known{offsetof(gyre_memory_stats, n_allocations), 0, 0, 0};
    uint64_t future = 7;
  } stats;
  ok(gyre_device_memory_stats(stored_case.device, &stats.known));
  EXPECT_GT(stats.known.peak_bytes, 0);
  EXPECT_EQ(stats.known.n_allocations, 0);
  EXPECT_EQ(stats.future, 7);
  stats.known.struct_size = sizeof stats;
  ok(gyre_device_memory_stats(stored_case.device, &stats.known));
  EXPECT_GT(stats.known.n_allocations, 0);
  EXPECT_EQ(stats.future, 0);
}

}  // namespace
}  // namespace gyre::capi
