#include "gyre/jobs/lanes.hpp"

#include <algorithm>

#include "gyre/protocol/choice.hpp"
#include "gyre/runtime/driver.hpp"

namespace gyre::jobs {

Device Lane::device() {
  if (!device_) device_ = Device::open(choice_, options_);
  return *device_;
}

Prover Lane::prover_for(const Air& air, const Traces& traces, const ProveOptions& options) {
  if (n_provers_ever_ == kMostProversEver) close();
  std::vector<size_t> heights;
  if (driver_of(air.protocol()).sets_up_for_heights()) {
    for (const auto& [name, trace] : traces.tables) heights.push_back(trace.view.n_rows);
  }
  const Statement settings =
      options.key ? options.key->statement() : Statement{.circle = options.circle};
  const swirl::Settings& swirl = options.swirl;
  // The prover holds the AIR, so no other can have its address.
  const SetupKey key(&state_of(air), heights, settings.circle, swirl.preset,
                     swirl.log_stacked_height, swirl.params, settings.key_hash);
  return provers_.get(key, [&] {
    ++n_provers_ever_;
    return Prover(device(), air);
  });
}

void Lane::close() {
  provers_.clear();
  device_.reset();
  n_provers_ever_ = 0;
}

Lanes::Lanes(uint32_t n_lanes, const std::string& choice, const DeviceOptions& options) {
  while (lanes_.size() < n_lanes) idle_.push_back(&lanes_.emplace_back(choice, options));
}

Lanes::Lease Lanes::lend(const NeedIn& need_in) {
  const std::scoped_lock in_line(first_in_line_);
  std::unique_lock lock(mutex_);
  const auto is_all_idle = [&] { return idle_.size() == lanes_.size(); };
  changed_.wait(lock, [&] { return was_lent_alone_ ? is_all_idle() : !idle_.empty(); });
  size_t need_bytes = SIZE_MAX;
  if (need_in && lanes_.size() > 1) {
    // Only the first in line takes a lane, so this one stays idle while the lock is let go.
    Lane& lane = next_lane();
    lock.unlock();
    const size_t part_bytes = capacity_bytes_ / lanes_.size();
    need_bytes = need_in(lane, part_bytes - std::min(part_bytes, lane.live_bytes()));
    lock.lock();
  }
  // The job then takes the lane that came back last, whose pool need not grow again.
  const bool is_alone = need_bytes > capacity_bytes_ / 2;
  changed_.wait(lock, [&] {
    return is_all_idle() ||
           (!is_alone &&
            running_bytes() + idle_.back()->live_bytes() + need_bytes <= capacity_bytes_);
  });
  Lane& lane = next_lane();
  if (is_alone) {
    std::for_each(idle_.begin(), idle_.end() - 1, [](Lane* other) { close(*other); });
  } else {
    make_room(lane, need_bytes);
  }
  was_lent_alone_ = is_alone;
  idle_.pop_back();
  return {{&lane, {this}}, is_alone};
}

Lane& Lanes::next_lane() {
  Lane& lane = *idle_.back();
  if (std::exchange(lane.is_suspect_, false)) close(lane);
  return lane;
}

size_t Lanes::running_bytes() const {
  size_t total = 0;
  for (const Lane& lane : lanes_) {
    if (std::ranges::count(idle_, &lane) == 0) total += lane.pool_bytes_;
  }
  return total;
}

// Idle lanes give up their pools' spare memory first, and then their setups, each starting with the
// lane that has been idle longest.
void Lanes::make_room(Lane& lane, size_t need_bytes) {
  if (was_lent_alone_) trim(lane);  // Its pool may hold the whole device.
  const auto pool_with_job = [&] {
    return std::max(lane.pool_bytes_, lane.live_bytes() + need_bytes);
  };
  for (const auto shrink : {trim, close}) {
    for (Lane* idle : idle_) {
      size_t total = pool_with_job();
      for (const Lane& other : lanes_) total += &other == &lane ? 0 : other.pool_bytes_;
      if (total > capacity_bytes_) shrink(*idle);
    }
  }
  lane.pool_bytes_ = pool_with_job();
}

void Lanes::trim(Lane& lane) {
  if (lane.device_) lane.device_->trim_memory();
  lane.pool_bytes_ = lane.live_bytes();
}

void Lanes::close(Lane& lane) {
  lane.close();
  lane.pool_bytes_ = 0;
}

void Lanes::give_back(Lane* lane) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(lane);
  changed_.notify_all();
}

void Lanes::note_fault() {
  const std::scoped_lock lock(mutex_);
  for (Lane& lane : lanes_) lane.is_suspect_ = true;
}

}  // namespace gyre::jobs
