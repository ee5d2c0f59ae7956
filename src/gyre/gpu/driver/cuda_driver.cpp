#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <vector>

#include "gyre/base/timer.hpp"
#include "gyre/gpu/driver/cuda_api.hpp"
#include "gyre/gpu/driver/cuda_memory.hpp"
#include "gyre/gpu/driver/platform.hpp"

namespace gyre::gpu {
namespace {

constexpr int kLeastArchitecture = 80;

CUdeviceptr device_pointer(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }
CUevent cuda_event(Driver::Event event) { return reinterpret_cast<CUevent>(event); }

class CudaDriver final : public Driver {
 public:
  // Not the constructor's work, so that the destructor undoes a start that fails midway.
  void start(int ordinal) {
    describe_device(ordinal);
    api_.check(api_.cuDevicePrimaryCtxRetain(&context_.handle, device_), "start the GPU");
    for (CUstream& stream : streams_) {
      context_.call("create a stream", api_.cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    }
    CUstream compute = cuda_stream(Stream::kCompute);
    memory_ = properties_.uses_memory_pool ? make_pooled_memory(context_, compute, ordinal)
                                           : make_plain_memory(context_, compute);
    for (const EmbeddedFile& image : embedded_kernel_images()) load_module(image.contents.data());
  }

  // Errors here can only repeat one that was already thrown.
  ~CudaDriver() override {
    if (context_.handle == nullptr) return;
    for (CUstream stream : streams_) {
      if (stream == nullptr) continue;
      context_.attempt(api_.cuStreamSynchronize, stream);
      context_.attempt(api_.cuStreamDestroy, stream);
    }
    for (CUmodule module : modules_) context_.attempt(api_.cuModuleUnload, module);
    memory_.reset();
    api_.cuDevicePrimaryCtxRelease(device_);
  }

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(size_t bytes) override {
    CUdeviceptr memory = 0;
    const CUresult result = memory_->allocate(memory, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      size_t free_bytes = 0;
      size_t total_bytes = 0;
      context_.attempt(api_.cuMemGetInfo, &free_bytes, &total_bytes);
      fail(ErrorCode::kOutOfMemory, "out of GPU memory: wanted {} bytes, with {} free of {}", bytes,
           free_bytes, total_bytes);
    }
    api_.check(result, "allocate memory");
    return reinterpret_cast<void*>(memory);  // NOLINT(performance-no-int-to-ptr)
  }

  size_t available_bytes() override {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    context_.call("size the free memory", api_.cuMemGetInfo, &free_bytes, &total_bytes);
    return less_drivers_share(free_bytes + memory_->spare_bytes());
  }

  void release(void* memory) noexcept override { memory_->release(device_pointer(memory)); }

  void trim() override {
    synchronize(Stream::kCompute);
    memory_->trim();
  }

  bool is_device_memory(const void* address) override {
    const Pointer pointer = look_up(address);
    return pointer.type == CU_MEMORYTYPE_DEVICE && pointer.ordinal == properties_.ordinal;
  }

  bool reach(Driver& owner) override {
    const auto& peer = dynamic_cast<const CudaDriver&>(owner);
    if (peer.device_ == device_) return true;
    const std::scoped_lock lock(reached_mutex_);
    if (reached_.contains(peer.memory_)) return true;
    int is_possible = 0;
    api_.check(api_.cuDeviceCanAccessPeer(&is_possible, device_, peer.device_), "find its peers");
    if (is_possible == 0) return false;
    // This covers plain allocations, the caller's own too. Pools ignore it.
    const CUresult enabled = context_.attempt(api_.cuCtxEnablePeerAccess, peer.context_.handle, 0U);
    if (enabled == CUDA_ERROR_TOO_MANY_PEERS) return false;
    if (enabled != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) api_.check(enabled, "reach another GPU");
    peer.memory_->grant_access(properties_.ordinal);
    std::erase_if(reached_, [](const auto& memory) { return memory.expired(); });
    reached_.insert(peer.memory_);
    return true;
  }

  void* allocate_pinned(size_t bytes) override {
    void* memory = nullptr;
    context_.call("pin host memory", api_.cuMemHostAlloc, &memory, bytes,
                  unsigned{CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP});
    return memory;
  }

  void release_pinned(void* memory) noexcept override {
    for (CUstream stream : streams_) context_.attempt(api_.cuStreamSynchronize, stream);
    context_.attempt(api_.cuMemFreeHost, memory);
  }

  bool is_pinned_memory(const void* first, size_t bytes) override {
    const Pointer start = look_up(first);
    if (start.type != CU_MEMORYTYPE_HOST) return false;
    const Pointer end = look_up(static_cast<const std::byte*>(first) + bytes - 1);
    return end.type == CU_MEMORYTYPE_HOST && end.allocation == start.allocation;
  }

  void copy(void* to, const void* from, size_t bytes, Stream stream) override {
    context_.call("copy memory", api_.cuMemcpyAsync, device_pointer(to), device_pointer(from),
                  bytes, cuda_stream(stream));
  }

  void copy_runs(const RunCopy& runs, Stream stream) override {
    // A copy of its own costs nothing beside a run this long, and is sure to get the link's speed.
    constexpr size_t kLongRunBytes = size_t{1} << 20;
    const size_t pitch = std::max(runs.to_pitch, runs.from_pitch);
    if (runs.n_runs == 1 || pitch == runs.run_bytes) {
      return copy(runs.to, runs.from, runs.n_runs * runs.run_bytes, stream);
    }
    if ((runs.run_bytes >= kLongRunBytes && !runs.stays_whole) || pitch > most_pitch_bytes_) {
      for (size_t i = 0; i < runs.n_runs; ++i) {
        copy(static_cast<std::byte*>(runs.to) + i * runs.to_pitch,
             static_cast<const std::byte*>(runs.from) + i * runs.from_pitch, runs.run_bytes,
             stream);
      }
      return;
    }
    const CUDA_MEMCPY2D rectangle{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                  .srcDevice = device_pointer(runs.from),
                                  .srcPitch = runs.from_pitch,
                                  .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                  .dstDevice = device_pointer(runs.to),
                                  .dstPitch = runs.to_pitch,
                                  .WidthInBytes = runs.run_bytes,
                                  .Height = runs.n_runs};
    context_.call("copy memory", api_.cuMemcpy2DAsync, &rectangle, cuda_stream(stream));
  }

  Function builtin_function(const char* name, uint32_t shared_bytes) override {
    const std::string_view wanted(name);
    for (size_t i = 0; i < embedded_kernel_images().size(); ++i) {
      // Asking a module for a kernel that it lacks would count as an error under CUDA's tools.
      const std::string_view module = embedded_kernel_images()[i].name;
      if (!wanted.starts_with(fmt::format("gyre_{}_", module))) continue;
      CUfunction function = function_in(modules_[i], name);
      context_.call("reserve shared memory", api_.cuFuncSetAttribute, function,
                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    static_cast<int>(shared_bytes));
      return reinterpret_cast<Function>(function);
    }
    fail(ErrorCode::kInternal, "the kernel {} is in no module", name);
  }

  Function load_function(const std::string& image, const char* name) override {
    return reinterpret_cast<Function>(function_in(load_module(image.data()), name));
  }

  void launch(const Launch& launch) override {
    void* args = const_cast<void*>(launch.args);
    context_.call("launch a kernel", api_.cuLaunchKernel,
                  reinterpret_cast<CUfunction>(launch.function), launch.n_blocks, 1U, 1U,
                  launch.n_threads, 1U, 1U, launch.shared_bytes, cuda_stream(Stream::kCompute),
                  &args, nullptr);
  }

  void with_context(const std::function<void(void* stream)>& work) override {
    const CurrentContext current(api_, device_);
    work(cuda_stream(Stream::kCompute));
  }

  Event create_event() override {
    CUevent event = nullptr;
    context_.call("create an event", api_.cuEventCreate, &event, CU_EVENT_DEFAULT);
    return reinterpret_cast<Event>(event);
  }

  void destroy_event(Event event) noexcept override {
    context_.attempt(api_.cuEventDestroy, cuda_event(event));
  }

  void record(Event event, Stream stream) override {
    context_.call("record an event", api_.cuEventRecord, cuda_event(event), cuda_stream(stream));
  }

  void wait_on_stream(Event event, Stream stream) override {
    context_.call("order two streams", api_.cuStreamWaitEvent, cuda_stream(stream),
                  cuda_event(event), 0U);
  }

  void wait_on_host(Event event) override {
    context_.call("finish its work", api_.cuEventSynchronize, cuda_event(event));
  }

  bool has_reached(Event event) override {
    const CUresult result = context_.attempt(api_.cuEventQuery, cuda_event(event));
    if (result == CUDA_ERROR_NOT_READY) return false;
    api_.check(result, "finish its work");
    return true;
  }

  double milliseconds_between(Event start, Event end) override {
    float milliseconds = 0;
    context_.call("read its clock", api_.cuEventElapsedTime, &milliseconds, cuda_event(start),
                  cuda_event(end));
    return milliseconds;
  }

  void synchronize(Stream stream) override {
    context_.call("finish its work", api_.cuStreamSynchronize, cuda_stream(stream));
  }

  // The words come some microseconds before the stream is known to be idle, and a proof has
  // hundreds of such waits. A fault or a word that stays the same is left to the stream.
  void await(std::span<const uint32_t> words) override {
    constexpr double kMostMs = 0.2;
    const Timer timer;
    for (const uint32_t& word : words) {
      while (__atomic_load_n(&word, __ATOMIC_ACQUIRE) == kAwaitedWord) {
        if (timer.ms() > kMostMs) return synchronize(Stream::kCompute);
      }
    }
  }

 private:
  struct Pointer {
    unsigned type = 0;  // Zero for memory that CUDA does not know.
    int ordinal = -1;
    uint64_t allocation = 0;
  };

  CUstream cuda_stream(Stream stream) const { return streams_[static_cast<size_t>(stream)]; }

  Pointer look_up(const void* address) const {
    Pointer pointer;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                          CU_POINTER_ATTRIBUTE_BUFFER_ID};
    std::array<void*, 3> values{&pointer.type, &pointer.ordinal, &pointer.allocation};
    context_.call("look up a pointer", api_.cuPointerGetAttributes, 3U, attributes.data(),
                  values.data(), device_pointer(address));
    return pointer;
  }

