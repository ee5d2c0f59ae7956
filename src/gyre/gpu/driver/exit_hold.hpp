#pragma once

namespace gyre::gpu {

// While one lives on any thread, the main thread's `exit` waits before it destroys static objects.
// NVRTC has such objects, and a compilation that outlives them crashes the process.
class ExitHold {
 public:
  // Throws kDevice once the process is exiting.
  ExitHold();
  ExitHold(const ExitHold&) = delete;
  ExitHold& operator=(const ExitHold&) = delete;
  ~ExitHold();
};

}  // namespace gyre::gpu
