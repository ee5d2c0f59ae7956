#include <algorithm>
#include <map>

#include "gyre/runtime/devices/choice.hpp"
#include "gyre/runtime/devices/measure.hpp"

namespace gyre {
namespace {

void start_each(gpu::Platform& platform, const runtime::Choice& choice, Topology& topology,
                bool measures) {
  // They stay open, so that no GPU starts twice.
  std::map<int, std::unique_ptr<gpu::GpuOps>> started;
  for (GpuInfo& gpu : topology.gpus) {
    if (!gpu.fault.empty()) continue;
    try {
      auto ops =
          std::make_unique<gpu::GpuOps>(platform.open_driver(gpu.ordinal), nullptr, std::nullopt);
      gpu.has_tensor_cores = platform.has_tensor_cores(gpu.ordinal);
      if (measures) runtime::measure_gpu(*ops, gpu);
      started[gpu.ordinal] = std::move(ops);
    } catch (const Error& error) {
      runtime::leave_out(topology, gpu.ordinal, error, choice);
    }
  }
  for (GpuLink& link : topology.links) {
    if (link.has_peer_access) {
      const gpu::PeerRoute& route = started.at(link.to)->connect(*started.at(link.from));
      if (!route.is_direct) runtime::route_through_host(topology, link, route.fault);
    }
    if (!measures) continue;
    const size_t free_bytes =
        std::min(topology.gpu(link.from).free_bytes, topology.gpu(link.to).free_bytes);
    link.measured_gb_per_s =
        runtime::measure_link(*started.at(link.from), *started.at(link.to), free_bytes);
  }
}

}  // namespace

Topology survey_gpus(std::string_view choice, Survey depth) {
  const runtime::Choice chosen(choice);
  if (chosen.is_cpu()) return {.why_empty = "the CPU is chosen"};
  Topology topology;
  try {
    const std::shared_ptr<gpu::Platform> platform = gpu::open_platform();
    topology = runtime::list_gpus(*platform, chosen);
    if (depth != Survey::kList) start_each(*platform, chosen, topology, depth == Survey::kMeasure);
  } catch (const Error& error) {
    if (!chosen.is_auto() || !topology.gpus.empty()) chosen.refuse(error);
    topology.why_empty = error.what();
  }
  return topology;
}

}  // namespace gyre
