#include "gyre/swirl/settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/baby_bear.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/security.hpp"

namespace gyre::swirl {
namespace {

constexpr uint32_t kMaxPowBits = 30;

void validate_proximity(const Proximity& proximity) {
  using Kind = Proximity::Kind;
  require_range("the decoding regime's number", static_cast<uint32_t>(proximity.kind), 0, 2);
  require_range("the list decoder's multiplicity", proximity.multiplicity, 0,
                proximity.kind == Kind::kUnique ? 0 : 1024);
  require_range("the first round of list decoding", proximity.first_list_round, 0,
                proximity.kind == Kind::kUniqueThenList ? UINT32_MAX : 0);
}

// What OpenVM fixes for a preset. Its rounds and the lookups' grinding follow from the height.
struct PresetRules {
  std::string_view name;
  // A prover that chooses the stacked height starts at the first of these. It goes above the second
  // only if the tables do not fit otherwise.
  uint32_t first_log_height;
  uint32_t usual_log_height;
  uint32_t target_bits;
  uint32_t most_log_final_size;
  Params fixed;
};

Params production(Params params) {
  params.log_fold = 4;
  params.query_pow_bits = 20;
  params.max_interactions = BabyBear::kModulus;
  params.log_max_message_length = 7;
  params.lookup_pow_bits = 18;
  return params;
}

// In the order of Preset.
std::array<PresetRules, 4> all_rules() {
  return {{
      {"app", 11, 24, 100, 10,
       production({.log_skip = 4,
                   .max_stacked_width = 2048,
                   .log_blowup = 1,
                   .max_degree = 3,
                   .batching_pow_bits = 15,
                   .folding_pow_bits = 5})},
      {"leaf", 21, 21, 100, 10,
       production({.log_skip = 4,
                   .max_stacked_width = 2048,
                   .log_blowup = 2,
                   .max_degree = 4,
                   .batching_pow_bits = 13,
                   .folding_pow_bits = 4})},
      {"internal", 19, 19, 100, 10,
       production({.log_skip = 2,
                   .max_stacked_width = 512,
                   .log_blowup = 3,
                   .max_degree = 4,
                   .batching_pow_bits = 20,
                   .folding_pow_bits = 18,
                   .proximity = {Proximity::Kind::kList, 2}})},
      {"test",
       10,
       10,
       5,
       2,
       {.log_skip = 2,
        .max_stacked_width = 4096,
        .log_blowup = 1,
        .max_degree = 3,
        .log_fold = 3,
        .batching_pow_bits = 3,
        .query_pow_bits = 1,
        .folding_pow_bits = 2,
        .proximity = {Proximity::Kind::kUniqueThenList, 3, 1},
        .max_interactions = 1U << 30,
        .log_max_message_length = 7,
        .lookup_pow_bits = 2}},
  }};
}

PresetRules rules_of(Preset preset) {
  require_range("the preset's number", static_cast<size_t>(preset), 0, all_rules().size() - 1);
  return all_rules()[static_cast<size_t>(preset)];
}

// WHIR needs one round at least, and its first codeword must fit the field's largest subgroup.
uint32_t least_log_height(const PresetRules& rules) { return rules.most_log_final_size + 1; }
uint32_t most_log_height(const PresetRules& rules) {
  return BabyBear::kTwoAdicity - rules.fixed.log_blowup;
}

uint32_t round_up(double x) { return static_cast<uint32_t>(std::ceil(std::max(x, 0.0))); }

struct StackedWidths {
  uint64_t common = 0;
  uint64_t total = 0;
};

StackedWidths widths_at(uint32_t log_height, uint32_t log_skip, std::span<const PartSize> parts) {
  const auto columns_for = [&](uint64_t n_cells) {
    return (n_cells + (uint64_t{1} << log_height) - 1) >> log_height;
  };
  uint64_t n_common_cells = 0;
  uint64_t n_other_columns = 0;
  for (const auto& [width, log_rows, is_common] : parts) {
    const uint64_t n_cells = width << std::max(log_rows, log_skip);
    n_common_cells += is_common ? n_cells : 0;
    n_other_columns += is_common ? 0 : columns_for(n_cells);
  }
  return {columns_for(n_common_cells), columns_for(n_common_cells) + n_other_columns};
}

// Every query opens every stacked column, so a proof grows with their number. The work on the
// batched column grows with the height, and stays a small share down to half this width.
uint32_t fitting_log_height(const PresetRules& rules, std::span<const PartSize> parts) {
  constexpr uint64_t kComfortableWidth = 128;
  uint32_t log_height = rules.first_log_height;
  for (const PartSize& part : parts) log_height = std::max(log_height, part.log_rows);
  for (; log_height < most_log_height(rules); ++log_height) {
    const auto [common, total] = widths_at(log_height, rules.fixed.log_skip, parts);
    const bool is_small = common <= kComfortableWidth || log_height >= rules.usual_log_height;
    if (is_small && total <= rules.fixed.max_stacked_width) break;
  }
  return std::min(log_height, most_log_height(rules));
}

}  // namespace

void Params::validate() const {
  require_range("the log blowup", log_blowup, 1, 16);
  require_range("the log stacked height", log_stacked_height, 1,
                BabyBear::kTwoAdicity - log_blowup);
  require_range("the number of skipped row bits", log_skip, 0,
                log_stacked_height < 10 ? log_stacked_height : 10);
  require_range("the greatest stacked width", max_stacked_width, 1, 1U << 24);
  require_range("the greatest degree", max_degree, 1, std::min(32U, 4096U >> log_skip));

  require_range("the log folding factor", log_fold, 1, 8);
  if (n_queries.empty() || n_queries.size() * log_fold > log_stacked_height) {
    fail_input("{} rounds of WHIR that fold by 2^{} do not fit a stacked height of 2^{}",
               n_queries.size(), log_fold, log_stacked_height);
  }
  for (const uint32_t count : n_queries) require_range("a number of queries", count, 1, 4096);
  require_range("the number of grinding bits for batching", batching_pow_bits, 0, kMaxPowBits);
  require_range("the number of grinding bits for queries", query_pow_bits, 0, kMaxPowBits);
  require_range("the number of grinding bits for folding", folding_pow_bits, 0, kMaxPowBits);
  validate_proximity(proximity);

  require_range("the bound on lookups", max_interactions, 1, UINT32_MAX);
  require_range("the log of the longest message", log_max_message_length, 0, 31);
  require_range("the number of grinding bits for lookups", lookup_pow_bits, 0, kMaxPowBits);
}

std::string_view preset_name(Preset preset) { return rules_of(preset).name; }

Preset preset_named(std::string_view name) {
  const std::array all = all_rules();
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].name == name) return static_cast<Preset>(i);
  }
  fail_input("there is no preset {}: choose app, leaf, internal or test", quote(name));
}

