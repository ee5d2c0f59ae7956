#pragma once

// The JSON that describes a proof, a job's result and a batch's totals: see docs/guide/batch.md.

#include "gyre/api/forecast.hpp"
#include "gyre/io/json.hpp"
#include "gyre/jobs/dispatcher.hpp"
#include "gyre/protocol/verdict_json.hpp"

namespace gyre::jobs {

using protocol::add_statement;
using protocol::Json;
using protocol::json_line;

// 1 for a verdict, 2 for a wrong call or input, and 3 for a failure of the machine.
constexpr int exit_code_of(ErrorCode code) {
  if (code == ErrorCode::kUnsatisfied) return 1;
  return code == ErrorCode::kInvalidInput ? 2 : 3;
}

std::string_view tier_name(MemoryTier tier);
// With the device and the stage, unless the input is at fault.
std::string error_text(const Error& error);

void add_report(Json& json, const ProveReport& report);
// What `gyre prove --json` prints.
Json proved_json(const std::string& output, const ProveResult& result);
// What `gyre plan --json` prints.
Json forecast_json(const Device& device, const Forecast& predicted);

// What tells a job from the others, even if it is a wrong one: `out`, `id` and `line`.
Json label_of(const io::Json& job, uint32_t line);
// The rest of its result. `proof` is the worker's JSON, which a job that failed does not have.
Json result_json(const Ending& ending, bool is_skipped, const std::string& proof);

// The contents of the file of --report, and whether a file holds such contents.
Json report_json(const BatchReport& report, size_t n_skipped);
bool holds_report(const std::filesystem::path& path);

}  // namespace gyre::jobs
