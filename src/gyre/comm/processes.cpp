#include "gyre/comm/processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_name.hpp"
#include "gyre/base/numbers.hpp"
#include "gyre/base/text.hpp"

namespace gyre::comm {
namespace {

using namespace std::chrono_literals;

enum Tag { kDataTag, kStatusTag, kLetterTag };

// How long this process waits after hearing of a failure, in case it meets the same one itself, as
// all processes do with a bad input.
constexpr auto kGrace = 1s;
// A peer that is alive may be this many timeouts behind.
constexpr int kMostTimeoutsBehind = 60;

// Processes send each other statuses. An empty one is a heartbeat. The last one is a *farewell*,
// which has the exit code, and after a failure its ErrorCode and message.
std::string farewell(int code, const std::optional<Error>& error) {
  std::string status(1, static_cast<char>(code));
  if (error) status += static_cast<char>(error->code()) + std::string(error->what());
  return status;
}

std::chrono::milliseconds peer_timeout() {
  const char* text = std::getenv("GYRE_PEER_TIMEOUT");
  if (text == nullptr) return 30s;
  const uint32_t seconds = parse_number<uint32_t>(text).value_or(0);
  if (seconds == 0 || seconds > 86400) {
    fail_input("GYRE_PEER_TIMEOUT takes whole seconds from 1 to 86400, not {}", quote(text));
  }
  return std::chrono::seconds(seconds);
}

// Backs off while waiting. Peers are mostly microseconds behind, but may be minutes behind, and may
// need this very core. Long messages move only while both sides poll, so they get shorter pauses.
void pause_after(std::chrono::nanoseconds waited, bool is_bulky) {
  if (waited < 200us) return std::this_thread::yield();
  std::this_thread::sleep_for(
      std::min<std::chrono::nanoseconds>(waited / 8, is_bulky ? 50us : 2ms));
}

[[noreturn]] void await_the_end() {
  while (true) std::this_thread::sleep_for(1h);
}

}  // namespace

Processes::Processes(std::unique_ptr<Mpi> mpi, Ending ending)
    : mpi_(std::move(mpi)),
      ending_(std::move(ending)),
      timeout_(peer_timeout()),
      hosts_(size(), "an unknown host"),
      statuses_(*mpi_, kStatusTag),
      letters_(*mpi_, kLetterTag),
      peers_(size()),
      watcher_([this](const std::stop_token& stop) { watch(stop); }) {
  std::vector<std::string> hosts = all_gather(host_name());
  const std::scoped_lock lock(mutex_);
  hosts_ = std::move(hosts);
}

uint32_t Processes::local_rank() const {
  return static_cast<uint32_t>(std::count(hosts_.begin(), hosts_.begin() + rank(), host()));
}

uint32_t Processes::local_size() const {
  return static_cast<uint32_t>(std::ranges::count(hosts_, host()));
}

void Processes::all_to_all(std::span<const std::span<const std::byte>> outgoing,
                           std::span<const std::span<std::byte>> incoming) {
  std::list<std::pair<uint32_t, Mpi::Request>> pending;
  bool is_bulky = false;
  const auto begin = [&](uint32_t peer, auto bytes, auto member) {
    is_bulky = is_bulky || bytes.size() > size_t{1} << 16;
    while (!bytes.empty()) {
      const size_t count = std::min(bytes.size(), Mpi::kMostMessageBytes);
      pending.emplace_back(peer, (*mpi_.*member)(peer, kDataTag, bytes.first(count)));
      bytes = bytes.subspan(count);
    }
  };
  try {
    std::unique_lock lock(mutex_);
    for (uint32_t step = 1; step < size(); ++step) {
      const uint32_t from = (rank() + size() - step) % size();
      const uint32_t to = (rank() + step) % size();
      begin(from, incoming[from], &Mpi::receive);
      begin(to, outgoing[to], &Mpi::send);
    }
    for (const Clock::time_point start = Clock::now();; lock.lock()) {
      for (auto entry = pending.begin(); entry != pending.end();) {
        entry = mpi_->is_done(entry->second) ? pending.erase(entry) : std::next(entry);
      }
      if (pending.empty()) break;
      const Clock::duration waited = Clock::now() - start;
      const uint32_t late = pending.front().first;
      if (peers_[late].exit_code && Clock::now() - peers_[late].heard_at > timeout_) {
        gyre::fail(ErrorCode::kDevice, "{} has finished early, so the ranks' inputs differ",
                   name_of(late));
      }
      if (waited > kMostTimeoutsBehind * timeout_) {
        gyre::fail(ErrorCode::kDevice, "{} is alive, but has kept the others waiting for {} s",
                   name_of(late), waited / 1s);
      }
      lock.unlock();
      pause_after(waited, is_bulky);
    }
  } catch (const Error& error) {
    // Unwinding would free memory that MPI may still write.
    fail(error);
  }
  std::ranges::copy(outgoing[rank()], incoming[rank()].begin());
}

std::vector<std::string> Processes::all_gather(std::string_view text) {
  const uint64_t length = text.size();
  std::vector<uint64_t> lengths(size());
  std::vector<std::span<std::byte>> incoming(size());
  for (uint32_t peer = 0; peer < size(); ++peer) {
    incoming[peer] = std::as_writable_bytes(std::span(&lengths[peer], 1));
  }
  all_to_all(std::vector<std::span<const std::byte>>(size(), std::as_bytes(std::span(&length, 1))),
             incoming);
  std::vector<std::string> texts(size());
  for (uint32_t peer = 0; peer < size(); ++peer) {
    texts[peer].resize(lengths[peer]);
    incoming[peer] = std::as_writable_bytes(std::span(texts[peer]));
  }
  all_to_all(std::vector(size(), std::as_bytes(std::span(text))), incoming);
  return texts;
}

void Processes::post(Letter letter) {
  const std::scoped_lock lock(mutex_);
  letters_.post(std::move(letter));
}

std::optional<Letter> Processes::poll() {
  const std::scoped_lock lock(mutex_);
  return letters_.poll();
}

void Processes::keep_checking(std::function<void()> check) {
  const std::scoped_lock lock(mutex_);
  check_ = std::move(check);
}

int Processes::finish(int code) {
  code = leave_job(code, std::nullopt);
  watcher_ = {};
  try {
    mpi_->finalize();
  } catch (const Error& error) {
    // It is too late for `fail`, since the farewells are said.
    if (code == 0) code = ending_.report(error);
  }
  return code;
}

void Processes::fail(const Error& error) {
  leave_job(0, error);
  await_the_end();
}

void Processes::watch(const std::stop_token& stop) {
  Clock::time_point woke_at = Clock::now();
  for (Clock::time_point told_at; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) {
    std::unique_lock lock(mutex_);
    if (is_leaving_) return;
    // If this process was suspended, so most likely was the whole job.
    if (Clock::now() - woke_at > timeout_ / 2) {
      for (Peer& peer : peers_) peer.heard_at = Clock::now();
    }
    woke_at = Clock::now();
    listen();
    try {
      if (Clock::now() - told_at > std::min<Clock::duration>(timeout_ / 8, 1s)) {
        told_at = Clock::now();
        tell_all({});
      }
      if (check_) check_();
    } catch (const Error& error) {
      note_failure(error);
    }
    if (!failure_ || Clock::now() - failed_at_ < kGrace) continue;
    const Error failure = *failure_;
    lock.unlock();
    fail(failure);
  }
}

void Processes::listen() {
  try {
    letters_.make_progress();
    while (const std::optional<Letter> status = statuses_.poll()) {
      const auto& [from, bytes] = *status;
      peers_[from].heard_at = Clock::now();
      if (!bytes.empty()) peers_[from].exit_code = bytes[0];
      if (bytes.size() < 2) continue;
      // A false trace is nobody's failure.
      note_failure(static_cast<ErrorCode>(bytes[1]) == ErrorCode::kUnsatisfied
                       ? Error(ErrorCode::kUnsatisfied, bytes.substr(2))
                       : Error(ErrorCode::kDevice, bytes.substr(2)));
    }
  } catch (const Error& error) {
    note_failure(error);
  }
  for (uint32_t index = 0; index < size(); ++index) {
    Peer& peer = peers_[index];
    if (index == rank() || peer.exit_code || Clock::now() - peer.heard_at < timeout_) continue;
    peer.is_lost = true;
    note_failure(
        {ErrorCode::kDevice, fmt::format("{} has been silent for {} s, and is taken for dead",
                                         name_of(index), timeout_ / 1s)});
  }
}

void Processes::tell_all(const std::string& status) {
  for (uint32_t peer = 0; peer < size(); ++peer) {
    if (peer != rank() && !peers_[peer].is_lost) statuses_.post({peer, status});
  }
}

void Processes::note_failure(const Error& error) {
  if (failure_) return;
  failure_ = error;
  failed_at_ = Clock::now();
}

std::string Processes::name_of(uint32_t peer) const {
  return fmt::format("rank {} on {}", peer, printable(hosts_[peer]));
}

// The first process reports before its farewell, and none exits before that, since a launcher kills
// all when one exits with an error.
int Processes::leave_job(int code, std::optional<Error> error) {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_leaving_, true)) {
    lock.unlock();
    await_the_end();
  }
  if (error && rank() == 0) code = ending_.report(*error);
  if (error && ending_.on_failure) ending_.on_failure();
  std::fflush(nullptr);
  const bool is_from_peer =
      error && failure_ && std::string_view(failure_->what()) == error->what();
  if (error && !is_from_peer && error->code() != ErrorCode::kUnsatisfied) {
    error = Error(error->code(), fmt::format("{} failed: {}", name_of(rank()), error->what()));
  }
  try {
    tell_all(farewell(code, error));
  } catch (const Error& unsent) {
    note_failure(unsent);
  }
  const auto is_awaited = [&](const Peer& peer) {
    return &peer != &peers_[rank()] && !peer.exit_code && !peer.is_lost;
  };
  const Clock::time_point start = Clock::now();
  while (std::ranges::any_of(peers_, is_awaited) ||
         (statuses_.has_unsent() && Clock::now() - start < kGrace)) {
    pause_after(Clock::now() - start, false);
    listen();
  }
  if (!error) error = failure_;
  code = peers_[0].exit_code.value_or(code);
  if (!error) return code;
  // The first process was lost, or had finished before it heard of the failure.
  if (code == 0) code = ending_.report(*error);
  std::fflush(nullptr);
  ending_.exit(code);
  await_the_end();
}

}  // namespace gyre::comm
