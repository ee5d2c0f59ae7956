#pragma once

#include "gyre/jobs/files/executor.hpp"

namespace gyre::jobs {

// "proved", "skipped", or the kind of its failure.
std::string_view outcome_name(const Outcome& outcome);

// The outcome's result, with what else the outcome has.
Json message_of(const Outcome& outcome);
// Leaves a label out. A message that is no result gives a failure.
Outcome outcome_of(Json message);

}  // namespace gyre::jobs
