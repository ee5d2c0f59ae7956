#include "gyre/comm/groups.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"

namespace gyre {
namespace {

// Regions without gaps, with those of one peer side by side.
struct Packing {
  Buffer<uint32_t> words;
  std::vector<std::span<uint32_t>> messages;
  std::vector<Region> regions;

  template <class Item>
  Packing(MemoryPool& pool, size_t n_ranks, std::span<const Item> items) {
    std::vector<size_t> sizes(n_ranks);
    for (const Item& item : items) sizes[item.peer] += item.region.n_words();
    size_t n_words = 0;
    for (const size_t size : sizes) n_words += size;
    words = {pool, n_words};

    std::vector<uint32_t*> ends;
    uint32_t* start = words.data();
    for (const size_t size : sizes) {
      messages.emplace_back(ends.emplace_back(start), size);
      start += size;
    }
    for (const Item& item : items) {
      regions.push_back(item.region.packed_at(ends[item.peer]));
      ends[item.peer] += item.region.n_words();
    }
  }
};

// The state that the threads share. They *meet* at a barrier, which any of them can abort.
class Hub {
 public:
  // What one rank offers. Its peers read it between the next meeting and the one after.
  struct Post {
    Ops* device = nullptr;
    // Successive calls of `all_gather` use these by turns, so that each needs only one meeting.
    std::array<std::vector<uint32_t>, 2> words;
    std::vector<Group::Send> sends;
  };

  explicit Hub(std::span<Ops* const> devices) : may_spin_(2 * devices.size() <= usable_cores()) {
    for (Ops* device : devices) posts.push_back({device});
  }

  // A round of a sumcheck takes less time than waking a thread, so they spin at first.
  void meet() {
    std::unique_lock lock(mutex_);
    const uint64_t meeting = n_meetings_;
    if (!is_aborted_ && ++n_arrived_ == posts.size()) {
      n_arrived_ = 0;
      ++n_meetings_;
      changed_.notify_all();
      return;
    }
    if (may_spin_) {
      lock.unlock();
      const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
      while (n_meetings_ == meeting && std::chrono::steady_clock::now() < end) {
      }
      if (n_meetings_ != meeting) return;
      lock.lock();
    }
    changed_.wait(lock, [&] { return n_meetings_ != meeting || is_aborted_; });
    if (n_meetings_ == meeting) fail_for_peer(lock);
  }

  // Runs `read`, and keeps a peer that fails meanwhile from freeing its memory.
  template <class Read>
  void read_peers(Ops& device, Read read) {
    std::unique_lock lock(mutex_);
    if (is_aborted_) fail_for_peer(lock);
    ++n_reading_;
    lock.unlock();
    std::exception_ptr failure;
    const auto attempt = [&](auto work) {
      try {
        work();
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
    };
    attempt(read);
    attempt([&] { device.wait(); });
    lock.lock();
    --n_reading_;
    if (failure) is_aborted_ = true;
    if (is_aborted_) changed_.notify_all();
    if (!failure) return;
    changed_.wait(lock, [&] { return n_reading_ == 0; });
    std::rethrow_exception(failure);
  }

  void set_aborted(bool is_aborted) {
    const std::scoped_lock lock(mutex_);
    is_aborted_ = is_aborted;
    n_arrived_ = 0;
    changed_.notify_all();
  }

  std::vector<Post> posts;

 private:
  [[noreturn]] void fail_for_peer(std::unique_lock<std::mutex>& lock) {
    changed_.wait(lock, [&] { return n_reading_ == 0; });
    throw PeerFailure();
  }

  bool may_spin_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint64_t> n_meetings_ = 0;
  size_t n_arrived_ = 0;
  size_t n_reading_ = 0;
  bool is_aborted_ = false;
};

class ThreadGroup final : public Group {
 public:
  ThreadGroup(std::shared_ptr<Hub> hub, uint32_t rank) : hub_(std::move(hub)), rank_(rank) {}

  uint32_t size() const override { return static_cast<uint32_t>(hub_->posts.size()); }
  uint32_t rank() const override { return rank_; }

