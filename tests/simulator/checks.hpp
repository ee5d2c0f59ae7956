#pragma once

// How the simulator catches what a GPU would let pass, and reports it.

#include <fmt/core.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <utility>

namespace gyre::simulator {

// Ends the program at something that a GPU leaves undefined. An exception could be mistaken for an
// injected failure, and could leave neither a fiber nor a destructor.
template <class... Args>
[[noreturn]] void fault(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print(stderr, "GPU simulator: {}\n", fmt::format(format, std::forward<Args>(args)...));
  std::abort();
}

// Memory between two guard zones, aligned as CUDA's is. A word of poison is no field element.
class GuardedBlock {
 public:
  static constexpr std::byte kPoison{0xdb};

  explicit GuardedBlock(size_t bytes,
                        std::pmr::memory_resource* source = std::pmr::new_delete_resource())
      : bytes_(bytes),
        storage_(static_cast<std::byte*>(source->allocate(bytes + 2 * kGuardBytes, kAlignment)),
                 {source, bytes + 2 * kGuardBytes}) {
    fill(storage_.get(), kGuardBytes);
    fill(data() + bytes_, kGuardBytes);
  }

  std::byte* data() const { return storage_.get() + kGuardBytes; }
  size_t size() const { return bytes_; }

  void poison() const { fill(data(), bytes_); }
  bool is_poisoned() const { return is_filled(data(), bytes_); }
  bool has_intact_guards() const {
    return is_filled(storage_.get(), kGuardBytes) && is_filled(data() + bytes_, kGuardBytes);
  }

 private:
  static constexpr size_t kGuardBytes = 1024;
  static constexpr size_t kAlignment = 256;

  struct Delete {
    std::pmr::memory_resource* source;
    size_t bytes;
    void operator()(std::byte* storage) const { source->deallocate(storage, bytes, kAlignment); }
  };

  static void fill(std::byte* first, size_t count) { std::fill_n(first, count, kPoison); }
  static bool is_filled(const std::byte* first, size_t count) {
    return count == 0 || (*first == kPoison && std::memcmp(first, first + 1, count - 1) == 0);
  }

  size_t bytes_;
  std::unique_ptr<std::byte, Delete> storage_;
};

}  // namespace gyre::simulator
