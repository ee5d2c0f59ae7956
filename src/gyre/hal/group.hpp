#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gyre {

// The ranks that make one proof together. Every rank makes the same calls in the same order.
class Group {
 public:
  Group() = default;
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  virtual ~Group() = default;

  virtual uint32_t size() const = 0;

  // Every rank's words, in order of rank. They are in host memory, and equally many. Callers add
  // field elements themselves, since no transport's sum is modular.
  virtual std::vector<uint32_t> all_gather(std::span<const uint32_t> words) = 0;

  // Called by a rank that failed, so that its peers stop waiting for it.
  virtual void abort() noexcept = 0;
};

}  // namespace gyre
