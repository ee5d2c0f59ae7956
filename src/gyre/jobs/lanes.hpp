#pragma once

// This header is not public.

#include <condition_variable>
#include <memory>
#include <mutex>
#include <tuple>

#include "gyre/api/prover.hpp"
#include "gyre/base/lru.hpp"

namespace gyre::detail {

// A Device, opened when first needed, and the provers that it used last.
class Lane {
 public:
  Lane(std::string choice, const DeviceOptions& options)
      : choice_(std::move(choice)), options_(options) {}

  Device device();
  // Ask for it before anything else of the job's is on the device, which may be opened anew.
  Prover prover_for(const Air& air, const Traces& traces, const ProveOptions& options);
  size_t n_provers() const { return provers_.size(); }

  void trim();
  void close();

 private:
  // A Prover keeps one plan, so jobs that need different ones get different provers.
  using Purpose = std::tuple<const AirState*, std::vector<size_t>, circle::Settings, swirl::Preset,
                             std::optional<uint32_t>, std::optional<swirl::Params>, Digest>;

  static constexpr size_t kKeptProvers = 8;
  // A Device never unloads a compiled kernel, so after this many provers it is opened anew.
  static constexpr size_t kMostProversEver = 256;

  std::string choice_;
  DeviceOptions options_;
  std::optional<Device> device_;
  Lru<Purpose, Prover> provers_{kKeptProvers};
  size_t n_provers_ever_ = 0;
};

// A worker's lanes, which are lent in the order of asking.
class Lanes {
 public:
  struct GiveBack {
    Lanes* lanes;
    void operator()(Lane* lane) const { lanes->give_back(lane); }
  };
  using Lease = std::unique_ptr<Lane, GiveBack>;

  Lanes(uint32_t n_lanes, const std::string& choice, const DeviceOptions& options,
        size_t least_crowding_bytes);

  // Nothing if a job of this size should have the device to itself.
  Lease share(size_t need_bytes);
  // Waits for the others to be idle, and takes their memory.
  Lease take_all();

  // The jobs that shared the device ran out of memory, so others as large will not share it.
  void note_crowding();
  // What a device keeps may be damaged, so each lane is opened anew before it is lent again.
  void note_fault();

 private:
  Lease lend(std::unique_lock<std::mutex>& lock, bool takes_all);
  void give_back(Lane* lane);

  std::list<Lane> lanes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Lane*> idle_;  // The last one used is at the back, so spare lanes stay unopened.
  std::vector<Lane*> suspects_;
  uint64_t n_asked_ = 0;
  uint64_t n_lent_ = 0;
  bool is_taken_whole_ = false;
  bool was_taken_whole_ = false;
  size_t least_crowding_bytes_;
  size_t most_shared_bytes_ = 0;
};

}  // namespace gyre::detail
