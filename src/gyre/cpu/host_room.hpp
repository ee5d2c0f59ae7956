#pragma once

// What the calling thread's ResourceShare of the host has room for now.

#include <cstddef>
#include <string>

namespace gyre::cpu {

// The memory that its pools can still take, given that they have `held_bytes` already.
size_t free_memory_bytes(size_t held_bytes = 0);

// $TMPDIR, or else /var/tmp, which unlike /tmp is seldom itself in memory.
std::string spill_folder();
// What it can spill there, while it takes `working_bytes` more of memory.
size_t free_spill_bytes(size_t working_bytes = 0);

}  // namespace gyre::cpu
