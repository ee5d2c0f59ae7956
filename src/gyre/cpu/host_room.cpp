#include "gyre/cpu/host_room.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "gyre/base/host_limits.hpp"
#include "gyre/base/threads.hpp"

namespace gyre::cpu {
namespace {

size_t less(size_t whole, size_t part) { return whole - std::min(whole, part); }

// Leaves what no pool counts: the host's own lists, the proof and its self-check, page tables, and
// the rounding of blocks.
size_t less_margin(size_t bytes) { return less(bytes, (size_t{16} << 20) + bytes / 32); }

size_t part_of_machine(size_t held_bytes) {
  const ResourceShare share = current_share();
  return std::min(less(share.most_bytes, held_bytes),
                  free_machine_bytes() / share.n_in_process / share.n_processes);
}

}  // namespace

size_t free_memory_bytes(size_t held_bytes) {
  usable_threads();  // Their stacks come out of the same memory, so they start first.
  const ResourceShare share = current_share();
  const size_t room =
      std::min(part_of_machine(held_bytes), free_process_bytes() / share.n_in_process);
  return less(less_margin(room), share.reserved_bytes);
}

std::string spill_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";
}

size_t free_spill_bytes(size_t working_bytes) {
  const ResourceShare share = current_share();
  // The files are mapped whole.
  size_t room = less(less_margin(free_address_bytes() / share.n_in_process), working_bytes);
  struct statfs disk {};
  if (statfs(spill_folder().c_str(), &disk) != 0) return room;  // Spilling will say why.
  if (disk.f_type == TMPFS_MAGIC) {
    room = std::min(room, less(less_margin(part_of_machine(0)), working_bytes));
  }
  return std::min<size_t>(room,
                          disk.f_bavail * disk.f_bsize / share.n_in_process / share.n_processes);
}

}  // namespace gyre::cpu
