#pragma once

// Work in which rows are computed, sent to other ranks and computed on there. It goes in *legs*, so
// that the link and the device are both busy.

#include <optional>
#include <type_traits>

#include "gyre/shard/rank.hpp"

namespace gyre::shard {

// `prepare(i)` returns what leg i sends, `send(i, prepared, overlap)` exchanges that, and
// `finish(i)` works on what arrived. While one leg travels the device finishes the leg before and
// prepares the next, unless `overlaps` is off, as it must be if those two call other ranks. All
// legs are received into memory that is there from the start.
template <class Prepare, class Send, class Finish>
void run_pipeline(Rank& rank, size_t n_legs, bool overlaps, Prepare prepare, Send send,
                  Finish finish) {
  std::optional<std::invoke_result_t<Prepare, size_t>> next;
  for (size_t leg = 0; leg < n_legs; ++leg) {
    rank.check_stop();
    const auto prepare_next = [&] {
      if (overlaps && leg + 1 < n_legs) next = prepare(leg + 1);
    };
    if (auto prepared = std::exchange(next, {})) {
      send(leg, *prepared, {prepare_next, true});
    } else {
      send(leg, prepare(leg), {prepare_next, false});
    }
    finish(leg);
  }
}

// How many of some columns a leg takes, and no more than `most`. The first leg's preparing and the
// last one's finishing overlap nothing, but each leg costs the ranks a meeting.
inline size_t columns_in_leg(const Rank& rank, size_t n_columns, uint32_t log_rows, size_t most) {
  constexpr size_t kBestLegs = 4;
  const size_t least = (size_t{1} << rank.strategy().log_least_leg_words) >> log_rows;
  return std::min(most, std::max({size_t{1}, least, divide_up(n_columns, kBestLegs)}));
}

}  // namespace gyre::shard
