#pragma once

#include <cstddef>
#include <optional>

namespace gyre {

// When a GPU compiles an AIR's constraints. Proofs are the same in every case.
enum class Compilation {
  kInBackground,  // Interpret them until the compiled code is ready.
  kBeforeUse,
  kNever,
};

struct DeviceOptions {
  // Working memory, which leaves out the caller's traces and the CUDA context.
  std::optional<size_t> memory_bytes;
  Compilation compilation = Compilation::kInBackground;
};

}  // namespace gyre
