#pragma once

// The real GPU. Its libraries are loaded at run time, so that one program runs with or without one.

#include <memory>

#include "gyre/gpu/driver/platform.hpp"

namespace gyre::gpu {

// Throws kDevice if there is no driver, or no GPU.
std::shared_ptr<Platform> open_cuda_platform();

// Throws kDevice, with the reason, if that GPU cannot be used.
std::unique_ptr<Driver> open_cuda_driver(int ordinal);

// Throws kDevice if no NVRTC that knows the architecture is installed. It needs no GPU.
std::unique_ptr<Compiler> open_nvrtc(int architecture);

}  // namespace gyre::gpu
