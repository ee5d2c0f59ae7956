#pragma once

// The JobKind that a gyre_job_kind's callbacks make.

#include "gyre/capi/batch.h"
#include "gyre/jobs/files/job_kind.hpp"

struct gyre_answer {
  const gyre::jobs::OnStage* on_stage = nullptr;
  std::string stage;
  std::optional<gyre::Error> error;
  gyre::jobs::FileJob files;
  gyre::jobs::Reply reply;
  std::vector<std::string> contents;
};

namespace gyre::capi {

std::unique_ptr<jobs::JobKind> caller_jobs(const gyre_job_kind* kind);

}  // namespace gyre::capi
