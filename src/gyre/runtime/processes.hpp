#pragma once

// For the program, when mpirun or srun has started several of it.

#include "gyre/api/device.hpp"
#include "gyre/comm/processes.hpp"

namespace gyre::runtime {

// This process's rank of the proofs that all of them make together.
Device open_device(comm::Processes& processes, std::string_view choice, DeviceOptions options);

}  // namespace gyre::runtime
