#include "gyre/cli/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace gyre::cli {
namespace {

using Span = Timeline::Span;

// The device's stages follow each other without gaps, from when the host began the first. The
// report adds up stages of one name, so those share their sum as the host's times do.
std::vector<Span> device_spans(const std::vector<Span>& host_spans, const ProveReport& report) {
  std::map<std::string, double> host_ms;
  for (const Span& span : host_spans) host_ms[span.name] += span.ms;
  std::vector<Span> spans;
  for (const Span& host : host_spans) {
    const auto stage = std::ranges::find(report.stages, host.name, &StageTime::name);
    if (stage == report.stages.end()) continue;
    const double share = host.ms > 0 ? host.ms / host_ms.at(host.name) : 0;
    const double begin_ms = spans.empty() ? host.begin_ms : spans.back().begin_ms + spans.back().ms;
    spans.push_back({host.name, begin_ms, share * stage->ms});
  }
  return spans;
}

// The names are Gyre's own, and need no escapes.
std::string lane_events(int lane, std::string_view name, const std::vector<Span>& spans) {
  std::string events = fmt::format(
      R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})", lane, name);
  for (const Span& span : spans) {
    // Ends are rounded, not lengths, since Perfetto drops a span that overlaps its neighbour.
    const int64_t begin_us = std::llround(1000 * span.begin_ms);
    const int64_t end_us = std::llround(1000 * (span.begin_ms + span.ms));
    events += ",\n";
    events += fmt::format(R"({{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{},"dur":{}}})", lane,
                          span.name, begin_us, end_us - begin_us);
  }
  return events;
}

}  // namespace

void Timeline::begin(std::string_view stage) {
  const double now_ms = end_stage();
  host_spans_.push_back({std::string(stage), now_ms});
}

std::string Timeline::finish(const ProveReport& report) {
  end_stage();
  return fmt::format("{{\"traceEvents\":[\n{},\n{},\n{}\n]}}\n",
                     R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"rank 0"}})",
                     lane_events(1, "host", host_spans_),
                     lane_events(2, report.device + " compute", device_spans(host_spans_, report)));
}

double Timeline::end_stage() {
  const std::chrono::duration<double, std::milli> now = std::chrono::steady_clock::now() - start_;
  if (!host_spans_.empty()) host_spans_.back().ms = now.count() - host_spans_.back().begin_ms;
  return now.count();
}

}  // namespace gyre::cli
