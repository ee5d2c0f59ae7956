#include "gyre/cpu/cpu_ops.hpp"

#include <fmt/core.h>
#include <hwy/targets.h>
#include <array>
#include <chrono>
#include "gyre/base/text.hpp"
#include "gyre/cpu/threads.hpp"
#include "gyre/hal/stand_in.hpp"

namespace gyre::cpu {
namespace {

class HostStopwatch final : public Stopwatch {
 public:
  void mark() override { marks_.push_back(std::chrono::steady_clock::now()); }

  std::vector<double> take_intervals() override {
    std::vector<double> intervals;
    for (size_t i = 1; i < marks_.size(); ++i) {
      intervals.push_back(
          std::chrono::duration<double, std::milli>(marks_[i] - marks_[i - 1]).count());
    }
    marks_.clear();
    return intervals;
  }

 private:
  std::vector<std::chrono::steady_clock::time_point> marks_;
};

// Within an aligned run of nodes, the points differ from the first by the same offsets in every
// run. So a twiddle costs two products, and its inverse three more.
void fill_twiddles(uint32_t* forward, uint32_t* inverse, size_t count) {
  constexpr uint32_t kLogRun = 8;
  constexpr size_t kRun = size_t{1} << kLogRun;
  std::array<CirclePoint<M31>, kRun> offsets{};
  for (uint32_t i = 0; i < kRun && count > kRun; ++i) {
    offsets[i] = subgroup_point(kLogRun + 1, reverse_bits(i, kLogRun));
  }
  parallel_ranges(count, kRun, [&](size_t begin, size_t end) {
    std::array<M31, kRun> values{};
    std::array<M31, kRun> scratch{};
    const CirclePoint<M31> first = point_of_node(4 * static_cast<uint32_t>(begin == 0 ? 1 : begin));
    for (uint32_t i = 0; i < end - begin; ++i) {
      values[i] = begin == 0 ? block_twiddle(i) : (first + offsets[i]).x;
      forward[begin + i] = 2 * values[i].value;
    }
    invert_all(values.data(), scratch.data(), end - begin);
    for (size_t i = begin; i < end; ++i) inverse[i] = 2 * values[i - begin].value;
  });
}

// A twiddle is the product of those of its node's bits.
void fill_subgroup_twiddles(uint32_t* forward, uint32_t* /*inverse*/, size_t count) {
  forward[0] = BabyBear::one().value;
  for (size_t bit = 1; bit < count; bit *= 2) {
    const BabyBear factor = subgroup_twiddle(static_cast<uint32_t>(bit));
    parallel_ranges(bit, size_t{1} << 16, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) forward[bit + i] = (BabyBear{forward[i]} * factor).value;
    });
  }
}

std::string vector_instructions() {
  // NOLINTNEXTLINE(misc-redundant-expression): they are one macro where there is one target.
  const int64_t usable = HWY_SUPPORTED_TARGETS & HWY_TARGETS;
  const int64_t best = usable & -usable;
  if (best == HWY_SCALAR || best == HWY_EMU128) return "no vector instructions";
  return best <= HWY_AVX3 ? "AVX-512" : hwy::TargetName(best);
}

// Does no work, but takes the scratch memory that the real operations would.
class StandIn final : public StandInOps {
 public:
  explicit StandIn(const CpuOptions& options)
      : StandInOps(Memory::kHost, options.batch_bytes), log_fft_block_(options.log_fft_block) {}

  void transform(const Transform& transform) override {
    StandInOps::transform(transform);
    take_scratch(transform_scratch_words(transform, log_fft_block_));
  }

  void run(std::span<const ProgramRun> runs) override {
    StandInOps::run(runs);
    for (const ProgramRun& run : runs) take_scratch(tape_scratch_words(run.program->tape()));
  }

  void write_rows(const RowRun& run) override {
    StandInOps::write_rows(run);
    take_scratch(row_scratch_words(run.code));
  }

  std::vector<Quartic> sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                size_t n_totals) override {
    for (const ProgramSum& sum : sums) take_scratch(sum_scratch_words(form, sum.program->tape()));
    return StandInOps::sum_rows(form, sums, n_totals);
  }

 private:
  void take_scratch(size_t n_words) {
    const Buffer<uint32_t> scratch(pool(), n_workers() * n_words);
  }

  uint32_t log_fft_block_;
};

}  // namespace

CpuOps::CpuOps(const CpuOptions& options)
    : options_(options),
      pool_(options.budget_bytes),
      twiddles_(pool_, Field::kM31, fill_twiddles),
      subgroup_twiddles_(pool_, Field::kBabyBear, fill_subgroup_twiddles) {}

std::string CpuOps::description() const {
  return fmt::format("{}, {}", counted(n_workers(), "thread"), vector_instructions());
}

void CpuOps::trim() {
  twiddles_.clear();
  subgroup_twiddles_.clear();
  pool_.trim();
}

std::unique_ptr<Stopwatch> CpuOps::make_stopwatch() { return std::make_unique<HostStopwatch>(); }

std::unique_ptr<Ops> CpuOps::make_stand_in() const { return std::make_unique<StandIn>(options_); }

}  // namespace gyre::cpu
