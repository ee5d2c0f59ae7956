#include "gyre/cli/batch/results.hpp"

#include <fmt/core.h>

#include "gyre/base/current_error.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/terminal/output.hpp"

namespace gyre::cli {
namespace {

void add_error(Json& json, const Error& error) {
  json["error"] = error_text(error);
  if (is_bad_input(error)) return;
  json["device"] = error.device();
  json["stage"] = error.stage();
}

}  // namespace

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

void print_result(const Arguments& batch, Json label, const Done& done,
                  const jobs::Ending& ending) {
  const std::string place =
      fmt::format("{}, line {}", jobs_origin(batch), label["line"].get<uint32_t>());
  Json result = std::move(label);
  result["attempts"] = ending.n_attempts;
  for (const Error& fault : ending.faults) {
    add_error(result["faults"].emplace_back(), fault);
    if (ending.n_attempts > 1)
      log(fmt::format("{}: an attempt failed: {}", place, error_text(fault)));
  }
  if (ending.error) {
    add_error(result, *ending.error);
    const std::string text = error_text(*ending.error);
    log(text.starts_with(place) ? text : fmt::format("{}: {}", place, text));
  } else {
    result["ok"] = true;
    result["skipped"] = done.is_skipped;
    Json proof = Json::parse(done.json);
    proof.erase("out");  // The job's own spelling stays.
    result.update(proof);
  }
  print(json_line(result));
}

void print_summary(const BatchReport& report, size_t n_skipped) {
  log(fmt::format(
      "{} proved, {} skipped, {} failed and {} retried in {:.2f} s: {:.2f} proofs a second",
      report.n_proofs, n_skipped, report.n_failures, report.n_retries, report.ms / 1000,
      report.proofs_per_second()));
  for (const WorkerLoad& load : report.loads) {
    log(fmt::format("  {}: {}, {}, busy for {:.0f}%{}", load.device,
                    counted(load.n_proofs, "proof"), counted(load.n_faults, "fault"),
                    report.ms > 0 ? 100 * load.busy_ms / report.ms : 0.0,
                    load.is_retired ? ", retired" : ""));
  }
}

std::string report_json(const BatchReport& report, size_t n_skipped) {
  Json workers = Json::array();
  for (const WorkerLoad& load : report.loads) {
    workers.push_back({{"device", load.device},
                       {"proofs", load.n_proofs},
                       {"faults", load.n_faults},
                       {"busy_ms", load.busy_ms},
                       {"retired", load.is_retired}});
  }
  return json_line({{"ok", report.n_failures == 0},
                    {"proofs", report.n_proofs},
                    {"skipped", n_skipped},
                    {"failed", report.n_failures},
                    {"retries", report.n_retries},
                    {"ms", report.ms},
                    {"proofs_per_second", report.proofs_per_second()},
                    {"workers", workers}});
}

}  // namespace gyre::cli