  std::vector<uint32_t> all_gather(std::span<const uint32_t> words) override {
    const size_t slot = n_gatherings_++ % 2;
    hub_->posts[rank_].words[slot].assign(words.begin(), words.end());
    hub_->meet();
    std::vector<uint32_t> all;
    all.reserve(size() * words.size());
    for (const Hub::Post& post : hub_->posts) {
      all.insert(all.end(), post.words[slot].begin(), post.words[slot].end());
    }
    return all;
  }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives,
                const Overlap& overlap) override {
    Ops& device = *hub_->posts[rank_].device;
    hub_->posts[rank_].sends.assign(sends.begin(), sends.end());
    if (!overlap.has_begun) device.wait();
    hub_->meet();
    hub_->read_peers(device, [&] {
      // Each rank starts with another peer, so that all links are busy.
      for (uint32_t step = 1; step < size(); ++step) {
        const uint32_t peer = (rank_ + step) % size();
        const std::vector<RegionCopy> copies = copies_from(peer, receives);
        if (!copies.empty()) device.copy_from(*hub_->posts[peer].device, copies);
      }
      overlap.meanwhile();
    });
    hub_->meet();
  }

  void abort() noexcept override { hub_->set_aborted(true); }

  void recover() noexcept override {
    hub_->set_aborted(false);
    n_gatherings_ = 0;
  }

 private:
  std::vector<RegionCopy> copies_from(uint32_t peer, std::span<const Receive> receives) const {
    std::vector<RegionCopy> copies;
    for (const Send& send : hub_->posts[peer].sends) {
      if (send.peer == rank_) copies.push_back({send.region});
    }
    auto copy = copies.begin();
    for (const Receive& receive : receives) {
      if (receive.peer != peer) continue;
      if (copy == copies.end() || copy->from.n_words() != receive.region.n_words()) {
        fail(ErrorCode::kInternal, "ranks {} and {} disagree about an exchange", peer, rank_);
      }
      copy++->to = receive.region;
    }
    return copies;
  }

  std::shared_ptr<Hub> hub_;
  uint32_t rank_;
  size_t n_gatherings_ = 0;
};

}  // namespace

void wait_after_failure(Ops& ops) noexcept {
  try {
    ops.wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

void PackedGroup::exchange(std::span<const Send> sends, std::span<const Receive> receives,
                           const Overlap& overlap) {
  exchange_packed(sends, receives);
  overlap.meanwhile();
}

void PackedGroup::exchange_packed(std::span<const Send> sends, std::span<const Receive> receives) {
  const Packing outgoing(ops_.pool(), size(), sends);
  const Packing incoming(ops_.pool(), size(), receives);
  std::vector<RegionCopy> copies;
  copies.reserve(sends.size());
  for (size_t i = 0; i < sends.size(); ++i)
    copies.push_back({sends[i].region, outgoing.regions[i]});
  ops_.copy(copies);
  all_to_all(outgoing.messages, incoming.messages);
  copies.clear();
  for (size_t i = 0; i < receives.size(); ++i) {
    copies.push_back({incoming.regions[i], receives[i].region});
  }
  ops_.copy(copies);
}

std::vector<uint32_t> IdleGroup::all_gather(std::span<const uint32_t> words) {
  std::vector<uint32_t> all;
  for (uint32_t i = 0; i < size_; ++i) all.insert(all.end(), words.begin(), words.end());
  return all;
}

// Another rank may send as much as the first receives, or the reverse, so the larger amount counts
// for both directions.
void IdleGroup::exchange(std::span<const Send> sends, std::span<const Receive> receives,
                         const Overlap& overlap) {
  size_t n_sent = 0;
  size_t n_received = 0;
  std::vector<RegionCopy> copies;
  for (const Send& send : sends) n_sent += send.region.n_words();
  for (const Receive& receive : receives) {
    n_received += receive.region.n_words();
    copies.push_back({receive.region, receive.region});
  }
  Buffer<uint32_t> messages(ops_.pool(), packs_ ? 2 * std::max(n_sent, n_received) : 0);
  if (size_ == 1) return overlap.meanwhile();
  if (!overlap.has_begun) ops_.wait();
  ops_.copy(copies);
  messages = {};
  overlap.meanwhile();
  ops_.wait();
}

std::vector<std::unique_ptr<Group>> make_thread_group(std::span<Ops* const> devices) {
  const auto hub = std::make_shared<Hub>(devices);
  std::vector<std::unique_ptr<Group>> groups;
  groups.reserve(devices.size());
  for (uint32_t rank = 0; rank < devices.size(); ++rank) {
    groups.push_back(std::make_unique<ThreadGroup>(hub, rank));
  }
  return groups;
}

}  // namespace gyre
