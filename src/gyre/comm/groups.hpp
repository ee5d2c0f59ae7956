#pragma once

// comm/ implements Group, the link between the ranks of one proof. This header has the groups that
// need no library. process_groups.hpp has those whose ranks are processes, joined by MPI or NCCL.
//
// - A *peer* is another rank of the group.
// - To *gather* is to give every rank a few words from each, in host memory. To *exchange* is to
//   move regions of device memory between ranks.
// - A *launcher* is mpirun or srun, which starts the processes: see processes.hpp.

#include <exception>
#include <memory>
#include <span>
#include <vector>
#include "gyre/hal/group.hpp"
#include "gyre/hal/ops.hpp"

namespace gyre {

// One device is a group of one.
class SoloGroup final : public Group {
 public:
  uint32_t size() const override { return 1; }
  uint32_t rank() const override { return 0; }

  std::vector<uint32_t> all_gather(std::span<const uint32_t> words) override {
    return {words.begin(), words.end()};
  }

  // There is no peer to send to, or to tell.
  void exchange(std::span<const Send> /*sends*/, std::span<const Receive> /*receives*/,
                const Overlap& overlap) override {
    overlap.meanwhile();
  }
  void abort() noexcept override {}
};

// What a rank gets in place of its peer's error.
class PeerFailure final : public std::exception {
 public:
  const char* what() const noexcept override { return "another rank failed"; }
};

// Makes a group for ranks that are threads of one process, one on each of these devices. A receiver
// copies straight from the sender's memory, beside its other work. There is no deadline, since a
// thread that hangs cannot be ended anyway.
std::vector<std::unique_ptr<Group>> make_thread_group(std::span<Ops* const> devices);

// Lets the device finish with memory that a failure is about to free. That failure is the one to
// report, so the device's own is dropped.
void wait_after_failure(Ops& ops) noexcept;

// The base of groups whose transport moves one contiguous message between each two ranks. No
// work runs beside it.
class PackedGroup : public Group {
 public:
  explicit PackedGroup(Ops& ops) : ops_(ops) {}

  void exchange(std::span<const Send> sends, std::span<const Receive> receives,
                const Overlap& overlap) final;

 protected:
  // One message for each rank, in the device's memory. Any may be empty, and this rank's own always
  // is.
  using Messages = std::vector<std::span<uint32_t>>;

  Ops& ops() const { return ops_; }

 private:
  void exchange_packed(std::span<const Send> sends, std::span<const Receive> receives);
  // In the order of the device's work: the messages may not be written yet when it is called.
  virtual void all_to_all(const Messages& outgoing, const Messages& incoming) = 0;

  Ops& ops_;
};

// For a dry run: the first rank of a group whose other ranks do not exist. Each of them seems to
// say what the first says.
class IdleGroup final : public Group {
 public:
  // `packs` is whether the true group is a PackedGroup, whose messages take memory.
  IdleGroup(Ops& ops, uint32_t size, bool packs) : ops_(ops), size_(size), packs_(packs) {}

  uint32_t size() const override { return size_; }
  uint32_t rank() const override { return 0; }

  std::vector<uint32_t> all_gather(std::span<const uint32_t> words) override;
  void exchange(std::span<const Send> sends, std::span<const Receive> receives,
                const Overlap& overlap) override;
  void abort() noexcept override {}

 private:
  Ops& ops_;
  uint32_t size_;
  bool packs_;
};

}  // namespace gyre
