#pragma once

// OpenMP ends the whole process, with exit code 1, when it cannot start a thread. So every parallel
// region of Gyre's takes its `num_threads` from here, and never makes OpenMP start one.

namespace gyre {

// The threads of the caller's ResourceShare, itself included, or as many of them as the system
// allows. They are running when this returns. Within one share the number never grows, so it may
// size the scratch memory of a later region.
int usable_threads();

// Starts none for a loop that is too short to be worth them.
inline int usable_threads_if(bool is_worthwhile) { return is_worthwhile ? usable_threads() : 1; }

}  // namespace gyre
