// A stop that is requested in the middle of a stage, and the slices that let the CPU see one.

#include <functional>
#include <map>

#include "tests/support/backends.hpp"
#include "tests/support/vectors.hpp"

namespace gyre::test {
namespace {

// A backend that calls `after` when one of the operations that long stages are made of returns.
template <class Base>
class Observed final : public Base {
 public:
  template <class... Arguments>
  explicit Observed(const std::function<void()>& after, Arguments... arguments)
      : Base(std::move(arguments)...), after_(after) {}

  void transform(const Transform& transform) override {
    Base::transform(transform);
    after_();
  }
  void hash_rows(RowHashing how, std::span<const ConstMatrixView> matrices,
                 MatrixView out) override {
    Base::hash_rows(how, matrices, out);
    after_();
  }
  void hash_codeword(ConstMatrixView codeword, uint32_t log_fold, MatrixView out) override {
    Base::hash_codeword(codeword, log_fold, out);
    after_();
  }
  void run(std::span<const ProgramRun> runs) override {
    Base::run(runs);
    after_();
  }
  void bind_pairs(ConstPlanesView in, const BitWeights& weights, PlanesView out) override {
    Base::bind_pairs(in, weights, out);
    after_();
  }
  std::array<Quartic, 4> bind_and_multiply(const PairBinding& a, const PairBinding& b) override {
    const std::array<Quartic, 4> products = Base::bind_and_multiply(a, b);
    after_();
    return products;
  }

 private:
  const std::function<void()>& after_;
};

// These make the vectors' small tables count as tall.
constexpr shard::Strategy kInBlocks{.tier = MemoryTier::kRecomputed, .log_least_block = 4};
constexpr shard::Strategy kInSlices{.log_slice_words = 9};
constexpr shard::Strategy kInSwirlSlices{.log_slice_words = 11};

class Stops : public BackendTest {
 protected:
  // Requests a stop during the first operation of each of the stages in turn.
  template <class AnyVector>
  void expect_early_ends(const AnyVector& vector, const shard::Strategy& strategy,
                         std::initializer_list<Stage> stages) {
    std::string current;
    std::string_view to_stop = "no stage";
    std::stop_source stop;
    std::map<std::string, size_t> n_done;
    const std::function<void()> after = [&] {
      ++n_done[current];
      if (current == to_stop) stop.request_stop();
    };
    const std::unique_ptr<Ops> device = observed(after);
    const auto watcher = [&] {
      return shard::Watcher{[&](std::string_view stage) { current = stage; }, stop.get_token()};
    };
    ASSERT_TRUE(gives_its_proof(*device, vector, strategy, watcher()));
    const std::map<std::string, size_t> n_all = n_done;
    const size_t live_bytes = device->pool().stats().live_bytes;
    for (const Stage stage : stages) {
      to_stop = stage_name(stage);
      SCOPED_TRACE(to_stop);
      stop = {};
      n_done.clear();
      EXPECT_EQ(error_of([&] { prove(*device, vector, strategy, watcher()); }).code(),
                ErrorCode::kCancelled);
      ASSERT_EQ(current, to_stop);
      EXPECT_LT(n_done[current], n_all.at(current));
      EXPECT_EQ(device->pool().stats().live_bytes, live_bytes);
    }
    EXPECT_TRUE(gives_its_proof(*device, vector, strategy));
  }

 private:
  std::unique_ptr<Ops> observed(const std::function<void()>& after) {
    const Backend& backend = GetParam();
    if (ops().memory_kind() == Memory::kHost) {
      return std::make_unique<Observed<cpu::CpuOps>>(after, backend.cpu);
    }
    return std::make_unique<Observed<gpu::GpuOps>>(
        after, make_driver(backend), make_compiler(backend), std::nullopt, backend.gpu);
  }
};

GYRE_INSTANTIATE(Stops, testing::ValuesIn(all_backends()));

TEST_P(Stops, EndACircleStageBetweenItsBlocks) {
  expect_early_ends(
      load_vector("lookups"), kInBlocks,
      {Stage::kMainExtension, Stage::kMainTree, Stage::kLookupTrace, Stage::kLookupTree,
       Stage::kConstraints, Stage::kComposition, Stage::kQuotients, Stage::kFri});
}

TEST_P(Stops, EndASwirlStageBetweenItsBlocksOrRounds) {
  expect_early_ends(
      swirl_vector("lookups"), kInBlocks,
      {Stage::kMainTree, Stage::kConstraintRounds, Stage::kStacking, Stage::kWhirFolding});
}

class Slices : public Stops {};

GYRE_INSTANTIATE(Slices, testing::ValuesIn(cpu_backends()));

TEST_P(Slices, LetAStopEndTheWorkOnOneResidentTable) {
  expect_early_ends(load_vector("plain"), kInSlices,
                    {Stage::kMainExtension, Stage::kMainTree, Stage::kConstraints});
  expect_early_ends(swirl_vector("lookups"), kInSwirlSlices,
                    {Stage::kMainTree, Stage::kLookupTree});
}

TEST_P(Slices, LeaveEveryProofAsItWas) {
  for (const char* name : kVectorNames)
    EXPECT_TRUE(gives_its_proof(ops(), load_vector(name), kInSlices));
  for (const fs::path& folder : swirl_vector_folders()) {
    EXPECT_TRUE(gives_its_proof(ops(), load_swirl_vector(folder), kInSwirlSlices));
  }
}

}  // namespace
}  // namespace gyre::test
