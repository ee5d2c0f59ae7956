#pragma once

// The host memory that is free now, under each kind of limit. No limit is SIZE_MAX.

#include <cstddef>

namespace gyre {

// The machine's, within the limits of this process's cgroups. Other processes draw on it too.
size_t free_machine_bytes();

// Within this process's own `ulimit -v`, which counts every mapping, of files too.
size_t free_address_bytes();

// Within its `ulimit -v` and `ulimit -d`.
size_t free_process_bytes();

}  // namespace gyre
