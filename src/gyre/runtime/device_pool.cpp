#include "gyre/api/device_pool.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <thread>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/runtime/ranks.hpp"

namespace gyre {

struct detail::DevicePoolState {
  struct Member {
    explicit Member(Device opened) : device(std::move(opened)) {}

    Device device;
    std::mutex mutex;
    std::atomic<std::thread::id> user;
  };

  std::deque<Member> members;
  std::vector<std::string> names;
  std::vector<std::string> notes;

  // It would wait for itself.
  void refuse_nested_call() const {
    const auto is_ours = [](const Member& member) {
      return member.user == std::this_thread::get_id();
    };
    if (std::ranges::any_of(members, is_ours)) fail_input("a pool's work may not call that pool");
  }
};

namespace {

using Member = detail::DevicePoolState::Member;

// A thread's sole use of a device.
class Lease : public Immovable {
 public:
  explicit Lease(Member& member) : member_(member), lock_(member.mutex) {
    member.user = std::this_thread::get_id();
  }
  ~Lease() { member_.user = std::thread::id(); }

  void run(const std::function<void(const Device&, size_t)>& task, size_t index) const {
    const Device& device = member_.device;
    auto* gpu = runtime::as_gpu(state_of(device).ops());
    if (gpu == nullptr) return task(device, index);
    gpu->driver().with_context([&](void* /*stream*/) { task(device, index); });
  }

 private:
  Member& member_;
  std::scoped_lock<std::mutex> lock_;
};

class Failures {
 public:
  bool any() const {
    const std::scoped_lock lock(mutex_);
    return !by_index_.empty();
  }

  void catching(size_t index, const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      by_index_[index] = std::current_exception();
    }
  }

  void throw_earliest() const {
    if (any()) std::rethrow_exception(by_index_.begin()->second);
  }

 private:
  mutable std::mutex mutex_;
  std::map<size_t, std::exception_ptr> by_index_;
};

// The first runs on this thread. They divide the host's cores and memory.
void side_by_side(size_t count, const std::function<void(size_t)>& work) {
  const auto work_in_share = [&, part = current_share().split(count)](size_t index) {
    const ScopedShare share(part);
    work(index);
  };
  std::vector<std::jthread> threads;
  for (size_t index = 1; index < count; ++index) threads.emplace_back(work_in_share, index);
  work_in_share(0);
}

}  // namespace

DevicePool DevicePool::open(std::string_view choice, const DeviceOptions& options) {
  if (options.n_ranks != 1) {
    fail_input("each device of a pool has one rank, but {} were asked for", options.n_ranks);
  }
  auto state = std::make_shared<detail::DevicePoolState>();
  std::vector<runtime::OpenedDevice> devices = runtime::open_each_device(choice, options);
  state->notes = devices.front().notes;
  for (runtime::OpenedDevice& opened : devices) {
    state->names.push_back(opened.ops->name());
    state->members.emplace_back(
        Device(std::make_shared<detail::DeviceState>(std::move(opened), options)));
  }
  return {state};
}

size_t DevicePool::size() const { return state_of(*this).members.size(); }
const std::vector<std::string>& DevicePool::names() const { return state_of(*this).names; }
const std::vector<std::string>& DevicePool::notes() const { return state_of(*this).notes; }

void DevicePool::trim_memory() const {
  run_on_all([](const Device& device) { device.trim_memory(); });
}

void DevicePool::visit_one(size_t index, const Task& task) const {
  if (index >= size()) {
    fail_input("there is no device {} in a pool of {}", index, counted(size(), "device"));
  }
  state_of(*this).refuse_nested_call();
  Lease(state_of(*this).members[index]).run(task, index);
}

void DevicePool::visit_all(const Task& task) const {
  state_of(*this).refuse_nested_call();
  Failures failures;
  side_by_side(size(), [&](size_t index) {
    const Lease lease(state_of(*this).members[index]);
    if (!failures.any()) failures.catching(index, [&] { lease.run(task, index); });
  });
  failures.throw_earliest();
}

void DevicePool::share_out(size_t n_items, const Task& task) const {
  state_of(*this).refuse_nested_call();
  Failures failures;
  std::atomic<size_t> n_taken = 0;
  side_by_side(size(), [&](size_t member) {
    while (n_taken < n_items) {
      // An item is taken only with the device in hand, so that none waits for a busy one.
      const Lease lease(state_of(*this).members[member]);
      if (failures.any()) return;
      const size_t index = n_taken++;
      if (index < n_items) failures.catching(index, [&] { lease.run(task, index); });
    }
  });
  failures.throw_earliest();
}

}  // namespace gyre
