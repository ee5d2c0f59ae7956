#include "gyre/cli/commands/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace gyre::cli {
namespace {

using Span = Timeline::Span;

// The device's clock starts at its first stage, which is put where the host began that stage.
std::map<std::string, std::vector<Span>> spans_by_stream(const std::vector<Span>& host_spans,
                                                         const ProveReport& report) {
  std::map<std::string, std::vector<Span>> streams;
  if (report.spans.empty()) return streams;
  const auto first = std::ranges::find(host_spans, report.spans.front().name, &Span::name);
  const double origin_ms = first == host_spans.end() ? 0 : first->begin_ms;
  for (const StreamSpan& span : report.spans) {
    streams[span.stream].push_back({span.name, origin_ms + span.begin_ms, span.ms});
  }
  return streams;
}

// One row of the trace. The names are Gyre's own, and need no escapes.
std::string row_events(int row, std::string_view name, const std::vector<Span>& spans) {
  std::string events = fmt::format(
      R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})", row, name);
  int64_t end_us = 0;
  for (const Span& span : spans) {
    // Rounding must not make a span overlap its neighbour, or Perfetto drops it.
    const int64_t begin_us = std::max<int64_t>(end_us, std::llround(1000 * span.begin_ms));
    end_us = std::max<int64_t>(begin_us, std::llround(1000 * (span.begin_ms + span.ms)));
    events += ",\n";
    events += fmt::format(R"({{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{},"dur":{}}})", row,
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
  std::string events = R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"rank 0"}})";
  int row = 1;
  events += ",\n" + row_events(row, "host", host_spans_);
  for (const auto& [stream, spans] : spans_by_stream(host_spans_, report)) {
    events += ",\n" + row_events(++row, report.device + ' ' + stream, spans);
  }
  return fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", events);
}

double Timeline::end_stage() {
  const std::chrono::duration<double, std::milli> now = std::chrono::steady_clock::now() - start_;
  if (!host_spans_.empty()) host_spans_.back().ms = now.count() - host_spans_.back().begin_ms;
  return now.count();
}

}  // namespace gyre::cli
