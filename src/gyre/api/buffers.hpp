#pragma once

// Memory for a caller's own traces: pinned on the host, or on a device.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gyre/air/traces/trace_view.hpp"
#include "gyre/api/device.hpp"

namespace gyre {
namespace detail {
struct BufferState;
struct CopyState;
}  // namespace detail

// Uninitialised host memory that every GPU reads at the full speed of its link. It is outside the
// budget, and for the CPU it is ordinary memory. Any thread may allocate or release it.
GYRE_API std::shared_ptr<uint32_t[]> allocate_pinned(const Device& device, size_t n_words);

// Words in a device's pool, or in that of its first rank. They count towards its budget.
class GYRE_API DeviceBuffer : public detail::Handle<detail::BufferState> {
 public:
  // Uninitialised. Both wait for the device, so the caller's own streams may use the memory.
  DeviceBuffer(const Device& device, size_t n_words);
  DeviceBuffer(const Device& device, std::span<const uint32_t> words);

  uint32_t* data() const;
  size_t size() const;
  Memory memory() const;

  std::vector<uint32_t> download() const;
};

// A copy that may still be running. It keeps both buffers alive.
class GYRE_API PendingCopy : public detail::Handle<detail::CopyState> {
 public:
  using Handle::Handle;

  bool is_done() const;
  void wait() const;
};

// Between buffers of one size on any two devices, which both count as used by the calling thread.
// Gyre's later work on either waits for the copy. One to or from the CPU is done on return.
GYRE_API PendingCopy copy_async(const DeviceBuffer& from, const DeviceBuffer& to);
GYRE_API void copy(const DeviceBuffer& from, const DeviceBuffer& to);

}  // namespace gyre
