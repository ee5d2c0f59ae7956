#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "gyre/base/threads.hpp"
#include "gyre/hal/group.hpp"
#include "gyre/runtime/devices/devices.hpp"

namespace gyre::runtime {

inline constexpr uint32_t kMostRanks = 16;

// Refuses a number of ranks that a proof cannot be split over, and names the nearest that work.
void require_valid_ranks(uint32_t n_ranks);

// The ranks of a group that live in this process: all of them, or just one. The first works on the
// caller's thread, and each other on a thread of its own.
class Team : public Immovable {
 public:
  struct Member {
    OpenedDevice device;
    std::unique_ptr<Group> group;
  };

  // A rank on each device.
  explicit Team(std::vector<OpenedDevice> devices);
  explicit Team(Member only);
  ~Team();

  const std::vector<Member>& members() const { return members_; }
  Member& member(size_t index) { return members_[index]; }
  uint32_t n_ranks() const { return members_[0].group->size(); }

  // Runs `work` for every member at once, and waits for all. If one fails the others stop, and its
  // error is thrown. The members split the caller's ResourceShare.
  void run(const std::function<void(size_t member)>& work);

 private:
  void serve(size_t member);
  void take_part(size_t member) noexcept;
  void dismiss() noexcept;

  std::vector<Member> members_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void(size_t)>* work_ = nullptr;
  uint64_t n_runs_ = 0;
  size_t n_working_ = 0;
  bool is_dismissed_ = false;
  ResourceShare share_of_each_;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace gyre::runtime