Params preset_params(Preset preset, uint32_t log_stacked_height) {
  const PresetRules rules = rules_of(preset);
  require_range(fmt::format("the log stacked height of the preset {}", rules.name),
                log_stacked_height, least_log_height(rules), most_log_height(rules));
  Params params = rules.fixed;
  params.log_stacked_height = log_stacked_height;
  while (params.log_final_size() > rules.most_log_final_size) {
    params.n_queries.push_back(round_up((rules.target_bits - params.query_pow_bits) /
                                        bits_of_query(params, params.n_rounds())));
  }
  params.lookup_pow_bits =
      std::max(params.lookup_pow_bits, round_up(rules.target_bits - bits_of_lookups(params)));
  return params;
}

std::optional<Preset> preset_of(const Params& params) {
  const uint32_t log_height = params.log_stacked_height;
  for (const PresetRules& rules : all_rules()) {
    if (log_height < least_log_height(rules) || log_height > most_log_height(rules)) continue;
    const Preset preset = preset_named(rules.name);
    if (preset_params(preset, log_height) == params) return preset;
  }
  return std::nullopt;
}

uint32_t max_degree_of(const Settings& settings) {
  if (!settings.params) return rules_of(settings.preset).fixed.max_degree;
  settings.params->validate();
  return settings.params->max_degree;
}

Params params_for(const Settings& settings, std::span<const PartSize> parts) {
  if (settings.params) {
    settings.params->validate();
    return *settings.params;
  }
  return preset_params(settings.preset, settings.log_stacked_height.value_or(
                                            fitting_log_height(rules_of(settings.preset), parts)));
}

}  // namespace gyre::swirl
