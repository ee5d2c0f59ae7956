#include <fmt/core.h>

#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/cli/commands/setup.hpp"
#include "gyre/cli/terminal/statement_text.hpp"

namespace gyre::cli {
namespace {

std::string size_text(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e9 ? fmt::format("{:.1f} MB", size / 1e6) : fmt::format("{:.2f} GB", size / 1e9);
}

Json json_of(const Device& device, const Forecast& plan) {
  Json json{{"ok", true},
            {"device", device.name()},
            {"ranks", device.n_ranks()},
            {"peak_bytes", plan.peak_bytes},
            {"least_bytes", plan.least_bytes},
            {"free_bytes", plan.free_bytes},
            {"fits", plan.tier.has_value()},
            {"tier", plan.tier ? Json(tier_name(*plan.tier)) : Json()},
            {"planned_bytes", plan.planned_bytes},
            {"spilled_bytes", plan.spilled_bytes},
            {"ms", plan.ms},
            {"upload_ms", plan.upload_ms},
            {"proofs_per_second", plan.proofs_per_second},
            {"link_gb_per_s", plan.link_gb_per_s}};
  for (const auto& [n_ranks, peak_bytes, sent_bytes, ms] : plan.splits) {
    json["splits"].push_back({{"ranks", n_ranks},
                              {"peak_bytes", peak_bytes},
                              {"sent_bytes", sent_bytes},
                              {"ms", ms},
                              {"speed_up", plan.splits.front().ms / ms}});
  }
  return json;
}

std::string text_of(const Device& device, const Forecast& plan) {
  std::string text =
      fmt::format("device   {}, {} rank{}, {} free\n", device.name(), device.n_ranks(),
                  device.n_ranks() == 1 ? "" : "s", size_text(plan.free_bytes));
  text += fmt::format("memory   {} with no limit, and at least {} (--memory {})\n",
                      size_text(plan.peak_bytes), size_text(plan.least_bytes), plan.least_bytes);
  if (const std::optional<MemoryTier> tier = plan.tier) {
    text += fmt::format(
        "tier     {}, in {}{}\n", tier_name(*tier), size_text(plan.planned_bytes),
        plan.spilled_bytes == 0 ? "" : " and " + size_text(plan.spilled_bytes) + " off the device");
    text += fmt::format("time     about {:.0f} ms; in a batch, {:.1f} proofs a second\n", plan.ms,
                        plan.proofs_per_second);
  } else {
    text += "tier     none fits\n";
  }
  text += fmt::format("\npredicted with such a device for each rank, and links of {:.0f} GB/s\n",
                      plan.link_gb_per_s);
  text +=
      fmt::format("{:>5}{:>12}{:>12}{:>10}{:>10}\n", "ranks", "memory", "sent", "ms", "speed-up");
  for (const auto& [n_ranks, peak_bytes, sent_bytes, ms] : plan.splits) {
    text += fmt::format("{:>5}{:>12}{:>12}{:>10.1f}{:>10.1f}\n", n_ranks, size_text(peak_bytes),
                        size_text(sent_bytes), ms, plan.splits.front().ms / ms);
  }
  return text;
}

}  // namespace

void run_plan(const Arguments& arguments) {
  const Air air = Air::load(arguments.air, air_options(arguments));
  const ProveOptions options = settings_and_key(arguments, air);
  const Traces traces = load_traces(air, arguments.traces);
  const Device device = open_device_for(arguments, air, traces, options);
  const Forecast plan = forecast(Prover(device, air), traces, options);
  print(arguments.json ? json_line(json_of(device, plan)) : text_of(device, plan));
}

}  // namespace gyre::cli
