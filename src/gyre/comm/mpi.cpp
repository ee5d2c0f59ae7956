#include "gyre/comm/mpi.hpp"

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include "gyre/base/shared_library.hpp"
#include "gyre/base/text.hpp"

namespace gyre::comm {
namespace {

constexpr int kThreadsTakeTurns = 2;  // MPI_THREAD_SERIALIZED, in both interfaces.

// Room for either's MPI_Status, and for the longest text that either returns.
using Status = std::array<uint64_t, 8>;
using Text = std::array<char, 8192>;

// The interfaces differ in the type and the values of their handles.
template <class Handle>
struct Handles {
  Handle world;
  Handle byte;
  Handle errors_return;
};

template <class Handle>
class LoadedMpi final : public Mpi {
 public:
  LoadedMpi(SharedLibrary library, Handles<Handle> handles)
      : library_(std::move(library)), world_(handles.world), byte_(handles.byte) {
    int granted = 0;
    call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr),
         kThreadsTakeTurns, &granted);
    if (granted < kThreadsTakeTurns) fail(ErrorCode::kDevice, "this MPI does not allow threads");
    call("MPI_Comm_set_errhandler", world_, handles.errors_return);
    call("MPI_Comm_rank", world_, &rank_);
    call("MPI_Comm_size", world_, &size_);
  }

  uint32_t rank() const override { return rank_; }
  uint32_t size() const override { return size_; }

  Request send(uint32_t peer, int tag, std::span<const std::byte> bytes) override {
    return {begin("MPI_Isend", static_cast<const void*>(bytes.data()), bytes.size(), peer, tag)};
  }

  Request receive(uint32_t peer, int tag, std::span<std::byte> bytes) override {
    return {begin("MPI_Irecv", static_cast<void*>(bytes.data()), bytes.size(), peer, tag),
            bytes.size()};
  }

  bool is_done(Request& request) override {
    Handle handle{};
    std::memcpy(&handle, &request.handle, sizeof(Handle));
    int is_done = 0;
    Status status{};
    check("MPI_Test", test_(&handle, &is_done, status.data()));
    if (is_done != 0 && request.n_expected_bytes && size_of(status) != *request.n_expected_bytes) {
      fail(ErrorCode::kDevice, "a rank sent {} bytes for {}, so the ranks' inputs differ",
           size_of(status), *request.n_expected_bytes);
    }
    return is_done != 0;
  }

  std::optional<size_t> peek(uint32_t peer, int tag) override {
    int has_come = 0;
    Status status{};
    check("MPI_Iprobe", probe_(static_cast<int>(peer), tag, world_, &has_come, status.data()));
    return has_come != 0 ? std::optional(size_of(status)) : std::nullopt;
  }

  void finalize() override { call("MPI_Finalize"); }

 private:
  void check(const char* name, int result) const {
    if (result == 0) return;
    Text text{};
    int length = 0;
    library_.find<int(int, char*, int*)>("MPI_Error_string")(result, text.data(), &length);
    fail(ErrorCode::kDevice, "{} failed: {}", name, printable(text.data()));
  }

  template <class... Args>
  void call(const char* name, Args... args) const {
    check(name, library_.find<int(Args...)>(name)(args...));
  }

  template <class Pointer>
  uint64_t begin(const char* name, Pointer data, size_t n_bytes, uint32_t peer, int tag) const {
    if (n_bytes > kMostMessageBytes) fail_input("a message of {} bytes is too long", n_bytes);
    Handle handle{};
    call(name, data, static_cast<int>(n_bytes), byte_, static_cast<int>(peer), tag, world_,
         &handle);
    uint64_t stored = 0;
    std::memcpy(&stored, &handle, sizeof(Handle));
    return stored;
  }

  size_t size_of(const Status& status) const {
    int count = 0;
    call("MPI_Get_count", static_cast<const void*>(status.data()), byte_, &count);
    return count;
  }

  SharedLibrary library_;
  Handle world_;
  Handle byte_;
  int rank_ = 0;
  int size_ = 0;
  // These two are called in loops.
  int (*test_)(Handle*, int*, void*) = library_.find<int(Handle*, int*, void*)>("MPI_Test");
  int (*probe_)(int, int, Handle, int*,
                void*) = library_.find<int(int, int, Handle, int*, void*)>("MPI_Iprobe");
};

