#include "gyre/gpu/gpu_ops.hpp"

#include <fmt/core.h>

#include "gyre/kernels/fft.hpp"

namespace gyre::gpu {
namespace {

class EventStopwatch final : public Stopwatch {
 public:
  explicit EventStopwatch(Driver& driver) : driver_(driver) {}

  void mark() override {
    driver_.record(marks_.emplace_back(driver_).get(), Driver::Stream::kCompute);
  }

  std::vector<double> take_intervals() override {
    const std::vector<OwnedEvent> marks = std::exchange(marks_, {});
    if (!marks.empty()) driver_.wait_on_host(marks.back().get());
    std::vector<double> intervals;
    for (size_t i = 1; i < marks.size(); ++i) {
      intervals.push_back(driver_.milliseconds_between(marks[i - 1].get(), marks[i].get()));
    }
    return intervals;
  }

 private:
  Driver& driver_;
  std::vector<OwnedEvent> marks_;
};

}  // namespace

GpuOps::GpuOps(std::unique_ptr<Driver> driver, std::unique_ptr<Compiler> compiler,
               std::optional<KernelCache> cache, const GpuOptions& options)
    : options_(options),
      driver_(std::move(driver)),
      pool_(*driver_, options.budget_bytes),
      queue_(*driver_, pool_),
      uploader_(*driver_, options.upload_chunk_bytes),
      twiddles_(pool_, Field::kM31,
                [this](uint32_t* forward, uint32_t* inverse, size_t count) {
                  queue_.launch_threads(kernels::kFillTwiddles, count, {forward, inverse, count});
                }),
      subgroup_twiddles_(
          pool_, Field::kBabyBear, [this](uint32_t* forward, uint32_t* inverse, size_t count) {
            queue_.launch_threads(kernels::kFillSubgroupTwiddles, count, {forward, inverse, count});
          }) {
  if (compiler) jit_.emplace(*driver_, std::move(compiler), std::move(cache));
}

std::string GpuOps::name() const { return fmt::format("gpu:{}", driver_->properties().ordinal); }

std::string GpuOps::description() const {
  const DeviceProperties& device = driver_->properties();
  return fmt::format("{}, sm_{}, {} GiB", device.name, device.architecture,
                     device.total_bytes >> 30);
}

size_t GpuOps::batch_bytes() const {
  return std::min(options_.batch_bytes, (options_.budget_bytes - pool_.stats().live_bytes) / 2);
}

std::unique_ptr<Stopwatch> GpuOps::make_stopwatch() {
  return std::make_unique<EventStopwatch>(*driver_);
}

}  // namespace gyre::gpu
