#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gyre::simulator {

// What a simulated GPU is like.
struct GpuSpec {
  enum class Fault {
    kNone,
    kStart,   // It cannot be opened.
    kError,   // A launch fails, and later calls succeed.
    kSticky,  // A launch fails, and so does every later call of each of the GPU's drivers.
    kSkip,    // A launch does nothing, and nobody is told.
    kKill,    // A launch kills the process.
    kStop,    // A launch stops the process, as SIGSTOP does.
  };

  std::string name = "simulator";
  double speed = 1;
  size_t memory = size_t{16} << 30;
  // GPUs have peer access if they are on the same island, and NVLink unless that is island 0.
  // One with a negative number has no peers.
  int island = 0;
  // What fails without an error when it uses a peer's memory. Under "copies", "kernels" or "both",
  // those read zeros and their writes are lost. Under "writes", only its kernels' writes are lost.
  std::string corrupts;
  // With any, it is integrated, and counts this much of its memory as used though it is not.
  size_t page_cache = 0;
  int has_memory_pools = 1;
  // A process to which it is not visible may not access it either, as under a cgroup.
  int is_confined = 0;
  // With one, it has a compiler that fails with this message.
  std::string compile_error;

  // Whoever waits for work sleeps this long: for a launch at speed 1, and for a copied megabyte.
  double launch_ms = 0;
  double copy_ms = 0;

  Fault fault = Fault::kNone;
  size_t after = 0;  // The launches in this process that succeed first.
  // If it is given, the fault strikes only where it can create this file: once in all processes.
  std::string once;
};

// Semicolons part the GPUs, and commas their members: "name=A,speed=2;island=-1,fault=sticky;" has
// three, the last as by default.
std::vector<GpuSpec> parse_gpu_specs(std::string_view text);

}  // namespace gyre::simulator
