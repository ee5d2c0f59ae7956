#include "gyre/api/buffers.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/runtime/devices/peers.hpp"
#include "gyre/runtime/ranks.hpp"

namespace gyre {
namespace {

// Null for the CPU.
gpu::GpuOps* gpu_of(const Device& device) { return runtime::as_gpu(state_of(device).ops()); }

size_t allowed_size(size_t n_words) {
  if (n_words > size_t{1} << 46) fail_input("{} words are more than any memory holds", n_words);
  return n_words;
}

// One end is in ordinary host memory, which CUDA could only move through a staging area as well.
void copy_with_host(gpu::GpuOps& gpu, uint32_t* to, const uint32_t* from, size_t n_words,
                    Memory source) {
  constexpr size_t kChunkWords = size_t{1} << 21;
  gpu::Driver& driver = gpu.driver();
  const Buffer<uint32_t> chunk(gpu.spill_pool(), std::min(n_words, kChunkWords));
  gpu.wait();
  for (size_t done = 0; done < n_words; done += kChunkWords) {
    const size_t count = std::min(kChunkWords, n_words - done);
    const bool uploads = source == Memory::kHost;
    if (uploads) std::copy_n(from + done, count, chunk.data());
    driver.copy(uploads ? to + done : chunk.data(), uploads ? chunk.data() : from + done, 4 * count,
                gpu::Driver::Stream::kCompute);
    gpu.wait();
    if (!uploads) std::copy_n(chunk.data(), count, to + done);
  }
}

// `gpu` is null if both ends are on the host.
void copy_now(gpu::GpuOps* gpu, uint32_t* to, const uint32_t* from, size_t n_words, Memory source) {
  if (gpu != nullptr) return copy_with_host(*gpu, to, from, n_words, source);
  std::copy_n(from, n_words, to);
}

}  // namespace

struct detail::BufferState {
  Device device;  // First, so that it outlives the memory.
  Buffer<uint32_t> words;
};

struct detail::CopyState {
  DeviceBuffer from;
  DeviceBuffer to;
  std::optional<gpu::OwnedEvent> done;

  gpu::Driver& driver() const { return gpu_of(state_of(to).device)->driver(); }
};

std::shared_ptr<uint32_t[]> allocate_pinned(const Device& device, size_t n_words) {
  const size_t size = std::max<size_t>(allowed_size(n_words), 1);
  gpu::GpuOps* gpu = gpu_of(device);
  if (gpu != nullptr) {
    return {static_cast<uint32_t*>(gpu->driver().allocate_pinned(4 * size)),
            [device](uint32_t* words) { gpu_of(device)->driver().release_pinned(words); }};
  }
  std::shared_ptr<uint32_t[]> words(new (std::nothrow) uint32_t[size]);
  if (!words) fail(ErrorCode::kOutOfMemory, "out of host memory: wanted {} bytes", 4 * size);
  return words;
}

DeviceBuffer::DeviceBuffer(const Device& device, size_t n_words)
    : Handle(std::make_shared<detail::BufferState>(
          detail::BufferState{device, {state_of(device).ops().pool(), allowed_size(n_words)}})) {
  state_of(device).ops().wait();
}

DeviceBuffer::DeviceBuffer(const Device& device, std::span<const uint32_t> words)
    : DeviceBuffer(device, words.size()) {
  copy_now(gpu_of(device), data(), words.data(), size(), Memory::kHost);
}

uint32_t* DeviceBuffer::data() const { return state_of(*this).words.data(); }
size_t DeviceBuffer::size() const { return state_of(*this).words.size(); }
Memory DeviceBuffer::memory() const { return state_of(state_of(*this).device).ops().memory_kind(); }

std::vector<uint32_t> DeviceBuffer::download() const {
  std::vector<uint32_t> words(size());
  copy_now(gpu_of(state_of(*this).device), words.data(), data(), size(), memory());
  return words;
}

bool PendingCopy::is_done() const {
  const detail::CopyState& copy = state_of(*this);
  return !copy.done || copy.driver().has_reached(copy.done->get());
}

void PendingCopy::wait() const {
  const detail::CopyState& copy = state_of(*this);
  if (copy.done) copy.driver().wait_on_host(copy.done->get());
}

PendingCopy copy_async(const DeviceBuffer& from, const DeviceBuffer& to) {
  if (from.size() != to.size()) {
    fail_input("a buffer of {} words cannot be copied to one of {}", from.size(), to.size());
  }
  auto copy = std::make_shared<detail::CopyState>(detail::CopyState{from, to, std::nullopt});
  if (from.data() == to.data()) return {copy};
  gpu::GpuOps* source = gpu_of(state_of(from).device);
  gpu::GpuOps* target = gpu_of(state_of(to).device);
  if (source == nullptr || target == nullptr) {
    copy_now(source != nullptr ? source : target, to.data(), from.data(), to.size(), from.memory());
    return {copy};
  }
  runtime::connect_peer(*target, *source, state_of(state_of(to).device).notes);
  target->copy_in_order(*source, from.data(), to.data(), to.size());
  target->driver().record(copy->done.emplace(target->driver()).get(),
                          gpu::Driver::Stream::kCompute);
  return {copy};
}

void copy(const DeviceBuffer& from, const DeviceBuffer& to) { copy_async(from, to).wait(); }

}  // namespace gyre
