#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/base/export.hpp"
#include "gyre/gpu/driver/gpu_info.hpp"

namespace gyre {

// Some GPUs and the links between them. GPUs go by their ordinals, and those with a fault are never
// chosen.
struct GYRE_API Topology {
  std::vector<GpuInfo> gpus;
  std::vector<GpuLink> links;  // For each ordered pair without a fault.
  std::string why_empty;

  std::vector<int> usable() const;
  // Both refuse what is not listed.
  const GpuInfo& gpu(int ordinal) const;
  const GpuLink& link(int from, int to) const;

  // The GPU to which this one has the best link.
  std::optional<int> best_partner(int ordinal) const;

  // Each rank's GPU, or nothing if there is none. The ranks are spread evenly over as many GPUs as
  // allow that: those whose worst link is best, and of such sets the fastest.
  std::vector<int> place_ranks(uint32_t n_ranks) const;

  // The least rate between two different GPUs of these, as measured or else as nominal. Nothing if
  // there is no such pair, or if one's rate is unknown.
  std::optional<double> slowest_gb_per_s(std::span<const int> ordinals) const;
};

enum class Survey {
  kList,     // Starts no GPU where NVML is installed, so it is quick and takes no GPU memory.
  kStart,    // Also starts each, to find its faults and its tensor cores.
  kMeasure,  // Also times each GPU and each link.
};

// `choice` is as for Device::open. Only "auto" and "cpu" may give no GPUs.
GYRE_API Topology survey_gpus(std::string_view choice = "auto", Survey depth = Survey::kList);

}  // namespace gyre
