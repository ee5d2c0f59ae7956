// Hidden proofs against those who would read them, and those who would forge them.

#include "gyre/circle/fri.hpp"
#include "gyre/circle/out_of_domain.hpp"
#include "gyre/circle/prover/stark_prover.hpp"
#include "gyre/protocol/state.hpp"
#include "gyre/shard/transforms.hpp"
#include "tests/engine/verdict.hpp"
#include "tests/ranks/jobs.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/backends.hpp"

namespace gyre::circle {
namespace {

TEST(Masks, ComeFromTheChaCha20OfRfc8439) {
  MaskKey key{};
  for (uint32_t i = 0; i < 8; ++i) key.words[i] = 0x03020100 + 0x04040404 * i;
  uint32_t block[16];
  chacha20_block(key, {1, 0x09000000, 0x4a000000, 0}, block);
  EXPECT_THAT(block, testing::ElementsAre(0xe4e7f110, 0x15593bd1, 0x1fdd0f50, 0xc47120a3,
                                          0xc7f4d1c7, 0x0368c033, 0x9aaa2204, 0x4e6cd4c3,
                                          0x466482d2, 0x09aa9f07, 0x05d7c214, 0xa2028bd9,
                                          0xd19c12b5, 0xb94e16de, 0xe883d0cb, 0x4e3c50a2));
}

// Two values alike would be a coincidence of 2^-31, or a column that was drawn twice.
TEST(Masks, AreFreshInEachColumnOfEachProof) {
  const Air air = Air::parse(R"({"gyre_air": 1, "tables": [
      {"name": "a", "columns": ["x", "y"], "lookups": [{"bus": "b", "values": ["x"]}]},
      {"name": "b", "columns": ["x"], "lookups": [{"bus": "b", "values": ["x"], "count": -1}]}]})");
  const Prover prover(Device::open("cpu"), air);
  const Traces traces{{{"a", trace_of_rows({7, 7, 7, 7}, 2)}, {"b", trace_of_rows({7, 7}, 1)}}};
  std::vector<uint32_t> values{7};
  for (int turn = 0; turn < 2; ++turn) {
    const Proof proof = decode_proof(
        prover.prove(traces, {.circle = {.pow_bits = 0, .n_queries = 1}}).proof.bytes());
    for (size_t tree = kMainTree; tree < proof.stark.roots.size(); ++tree) {
      for (const std::vector<M31>& column : proof.stark.queried_values[tree])
        values.push_back(column[0].value);
    }
  }
  EXPECT_EQ(std::set(values.begin(), values.end()).size(), values.size());
}

// Of a proof of an AIR with lookups that need no grinding.
std::vector<uint32_t> queries_of(const Proof& proof, const StarkLayout& layout) {
  const StarkProof& stark = proof.stark;
  Channel channel = open_channel(proof.shape, proof.public_values);
  channel.mix_root(stark.roots[kFixedTree]);
  channel.mix_root(stark.roots[kMainTree]);
  channel.mix_qm31s(proof.lookup_sums);
  channel.mix_root(stark.roots[kLookupTree]);
  channel.mix_root(stark.roots.back());
  mix_samples(channel, stark.samples);
  for (const auto& layer : stark.fri_layers) channel.mix_root(layer.root);
  channel.mix_qm31s(stark.last_layer);
  channel.mix_u64(stark.nonce);
  return draw_queries(channel, layout.log_leaves(), layout.settings.n_queries);
}

// Each equation has its factors, and then its sum. Returns nothing if they contradict each other.
std::optional<std::string> solve(std::vector<std::vector<M31>> equations) {
  const size_t n_unknowns = equations[0].size() - 1;
  for (size_t k = 0; k < n_unknowns; ++k) {
    std::ranges::partition(std::span(equations).subspan(k),
                           [&](const auto& row) { return row[k].value != 0; });
    const M31 scale = inverse(equations[k][k]);
    for (M31& entry : equations[k]) entry = entry * scale;
    for (size_t other = 0; other < equations.size(); ++other) {
      const M31 factor = other == k ? M31{} : equations[other][k];
      for (size_t i = 0; i <= n_unknowns; ++i)
        equations[other][i] = equations[other][i] - factor * equations[k][i];
    }
  }
  std::string bytes;
  for (const std::vector<M31>& row : equations) {
    if (bytes.size() < n_unknowns) {
      bytes += static_cast<char>(row.back().value);
    } else if (row.back().value != 0) {
      return std::nullopt;
    }
  }
  return bytes;
}

// Each queried value of the column `byte` is an equation in the one block's bytes, of which the
// padding is known.
std::optional<std::string> recover_message(const Air& air, const Proof& proof, size_t size) {
  constexpr size_t kRows = 64;
  const air::Definition plain = air::lowered(state_of(air).definition, kDegreeLimits);
  const StarkLayout layout =
      make_layout(plain, log_rows_of(proof.shape), proof.shape.settings, proof.shape.is_hiding);
  const uint32_t log_extension = layout.components[0].log_size() + layout.settings.log_blowup;
  std::vector<uint32_t> columns((size + 1) * kRows);
  for (size_t i = 0; i < size; ++i) columns[i * kRows + i] = 1;
  columns[size * kRows + size] = 0x80;
  columns.back() = static_cast<uint32_t>(8 * size);
  const std::vector<uint32_t> extended = download(evaluate(
      interpolate(upload(Device::open("cpu"), {columns.data(), kRows, size + 1})), log_extension));

  const std::vector<std::string>& names = plain.tables[0].columns;
  const std::vector<M31>& opened =
      proof.stark.queried_values[kMainTree][std::ranges::find(names, "byte") - names.begin()];
  std::vector<std::vector<M31>> equations;
  for (const uint32_t query : queries_of(proof, layout)) {
    const uint32_t row = lifted_row(query, layout.log_leaves() - log_extension);
    std::vector<M31>& equation = equations.emplace_back();
    for (size_t i = 0; i <= size; ++i) equation.push_back({extended[(i << log_extension) + row]});
    equation.back() = opened[equations.size() - 1] - equation.back();
  }
  return solve(std::move(equations));
}

