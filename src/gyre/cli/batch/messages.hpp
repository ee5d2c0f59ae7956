#pragma once

// What the processes of a batch say to each other. All run the same program.

#include <variant>

#include "gyre/base/bytes.hpp"
#include "gyre/base/current_error.hpp"
#include "gyre/jobs/dispatcher.hpp"
#include "gyre/jobs/placement.hpp"
#include "gyre/cli/batch/worker.hpp"

namespace gyre::cli {

// The first message to a worker process.
struct Briefing {
  jobs::WorkerPlan plan;
  std::vector<int> sockets;  // One for each slot.
};

struct Ready {
  std::string description;
  std::vector<std::string> notes;
};

struct StageBegun {
  std::string name;
};

using Reply = std::variant<Ready, StageBegun, Done, Error, jobs::TimedOut>;

// What `work` returns, or else what it throws.
template <class Work>
Reply reply_of(Work work) {
  try {
    return work();
  } catch (const jobs::TimedOut& timed_out) {
    return timed_out;
  } catch (...) {
    return current_error();
  }
}

void write(ByteWriter& out, const jobs::WorkerTraits& traits);
void write(ByteWriter& out, const Briefing& briefing);
void write(ByteWriter& out, const JobLine& line);
void write(ByteWriter& out, const Reply& reply);

jobs::WorkerTraits read_traits(ByteReader& in);
Briefing read_briefing(ByteReader& in);
JobLine read_line(ByteReader& in);
Reply read_reply(ByteReader& in);

}  // namespace gyre::cli
