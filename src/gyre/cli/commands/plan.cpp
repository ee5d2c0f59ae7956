// `gyre plan`.

#include <fmt/core.h>

#include "gyre/base/text.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/options.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/jobs/air/air_job.hpp"

namespace gyre::cli {
namespace {

std::string size_text(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e9 ? fmt::format("{:.1f} MB", size / 1e6) : fmt::format("{:.2f} GB", size / 1e9);
}

std::string text_of(const Device& device, const Forecast& predicted) {
  std::string text =
      fmt::format("device   {}, {} rank{}, {} free\n", device.name(), device.n_ranks(),
                  device.n_ranks() == 1 ? "" : "s", size_text(predicted.free_bytes));
  text += fmt::format("memory   {} with no limit, and at least {} (--memory {})\n",
                      size_text(predicted.peak_bytes), size_text(predicted.least_bytes),
                      predicted.least_bytes);
  if (const std::optional<MemoryTier> tier = predicted.tier) {
    text += fmt::format("tier     {}, in {}{}\n", jobs::tier_name(*tier),
                        size_text(predicted.planned_bytes),
                        predicted.spilled_bytes == 0
                            ? ""
                            : " and " + size_text(predicted.spilled_bytes) + " off the device");
    text += fmt::format("time     about {:.0f} ms; in a batch, {:.1f} proofs a second\n",
                        predicted.ms, predicted.proofs_per_second);
  } else {
    text += "tier     none fits\n";
  }
  for (const auto& [table, n_added_columns, n_columns] : predicted.lowered) {
    text +=
        fmt::format("lowered  table {}: {} of its {} columns, and as many constraints, are added\n",
                    quote(table), n_added_columns, n_columns);
  }
  text += fmt::format("\npredicted with such a device for each rank, and links of {:.0f} GB/s\n",
                      predicted.link_gb_per_s);
  text +=
      fmt::format("{:>5}{:>12}{:>12}{:>10}{:>10}\n", "ranks", "memory", "sent", "ms", "speed-up");
  for (const auto& [n_ranks, peak_bytes, sent_bytes, ms] : predicted.splits) {
    text += fmt::format("{:>5}{:>12}{:>12}{:>10.1f}{:>10.1f}\n", n_ranks, size_text(peak_bytes),
                        size_text(sent_bytes), ms, predicted.splits.front().ms / ms);
  }
  return text;
}

bool run_plan(const Arguments& arguments) {
  DeviceForJob opening(arguments);
  const Air air = jobs::load_air(arguments.job);
  const ProveOptions options = jobs::prove_options(arguments.job, air);
  const Traces traces = load_traces(air, arguments.job.traces);
  const Device device = opening.take(air, traces, options);
  const Forecast predicted = forecast(Prover(device, air), traces, options);
  print(arguments.json ? json_line(jobs::forecast_json(device, predicted))
                       : text_of(device, predicted));
  return true;
}

}  // namespace

void declare_plan(Flags& flags) {
  flags.bind(run_plan);
  flags.add_traces();
  flags.add_engine();
  flags.add_key("Take the settings from a key");
}

}  // namespace gyre::cli
