#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/api/handle.hpp"
#include "gyre/hal/memory_use.hpp"

namespace gyre {

// When a GPU compiles an AIR's constraints. Proofs are the same in every case.
enum class Compilation {
  kInBackground,  // Interpret them until the compiled code is ready.
  kBeforeUse,
  kNever,
};

struct DeviceOptions {
  // Each rank's working memory, which leaves out the caller's traces and the CUDA context.
  std::optional<size_t> memory_bytes;
  Compilation compilation = Compilation::kInBackground;
  // How many ranks each proof is split over: 1, 2, 4, 8 or 16. They may share a device.
  uint32_t n_ranks = 1;
  // Without one, each proof takes the fastest that fits.
  std::optional<MemoryTier> tier;
};

// The CPU or some GPUs, with a memory pool, twiddles and compiled kernels for each rank. They are
// released with the last copy of it and the last thing made from it. One thread at a time may use
// those; other threads can open the same hardware again.
class GYRE_API Device : public detail::Handle<detail::DeviceState> {
 public:
  using Handle::Handle;

  // "auto", "cpu", "gpu" or "gpu:N". Only "auto" falls back to the CPU, and `notes` then says why.
  static Device open(std::string_view choice = "auto", const DeviceOptions& options = {});

  // "cpu", "gpu:N" or "gpu:N,M", and then a longer form for people.
  std::string name() const;
  std::string description() const;
  // Anything that makes it slower than it could be.
  const std::vector<std::string>& notes() const;

  uint32_t n_ranks() const;

  // Of the first rank, which is the fullest.
  MemoryStats memory_stats() const;
  // Gives memory that is pooled but unused back to the system.
  void trim_memory() const;
};

}  // namespace gyre