SharedLibrary load_library() {
  std::vector<const char*> names{"libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
  // MPICH's launchers speak PMI, and Open MPI's does not.
  if (std::getenv("PMI_SIZE") != nullptr) std::swap(names.front(), names.back());
  if (const char* given = std::getenv("GYRE_MPI"); given != nullptr && *given != 0) names = {given};
  std::string reasons;
  for (const char* name : names) {
    // Open MPI's plug-ins look for its symbols.
    SharedLibrary library(name, RTLD_NOW | RTLD_GLOBAL);
    if (library.is_loaded()) return library;
    reasons += fmt::format("\n  {}", printable(dlerror()));
  }
  fail(ErrorCode::kDevice,
       "a launcher started {} processes, but MPI cannot be loaded. Set GYRE_MPI to its library, or "
       "to off if each process is to work alone{}",
       Mpi::n_launched(), reasons);
}

std::unique_ptr<Mpi> start_library(const SharedLibrary& library) {
  if (void* world = library.find_if_present<void>("ompi_mpi_comm_world")) {
    return std::make_unique<LoadedMpi<void*>>(
        library, Handles<void*>{world, library.find<void>("ompi_mpi_byte"),
                                library.find<void>("ompi_mpi_errors_return")});
  }
  // MPICH's mpi.h defines MPI_DUP_FN as this, so all that share its interface have it.
  if (library.find_if_present<void>("MPIR_Dup_fn") == nullptr) {
    fail(ErrorCode::kDevice, "the MPI library has the interface of neither Open MPI nor MPICH");
  }
  return std::make_unique<LoadedMpi<int>>(library,
                                          Handles<int>{0x44000000, 0x4c00010d, 0x54000001});
}

}  // namespace

uint32_t Mpi::n_launched() {
  if (environment_or("GYRE_MPI", "") == "off") return 1;
  // Under Slurm, mpirun's own helpers are a step too, so its variables come first.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* text = std::getenv(name);
    uint32_t count = 0;
    if (text != nullptr) std::from_chars(text, text + std::strlen(text), count);
    if (count > 0) return count;
  }
  return 1;
}

std::unique_ptr<Mpi> Mpi::start() {
  std::unique_ptr<Mpi> mpi = start_library(load_library());
  if (mpi->size() != n_launched()) {
    fail(ErrorCode::kDevice,
         "a launcher started {} processes, but MPI sees {}. Set GYRE_MPI to the launcher's own "
         "library, give srun --mpi=pmix, or set GYRE_MPI to off if each process is to work alone",
         n_launched(), mpi->size());
  }
  return mpi;
}

void Mailbox::post(Letter letter) {
  if (letter.peer == mpi_.rank()) return arrived_.push_back(std::move(letter));
  std::list<Transfer> transfer{{std::move(letter.bytes)}};
  transfer.front().request =
      mpi_.send(letter.peer, tag_, std::as_bytes(std::span(transfer.front().bytes)));
  leaving_.splice(leaving_.end(), transfer);
}

std::optional<Letter> Mailbox::poll() {
  if (arrived_.empty()) make_progress();
  if (arrived_.empty()) return std::nullopt;
  Letter letter = std::move(arrived_.front());
  arrived_.pop_front();
  return letter;
}

void Mailbox::make_progress() {
  for (auto transfer = leaving_.begin(); transfer != leaving_.end();) {
    transfer = mpi_.is_done(transfer->request) ? leaving_.erase(transfer) : std::next(transfer);
  }
  for (uint32_t peer = 0; peer < mpi_.size(); ++peer) {
    std::optional<Transfer>& transfer = arriving_[peer];
    if (!transfer && peer != mpi_.rank()) {
      if (const std::optional<size_t> size = mpi_.peek(peer, tag_)) {
        std::string& bytes = transfer.emplace(Transfer{std::string(*size, '\0')}).bytes;
        transfer->request = mpi_.receive(peer, tag_, std::as_writable_bytes(std::span(bytes)));
      }
    }
    if (!transfer || !mpi_.is_done(transfer->request)) continue;
    arrived_.push_back({peer, std::move(transfer->bytes)});
    transfer.reset();
  }
}

}  // namespace gyre::comm
