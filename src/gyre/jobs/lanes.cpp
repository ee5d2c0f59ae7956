#include "gyre/jobs/lanes.hpp"

#include <algorithm>

namespace gyre::detail {

Device Lane::device() {
  if (!device_) device_ = Device::open(choice_, options_);
  return *device_;
}

Prover Lane::prover_for(const Air& air, const Traces& traces, const ProveOptions& options) {
  if (n_provers_ever_ == kMostProversEver) close();
  std::vector<size_t> heights;
  if (air.protocol() == Protocol::kCircle) {
    for (const auto& [name, trace] : traces.tables) heights.push_back(trace.view.n_rows);
  }
  const Statement settings =
      options.key ? options.key->statement() : Statement{.circle = options.circle};
  const swirl::Settings& swirl = options.swirl;
  // The prover holds the AIR, so no other can have its address.
  const Purpose purpose(&state_of(air), heights, settings.circle, swirl.preset,
                        swirl.log_stacked_height, swirl.params, settings.key_hash);
  return provers_.get(purpose, [&] {
    ++n_provers_ever_;
    return Prover(device(), air);
  });
}

void Lane::trim() {
  if (device_) device_->trim_memory();
}

void Lane::close() {
  provers_.clear();
  device_.reset();
  n_provers_ever_ = 0;
}

Lanes::Lanes(uint32_t n_lanes, const std::string& choice, const DeviceOptions& options,
             size_t least_crowding_bytes)
    : least_crowding_bytes_(n_lanes == 1 ? 0 : least_crowding_bytes) {
  while (lanes_.size() < n_lanes) idle_.push_back(&lanes_.emplace_back(choice, options));
}

Lanes::Lease Lanes::share(size_t need_bytes) {
  std::unique_lock lock(mutex_);
  if (need_bytes >= least_crowding_bytes_) return {nullptr, {this}};
  most_shared_bytes_ = std::max(most_shared_bytes_, need_bytes);
  return lend(lock, false);
}

Lanes::Lease Lanes::take_all() {
  std::unique_lock lock(mutex_);
  return lend(lock, true);
}

Lanes::Lease Lanes::lend(std::unique_lock<std::mutex>& lock, bool takes_all) {
  const uint64_t turn = n_asked_++;
  changed_.wait(lock, [&] {
    return turn == n_lent_ && !is_taken_whole_ && idle_.size() >= (takes_all ? lanes_.size() : 1);
  });
  ++n_lent_;
  changed_.notify_all();
  Lane* lane = idle_.back();
  if (std::erase(suspects_, lane) > 0) lane->close();
  // Its pool may hold most of the device.
  if (std::exchange(was_taken_whole_, takes_all) && !takes_all) lane->trim();
  idle_.pop_back();
  is_taken_whole_ = takes_all;
  if (takes_all) std::ranges::for_each(idle_, &Lane::close);
  return {lane, {this}};
}

void Lanes::give_back(Lane* lane) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(lane);
  is_taken_whole_ = false;
  changed_.notify_all();
}

void Lanes::note_crowding() {
  const std::scoped_lock lock(mutex_);
  if (most_shared_bytes_ == 0) return;  // Another of those jobs has said so.
  const size_t most_bytes = std::exchange(most_shared_bytes_, 0);
  least_crowding_bytes_ = std::min(least_crowding_bytes_, most_bytes - most_bytes / 4);
}

void Lanes::note_fault() {
  const std::scoped_lock lock(mutex_);
  suspects_.clear();
  for (Lane& lane : lanes_) suspects_.push_back(&lane);
}

}  // namespace gyre::detail
