#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "gyre/gpu/driver.hpp"
#include "gyre/hal/memory_pool.hpp"
#include "gyre/kernels/descriptor.hpp"

namespace gyre::gpu {

class DevicePool final : public MemoryPool {
 public:
  DevicePool(Driver& driver, size_t budget_bytes) : MemoryPool(budget_bytes), driver_(driver) {}

  void trim() override { driver_.trim(); }

 private:
  void* take(size_t bytes) override { return driver_.allocate(bytes); }
  void give_back(void* memory, size_t /*bytes*/) noexcept override { driver_.release(memory); }

  Driver& driver_;
};

// The compute stream: typed launches, and the small transfers around them.
class Queue {
 public:
  Queue(Driver& driver, MemoryPool& pool)
      : driver_(driver), pool_(pool), outbox_(driver), mailbox_(driver) {}

  template <class Args>
  void launch_blocks(const kernels::Kernel<Args>& kernel, size_t n_blocks,
                     const std::type_identity_t<Args>& args) {
    launch(function(kernel.name, kernel.shared_bytes), n_blocks, kernel.n_threads,
           kernel.shared_bytes, std::as_bytes(std::span(&args, 1)));
  }

  // Rounds up to whole blocks.
  template <class Args>
  void launch_threads(const kernels::Kernel<Args>& kernel, size_t n_threads,
                      const std::type_identity_t<Args>& args) {
    launch_blocks(kernel, (n_threads + kernel.n_threads - 1) / kernel.n_threads, args);
  }

  void launch(Driver::Function function, size_t n_blocks, uint32_t n_threads, uint32_t shared_bytes,
              std::span<const std::byte> args);

  // A copy on the device, without waiting for it.
  template <class Range>
  auto send(const Range& items) {
    Buffer<std::ranges::range_value_t<Range>> copy(pool_, std::size(items));
    send_bytes(copy.data(), std::as_bytes(std::span(items)));
    return copy;
  }

  // Pinned memory for a kernel to write results to. Read it after `wait`, and before the next call.
  template <class T>
  T* mailbox(size_t count) {
    mailbox_.reserve(std::max(count * sizeof(T), kLeastPinnedBytes));
    return reinterpret_cast<T*>(mailbox_.data());
  }

  // Waits for all work so far.
  template <class T>
  std::span<const T> receive(const T* on_device, size_t count) {
    T* received = mailbox<T>(count);
    driver_.copy(received, on_device, count * sizeof(T), Driver::Stream::kCompute);
    wait();
    return {received, count};
  }

  void wait();

 private:
  static constexpr size_t kLeastPinnedBytes = size_t{1} << 20;

  Driver::Function function(const char* name, uint32_t shared_bytes);
  void send_bytes(void* to, std::span<const std::byte> bytes);

  Driver& driver_;
  MemoryPool& pool_;
  std::unordered_map<std::string_view, Driver::Function> functions_;
  // Sent bytes wait here for their copies, so it is only reused after the stream has drained.
  PinnedBuffer outbox_;
  size_t outbox_used_ = 0;
  PinnedBuffer mailbox_;
};

}  // namespace gyre::gpu
