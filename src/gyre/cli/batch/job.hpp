#pragma once

// One line of a JOBS file: see docs/guide/batch.md. Errors name the file and the line.

#include <string>

#include "gyre/cli/arguments.hpp"
#include "gyre/gyre.hpp"
#include "gyre/io/json.hpp"

namespace gyre::cli {

inline constexpr size_t kMostJobBytes = size_t{64} << 10;

struct JobLine {
  uint32_t number = 0;
  std::string text;
};

// What messages call the JOBS of a `batch` command.
std::string jobs_origin(const Arguments& batch);

// Refuses a line that is not a JSON object.
io::Json parse_job_line(const Arguments& batch, const JobLine& line);

// The `prove` command that the job stands for, but with the job's own settings alone.
Arguments read_job(const Arguments& batch, const io::Json& job);

// The job's settings, and for those that it leaves out the flags of its protocol.
SettingsFlags job_settings(const Arguments& batch, const Arguments& job, Protocol protocol);

}  // namespace gyre::cli
