#include <array>
#include <limits>
#include <vector>

#include "gyre/gpu/cuda.hpp"
#include "gyre/gpu/cuda_api.hpp"

namespace gyre::gpu {
namespace {

constexpr int kLeastArchitecture = 80;

SharedLibrary load_driver_library() {
  const SharedLibrary library("libcuda.so.1");
  if (!library.is_loaded()) fail(ErrorCode::kDevice, "no NVIDIA driver is installed");
  int version = 0;
  library.find<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    fail(ErrorCode::kDevice, "the NVIDIA driver supports CUDA {}.{}, and this build needs {}.0",
         version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
  }
  return library;
}

CUdeviceptr device_pointer(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }
CUevent cuda_event(Driver::Event event) { return reinterpret_cast<CUevent>(event); }

class CudaDriver final : public Driver {
 public:
  CudaDriver() : api_{load_driver_library()} {}

  // Not the constructor's work, so that the destructor undoes a start that fails midway.
  void start(int ordinal) {
    describe_device(ordinal);
    check(api_.cuDevicePrimaryCtxRetain(&context_, device_), "start the GPU");
    for (CUstream& stream : streams_) {
      call("create a stream", api_.cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    }
    CUmemPoolProps pool{};
    pool.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    pool.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    pool.location.id = ordinal;
    call("create a memory pool", api_.cuMemPoolCreate, &pool_, &pool);
    cuuint64_t kept_bytes = std::numeric_limits<cuuint64_t>::max();
    call("set up the memory pool", api_.cuMemPoolSetAttribute, pool_,
         CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
    for (const EmbeddedFile& image : embedded_kernel_images()) load_module(image.contents.data());
  }

  // Errors here can only repeat one that was already thrown.
  ~CudaDriver() override {
    if (context_ == nullptr) return;
    for (CUstream stream : streams_) {
      if (stream == nullptr) continue;
      attempt(api_.cuStreamSynchronize, stream);
      attempt(api_.cuStreamDestroy, stream);
    }
    for (CUmodule module : modules_) attempt(api_.cuModuleUnload, module);
    if (pool_ != nullptr) attempt(api_.cuMemPoolDestroy, pool_);
    api_.cuDevicePrimaryCtxRelease(device_);
  }

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(size_t bytes) override {
    CUdeviceptr memory = 0;
    const CUresult result =
        attempt(api_.cuMemAllocFromPoolAsync, &memory, bytes, pool_, cuda_stream(Stream::kCompute));
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      size_t free_bytes = 0;
      size_t total_bytes = 0;
      attempt(api_.cuMemGetInfo, &free_bytes, &total_bytes);
      fail(ErrorCode::kOutOfMemory, "out of GPU memory: wanted {} bytes, with {} free of {}", bytes,
           free_bytes, total_bytes);
    }
    check(result, "allocate memory");
    return reinterpret_cast<void*>(memory);  // NOLINT(performance-no-int-to-ptr)
  }

  void release(void* memory) noexcept override {
    attempt(api_.cuMemFreeAsync, device_pointer(memory), cuda_stream(Stream::kCompute));
  }

  void trim() override {
    synchronize(Stream::kCompute);
    call("trim the memory pool", api_.cuMemPoolTrimTo, pool_, 0);
  }

  bool is_device_memory(const void* address) override {
    unsigned type = 0;
    int ordinal = -1;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    std::array<void*, 2> values{&type, &ordinal};
    call("look up a pointer", api_.cuPointerGetAttributes, 2U, attributes.data(), values.data(),
         device_pointer(address));
    return type == CU_MEMORYTYPE_DEVICE && ordinal == properties_.ordinal;
  }

  void* allocate_pinned(size_t bytes) override {
    void* memory = nullptr;
    call("pin host memory", api_.cuMemAllocHost, &memory, bytes);
    return memory;
  }

  void release_pinned(void* memory) noexcept override {
    for (CUstream stream : streams_) attempt(api_.cuStreamSynchronize, stream);
    attempt(api_.cuMemFreeHost, memory);
  }

  void copy(void* to, const void* from, size_t bytes, Stream stream) override {
    call("copy memory", api_.cuMemcpyAsync, device_pointer(to), device_pointer(from), bytes,
         cuda_stream(stream));
  }

  Function builtin_function(const char* name, uint32_t shared_bytes) override {
    const std::string_view wanted(name);
    for (size_t i = 0; i < embedded_kernel_images().size(); ++i) {
      // Asking a module for a kernel that it lacks would count as an error under CUDA's tools.
      const std::string_view module = embedded_kernel_images()[i].name;
      if (!wanted.starts_with(fmt::format("gyre_{}_", module))) continue;
      CUfunction function = function_in(modules_[i], name);
      call("reserve shared memory", api_.cuFuncSetAttribute, function,
           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(shared_bytes));
      return reinterpret_cast<Function>(function);
    }
    fail(ErrorCode::kInternal, "the kernel {} is in no module", name);
  }

  Function load_function(const std::string& image, const char* name) override {
    return reinterpret_cast<Function>(function_in(load_module(image.data()), name));
  }

  void launch(const Launch& launch) override {
    void* args = const_cast<void*>(launch.args);
    call("launch a kernel", api_.cuLaunchKernel, reinterpret_cast<CUfunction>(launch.function),
         launch.n_blocks, 1U, 1U, launch.n_threads, 1U, 1U, launch.shared_bytes,
         cuda_stream(Stream::kCompute), &args, nullptr);
  }

  Event create_event() override {
    CUevent event = nullptr;
    call("create an event", api_.cuEventCreate, &event, CU_EVENT_DEFAULT);
    return reinterpret_cast<Event>(event);
  }

  void destroy_event(Event event) noexcept override {
    attempt(api_.cuEventDestroy, cuda_event(event));
  }

  void record(Event event, Stream stream) override {
    call("record an event", api_.cuEventRecord, cuda_event(event), cuda_stream(stream));
  }

  void wait_on_stream(Event event, Stream stream) override {
    call("order two streams", api_.cuStreamWaitEvent, cuda_stream(stream), cuda_event(event), 0U);
  }

  void wait_on_host(Event event) override {
    call("finish its work", api_.cuEventSynchronize, cuda_event(event));
  }

  double milliseconds_between(Event start, Event end) override {
    float milliseconds = 0;
    call("read its clock", api_.cuEventElapsedTime, &milliseconds, cuda_event(start),
         cuda_event(end));
    return milliseconds;
  }

  void synchronize(Stream stream) override {
    call("finish its work", api_.cuStreamSynchronize, cuda_stream(stream));
  }

 private:
  CUstream cuda_stream(Stream stream) const { return streams_[static_cast<size_t>(stream)]; }

  void check(CUresult result, const char* action) const {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    api_.cuGetErrorString(result, &text);
    fail(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorCode::kOutOfMemory : ErrorCode::kDevice,
         "CUDA could not {}: {} (error {})", action, text == nullptr ? "unknown error" : text,
         static_cast<int>(result));
  }

  // The context is current only during a call, so any thread may make it and the caller's own
  // choice of device is left alone.
  template <class Entry, class... Args>
  CUresult attempt(Entry entry, Args... args) const noexcept {
    if (const CUresult pushed = api_.cuCtxPushCurrent(context_); pushed != CUDA_SUCCESS)
      return pushed;
    const CUresult result = entry(args...);
    CUcontext popped = nullptr;
    api_.cuCtxPopCurrent(&popped);
    return result;
  }

  template <class Entry, class... Args>
  void call(const char* action, Entry entry, Args... args) const {
    check(attempt(entry, args...), action);
  }

  void describe_device(int ordinal) {
    check(api_.cuInit(0), "start");
    int count = 0;
    check(api_.cuDeviceGetCount(&count), "count the GPUs");
    if (ordinal >= count)
      fail(ErrorCode::kDevice, "there is no GPU {}: {} are visible", ordinal, count);
    check(api_.cuDeviceGet(&device_, ordinal), "find the GPU");
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      check(api_.cuDeviceGetAttribute(&value, which, device_), "describe the GPU");
      return value;
    };
    std::array<char, 256> name{};
    check(api_.cuDeviceGetName(name.data(), name.size(), device_), "name the GPU");
    properties_ = {ordinal, name.data(),
                   10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
    properties_.n_multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    check(api_.cuDeviceTotalMem(&properties_.total_bytes, device_), "size the GPU");
    if (properties_.architecture < kLeastArchitecture) {
      fail(ErrorCode::kDevice, "the {} is sm_{}, and Gyre needs sm_{} or later", properties_.name,
           properties_.architecture, kLeastArchitecture);
    }
  }

  CUmodule load_module(const void* image) {
    CUmodule module = nullptr;
    const CUresult result = attempt(api_.cuModuleLoadData, &module, image);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
      fail(ErrorCode::kDevice, "the {} is sm_{}, and this build has code for {}", properties_.name,
           properties_.architecture, GYRE_CUDA_ARCHITECTURES);
    }
    check(result, "load kernels");
    return modules_.emplace_back(module);
  }

  CUfunction function_in(CUmodule module, const char* name) const {
    CUfunction function = nullptr;
    call("load a kernel", api_.cuModuleGetFunction, &function, module, name);
    return function;
  }

  CudaApi api_;
  DeviceProperties properties_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  std::array<CUstream, 2> streams_{};
  CUmemoryPool pool_ = nullptr;
  std::vector<CUmodule> modules_;  // The embedded ones first.
};

}  // namespace

std::unique_ptr<Driver> open_cuda_driver(int ordinal) {
  auto driver = std::make_unique<CudaDriver>();
  driver->start(ordinal);
  return driver;
}

}  // namespace gyre::gpu
