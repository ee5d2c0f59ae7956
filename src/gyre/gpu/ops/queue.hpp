#pragma once

// gpu/ops has GpuOps's operations, each of which sizes its launches and hands them to the Queue.
//
// - The *outbox* is pinned memory in which arguments wait for their copy to the device.
// - The *mailbox* is pinned memory to which kernels and copies write results for the host.
// - A *parcel* is one device buffer that holds several arrays of arguments.

#include <algorithm>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/hal/memory.hpp"
#include "gyre/kernels/launch.hpp"

namespace gyre::gpu {

// Numbers the tasks of one launch's jobs.
template <class Job>
class JobBuilder {
 public:
  void add(const Job& job, size_t n_tasks) {
    if (n_tasks != 0) jobs_.push_back({job, n_tasks_});
    n_tasks_ += n_tasks;
  }

  const std::vector<kernels::Listed<Job>>& jobs() const { return jobs_; }
  size_t n_tasks() const { return n_tasks_; }

  // The kernel's view of the jobs, given the address of their copy on the device.
  kernels::JobList<Job> list(const kernels::Listed<Job>* copy) const {
    return {copy, jobs_.size()};
  }

 private:
  std::vector<kernels::Listed<Job>> jobs_;
  size_t n_tasks_ = 0;
};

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

  // Their first use would do it too.
  void pin_boxes() {
    outbox_.reserve(kLeastPinnedBytes);
    mailbox_.reserve(kLeastPinnedBytes);
  }

  // `shared_bytes` may ask for less shared memory than the kernel reserves.
  template <class Args>
  void launch_blocks(const kernels::Kernel<Args>& kernel, size_t n_blocks,
                     const std::type_identity_t<Args>& args, uint32_t shared_bytes = UINT32_MAX) {
    launch(function(kernel.name, kernel.shared_bytes), n_blocks, kernel.n_threads,
           std::min(shared_bytes, kernel.shared_bytes), std::as_bytes(std::span(&args, 1)));
  }

  // Rounds up to whole blocks.
  template <class Args>
  void launch_threads(const kernels::Kernel<Args>& kernel, size_t n_threads,
                      const std::type_identity_t<Args>& args) {
    launch_blocks(kernel, (n_threads + kernel.n_threads - 1) / kernel.n_threads, args);
  }

  void launch(Driver::Function function, size_t n_blocks, uint32_t n_threads, uint32_t shared_bytes,
              std::span<const std::byte> args);

  // Copies the items to the device, and returns their buffer without waiting.
  template <class Range>
  auto send(const Range& items) {
    Buffer<std::ranges::range_value_t<Range>> copy(pool_, std::size(items));
    send_bytes(copy.data(), std::as_bytes(std::span(items)));
    return copy;
  }

  // One copy for several ranges. Returns its buffer, and then where each range lies in it.
  template <class... Ranges>
  auto send_together(const Ranges&... ranges) {
    const auto padded = [](const auto& range) {
      return (std::span(range).size_bytes() + kAlignment - 1) / kAlignment * kAlignment;
    };
    Buffer<std::byte> parcel(pool_, (padded(ranges) + ...));
    std::byte* const copy = parcel.data();
    const std::span<std::byte> staged = stage(parcel.size());
    size_t used = 0;
    const auto place = [&]<class Range>(const Range& range) {
      const std::span bytes = std::as_bytes(std::span(range));
      std::copy_n(bytes.data(), bytes.size(), staged.data() + used);
      used += padded(range);
      return reinterpret_cast<std::ranges::range_value_t<Range>*>(copy + used - padded(range));
    };
    std::tuple sent{std::move(parcel), place(ranges)...};
    if (!staged.empty()) driver_.copy(copy, staged.data(), staged.size(), Driver::Stream::kCompute);
    return sent;
  }

  void send_bytes(void* to, std::span<const std::byte> bytes);

  // Pinned memory for arguments, which takes none of the device's. Only the next launch may read
  // it.
  template <class T>
  T* outbox(size_t count) {
    return reinterpret_cast<T*>(stage(count * sizeof(T)).data());
  }

  // Pinned memory for a kernel to write results to. Read it after `wait`, and before the next call
  // of this or of `await`.
  template <class T>
  T* mailbox(size_t count) {
    mailbox_.reserve(std::max(count * sizeof(T), kLeastPinnedBytes));
    return reinterpret_cast<T*>(mailbox_.data());
  }

  // Calls `fill(items)`, whose last launch or copy writes each word of so many items once, and
  // waits for them. That launch may still be ending on return, but all work before it is done.
  template <class T, class Fill>
  std::span<const T> await(size_t count, Fill fill) {
    T* items = mailbox<T>(count);
    const std::span words(reinterpret_cast<uint32_t*>(items), count * sizeof(T) / sizeof(uint32_t));
    if (words.empty() || words.size() > kMostWatchedWords) {
      fill(items);
      wait();
    } else {
      std::ranges::fill(words, Driver::kAwaitedWord);
      fill(items);
      driver_.await(words);
    }
    return {items, count};
  }

  // Waits for all work so far.
  template <class T>
  std::span<const T> receive(const T* on_device, size_t count) {
    return await<T>(count, [&](T* received) {
      driver_.copy(received, on_device, count * sizeof(T), Driver::Stream::kCompute);
    });
  }

  // Receives elements of an extension field whose coordinates the device summed as plain integers.
  template <class Element>
  std::vector<Element> receive_reduced(const uint64_t* on_device, size_t count) {
    std::vector<Element> elements(count);
    if (count == 0) return elements;
    const std::span<const uint64_t> sums = receive(on_device, 4 * count);
    for (size_t i = 0; i < sums.size(); ++i) {
      auto& coordinate = elements[i / 4][i % 4];
      coordinate = std::remove_reference_t<decltype(coordinate)>::reduce(sums[i]);
    }
    return elements;
  }

  void wait();

 private:
  static constexpr size_t kAlignment = 64;
  static constexpr size_t kMostWatchedWords = 8192;
  static constexpr size_t kLeastPinnedBytes = size_t{1} << 20;

  Driver::Function function(const char* name, uint32_t shared_bytes);
  std::span<std::byte> stage(size_t n_bytes);

  Driver& driver_;
  MemoryPool& pool_;
  std::unordered_map<std::string_view, Driver::Function> functions_;
  // Sent bytes wait here for their copies, so it is only reused after the stream has drained.
  PinnedBuffer outbox_;
  size_t outbox_used_ = 0;
  PinnedBuffer mailbox_;
};

}  // namespace gyre::gpu
