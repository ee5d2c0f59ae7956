#include "gyre/gpu/gpu_ops.hpp"

#include <fmt/core.h>

#include "gyre/kernels/fft.hpp"

namespace gyre::gpu {
namespace {

class EventStopwatch final : public Stopwatch {
 public:
  EventStopwatch(Driver& driver, Uploader& uploader) : driver_(driver), uploader_(uploader) {}

  void mark() override {
    driver_.record(marks_.emplace_back(driver_).get(), Driver::Stream::kCompute);
    uploader_.time_into(copies_);  // At every mark, since step provers may take turns.
  }

  std::vector<StreamSpan> take_uploads() override {
    std::vector<StreamSpan> uploads;
    if (marks_.empty()) return uploads;
    Driver::Event origin = marks_.front().get();
    driver_.wait_on_host(origin);
    for (const auto& [started, ended] : std::exchange(*copies_, {})) {
      driver_.wait_on_host(ended.get());
      // Both from the origin, so that rounding cannot make neighbours overlap.
      const double begin_ms = driver_.milliseconds_between(origin, started.get());
      const double end_ms = driver_.milliseconds_between(origin, ended.get());
      uploads.push_back({"copy", "upload", begin_ms, end_ms - begin_ms});
    }
    return uploads;
  }

  std::vector<double> take_intervals() override {
    copies_ = std::make_shared<Copies>();  // The uploader loses the old log, and stops timing.
    const std::vector<OwnedEvent> marks = std::exchange(marks_, {});
    if (!marks.empty()) driver_.wait_on_host(marks.back().get());
    std::vector<double> intervals;
    for (size_t i = 1; i < marks.size(); ++i) {
      intervals.push_back(driver_.milliseconds_between(marks[i - 1].get(), marks[i].get()));
    }
    return intervals;
  }

 private:
  using Copies = std::vector<Uploader::TimedCopy>;

  Driver& driver_;
  Uploader& uploader_;
  std::vector<OwnedEvent> marks_;
  std::shared_ptr<Copies> copies_ = std::make_shared<Copies>();
};

}  // namespace

GpuOps::GpuOps(std::unique_ptr<Driver> driver, std::unique_ptr<Compiler> compiler,
               std::optional<KernelCache> cache, const GpuOptions& options)
    : options_(options),
      driver_(std::move(driver)),
      pool_(*driver_, options.budget_bytes),
      spill_pool_(*driver_),
      queue_(*driver_, pool_),
      uploader_(*driver_, pool_, queue_, options.upload_chunk_bytes, options.reads_traces),
      relay_(*driver_, options.upload_chunk_bytes),
      twiddles_(pool_, Field::kM31,
                [this](uint32_t* forward, uint32_t* inverse, size_t count) {
                  queue_.launch_threads(kernels::kFillTwiddles, count, {forward, inverse, count});
                }),
      subgroup_twiddles_(
          pool_, Field::kBabyBear, [this](uint32_t* forward, uint32_t* inverse, size_t count) {
            queue_.launch_threads(kernels::kFillSubgroupTwiddles, count, {forward, inverse, count});
          }) {
  if (compiler)
    jit_.emplace(*driver_, std::move(compiler), std::move(cache), !options.waits_for_jit);
}

std::string GpuOps::name() const { return fmt::format("gpu:{}", driver_->properties().ordinal); }

std::string GpuOps::description() const {
  const DeviceProperties& device = driver_->properties();
  return fmt::format("{}, sm_{}, {} GiB", device.name, device.architecture,
                     device.total_bytes >> 30);
}

void GpuOps::wait() {
  if (std::exchange(has_engine_copies_, false)) driver_->synchronize(Driver::Stream::kPeerCopy);
  queue_.wait();
}

size_t GpuOps::capacity_bytes() { return pool_.stats().live_bytes + driver_->available_bytes(); }

void GpuOps::trim() {
  twiddles_.clear();
  subgroup_twiddles_.clear();
  tally_ = {};
  pool_.trim();
  spill_pool_.trim();
}

// A pool's first allocation takes 10 ms more than later ones, and each pinning 1.5 ms.
void GpuOps::warm_up() {
  driver_->release(driver_->allocate(1));
  queue_.pin_boxes();
  uploader_.pin_chunks();
}

std::unique_ptr<Stopwatch> GpuOps::make_stopwatch() {
  return std::make_unique<EventStopwatch>(*driver_, uploader_);
}

}  // namespace gyre::gpu
