#include "gyre/runtime/devices/team.hpp"

#include <algorithm>
#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/comm/groups.hpp"

namespace gyre::runtime {

void require_valid_ranks(uint32_t n_ranks) {
  if (std::has_single_bit(n_ranks) && n_ranks <= kMostRanks) return;
  const uint32_t below = std::bit_floor(std::clamp(n_ranks, 1U, kMostRanks));
  const bool is_between = n_ranks > 0 && n_ranks < kMostRanks;
  fail_input("a proof cannot be split over {} ranks: the nearest that work{} {}", n_ranks,
             is_between ? " are" : "s is",
             is_between ? fmt::format("{} and {}", below, 2 * below) : std::to_string(below));
}

Team::Team(std::vector<OpenedDevice> devices) {
  require_valid_ranks(static_cast<uint32_t>(devices.size()));
  if (devices.size() == 1) {
    members_.push_back({std::move(devices[0]), std::make_unique<SoloGroup>()});
    return;
  }
  const auto all = map_vector(devices, [](const OpenedDevice& device) { return device.ops.get(); });
  for (std::unique_ptr<Group>& group : make_thread_group(all)) {
    members_.push_back({std::move(devices[group->rank()]), std::move(group)});
  }
  try {
    for (size_t i = 1; i < members_.size(); ++i) threads_.emplace_back([this, i] { serve(i); });
  } catch (const std::system_error& error) {
    dismiss();
    fail(ErrorCode::kDevice, "cannot start a rank's thread: {}", error.what());
  }
}

Team::Team(Member only) {
  require_valid_ranks(only.group->size());
  members_.push_back(std::move(only));
}

Team::~Team() { dismiss(); }

void Team::dismiss() noexcept {
  const std::scoped_lock lock(mutex_);
  is_dismissed_ = true;
  changed_.notify_all();
}

void Team::run(const std::function<void(size_t member)>& work) {
  const ResourceShare share = current_share().split(members_.size());
  std::unique_lock lock(mutex_);
  work_ = &work;
  share_of_each_ = share;
  n_working_ = members_.size();
  ++n_runs_;
  changed_.notify_all();
  lock.unlock();
  take_part(0);

  lock.lock();
  changed_.wait(lock, [&] { return n_working_ == 0; });
  if (!failure_) return;
  for (const Member& member : members_) member.group->recover();
  std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::serve(size_t member) {
  for (uint64_t n_done = 0;; ++n_done) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return n_runs_ > n_done || is_dismissed_; });
    if (is_dismissed_) return;
    lock.unlock();
    take_part(member);
  }
}

void Team::take_part(size_t member) noexcept {
  const ScopedShare share(share_of_each_);
  const auto& [device, group] = members_[member];
  std::exception_ptr failure;
  bool has_failed = true;
  try {
    (*work_)(member);
    has_failed = false;
  } catch (const PeerFailure&) {  // NOLINT(bugprone-empty-catch): that peer's own error is kept.
  } catch (...) {
    failure = std::current_exception();
    group->abort();
  }
  // Queued kernels may read traces that the caller is about to free. A transfer to another process
  // may never end, but then this process does.
  if (has_failed && group->size() == members_.size()) wait_after_failure(*device.ops);
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = failure;
  --n_working_;
  changed_.notify_all();
}

}  // namespace gyre::runtime
