#pragma once

#include "gyre/jobs/air/air_job.hpp"

namespace gyre::jobs {

// A FileJob's body.
std::string encode_body(const AirJob& job);

std::unique_ptr<JobRunner> open_air_runner(const WorkerSpec& spec, const DeviceOptions& options);

}  // namespace gyre::jobs
