
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/security.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/swirl_files.hpp"

namespace gyre::swirl {
namespace {

TEST(Presets, HaveUpstreamsQueriesAndGrinding) {
  EXPECT_THAT(preset_params(Preset::kApp, 24).n_queries, ElementsAre(193, 88, 81, 81));
  EXPECT_THAT(preset_params(Preset::kApp, 22).n_queries, ElementsAre(193, 88, 81));
  EXPECT_THAT(preset_params(Preset::kLeaf, 21).n_queries, ElementsAre(118, 84, 81));
  EXPECT_THAT(preset_params(Preset::kInternal, 19).n_queries, ElementsAre(68, 30, 20));
  EXPECT_THAT(preset_params(Preset::kTest, 10).n_queries, ElementsAre(10, 4, 2));
  EXPECT_EQ(preset_params(Preset::kApp, 24).lookup_pow_bits, 18);
  EXPECT_EQ(preset_params(Preset::kInternal, 19).lookup_pow_bits, 19);
  EXPECT_EQ(preset_params(Preset::kTest, 10).lookup_pow_bits, 2);
}

TEST(Presets, AreValidAndRecognisedAtEveryHeightThatTheyAllow) {
  for (const auto& [name, least, most] :
       {std::tuple{"app", 11U, 26U}, {"leaf", 11, 25}, {"internal", 11, 24}, {"test", 3, 26}}) {
    const Preset preset = preset_named(name);
    for (uint32_t log_height = least; log_height <= most; ++log_height) {
      Params params = preset_params(preset, log_height);
      params.validate();
      EXPECT_EQ(preset_of(params), preset);
      --params.n_queries[0];
      EXPECT_EQ(preset_of(params), std::nullopt);
    }
    EXPECT_THROW(preset_params(preset, least - 1), Error);
    EXPECT_THROW(preset_params(preset, most + 1), Error);
  }
}

TEST(Presets, TakeAHeightThatFitsTheTraces) {
  const auto height = [](Preset preset, const std::vector<PartSize>& parts) {
    return params_for({.preset = preset}, parts).log_stacked_height;
  };
  EXPECT_EQ(height(Preset::kApp, {{2, 0, true}}), 11);
  EXPECT_EQ(height(Preset::kApp, {{128, 16, true}}), 16);
  EXPECT_EQ(height(Preset::kApp, {{128, 16, true}, {1, 2, true}}), 17);
  EXPECT_EQ(height(Preset::kApp, {{2048, 24, true}}), 24);
  EXPECT_EQ(height(Preset::kApp, {{2048, 24, true}, {1, 2, false}}), 25);
  EXPECT_EQ(height(Preset::kLeaf, {{2, 4, true}}), 21);
  EXPECT_EQ(height(Preset::kInternal, {{2, 20, true}}), 20);
  EXPECT_EQ(height(Preset::kTest, {{2, 4, true}}), 10);
}

// The figures are those of OpenVM's SoundnessCalculator::calculate_from_vk, rounded down. Each
// change lifts the weakest round, so that another one decides.
TEST(Security, IsUpstreams) {
  const auto figures = [](const std::string& name) {
    const Key key = Vector(name).key;
    Params params = key.params;
    std::vector<uint32_t> bits;
    const auto measure = [&] { bits.push_back(security_bits(params, size_of(key))); };
    measure();
    for (uint32_t& count : params.n_queries) count *= 100;
    measure();
    params.batching_pow_bits = params.lookup_pow_bits = 27;
    measure();
    params.folding_pow_bits = 27;
    params.max_stacked_width = params.log_max_message_length = 2;
    measure();
    return bits;
  };
  EXPECT_THAT(figures("fixed_and_cached"), ElementsAre(2, 89, 111, 115));
  EXPECT_THAT(figures("mixed"), ElementsAre(2, 88, 112, 115));
  EXPECT_THAT(figures("no_stack"), ElementsAre(3, 81, 103, 110));
  EXPECT_THAT(figures("plain"), ElementsAre(4, 57, 57, 57));
  const KeySize size = size_of(Vector("mixed").key);
  for (const Params& params :
       {preset_params(Preset::kApp, 11), preset_params(Preset::kApp, 24),
        preset_params(Preset::kLeaf, 21), preset_params(Preset::kInternal, 19)}) {
    EXPECT_EQ(security_bits(params, size), 100);
  }
}

// The totals of ethereum/soundcalc (commit 809896f) for its OpenVM2 circuits: as they are, with
// half the queries, and with no grinding before the batching, the folds and the lookups.
TEST(Security, AgreesWithSoundcalc) {
  const auto figures = [](const Params& params, const KeySize& size) {
    std::vector<Params> variants(5, params);
    for (uint32_t& count : variants[1].n_queries) count /= 2;
    variants[2].batching_pow_bits = variants[3].folding_pow_bits = variants[4].lookup_pow_bits = 0;
    std::vector<uint32_t> bits(variants.size());
    std::ranges::transform(variants, bits.begin(),
                           [&](const Params& variant) { return security_bits(variant, size); });
    return bits;
  };
  const Params app = preset_params(Preset::kApp, 24);
  ASSERT_THAT(app.n_queries, ElementsAre(193, 88, 81, 81));
  const KeySize recursion{50, 2000, 1000, 100};
  // Under unique decoding it counts fewer bad challenges, and so has 89, 100 and 91 for the
  // batching and the folds.
  EXPECT_THAT(figures(app, {100, 30000, 5000, 1000}), ElementsAre(100, 59, 87, 99, 84));
  EXPECT_THAT(figures(preset_params(Preset::kLeaf, 21), recursion),
              ElementsAre(100, 59, 89, 100, 84));
  // The last is 87 there: it divides the lookups' error by the list size, which multiplies it.
  EXPECT_THAT(figures(preset_params(Preset::kInternal, 19), recursion),
              ElementsAre(100, 60, 82, 85, 81));
}

TEST(ParamsFile, HoldsWhatTheKeyHolds) {
  for (const std::string name : kVectorNames) {
    const Vector vector(name);
    EXPECT_EQ(load_params(vector.folder / "params.json"), vector.key.params) << name;
    std::string upstream = io::read_file(vector.folder / "params.json", 4096);
    std::erase_if(upstream, [](char letter) { return letter <= ' '; });
    EXPECT_EQ(params_json(vector.key.params), upstream);
  }
}

TEST(ParamsFile, NamesItsFaults) {
  const io::ScratchFolder folder;
  const auto refusal = [](const std::string& from, const std::string& to) {
    io::save("p.json", replaced(params_json(preset_params(Preset::kApp, 12)), from, to));
    return input_error([] { load_params("p.json"); });
  };
  EXPECT_THAT(refusal("n_stack", "nstack"), HasSubstr("did you mean 'n_stack'"));
  EXPECT_THAT(refusal("\"k\":4,", ""), HasSubstr("the key 'k' is missing"));
  EXPECT_THAT(refusal("193", "-1"), HasSubstr("'num_queries' must be an integer"));
  EXPECT_THAT(refusal("193", "0"), HasSubstr("p.json: a number of queries is 0"));
  EXPECT_THAT(refusal("UniqueDecoding", "Unique"), HasSubstr("'proximity' must be"));
  EXPECT_THAT(refusal("\"UniqueDecoding\"", "{}"), HasSubstr("'proximity' must have one key"));
}

}  // namespace
}  // namespace gyre::swirl