TEST(Eavesdropper, ReadsThePreimageFromARevealedProofAndNotFromAHiddenOne) {
  const std::string message = "correct horse battery staple";
  const Air air = Air::load("examples/sha256/air.json");
  const Traces traces{{{"message", trace_of_rows({message.begin(), message.end()}, 1)}}};
  const Prover prover(Device::open("cpu"), air);
  for (const bool reveals : {true, false}) {
    const gyre::Proof proof =
        prover.prove(traces, {.circle = {.pow_bits = 0}, .reveal = reveals}).proof;
    EXPECT_EQ(recover_message(air, decode_proof(proof.bytes()), message.size()),
              reveals ? std::optional(message) : std::nullopt);
  }
}

// It may leave out the part of a mask that keeps a short column's rows as they are, or fill all the
// room that the size gives.
class AbusiveOps final : public cpu::CpuOps {
 public:
  enum class Abuse : uint8_t { kNone, kMovesRows, kFillsSize };
  Abuse abuse = Abuse::kNone;

  void mask(const MaskJob& given, MatrixView coefficients) override {
    MaskJob job = given;
    if (abuse == Abuse::kFillsSize && job.n_filled > job.n_kept)
      job.n_filled = 1U << coefficients.log_rows;
    const uint32_t constant = coefficients.data[0];
    CpuOps::mask(job, coefficients);
    if (abuse == Abuse::kMovesRows && job.n_kept != 0) coefficients.data[0] = constant;
  }
};

class DishonestHidingProver : public testing::Test {
 protected:
  static constexpr std::string_view kBroken = "the constraints do not hold at the sampled point";

  // `bits` counts 0, 1, 0, 1 round and round, and sends each to `copies`.
  std::string verdict_on(const std::vector<uint32_t>& bits, const std::vector<uint32_t>& copies,
                         bool claims_balance = false) {
    const air::Definition air = air::air_of_tables(R"j(
        {"name": "bits", "columns": ["a"], "constraints": ["a * a * (a - 1)", "a + next(a) - 1"],
         "lookups": [{"bus": "x", "values": ["a"]}]},
        {"name": "copies", "columns": ["b"], "lookups": [{"bus": "x", "values": ["b"], "count": -1}]})j");
    const Settings settings{.pow_bits = 0, .n_queries = 30, .log_lifting = 9};
    const circle::Setup setup =
        make_setup(rank_, lower(make_layout(air, std::array{2U, 2U}, settings, true)), nullptr);
    const TraceView traces[] = {{bits.data(), 4, 1}, {copies.data(), 4, 1}};
    Proof proof{shape_of(setup.layout, air_digest(air))};
    Channel channel = open_channel(proof.shape, {});
    StarkProver prover(rank_, setup, {});
    channel.mix_root(prover.fixed_root());
    channel.mix_root(prover.commit_main(traces));
    proof.lookup_sums = prover.compute_lookups(draw_lookup_challenges(channel));
    // As if it could still choose the sum masks.
    if (claims_balance) proof.lookup_sums[1] = -proof.lookup_sums[0];
    channel.mix_qm31s(proof.lookup_sums);
    channel.mix_root(prover.commit_lookups());
    proof.stark = prover.finish(channel);
    return verdict(trust(air, proof), proof);
  }

  AbusiveOps ops_;
  SoloGroup group_;
  shard::Rank rank_{ops_, group_, {}, {.checks_traces = false}};
};

TEST_F(DishonestHidingProver, ProvesNoBrokenConstraintUnbalancedBusOrWrongSum) {
  EXPECT_EQ(verdict_on({0, 1, 0, 1}, {1, 1, 0, 0}), kAccepted);
  EXPECT_EQ(verdict_on({2, M31::kModulus - 1, 2, M31::kModulus - 1},
                       {2, 2, M31::kModulus - 1, M31::kModulus - 1}),
            kBroken);
  EXPECT_EQ(verdict_on({0, 1, 1, 0}, {1, 1, 0, 0}), kBroken);
  EXPECT_EQ(verdict_on({0, 1, 0, 1}, {1, 1, 1, 0}), "the lookups do not balance");
  EXPECT_EQ(verdict_on({0, 1, 0, 1}, {1, 1, 1, 0}, true), kBroken);
}

TEST_F(DishonestHidingProver, GainsNothingFromTheRandomCoefficients) {
  for (const auto abuse : {AbusiveOps::Abuse::kMovesRows, AbusiveOps::Abuse::kFillsSize}) {
    ops_.abuse = abuse;
    EXPECT_EQ(verdict_on({0, 1, 1, 0}, {1, 1, 0, 0}), kBroken);
    EXPECT_EQ(verdict_on({0, 1, 0, 1}, {1, 1, 1, 0}, true), kBroken);
  }
}

}  // namespace
}  // namespace gyre::circle
