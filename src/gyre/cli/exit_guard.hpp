#pragma once

// OpenMP, MPI and drivers may end the process themselves, mostly with code 1. That code is a
// verdict here, so such an end gets code 3 instead.

#include <functional>

namespace gyre::cli {

// Returns what `program` does. Until then, a call of `exit` from any thread becomes `end(3)`, which
// must not return.
int with_exit_guard(const std::function<int()>& program, void (*end)(int code));

}  // namespace gyre::cli
