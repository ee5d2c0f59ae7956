// The bytes that ranks send, against the tables in docs/internals/sharding.md. There are G ranks, N
// rows and a trace of T bytes; B is the blowup, and f = (G - 1) / G.

#include "tests/ranks/jobs.hpp"

namespace gyre::test {
namespace {

constexpr uint32_t kLogRows = 15;
constexpr double kN = 1 << kLogRows;
constexpr size_t kColumns = 24;
constexpr double kT = 4 * kN * kColumns;
constexpr double kB = 2;
constexpr double kE = 2;  // A quotient has this many times a column's rows.

class Traffic : public testing::TestWithParam<uint32_t> {
 protected:
  void prove(const Job& job) {
    const auto [proof, report] = job.prove_on(eager_device("cpu", {.n_ranks = GetParam()}));
    sent_ = report.sent_bytes;
    proof_bytes_ = static_cast<double>(proof.bytes().size());
  }

  double sent(const std::string& stage) const { return static_cast<double>(sent_.at(stage)); }

  const double g_ = GetParam();
  const double f_ = (g_ - 1) / g_;
  const double pairs_ = g_ * (g_ - 1);
  const double roots_ = 32 * kB * pairs_;  // Of one tree.
  double proof_bytes_ = 0;

 private:
  std::map<std::string, uint64_t> sent_;
};

INSTANTIATE_TEST_SUITE_P(, Traffic, testing::Values(2, 4, 8));

TEST_P(Traffic, OfCircle) {
  constexpr size_t kShifted = 3;
  prove(wide_job(Protocol::kCircle, kLogRows, kColumns, kShifted));
  EXPECT_EQ(sent("main extension"), f_ * kB * kT);
  EXPECT_EQ(sent("main tree"), roots_);
  EXPECT_EQ(sent("constraints"), kShifted * 2 * kE * kN);
  EXPECT_LE(sent("constraints"), kShifted * 4 * f_ * kE * kN);
  EXPECT_EQ(sent("composition"), 16 * f_ * kE * kN * (1 + kB) + roots_);
  EXPECT_EQ(sent("samples"), 16 * (kColumns + kShifted + 8) * pairs_);
  EXPECT_EQ(sent("quotients"), 16 * f_ * kN * (1 + kB));
  // Each layer's roots, and a few copies of a layer of 64 rows a rank.
  EXPECT_LE(sent("fri"), kLogRows * roots_ + 4 * 16 * 64 * pairs_);
  EXPECT_LE(sent("openings"), pairs_ * proof_bytes_);
}

TEST_P(Traffic, OfLookupsUnderCircle) {
  prove(wide_job(Protocol::kCircle, kLogRows, kColumns, 0, 4));
  constexpr double kSums = 16 * kN;  // One batch's columns.
  EXPECT_EQ(sent("main extension"), f_ * (1 + kB) * kT);
  const double summing = g_ <= 4 ? 0 : 2 * f_ * kSums;  // Fewer ranks sum as they extend.
  EXPECT_EQ(sent("lookup trace"), summing + f_ * (1 + kB) * 2 * kSums + 16 * pairs_);
}

TEST_P(Traffic, OfOneColumnIsThatOfASplitFft) {
  prove(wide_job(Protocol::kCircle, kLogRows, 1));
  EXPECT_EQ(sent("main extension"), f_ * (1 + kB) * 4 * kN);
}

TEST_P(Traffic, OfSwirl) {
  constexpr size_t kLookups = 8;
  Job job = wide_job(Protocol::kSwirl, kLogRows, kColumns, 3, kLookups);
  job.options.swirl.preset = swirl::Preset::kApp;
  prove(job);
  constexpr double kChunk = 16;
  constexpr double kPage = 64;
  constexpr double kLeaves = kB * kN / 16;
  const double messages = pairs_ * proof_bytes_ / 8;

  EXPECT_EQ(sent("main import"), 0);
  EXPECT_EQ(sent("main extension"), f_ * kB * kT);
  EXPECT_EQ(sent("main tree"), 2 * 32 * f_ * kLeaves);
  // No leaf moves: a layer is replicated once its pages have four nodes.
  const double tail = 32 * (g_ - 1) * kLookups * kN * 4 / kPage;
  EXPECT_EQ(sent("lookup tree"), tail);
  EXPECT_LE(sent("lookup sumchecks"), 4 * tail + messages);
  const double halo = kT / kPage;
  EXPECT_GE(sent("constraints"), halo);
  EXPECT_LE(sent("constraints"), halo + messages);
  EXPECT_LE(sent("constraint rounds"), 16 * (g_ - 1) * 2 * kColumns * kN / kPage + messages);
  EXPECT_LE(sent("stacking"), 16 * (g_ - 1) * kN / kChunk + messages);
  EXPECT_LE(sent("whir folding") + sent("whir trees"), 16 * kN * (g_ - 1));
  EXPECT_LE(sent("openings"), pairs_ * proof_bytes_);
}

TEST(Sharing, EachRankHoldsLittleMoreThanItsPartOfTheMemory) {
  for (const Protocol protocol : kProtocols) {
    Job job = wide_job(protocol, 17, 48, 4, 12);
    if (protocol == Protocol::kSwirl) job.options.swirl.preset = swirl::Preset::kApp;
    const auto peak_of = [&](uint32_t n_ranks) {
      return static_cast<double>(
          job.prove_on(Device::open("cpu", {.n_ranks = n_ranks})).report.peak_bytes);
    };
    EXPECT_LT(peak_of(4), 0.4 * peak_of(1)) << protocol_name(protocol);
  }
}

}  // namespace
}  // namespace gyre::test
