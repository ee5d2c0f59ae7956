#pragma once

namespace gyre::cli {

// Starts a process for the kernels that gpu::postpone_compilation has held back, if there are any.
void compile_in_another_process();

}  // namespace gyre::cli
