#pragma once

// How much more memory and disk the calling thread may take now, given its ResourceShare of the
// host.

#include <cstddef>
#include <string>

namespace gyre::cpu {

// The memory that the thread's pools can still take, given that they have `held_bytes` already.
size_t free_memory_bytes(size_t held_bytes = 0);

// $TMPDIR, or else /var/tmp, which unlike /tmp is seldom itself in memory.
std::string spill_folder();

// How much the thread can spill to that folder, while it also takes `working_bytes` more of memory.
size_t free_spill_bytes(size_t working_bytes = 0);

}  // namespace gyre::cpu
