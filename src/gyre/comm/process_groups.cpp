#include "gyre/comm/process_groups.hpp"

#include <array>
#include <exception>
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::comm {
namespace {

// Room in host memory for a device's messages.
struct Mirror {
  Buffer<uint32_t> words;
  std::vector<std::span<uint32_t>> messages;

  Mirror(MemoryPool& pool, std::span<const std::span<uint32_t>> originals) {
    size_t n_words = 0;
    for (const std::span<uint32_t> original : originals) n_words += original.size();
    words = {pool, n_words};
    uint32_t* start = words.data();
    for (const std::span<uint32_t> original : originals) {
      messages.emplace_back(start, original.size());
      start += original.size();
    }
  }
};

void copy_messages(Ops& ops, std::span<const std::span<uint32_t>> from,
                   std::span<const std::span<uint32_t>> to) {
  std::vector<RegionCopy> copies;
  for (size_t peer = 0; peer < from.size(); ++peer) {
    const ConstRegion words{from[peer].data(), from[peer].size(), {1, 1}, {0, 0}};
    copies.push_back({words, words.packed_at(to[peer].data())});
  }
  ops.copy(copies);
  ops.wait();
}

// The few parts of NCCL's interface that are used, which have not changed since its version 2.7.
using UniqueId = std::array<char, 128>;
constexpr int kUint32 = 3;

}  // namespace

void MpiGroup::require_in_step() const {
  if (is_aborted_) fail(ErrorCode::kDevice, "the ranks have lost step after an earlier failure");
}

std::vector<uint32_t> MpiGroup::all_gather(std::span<const uint32_t> words) {
  require_in_step();
  std::vector<uint32_t> all(size() * words.size());
  std::vector<std::span<std::byte>> incoming(size());
  for (uint32_t peer = 0; peer < size(); ++peer) {
    incoming[peer] =
        std::as_writable_bytes(std::span(all).subspan(peer * words.size(), words.size()));
  }
  processes_.all_to_all(std::vector(size(), std::as_bytes(words)), incoming);
  return all;
}

void MpiGroup::all_to_all(const Messages& outgoing, const Messages& incoming) {
  require_in_step();
  if (ops().memory_kind() == Memory::kHost) return transfer(outgoing, incoming);
  const Mirror leaving(ops().spill_pool(), outgoing);
  const Mirror arriving(ops().spill_pool(), incoming);
  copy_messages(ops(), outgoing, leaving.messages);
  transfer(leaving.messages, arriving.messages);
  copy_messages(ops(), arriving.messages, incoming);
}

void MpiGroup::transfer(const Messages& outgoing, const Messages& incoming) {
  std::vector<std::span<const std::byte>> sent(size());
  std::vector<std::span<std::byte>> received(size());
  for (uint32_t peer = 0; peer < size(); ++peer) {
    sent[peer] = std::as_bytes(outgoing[peer]);
    received[peer] = std::as_writable_bytes(incoming[peer]);
  }
  ops().wait();
  processes_.all_to_all(sent, received);
}

struct NcclGroup::Api {
  SharedLibrary library;

  template <class... Args>
  void call(const char* name, Args... args) const {
    check(name, library.find<int(Args...)>(name)(args...));
  }

  void check(const char* action, int result) const {
    if (result == 0) return;
    fail(ErrorCode::kDevice, "{} failed: {}; NCCL_DEBUG=WARN shows more", action,
         library.find<const char*(int)>("ncclGetErrorString")(result));
  }
};

SharedLibrary load_nccl() {
  const std::string name = environment_or("GYRE_NCCL", "libnccl.so.2");
  if (name == "off") fail(ErrorCode::kDevice, "GYRE_NCCL is off");
  // NCCL's calls would return before their work is on the stream, and asking it for errors would
  // no longer be safe from another thread.
  if (environment_or("NCCL_COMM_BLOCKING", "") == "0") {
    fail(ErrorCode::kDevice, "NCCL_COMM_BLOCKING is 0");
  }
  SharedLibrary library(name.c_str());
  if (!library.is_loaded()) fail(ErrorCode::kDevice, "{}", printable(dlerror()));
  library.find<void>("ncclSend");
  return library;
}

NcclGroup::NcclGroup(Ops& ops, Processes& processes, const SharedLibrary& library,
                     WithStream with_stream)
    : MpiGroup(ops, processes), api_(new Api{library}), with_stream_(std::move(with_stream)) {
  with_stream_([&](void* /*stream*/) {
    UniqueId id{};
    if (rank() == 0) api_->call("ncclGetUniqueId", &id);
    processes.all_gather({id.data(), id.size()}).front().copy(id.data(), id.size());
    api_->call("ncclCommInitRank", &communicator_, static_cast<int>(size()), id,
               static_cast<int>(rank()));
  });
  // After a failure of the network NCCL's kernels wait for ever, and only this call tells. It
  // outlives a group that is not closed, since freeing the GPU waits for those kernels.
  processes.keep_checking([api = *api_, communicator = communicator_] {
    int result = 0;
    api.call("ncclCommGetAsyncError", communicator, &result);
    api.check("a transfer through NCCL", result);
  });
}

NcclGroup::~NcclGroup() {
  // Closing may wait for peers that will never come, and the process is about to end.
  if (is_aborted() || std::uncaught_exceptions() > 0) return;
  try {
    ops().wait();
    processes().keep_checking({});
    with_stream_([&](void* /*stream*/) { api_->call("ncclCommDestroy", communicator_); });
  } catch (const Error& error) {
    processes().fail(error);
  }
}

void NcclGroup::all_to_all(const Messages& outgoing, const Messages& incoming) {
  require_in_step();
  const auto transfer = [&](void* stream) {
    const auto queue = [&](const char* name, auto* words, size_t count, uint32_t peer) {
      if (count == 0) return;
      api_->call(name, words, count, kUint32, static_cast<int>(peer), communicator_, stream);
    };
    api_->call("ncclGroupStart");
    for (uint32_t peer = 0; peer < size(); ++peer) {
      queue("ncclSend", static_cast<const void*>(outgoing[peer].data()), outgoing[peer].size(),
            peer);
      queue("ncclRecv", static_cast<void*>(incoming[peer].data()), incoming[peer].size(), peer);
    }
    api_->call("ncclGroupEnd");
  };
  try {
    with_stream_(transfer);
  } catch (const Error& error) {
    // Any part of the group may be on the stream and never end, and unwinding would wait for it.
    processes().fail(error);
  }
}

}  // namespace gyre::comm
