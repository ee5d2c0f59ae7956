// Whatever else Gyre imports from the mock driver succeeds, and does nothing.

#include <cuda.h>

#include "gyre/base/shared_library.hpp"

// CUDA's macros add a version to some symbols, and its header has their true types.
#define GYRE_STUB(name)                                                  \
  extern "C" [[gnu::weak]] CUresult stub_##name() asm(GYRE_QUOTE(name)); \
  CUresult stub_##name() { return CUDA_SUCCESS; }
#include "driver_imports.inc"
