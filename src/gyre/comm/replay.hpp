#pragma once

// Times a rank as it would run on a device of its own, where there is only one device. A *record*
// is a file of all that the rank received in a true run. In a *replay* the rank does the same work
// alone, and is served from the record no sooner than a link would serve it.

#include <filesystem>
#include <memory>

#include "gyre/hal/group.hpp"
#include "gyre/hal/ops.hpp"

namespace gyre::comm {

// The model of a rank's link to all its peers. It sends and receives at once.
struct Link {
  double gigabytes_per_second = 0;
  double latency_ms = 0.01;

  double ms_for(size_t n_words) const {
    return latency_ms +
           static_cast<double>(sizeof(uint32_t) * n_words) / gigabytes_per_second / 1e6;
  }
};

// In both, `ops` is the rank's device. `store` is the same hardware opened again, so that the
// messages are no part of the proof's memory.

// Passes every call on to `group`. The file must be new, and only its owner may read it, since it
// holds parts of the traces.
std::unique_ptr<Group> make_recording_group(std::unique_ptr<Group> group, Ops& ops,
                                            std::unique_ptr<Ops> store,
                                            const std::filesystem::path& record);

// A gathering has the rank's own words of this run, so a rank that computed anything else would
// make another proof. A call that is not the record's next throws kInvalidInput.
std::unique_ptr<Group> make_replaying_group(Ops& ops, std::unique_ptr<Ops> store,
                                            const std::filesystem::path& record, Link link);

}  // namespace gyre::comm
