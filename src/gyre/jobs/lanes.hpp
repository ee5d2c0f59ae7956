#pragma once

// How the jobs of one worker share its device's memory.

#include <condition_variable>
#include <memory>
#include <mutex>
#include <tuple>

#include "gyre/api/prover.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::jobs {

// A Device, opened when first needed, and the provers that it used last.
class Lane {
 public:
  Lane(std::string choice, const DeviceOptions& options)
      : choice_(std::move(choice)), options_(options) {}

  Device device();
  // Ask for it before anything else of the job's is on the device, which may be opened anew.
  Prover prover_for(const Air& air, const Traces& traces, const ProveOptions& options);
  size_t n_provers() const { return provers_.size(); }
  // Between jobs, these are its provers' setups and its twiddles.
  size_t live_bytes() const { return device_ ? device_->memory_stats().live_bytes : 0; }

  void close();

 private:
  friend class Lanes;

  // A Prover keeps one setup, so jobs that need different ones get different provers.
  using SetupKey =
      std::tuple<const detail::AirState*, std::vector<size_t>, circle::Settings, swirl::Preset,
                 std::optional<uint32_t>, std::optional<swirl::Params>, Digest>;

  static constexpr size_t kKeptProvers = 8;
  // A Device never unloads a compiled kernel, so after this many provers it is opened anew.
  static constexpr size_t kMostProversEver = 256;

  std::string choice_;
  DeviceOptions options_;
  std::optional<Device> device_;
  Lru<SetupKey, Prover> provers_{kKeptProvers};
  size_t n_provers_ever_ = 0;

  // Lanes keeps these two, under its lock. A pool keeps what its jobs have freed, so the first
  // bounds the largest of them since the pool was last trimmed, with what was live beside it.
  size_t pool_bytes_ = 0;
  bool is_suspect_ = false;
};

// A worker's lanes. One is lent only when the pools of all, with the new job, fit the device.
class Lanes {
 public:
  struct GiveBack {
    Lanes* lanes;
    void operator()(Lane* lane) const { lanes->give_back(lane); }
  };
  struct Lease {
    std::unique_ptr<Lane, GiveBack> lane;
    bool is_alone = false;  // Then the other lanes are closed, and the job has all the memory.
  };
  // What a job would take in a lane. Any upper bound will do that is at most `enough_bytes`.
  using NeedIn = std::function<size_t(Lane& lane, size_t enough_bytes)>;

  Lanes(uint32_t n_lanes, const std::string& choice, const DeviceOptions& options);

  // The memory that the lanes share. Until it is set, every job runs alone.
  void set_capacity(size_t bytes) { capacity_bytes_ = bytes; }

  // Waits until the job fits beside the running ones. A job runs alone if two of its size would not
  // fit, and so does one whose need is not given.
  Lease lend(const NeedIn& need_in = {});

  // What a device keeps may be damaged, so each lane is opened anew before it is lent again.
  void note_fault();

 private:
  // These need the lock.
  Lane& next_lane();
  size_t running_bytes() const;
  void make_room(Lane& lane, size_t need_bytes);
  static void trim(Lane& lane);
  static void close(Lane& lane);

  void give_back(Lane* lane);

  std::list<Lane> lanes_;
  size_t capacity_bytes_ = 0;
  std::mutex first_in_line_;  // Held while a job waits for room, so that no smaller one overtakes.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Lane*> idle_;  // The last one used is at the back, so spare lanes stay unopened.
  bool was_lent_alone_ = false;
};

}  // namespace gyre::jobs
