#include <nvrtc.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <vector>
#include "gyre/base/fail.hpp"
#include "gyre/base/shared_library.hpp"
#include "gyre/gpu/driver/platform.hpp"
#include "gyre/gpu/jit/compiler.hpp"

namespace gyre::gpu {
namespace {

// The state of ExitHold. None of it has a destructor, so threads may use it to the very end.
std::atomic<int> n_holds = 0;
std::atomic<bool> is_exiting = false;
std::atomic<pid_t> holding_process = 0;

void let_go() {
  --n_holds;
  n_holds.notify_all();
}

struct ExitWaiter {
  ~ExitWaiter() {
    // Another thread's end is not the process's.
    if (gettid() != getpid()) return;
    is_exiting = true;
    // A forked child has the count, but not the threads that would lower it.
    if (holding_process != getpid()) return;
    for (int count = n_holds; count != 0; count = n_holds) n_holds.wait(count);
  }
};

// A handler for `atexit` would run after the destructors of what NVRTC makes during a compilation.
// The exiting thread's own objects go before them all.
[[gnu::constructor]] void wait_when_this_thread_exits() {
  [[maybe_unused]] thread_local const ExitWaiter kWaiter;
}

// While one lives on any thread, the main thread's `exit` waits before it destroys static objects.
// NVRTC has such objects, and a compilation that outlives them crashes the process.
class ExitHold : public Immovable {
 public:
  ExitHold() {
    holding_process = getpid();
    ++n_holds;
    if (!is_exiting) return;
    let_go();
    fail(ErrorCode::kCancelled, "the process is exiting");
  }
  ~ExitHold() { let_go(); }
};

struct NvrtcApi {
  SharedLibrary library;

  GYRE_IMPORT(nvrtcCompileProgram);
  GYRE_IMPORT(nvrtcCreateProgram);
  GYRE_IMPORT(nvrtcDestroyProgram);
  GYRE_IMPORT(nvrtcGetCUBIN);
  GYRE_IMPORT(nvrtcGetCUBINSize);
  GYRE_IMPORT(nvrtcGetErrorString);
  GYRE_IMPORT(nvrtcGetNumSupportedArchs);
  GYRE_IMPORT(nvrtcGetProgramLog);
  GYRE_IMPORT(nvrtcGetProgramLogSize);
  GYRE_IMPORT(nvrtcGetSupportedArchs);
  GYRE_IMPORT(nvrtcVersion);
};

SharedLibrary load_nvrtc_library() {
  if (SharedLibrary library(GYRE_NVRTC_NAME); library.is_loaded()) return library;
  std::vector<std::filesystem::path> folders{toolkit_library_folder()};
  if (const char* home = secure_getenv("CUDA_HOME")) {
    for (const char* name : {"lib64", "lib"}) folders.push_back(std::filesystem::path(home) / name);
  }
  folders.emplace_back("/usr/local/cuda/lib64");
  for (const std::filesystem::path& folder : folders) {
    if (!folder.is_absolute()) continue;
    if (SharedLibrary library((folder / GYRE_NVRTC_NAME).c_str()); library.is_loaded()) {
      return library;
    }
  }
  fail(ErrorCode::kDevice, "{} was not found; set CUDA_HOME to a toolkit that has it",
       GYRE_NVRTC_NAME);
}

class Nvrtc final : public Compiler {
 public:
  explicit Nvrtc(int architecture)
      : api_{load_nvrtc_library()}, target_(fmt::format("--gpu-architecture=sm_{}", architecture)) {
    int count = 0;
    check(api_.nvrtcGetNumSupportedArchs(&count));
    std::vector<int> supported(count);
    check(api_.nvrtcGetSupportedArchs(supported.data()));
    if (std::ranges::find(supported, architecture) == supported.end()) {
      fail(ErrorCode::kDevice, "NVRTC {} does not know sm_{}", version(), architecture);
    }
  }

  std::string identity() const override {
    std::string text = fmt::format("NVRTC {} {} {}\n", version(), target_, kStandard);
    for (const EmbeddedFile& header : embedded_kernel_headers()) text += header.contents;
    return text;
  }

  std::string compile(const std::string& source) const override {
    const ExitHold hold;
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const EmbeddedFile& header : embedded_kernel_headers()) {
      names.push_back(header.name);
      texts.push_back(header.contents.data());
    }
    nvrtcProgram handle = nullptr;
    check(api_.nvrtcCreateProgram(&handle, source.c_str(), "piece.cu",
                                  static_cast<int>(names.size()), texts.data(), names.data()));
    const std::unique_ptr<nvrtcProgram, decltype(api_.nvrtcDestroyProgram)> owner(
        &handle, api_.nvrtcDestroyProgram);

    // By default it lifts the whole process's limit on stacks meanwhile. That does nothing for a
    // background thread, and programs that the caller starts would inherit it.
    const char* const options[] = {target_.c_str(), kStandard, "--modify-stack-limit=false"};
    const nvrtcResult result = api_.nvrtcCompileProgram(handle, std::size(options), options);
    if (result != NVRTC_SUCCESS) {
      // The log may be empty where the source is not at fault.
      fail(ErrorCode::kDevice, "NVRTC could not compile the constraints: {}: {}",
           api_.nvrtcGetErrorString(result),
           fetch(handle, api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog).c_str());
    }
    return fetch(handle, api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN);
  }

 private:
  static constexpr const char* kStandard = "--std=c++20";

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) {
      fail(ErrorCode::kDevice, "NVRTC failed: {}", api_.nvrtcGetErrorString(result));
    }
  }

  std::string version() const {
    int major = 0;
    int minor = 0;
    check(api_.nvrtcVersion(&major, &minor));
    return fmt::format("{}.{}", major, minor);
  }

  template <class GetSize, class GetBytes>
  std::string fetch(nvrtcProgram program, GetSize get_size, GetBytes get_bytes) const {
    size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get_bytes(program, bytes.data()));
    return bytes;
  }

  NvrtcApi api_;
  std::string target_;
};

}  // namespace

std::unique_ptr<Compiler> open_nvrtc(int architecture) {
  return std::make_unique<Nvrtc>(architecture);
}

}  // namespace gyre::gpu
