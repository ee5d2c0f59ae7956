#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace gyre {

// What the driver says of a GPU. Rates are in 10^9 bytes a second.
struct GpuInfo {
  int ordinal = 0;  // The N of "gpu:N", which counts the visible GPUs.
  std::string name;
  std::string uuid;
  std::string pci_bus_id;
  int compute_capability = 0;  // 90 for 9.0.
  int n_multiprocessors = 0;
  size_t total_bytes = 0;
  size_t free_bytes = 0;
  bool is_integrated = false;  // Its memory is the host's.
  double memory_gb_per_s = 0;
  // Of its PCIe link, in one direction. NVML gives it.
  std::optional<double> host_gb_per_s;
  // An estimate from the multiprocessors, the clock and the bandwidth. An H100 SXM has 1.
  double speed = 0;

  // Known once it has been started.
  std::optional<bool> has_tensor_cores;
  // Known once it has been measured: uploads from pinned memory, and the cells of a trace that it
  // extends and hashes in a second.
  std::optional<double> measured_host_gb_per_s;
  std::optional<double> measured_cells_per_s;

  // Why it cannot be used, or else empty.
  std::string fault;
};

// The way from one GPU to another. Rates are for that direction.
struct GpuLink {
  enum class Kind { kUnknown, kPcie, kNvLink };  // Unknown without NVML.

  int from = 0;
  int to = 0;
  // Otherwise copies pass through host memory.
  bool has_peer_access = false;
  Kind kind = Kind::kUnknown;
  // Over PCIe, how far apart they are: from 0 on one board to 5 on different processor sockets.
  int distance = 0;
  std::optional<double> gb_per_s;
  std::optional<double> measured_gb_per_s;
  // Why the peer access that CUDA offers is not used, or else empty. It is tested only once both
  // GPUs have been started.
  std::string fault;
};

}  // namespace gyre
