#pragma once

#include "gyre/base/shared_library.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/comm/processes.hpp"

namespace gyre::comm {

// A rank in each process. Everything goes through MPI, so a GPU's messages pass through pinned host
// memory.
class MpiGroup : public PackedGroup {
 public:
  MpiGroup(Ops& ops, Processes& processes) : PackedGroup(ops), processes_(processes) {}

  uint32_t size() const final { return processes_.size(); }
  uint32_t rank() const final { return processes_.rank(); }
  std::vector<uint32_t> all_gather(std::span<const uint32_t> words) final;

  // This tells nobody. The peers learn of the failure, and its reason, from Processes::fail.
  void abort() noexcept final { is_aborted_ = true; }

 protected:
  Processes& processes() const { return processes_; }
  bool is_aborted() const { return is_aborted_; }
  void require_in_step() const;

 private:
  void all_to_all(const Messages& outgoing, const Messages& incoming) override;
  void transfer(const Messages& outgoing, const Messages& incoming);

  Processes& processes_;
  bool is_aborted_ = false;
};

// The library that GYRE_NCCL names, or else the system's. Throws kDevice with the reason that there
// is none.
SharedLibrary load_nccl();

// A GPU in each process. Their messages go through NCCL, in the order of the compute stream.
class NcclGroup final : public MpiGroup {
 public:
  // Calls its argument with the GPU's context current, and the handle of its compute stream.
  using WithStream = std::function<void(const std::function<void(void* stream)>&)>;

  // Returns once all processes have made theirs.
  NcclGroup(Ops& ops, Processes& processes, const SharedLibrary& library, WithStream with_stream);
  ~NcclGroup() override;

 private:
  struct Api;

  void all_to_all(const Messages& outgoing, const Messages& incoming) override;

  std::unique_ptr<const Api> api_;
  WithStream with_stream_;
  void* communicator_ = nullptr;
};

}  // namespace gyre::comm
