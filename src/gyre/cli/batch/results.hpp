#pragma once

// What `gyre batch` prints.

#include "gyre/jobs/dispatcher.hpp"
#include "gyre/cli/batch/worker.hpp"
#include "gyre/cli/terminal/statement_text.hpp"

namespace gyre::cli {

// What tells a job from the others, even if it is a wrong one: `out`, `id` and `line`.
Json label_of(const io::Json& job, uint32_t line);

// One line on standard output, and the job's faults and its error on standard error.
void print_result(const Arguments& batch, Json label, const Done& done,
                  const jobs::Ending& ending);

// On standard error.
void print_summary(const BatchReport& report, size_t n_skipped);
// The same for the file of --report.
std::string report_json(const BatchReport& report, size_t n_skipped);

}  // namespace gyre::cli
