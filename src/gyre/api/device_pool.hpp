#pragma once

#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "gyre/api/device.hpp"

namespace gyre {
namespace detail {
struct DevicePoolState;
}

// A Device for each chosen GPU, or one for the CPU. Any threads may call it at once.
//
// Work has its device to itself while it runs, and on a GPU that GPU's primary CUDA context is
// current. What it makes from the device may be used and destroyed only by other work on that
// device, or while no thread is calling the pool. Work may not call its own pool.
class GYRE_API DevicePool : public detail::Handle<detail::DevicePoolState> {
 public:
  using Handle::Handle;

  // As Device::open, but it takes every GPU of the choice. One that fails to start is left out with
  // a note, unless it is named.
  static DevicePool open(std::string_view choice = "auto", const DeviceOptions& options = {});

  size_t size() const;
  // "cpu" or "gpu:N", by index.
  const std::vector<std::string>& names() const;
  const std::vector<std::string>& notes() const;

  // Calls work(device) on this thread, once that device is free.
  template <class Work>
  auto run_on(size_t index, Work work) const {
    Results<std::invoke_result_t<Work&, const Device&>> results(1);
    visit_one(index, [&](const Device& device, size_t /*index*/) { results.put(0, work, device); });
    if constexpr (!decltype(results)::kIsVoid) return results.take_one(0);
  }

  // The next two use a thread for each device, and return a vector of the results in order, or
  // nothing if those are void. After an exception no more work starts, and once the rest has ended
  // the earliest in that order is thrown.

  // Calls work(device) for each device.
  template <class Work>
  auto run_on_all(Work work) const {
    Results<std::invoke_result_t<Work&, const Device&>> results(size());
    visit_all([&](const Device& device, size_t index) { results.put(index, work, device); });
    return results.take();
  }

  // Calls work(device, item) for each item, on whichever device is free next.
  template <std::ranges::random_access_range Items, class Work>
  auto map(const Items& items, Work work) const {
    Results<std::invoke_result_t<Work&, const Device&, std::ranges::range_reference_t<const Items>>>
        results(std::ranges::size(items));
    share_out(std::ranges::size(items), [&](const Device& device, size_t index) {
      results.put(index, work, device, std::ranges::begin(items)[index]);
    });
    return results.take();
  }

  // Gives each device's pooled but unused memory back to the system.
  void trim_memory() const;

 private:
  using Task = std::function<void(const Device& device, size_t index)>;

  template <class Result>
  struct Results {
    static constexpr bool kIsVoid = std::is_void_v<Result>;
    using Value = std::conditional_t<kIsVoid, bool, std::decay_t<Result>>;

    explicit Results(size_t count) : slots(count) {}

    template <class Work, class... Args>
    void put(size_t index, Work& work, const Args&... args) {
      if constexpr (kIsVoid) {
        work(args...);
      } else {
        slots[index].emplace(work(args...));
      }
    }

    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a slot is empty only after an exception.
    Value take_one(size_t index) { return std::move(*slots[index]); }

    auto take() {
      if constexpr (!kIsVoid) {
        std::vector<Value> values;
        values.reserve(slots.size());
        for (size_t i = 0; i < slots.size(); ++i) values.push_back(take_one(i));
        return values;
      }
    }

    std::vector<std::optional<Value>> slots;
  };

  void visit_one(size_t index, const Task& task) const;
  void visit_all(const Task& task) const;
  void share_out(size_t n_items, const Task& task) const;
};

}  // namespace gyre
