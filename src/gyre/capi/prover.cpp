#include "gyre/base/fail.hpp"
#include "gyre/capi/handles.hpp"
#include "gyre/swirl/format/files.hpp"

namespace gyre::capi {
namespace {

// With all that the base points to.
struct OwnedReport : gyre_report {
  ProveReport value;
  std::vector<gyre_stage_time> stage_list;
};

swirl::Settings swirl_settings_of(const gyre_prove_options& options) {
  swirl::Settings settings{enum_of(options.swirl_preset, swirl::Preset::kTest, "swirl_preset")};
  if (options.swirl_log_stacked_height != 0) {
    settings.log_stacked_height = options.swirl_log_stacked_height;
  }
  if (options.swirl_params_json != nullptr) {
    settings.params = params_of(options.swirl_params_json, "swirl_params_json");
  }
  return settings;
}

}  // namespace

swirl::Params params_of(const char* json, const char* name) {
  return swirl::params_from_json(io::parse_json(text(json, name), name), name);
}

ProveOptions prove_options_of(const gyre_prove_options* given) {
  const gyre_prove_options known = read_struct(given, "options");
  ProveOptions options{.swirl = swirl_settings_of(known),
                       .key = from_c(known.key),
                       .self_check = !known.skips_self_check,
                       .on_stage = from_c(known.progress),
                       .reveal = known.reveal != 0};
  static_assert(GYRE_ENOUGH_QUERIES == circle::kEnoughQueries);
  if (known.circle != nullptr) options.circle = from_c(known.circle);
  for (const gyre_cached* cached : span_of(known.cached, known.n_cached, "cached")) {
    options.cached.push_back(need(cached, "cached").value);
  }
  return options;
}

std::function<void(std::string_view stage)> from_c(const gyre_progress& progress) {
  if (progress.on_stage == nullptr) return {};
  return [progress](std::string_view stage) {
    if (!progress.on_stage(progress.context, std::string(stage).c_str())) {
      fail(ErrorCode::kCancelled, "the work was cancelled");
    }
  };
}

gyre_report* new_report(ProveReport report) {
  auto owned = std::make_unique<OwnedReport>();
  const ProveReport& value = owned->value = std::move(report);
  for (const StageTime& stage : value.stages) {
    owned->stage_list.push_back({stage.name.c_str(), stage.ms});
  }
  static_cast<gyre_report&>(*owned) = {.device = value.device.c_str(),
                                       .n_ranks = value.n_ranks,
                                       .peak_bytes = value.peak_bytes,
                                       .stages = owned->stage_list.data(),
                                       .n_stages = owned->stage_list.size(),
                                       .n_interpreted_pieces = value.n_interpreted_pieces};
  return owned.release();
}

}  // namespace gyre::capi

using namespace gyre::capi;

void gyre_report_free(gyre_report* report) { delete static_cast<OwnedReport*>(report); }

gyre_status gyre_prover_new(const gyre_device* device, const gyre_air* air, gyre_prover** prover) {
  return give(prover, "prover", [&] {
    return new gyre_prover{{need(device, "device").value, need(air, "air").value}};
  });
}

void gyre_prover_free(gyre_prover* prover) { delete prover; }

gyre_status gyre_prove(const gyre_prover* prover, const gyre_traces* traces,
                       const gyre_prove_options* options, gyre_proof** proof,
                       gyre_report** report) {
  return guard([&] {
    clear_if_wanted(report);
    auto& result = cleared(proof, "proof");
    const gyre::Prover& value = need(prover, "prover").value;
    gyre::ProveResult made = value.prove(need(traces, "traces").value, prove_options_of(options));
    give_with_report(result, {made.proof}, report, std::move(made.report));
  });
}

gyre_status gyre_make_key(const gyre_prover* prover, const gyre_traces* traces,
                          const gyre_prove_options* options, gyre_key** key) {
  return give(key, "key", [&] {
    const gyre::Prover& value = need(prover, "prover").value;
    return new gyre_key{value.make_key(need(traces, "traces").value, prove_options_of(options))};
  });
}

gyre_status gyre_commit_cached(const gyre_prover* prover, const gyre_traces* traces,
                               const char* table, const gyre_prove_options* options,
                               gyre_cached** cached) {
  return give(cached, "cached", [&] {
    const gyre::Prover& value = need(prover, "prover").value;
    const gyre::CachedColumns columns = value.commit_cached(
        need(traces, "traces").value, std::string(text(table, "table")), prove_options_of(options));
    return new gyre_cached{columns, list_to_c(columns.roots())};
  });
}

void gyre_cached_free(gyre_cached* cached) { delete cached; }

gyre_status gyre_cached_roots(const gyre_cached* cached, const gyre_digest** roots,
                              size_t* n_roots) {
  return guard([&] { lend(need(cached, "cached").roots, roots, n_roots); });
}
