#include "gyre/gpu/jit/compiler.hpp"

const char* gyre::gpu::toolkit_library_folder() { return GYRE_NVRTC_FOLDER; }
