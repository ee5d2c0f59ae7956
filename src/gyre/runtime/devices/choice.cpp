#include "gyre/runtime/devices/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <sstream>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/base/text.hpp"

namespace gyre::runtime {
namespace {

[[noreturn]] void fail_unknown(std::string_view text) {
  fail_input("there is no device {}: choose auto, cpu, gpu, gpu:N or a list like gpu:0,2",
             quote(text));
}

[[noreturn]] void fail_about(const std::string& subject, const Error& error) {
  const std::string message = subject + ": " + error.what();
  if (error.is_fatal()) throw Error::fatal(message);
  throw Error(error.code(), message);
}

}  // namespace

Choice::Choice(std::string_view text) : text_(text) {
  if (is_cpu()) return;
  // Read here, since "auto" would take a later refusal for a GPU that fails to start.
  switches_ = gpu::Switches::from_environment();
  if (is_auto() || text == "gpu") return;
  constexpr std::string_view kPrefix = "gpu:";
  if (!text.starts_with(kPrefix)) fail_unknown(text);
  const char* end = text.data() + text.size();
  for (const char* separator = &text[kPrefix.size() - 1]; separator != end;) {
    int ordinal = -1;
    separator = std::from_chars(separator + 1, end, ordinal).ptr;
    if (ordinal < 0 || (separator != end && *separator != ',')) fail_unknown(text);
    if (std::ranges::count(named_, ordinal) != 0) {
      fail_input("the device {} names GPU {} twice", quote(text), ordinal);
    }
    named_.push_back(ordinal);
  }
}

std::vector<int> Choice::ordinals(const gpu::Platform& platform) const {
  const int n_gpus = platform.n_gpus();
  if (n_gpus == 0) fail(ErrorCode::kDevice, "no GPU is visible");
  for (const int ordinal : named_) {
    if (ordinal >= n_gpus) {
      fail(ErrorCode::kDevice, "there is no GPU {}: {} are visible", ordinal, n_gpus);
    }
  }
  if (names_gpus()) return named_;
  std::vector<int> all(n_gpus);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void Choice::refuse(const Error& error) const { fail_about("cannot use " + text_, error); }

std::string visible_devices(std::span<const int> ordinals) {
  std::vector<std::string> entries;
  std::istringstream inherited(environment_or("CUDA_VISIBLE_DEVICES", ""));
  for (std::string entry; std::getline(inherited, entry, ',');) entries.push_back(entry);
  const auto entry_of = [&](int ordinal) {
    return entries.empty() ? std::to_string(ordinal) : entries.at(static_cast<size_t>(ordinal));
  };
  return fmt::to_string(fmt::join(map_vector(ordinals, entry_of), ","));
}

Topology list_gpus(const gpu::Platform& platform, const Choice& choice) {
  Topology topology;
  for (const int ordinal : choice.ordinals(platform)) {
    topology.gpus.push_back({.ordinal = ordinal});
    try {
      GpuInfo& info = topology.gpus.back() = platform.describe(ordinal);
      // CUDA counts the page cache as used.
      if (info.is_integrated) {
        info.free_bytes =
            std::max(info.free_bytes, std::min(free_machine_bytes(), info.total_bytes));
      }
    } catch (const Error& error) {
      leave_out(topology, ordinal, error, choice);
    }
  }
  for (const GpuInfo& from : topology.gpus) {
    for (const GpuInfo& to : topology.gpus) {
      if (&from == &to || !from.fault.empty() || !to.fault.empty()) continue;
      GpuLink& link = topology.links.emplace_back(platform.link(from.ordinal, to.ordinal));
      if (!link.has_peer_access) {
        route_through_host(topology, link, "");
      } else if (!choice.allows_peer_access()) {
        route_through_host(topology, link, gpu::kPeerAccessIsOff);
      }
    }
  }
  return topology;
}

void route_through_host(const Topology& topology, GpuLink& link, std::string fault) {
  link.has_peer_access = false;
  link.fault = std::move(fault);
  // Empty if either is, since that compares as less.
  link.gb_per_s =
      std::min(topology.gpu(link.from).host_gb_per_s, topology.gpu(link.to).host_gb_per_s);
}

void leave_out(Topology& topology, int ordinal, const Error& error, const Choice& choice) {
  if (choice.names_gpus()) fail_about(fmt::format("GPU {}", ordinal), error);
  std::ranges::find(topology.gpus, ordinal, &GpuInfo::ordinal)->fault = error.what();
  std::erase_if(topology.links,
                [&](const GpuLink& link) { return link.from == ordinal || link.to == ordinal; });
}

}  // namespace gyre::runtime
