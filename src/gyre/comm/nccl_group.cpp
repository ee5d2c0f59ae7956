#include "gyre/comm/nccl_group.hpp"

#include <array>
#include <cstdlib>
#include <exception>

#include "gyre/base/text.hpp"

namespace gyre::comm {
namespace {

// The few parts of NCCL's interface that are used, which have not changed since its version 2.7.
using UniqueId = std::array<char, 128>;
constexpr int kUint32 = 3;

}  // namespace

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
  const char* given = std::getenv("GYRE_NCCL");
  const std::string name = given == nullptr || *given == 0 ? "libnccl.so.2" : given;
  if (name == "off") fail(ErrorCode::kDevice, "GYRE_NCCL is off");
  // NCCL's calls would return before their work is on the stream, and asking it for errors would
  // no longer be safe from another thread.
  const char* blocks = std::getenv("NCCL_COMM_BLOCKING");
  if (blocks != nullptr && std::string_view(blocks) == "0") {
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
  require_sound();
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
