#pragma once

#include <mutex>

#include "gyre/api/prover.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::python {

// A device that threads take turns at. All that is made from it stays inside, so any thread may
// drop it. A call may wait for another's proof, and so must not hold the GIL.
class SharedDevice {
 public:
  explicit SharedDevice(Device device);

  const std::string& name() const { return name_; }
  // The handle of a GPU's stream, which an array's producer makes wait for its own.
  uintptr_t stream() const { return stream_; }

  template <class Work>
  auto use(Work work) {
    const std::scoped_lock lock(mutex_);
    return work(device_);
  }

  template <class Work>
  auto use_prover(const Air& air, Work work) {
    return use([&](const Device& device) {
      return work(device, provers_.get(&state_of(air), [&] { return Prover(device, air); }));
    });
  }

  void trim();

 private:
  static constexpr size_t kKeptProvers = 4;

  std::mutex mutex_;
  Device device_;
  std::string name_;
  uintptr_t stream_ = 0;
  // A prover keeps its AIR alive, so no other takes that address.
  Lru<const detail::AirState*, Prover> provers_{kKeptProvers};
};

}  // namespace gyre::python
