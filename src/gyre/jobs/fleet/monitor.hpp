#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <atomic>

#include "gyre/jobs/files/executor.hpp"

namespace gyre::jobs {

// A worker's metrics and its health check. Threads may share it.
class Monitor : public Immovable {
 public:
  // Listens at the address, if there is one.
  explicit Monitor(const std::optional<std::string>& address);
  ~Monitor();

  void add_devices(const std::vector<WorkerTraits>& devices);
  // Why it takes no jobs: a literal, or null if it does.
  void set_trouble(const char* trouble);

  // The job counts as running while the result lives.
  [[nodiscard]] std::shared_ptr<void> begin_job(double waited_seconds);
  // `ending` is the outcome's name, or says why there is none.
  void end_job(std::string_view ending, const Json& result, bool is_redelivered);

 private:
  struct Pages;

  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& jobs_;
  prometheus::Family<prometheus::Counter>& stage_seconds_;
  prometheus::Family<prometheus::Gauge>& memory_;
  prometheus::Family<prometheus::Gauge>& peak_memory_;
  prometheus::Counter& retries_;
  prometheus::Gauge& running_;
  prometheus::Gauge& healthy_;
  prometheus::Histogram& waiting_;
  std::atomic<const char*> trouble_ = "starting";
  std::unique_ptr<Pages> pages_;
};

}  // namespace gyre::jobs
