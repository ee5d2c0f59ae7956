#pragma once

// A process that makes one proof has ended before any kernel is compiled, and the compiler's
// threads only slow it down. So it notes the kernels that the cache lacks, for another process to
// compile.

#include <optional>
#include <string>
#include <string_view>

namespace gyre::gpu {

// From now on, for every Jit that has a cache and does not wait.
void postpone_compilation();
// For a Jit. Returns false unless compilation is postponed.
bool postpone(int architecture, const std::string& source);

// The kernels that were postponed, as bytes for `compile_postponed`. Empty if there are none.
std::string postponed_kernels();
// Fills the default cache, unless another process is doing so.
void compile_postponed(std::string_view kernels);
// Why that last failed, if it has since the previous call.
std::optional<std::string> take_postponed_failure();

}  // namespace gyre::gpu
