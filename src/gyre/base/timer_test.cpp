#include "gyre/base/timer.hpp"

#include <gmock/gmock.h>

#define NVTX_NO_IMPL  // Only the types: the library under test holds NVTX's state.
#include <nvtx3/nvToolsExt.h>

namespace gyre {
namespace {

std::vector<std::string> calls;

nvtxRangeId_t on_start(const char* name) {
  calls.push_back(std::string("start ") + name);
  return calls.size();
}

void on_end(nvtxRangeId_t id) { calls.push_back("end " + std::to_string(id)); }

// What a profiler does when NVTX is first used.
int attach_profiler(NvtxGetExportTableFunc_t exports) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(exports(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangeStartA] = reinterpret_cast<NvtxFunctionPointer>(on_start);
  *table[NVTX_CBID_CORE_RangeEnd] = reinterpret_cast<NvtxFunctionPointer>(on_end);
  return 1;
}

TEST(ProfilerRange, TellsAProfilerItsNameAndItsEnd) {
  {
    const ProfilerRange outer("fri");
    const ProfilerRange inner("grinding");
  }
  EXPECT_THAT(calls, testing::ElementsAre("start fri", "start grinding", "end 2", "end 1"));
}

}  // namespace
}  // namespace gyre

// NVTX looks for this name, to find a profiler that is linked in.
extern "C" {
// NOLINTNEXTLINE(readability-identifier-naming)
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = gyre::attach_profiler;
}
