// Stands in for NCCL between processes with simulated GPUs, whose streams have drained whenever it
// is called. Messages are files in the working directory, and stay there for tests to count. It
// refuses what NCCL would hang on. MOCK_NCCL_BREAKS makes a remote error: with "hang" the first
// exchange hangs and only the communicator tells, with "call" only the exchange does, and with
// "late" the communicator does, half a second after it was made.

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace {

enum Result { kSuccess = 0, kInvalidArgument = 4, kInvalidUsage = 5, kRemoteError = 6 };

struct UniqueId {
  char text[128];
};

struct Communicator {
  std::string id;
  int size;
  int rank;
  std::map<std::string, int> n_messages;  // By route.
  std::chrono::steady_clock::time_point made_at = std::chrono::steady_clock::now();

  std::string next_file(int from, int to) {
    const std::string route = id + '-' + std::to_string(from) + '-' + std::to_string(to) + '-';
    return route + std::to_string(n_messages[route]++);
  }
};

struct Transfer {
  std::string file;
  char* data;
  size_t n_bytes;
};

bool is_in_group = false;
std::vector<Transfer> sends;
std::vector<Transfer> receives;
std::atomic<bool> is_broken = false;

bool breaks(const std::string& how) {
  const char* chosen = std::getenv("MOCK_NCCL_BREAKS");
  return chosen != nullptr && chosen == how;
}

Result queue(bool is_send, const void* data, size_t count, int type, int peer, Communicator& comm,
             const void* stream) {
  constexpr int kUint32 = 3;
  if (!is_in_group) return kInvalidUsage;
  if (type != kUint32 || peer < 0 || peer >= comm.size || stream == nullptr)
    return kInvalidArgument;
  (is_send ? sends : receives)
      .push_back({is_send ? comm.next_file(comm.rank, peer) : comm.next_file(peer, comm.rank),
                  static_cast<char*>(const_cast<void*>(data)), 4 * count});
  return kSuccess;
}

}  // namespace

extern "C" {

int ncclGetUniqueId(UniqueId* id) {
  *id = {};
  ("nccl-" + std::to_string(getpid())).copy(id->text, sizeof(id->text) - 1);
  return kSuccess;
}

int ncclCommInitRank(Communicator** comm, int size, UniqueId id, int rank) {
  if (id.text[0] == 0) return kInvalidArgument;
  *comm = new Communicator{id.text, size, rank};
  return kSuccess;
}

int ncclCommDestroy(Communicator* comm) {
  delete comm;
  return kSuccess;
}

int ncclCommGetAsyncError(Communicator* comm, int* result) {
  const bool is_late =
      std::chrono::steady_clock::now() - comm->made_at > std::chrono::milliseconds(500);
  *result = is_broken || (is_late && breaks("late")) ? kRemoteError : kSuccess;
  return kSuccess;
}

const char* ncclGetErrorString(int result) {
  return result == kRemoteError ? "the mock's network is down" : "the mock is misused";
}

int ncclGroupStart() {
  is_in_group = true;
  return kSuccess;
}

int ncclSend(const void* data, size_t count, int type, int peer, Communicator* comm, void* stream) {
  return queue(true, data, count, type, peer, *comm, stream);
}

int ncclRecv(void* data, size_t count, int type, int peer, Communicator* comm, void* stream) {
  return queue(false, data, count, type, peer, *comm, stream);
}

int ncclGroupEnd() {
  is_in_group = false;
  if (breaks("call")) return kRemoteError;
  is_broken = breaks("hang");
  for (const auto& [file, data, n_bytes] : sends) {
    std::ofstream(file + ".part", std::ios::binary)
        .write(data, static_cast<std::streamsize>(n_bytes));
    std::filesystem::rename(file + ".part", file);
  }
  for (const auto& [file, data, n_bytes] : receives) {
    while (is_broken || !std::filesystem::exists(file)) usleep(1000);
    if (std::filesystem::file_size(file) != n_bytes) return kInvalidUsage;
    std::ifstream(file, std::ios::binary).read(data, static_cast<std::streamsize>(n_bytes));
  }
  sends.clear();
  receives.clear();
  return kSuccess;
}

}  // extern "C"
