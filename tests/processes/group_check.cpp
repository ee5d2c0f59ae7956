// mpirun -n N group_check DEVICE checks the processes' group and their letters, without a prover.
// With "stuck" after DEVICE, the work fails once it has exchanged, and the device is never freed.

#include <fmt/core.h>

#include <cstdlib>

#include "gyre/base/fail.hpp"
#include "gyre/runtime/devices/peers.hpp"

namespace gyre {
namespace {

constexpr uint32_t kLogRows = 15;  // Too long for MPI to send before the peer is ready.
constexpr uint32_t kColumns = 3;

void require(bool holds, const char* what) {
  if (!holds) fail(ErrorCode::kInternal, "{} went wrong", what);
}

// Some pairs have nothing to send, in one direction.
bool sends(uint32_t from, uint32_t to) { return from != to && (from + 2 * to) % 5 != 3; }

std::vector<uint32_t> message(uint32_t from, uint32_t to) {
  std::vector<uint32_t> words(kColumns << kLogRows);
  for (uint32_t i = 0; i < words.size(); ++i) words[i] = i << 8 | from << 4 | to;
  return words;
}

void check_exchange(Ops& ops, Group& group) {
  Matrix outgoing(ops.pool(), kColumns * group.size(), kLogRows);
  Matrix incoming(ops.pool(), kColumns * group.size(), kLogRows);
  const auto part = [](Matrix& matrix, uint32_t peer) {
    return matrix.view().columns(kColumns * peer, kColumns);
  };
  std::vector<Group::Send> to_send;
  std::vector<Group::Receive> to_receive;
  for (uint32_t peer = 0; peer < group.size(); ++peer) {
    const std::vector<uint32_t> words = message(group.rank(), peer);
    for (uint32_t i = 0; i < kColumns; ++i) {
      ops.write(std::span(words).subspan(i << kLogRows, 1 << kLogRows),
                part(outgoing, peer).column(i));
    }
    if (sends(group.rank(), peer)) to_send.push_back({peer, Region::of(part(outgoing, peer))});
    if (sends(peer, group.rank())) to_receive.push_back({peer, Region::of(part(incoming, peer))});
  }
  group.exchange(to_send, to_receive, {});
  for (const Group::Receive& receive : to_receive) {
    require(ops.download(part(incoming, receive.peer)) == message(receive.peer, group.rank()),
            "an exchange");
  }
}

void check_all_gather(Group& group) {
  const std::vector<uint32_t> all =
      group.all_gather(std::array{2 * group.rank(), 2 * group.rank() + 1});
  require(all.size() == 2 * group.size(), "a gathering's size");
  for (uint32_t i = 0; i < all.size(); ++i) require(all[i] == i, "a gathering");
}

// All write before any reads.
void check_letters(comm::Processes& processes) {
  const uint32_t size = processes.size();
  const std::array<std::string, 3> texts{std::string(1 << 20, 'a'), "", "c"};
  for (const std::string& text : texts) processes.post({(processes.rank() + 1) % size, text});
  for (const std::string& text : texts) {
    std::optional<comm::Letter> letter;
    while (!(letter = processes.poll())) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    require(letter->peer == (processes.rank() + size - 1) % size && letter->bytes == text,
            "a letter");
  }
}

int report(const Error& error) {
  fmt::print(stderr, "group_check: {}\n", error.what());
  return 3;
}

// As a GPU whose stream has a kernel that waits for ever.
struct StuckDevice {
  bool is_stuck;

  ~StuckDevice() {
    while (is_stuck) std::this_thread::sleep_for(std::chrono::hours(1));
  }
};

int run(const char* device, bool is_stuck) {
  comm::Processes processes(comm::Mpi::start(), {report, [](int code) { std::_Exit(code); }});
  try {
    const StuckDevice stuck{is_stuck};
    const runtime::Team::Member rank =
        runtime::open_process_rank(processes, device, {.compilation = Compilation::kNever});
    for (int round = 0; round < 2; ++round) {
      check_exchange(*rank.device.ops, *rank.group);
      check_all_gather(*rank.group);
    }
    require(!is_stuck, "the work");
    check_letters(processes);
    std::string text = "the group is sound:";
    for (const std::string& name : processes.all_gather(rank.device.ops->name()))
      text += ' ' + name;
    for (const std::string& note : rank.device.notes) text += '\n' + note;
    if (processes.rank() == 0) fmt::print("{}\n", text);
  } catch (...) {
    processes.fail(current_error());
  }
  return processes.finish(0);
}

}  // namespace
}  // namespace gyre

int main(int argc, char** argv) {
  try {
    return gyre::run(argc > 1 ? argv[1] : "auto", argc > 2 && std::string_view(argv[2]) == "stuck");
  } catch (...) {
    return gyre::report(gyre::current_error());
  }
}
