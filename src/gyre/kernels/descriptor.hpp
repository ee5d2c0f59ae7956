#pragma once

#include "gyre/math/portable.hpp"

namespace gyre::kernels {

// What the host and a kernel's definition both need to know. A kernel takes one plain struct, and
// its grid has one dimension.
template <class ArgsType>
struct Kernel {
  using Args = ArgsType;

  const char* name;  // gyre_FILE_..., for a kernel defined in FILE.cu.
  uint32_t n_threads = 256;
  uint32_t shared_bytes = 0;
  uint32_t min_blocks = 1;  // On a multiprocessor. It caps the registers.
};

}  // namespace gyre::kernels
