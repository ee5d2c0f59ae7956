// `gyre devices`.

#include <fmt/core.h>

#include <array>

#include "gyre/base/text.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/options.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/gyre.hpp"

namespace gyre::cli {
namespace {

struct DevicesArguments : Arguments {
  bool measures = false;
};

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

std::string name_of(int ordinal) { return fmt::format("gpu:{}", ordinal); }

std::string capability_of(const GpuInfo& gpu) {
  return fmt::format("{}.{}", gpu.compute_capability / 10, gpu.compute_capability % 10);
}

Json json_of(const Topology& topology, const GpuInfo& gpu) {
  const std::optional<int> partner = topology.best_partner(gpu.ordinal);
  return {{"device", name_of(gpu.ordinal)},
          {"name", gpu.name},
          {"uuid", gpu.uuid},
          {"pci_bus_id", gpu.pci_bus_id},
          {"compute_capability", capability_of(gpu)},
          {"multiprocessors", gpu.n_multiprocessors},
          {"total_bytes", gpu.total_bytes},
          {"free_bytes", gpu.free_bytes},
          {"memory_gb_per_s", gpu.memory_gb_per_s},
          {"host_gb_per_s", or_null(gpu.host_gb_per_s)},
          {"tensor_cores", or_null(gpu.has_tensor_cores)},
          {"speed", gpu.speed},
          {"measured_host_gb_per_s", or_null(gpu.measured_host_gb_per_s)},
          {"measured_cells_per_s", or_null(gpu.measured_cells_per_s)},
          {"best_partner", partner ? Json(name_of(*partner)) : Json()},
          {"error", gpu.fault.empty() ? Json() : Json(gpu.fault)}};
}

Json json_of(const GpuLink& link) {
  constexpr std::array kKinds{"unknown", "pcie", "nvlink"};
  return {{"from", name_of(link.from)},
          {"to", name_of(link.to)},
          {"peer_access", link.has_peer_access},
          {"kind", kKinds.at(static_cast<size_t>(link.kind))},
          {"gb_per_s", or_null(link.gb_per_s)},
          {"measured_gb_per_s", or_null(link.measured_gb_per_s)},
          {"error", link.fault.empty() ? Json() : Json(link.fault)}};
}

std::string rates(std::optional<double> nominal, std::optional<double> measured) {
  const std::string text = nominal ? fmt::format("{:.0f} GB/s", *nominal) : "rate unknown";
  return measured ? fmt::format("{}, {:.1f} GB/s measured", text, *measured) : text;
}

std::string text_of(const Topology& topology, const GpuInfo& gpu) {
  std::string text = fmt::format("{}  {}\n", name_of(gpu.ordinal), printable(gpu.name));
  if (!gpu.fault.empty()) return text + fmt::format("  cannot be used: {}\n", gpu.fault);
  const auto gib = [](size_t bytes) { return static_cast<double>(bytes) / 0x1p30; };
  text += fmt::format(
      "  identity  {}, at {}\n"
      "  compute   capability {}, {}, {}tensor cores\n"
      "  memory    {:.1f} GiB free of {:.1f}, {:.0f} GB/s\n"
      "  upload    {}\n"
      "  speed     {:.2f} of an H100 SXM's, by estimate",
      gpu.uuid, gpu.pci_bus_id, capability_of(gpu),
      counted(gpu.n_multiprocessors, "multiprocessor"),
      gpu.has_tensor_cores ? (*gpu.has_tensor_cores ? "" : "no ") : "perhaps ", gib(gpu.free_bytes),
      gib(gpu.total_bytes), gpu.memory_gb_per_s,
      rates(gpu.host_gb_per_s, gpu.measured_host_gb_per_s), gpu.speed);
  if (gpu.measured_cells_per_s) {
    text += fmt::format("; commits to {:.3g} cells a second", *gpu.measured_cells_per_s);
  }
  text += '\n';
  constexpr std::array kKinds{"unknown link", "PCIe", "NVLink"};
  const std::optional<int> partner = topology.best_partner(gpu.ordinal);
  for (const GpuLink& link : topology.links) {
    if (link.from != gpu.ordinal) continue;
    text += fmt::format(
        "  to {:<7}{}, {}, {}{}\n", name_of(link.to), kKinds.at(static_cast<size_t>(link.kind)),
        link.has_peer_access ? "peer access" : "through the host",
        rates(link.gb_per_s, link.measured_gb_per_s), link.to == partner ? "; best partner" : "");
    if (!link.fault.empty()) text += fmt::format("            no peer access: {}\n", link.fault);
  }
  return text;
}

bool run_devices(const DevicesArguments& arguments) {
  shorten_gpu_start();
  const Topology topology =
      survey_gpus(arguments.device, arguments.measures ? Survey::kMeasure : Survey::kStart);
  const std::string cpu = Device::open("cpu").description();
  Json json{{"ok", true}, {"cpu", cpu}, {"gpus", Json::array()}, {"links", Json::array()}};
  std::string text = fmt::format("cpu    {}\n", cpu);
  for (const GpuInfo& gpu : topology.gpus) {
    json["gpus"].push_back(json_of(topology, gpu));
    text += text_of(topology, gpu);
  }
  for (const GpuLink& link : topology.links) json["links"].push_back(json_of(link));
  if (topology.gpus.empty()) {
    json["why_no_gpu"] = topology.why_empty;
    text += fmt::format("no GPU: {}\n", topology.why_empty);
  }
  print(arguments.json ? json_line(json) : text);
  return true;
}

}  // namespace

void declare_devices(Flags& flags) {
  DevicesArguments& arguments = flags.bind(run_devices);
  flags.toggle("--measure", arguments.measures, "Also time each GPU and each link");
  flags.add_device("Only these, like gpu:0,2");
}

}  // namespace gyre::cli
