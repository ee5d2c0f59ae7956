#include "gyre/jobs/files/results.hpp"

#include "gyre/base/fail.hpp"

namespace gyre::jobs {
namespace {

void add_error(Json& json, const Error& error) {
  json["error"] = error_text(error);
  if (is_bad_input(error)) return;
  json["device"] = error.device();
  json["stage"] = error.stage();
}

}  // namespace

std::string_view tier_name(MemoryTier tier) {
  if (tier == MemoryTier::kResident) return "resident";
  return tier == MemoryTier::kRecomputed ? "recomputed" : "spilled";
}

std::string error_text(const Error& error) {
  if (is_bad_input(error) || error.stage().empty()) return error.what();
  return fmt::format("{} (on {}, in the stage {})", error.what(), error.device(), error.stage());
}

void add_report(Json& json, const ProveReport& report) {
  json["device"] = report.device;
  json["ranks"] = report.n_ranks;
  json["peak_bytes"] = report.peak_bytes;
  json["tier"] = tier_name(report.tier);
  json["spilled_bytes"] = report.spilled_bytes;
  json["interpreted_pieces"] = report.n_interpreted_pieces;
  json["stages"] = Json::array();
  for (const auto& [name, ms] : report.stages) {
    const auto sent = report.sent_bytes.find(name);  // A batch adds stages of its own.
    json["stages"].push_back({{"name", name},
                              {"ms", ms},
                              {"sent_bytes", sent == report.sent_bytes.end() ? 0 : sent->second}});
  }
}

Json proved_json(const std::string& output, const ProveResult& result) {
  double ms = 0;
  for (const StageTime& stage : result.report.stages) ms += stage.ms;
  Json json{{"ok", true}, {"out", output}, {"bytes", result.proof.bytes().size()}, {"ms", ms}};
  add_statement(json, result.proof.statement());
  add_report(json, result.report);
  return json;
}

Json forecast_json(const Device& device, const Forecast& predicted) {
  Json json{{"ok", true},
            {"device", device.name()},
            {"ranks", device.n_ranks()},
            {"peak_bytes", predicted.peak_bytes},
            {"least_bytes", predicted.least_bytes},
            {"free_bytes", predicted.free_bytes},
            {"fits", predicted.tier.has_value()},
            {"tier", predicted.tier ? Json(tier_name(*predicted.tier)) : Json()},
            {"planned_bytes", predicted.planned_bytes},
            {"spilled_bytes", predicted.spilled_bytes},
            {"ms", predicted.ms},
            {"upload_ms", predicted.upload_ms},
            {"proofs_per_second", predicted.proofs_per_second},
            {"link_gb_per_s", predicted.link_gb_per_s},
            {"lowered", Json::array()}};
  for (const auto& [table, n_added_columns, n_columns] : predicted.lowered) {
    json["lowered"].push_back(
        {{"table", table}, {"added_columns", n_added_columns}, {"columns", n_columns}});
  }
  for (const auto& [n_ranks, peak_bytes, sent_bytes, ms] : predicted.splits) {
    json["splits"].push_back({{"ranks", n_ranks},
                              {"peak_bytes", peak_bytes},
                              {"sent_bytes", sent_bytes},
                              {"ms", ms},
                              {"speed_up", predicted.splits.front().ms / ms}});
  }
  return json;
}

Json label_of(const io::Json& job, uint32_t line) {
  Json label{{"out", nullptr}, {"ok", false}};
  const io::Json* out = job.find("out");
  if (out != nullptr && out->kind == io::Json::Kind::kString) label["out"] = out->text;
  if (const io::Json* id = job.find("id")) {
    if (id->kind == io::Json::Kind::kString) label["id"] = id->text;
    if (const std::optional<uint64_t> number = id->as_unsigned()) label["id"] = *number;
  }
  label["line"] = line;
  return label;
}

Json result_json(const Ending& ending, bool is_skipped, const std::string& proof) {
  Json result{{"ok", !ending.error}, {"attempts", ending.n_attempts}};
  for (const Error& fault : ending.faults) add_error(result["faults"].emplace_back(), fault);
  if (ending.error) {
    add_error(result, *ending.error);
    return result;
  }
  result["skipped"] = is_skipped;
  Json proved = Json::parse(proof);
  proved.erase("out");  // The job's own spelling stays.
  result.update(proved);
  return result;
}

Json report_json(const BatchReport& report, size_t n_skipped) {
  Json workers = Json::array();
  for (const WorkerLoad& load : report.loads) {
    workers.push_back({{"device", load.device},
                       {"proofs", load.n_proofs},
                       {"faults", load.n_faults},
                       {"busy_ms", load.busy_ms},
                       {"retired", load.is_retired}});
  }
  return {{"ok", report.n_failures == 0},
          {"proofs", report.n_proofs},
          {"skipped", n_skipped},
          {"failed", report.n_failures},
          {"retries", report.n_retries},
          {"ms", report.ms},
          {"proofs_per_second", report.proofs_per_second()},
          {"workers", workers}};
}

bool holds_report(const std::filesystem::path& path) {
  constexpr size_t kMostReportBytes = size_t{4} << 20;
  try {
    const io::Json json = io::read_json(path, kMostReportBytes);
    return json.find("proofs") != nullptr && json.find("workers") != nullptr;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace gyre::jobs