  void describe_device(int ordinal) {
    device_ = api_.device(ordinal);
    properties_ = api_.properties(ordinal);
    most_pitch_bytes_ = api_.attribute(device_, CU_DEVICE_ATTRIBUTE_MAX_PITCH);
    if (properties_.architecture < kLeastArchitecture) {
      fail(ErrorCode::kDevice, "the {} is sm_{}, and Gyre needs sm_{} or later", properties_.name,
           properties_.architecture, kLeastArchitecture);
    }
  }

  CUmodule load_module(const void* image) {
    CUmodule module = nullptr;
    const CUresult result = context_.attempt(api_.cuModuleLoadData, &module, image);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
      fail(ErrorCode::kDevice, "the {} is sm_{}, and this build has code for {}", properties_.name,
           properties_.architecture, GYRE_CUDA_ARCHITECTURES);
    }
    api_.check(result, "load kernels");
    return modules_.emplace_back(module);
  }

  CUfunction function_in(CUmodule module, const char* name) const {
    CUfunction function = nullptr;
    context_.call("load a kernel", api_.cuModuleGetFunction, &function, module, name);
    return function;
  }

  CudaApi api_;
  DeviceProperties properties_;
  size_t most_pitch_bytes_ = 0;
  CUdevice device_ = 0;
  CudaContext context_{api_};
  std::array<CUstream, kStreams> streams_{};
  std::shared_ptr<CudaMemory> memory_;
  // The memory of other GPUs' drivers. Weak pointers never mistake a new one for one that is gone.
  std::set<std::weak_ptr<CudaMemory>, std::owner_less<>> reached_;
  std::mutex reached_mutex_;
  std::vector<CUmodule> modules_;  // The embedded ones first.
};

}  // namespace

std::unique_ptr<Driver> open_cuda_driver(int ordinal) {
  auto driver = std::make_unique<CudaDriver>();
  driver->start(ordinal);
  return driver;
}

}  // namespace gyre::gpu
