#include "gyre/jobs/fleet/monitor.hpp"

#include <CivetServer.h>
#include <fmt/core.h>
#include <prometheus/text_serializer.h>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::jobs {
namespace {

using prometheus::Counter;
using prometheus::Gauge;

template <class Metric>
prometheus::Family<Metric>& family(prometheus::Registry& registry, const char* name,
                                   const char* help) {
  return prometheus::detail::Builder<Metric>().Name(name).Help(help).Register(registry);
}

// The server would take a bare port for every interface, and a list for several addresses.
std::string one_address(const std::string& address) {
  const size_t colon = address.rfind(':');
  const bool is_sound = colon != 0 && colon < address.size() - 1 &&
                        address.find(',') == std::string::npos &&
                        std::ranges::all_of(address.substr(colon + 1), is_digit);
  if (!is_sound) {
    fail_input("--metrics takes ADDRESS:PORT, such as 127.0.0.1:9100, not {}", quote(address));
  }
  return address;
}

}  // namespace

// Those of prometheus-cpp's own server have no status but 200.
struct Monitor::Pages final : CivetHandler {
  Pages(const Monitor& own, const std::string& address)
      : monitor(own),
        server(
            std::vector<std::string>{"listening_ports", one_address(address), "num_threads", "2"}) {
    server.addHandler("/metrics$|/health$", this);
  }

  bool handleGet(CivetServer* /*server*/, mg_connection* connection) override {
    const bool is_health =
        std::string_view(mg_get_request_info(connection)->local_uri) == "/health";
    const char* trouble = monitor.trouble_;
    const std::string body =
        is_health ? fmt::format("{}\n", trouble == nullptr ? "ok" : trouble)
                  : prometheus::TextSerializer().Serialize(monitor.registry_.Collect());
    const std::string response = fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n\r\n{}",
        is_health && trouble != nullptr ? "503 Service Unavailable" : "200 OK", body.size(), body);
    mg_write(connection, response.data(), response.size());
    return true;
  }

  const Monitor& monitor;
  CivetServer server;
};

Monitor::Monitor(const std::optional<std::string>& address)
    : jobs_(family<Counter>(registry_, "gyre_jobs_total", "Deliveries of jobs, by outcome")),
      stage_seconds_(
          family<Counter>(registry_, "gyre_stage_seconds_total", "Time in each stage of proofs")),
      memory_(family<Gauge>(registry_, "gyre_device_memory_bytes", "Memory that proofs may take")),
      peak_memory_(
          family<Gauge>(registry_, "gyre_device_peak_bytes", "Memory of the latest proof")),
      retries_(
          family<Counter>(registry_, "gyre_retries_total", "Attempts but a job's first").Add({})),
      running_(family<Gauge>(registry_, "gyre_jobs_running", "Jobs that it holds").Add({})),
      healthy_(family<Gauge>(registry_, "gyre_healthy", "1 while it takes jobs").Add({})),
      waiting_(
          family<prometheus::Histogram>(registry_, "gyre_job_waiting_seconds", "Time in the queue")
              .Add({}, std::vector<double>{0.01, 0.1, 1, 10, 60, 600, 3600})) {
  for (const char* outcome : {"proved", "skipped"}) jobs_.Add({{"outcome", outcome}});
  try {
    if (address) pages_ = std::make_unique<Pages>(*this, *address);
  } catch (const CivetException&) {
    fail_input("--metrics: cannot listen at {}", quote(address.value_or("")));
  }
}

Monitor::~Monitor() = default;

void Monitor::add_devices(const std::vector<WorkerTraits>& devices) {
  for (const WorkerTraits& own : devices) {
    memory_.Add({{"device", own.device}}).Increment(static_cast<double>(own.free_bytes));
  }
}

void Monitor::set_trouble(const char* trouble) {
  trouble_ = trouble;
  healthy_.Set(trouble == nullptr ? 1 : 0);
}

std::shared_ptr<void> Monitor::begin_job(double waited_seconds) {
  running_.Increment();
  waiting_.Observe(waited_seconds);
  return {&running_, [](Gauge* running) { running->Decrement(); }};
}

void Monitor::end_job(std::string_view ending, const Json& result, bool is_redelivered) {
  jobs_.Add({{"outcome", std::string(ending)}}).Increment();
  const uint32_t n_attempts = result.value("attempts", 0U);
  if (n_attempts > 0) retries_.Increment(n_attempts - (is_redelivered ? 0 : 1));
  // A skipped job's result may be that of an earlier run.
  if (ending != "proved") return;
  for (const Json& stage : result.value("stages", Json::array())) {
    stage_seconds_.Add({{"stage", stage.at("name")}})
        .Increment(stage.at("ms").get<double>() / 1000);
  }
  if (result.contains("peak_bytes")) {
    peak_memory_.Add({{"device", result.value("device", "")}}).Set(result.at("peak_bytes"));
  }
}

}  // namespace gyre::jobs
