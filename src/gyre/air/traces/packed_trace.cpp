#include "gyre/air/traces/packed_trace.hpp"

#include <algorithm>
#include <memory>

#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/math/packed/runs.hpp"

namespace gyre {
namespace {

constexpr uint32_t kRunCells = 1U << PackedTrace::kLogRun;
constexpr size_t kRoomWords = size_t{32} * kRunCells;
constexpr size_t kLineBytes = sizeof(uint32_t) * PackedRun::kWordsInLine;

uint32_t words_taken(PackedRun run) { return run.n_bits == 0 ? 0 : run.n_words(kRunCells); }

bool halves(const io::HostTable& sample) {
  size_t n_words = 0;
  for (size_t i = 0; i < sample.n_columns(); ++i) {
    n_words += words_taken({0, packed::bits_needed(sample.column(i))});
  }
  return 2 * n_words <= sample.n_columns() * kRunCells;
}

}  // namespace

bool PackedTrace::accept(size_t n_rows, const io::HostTable& sample, std::string_view origin) {
  const size_t n_cells = n_rows * sample.n_columns();
  const size_t n_runs = n_cells / kRunCells;
  const size_t n_workers = usable_threads();
  const size_t n_entry_words = PackedRun::words_for_entries(n_runs);
  // A room is given up when a run does not fit, so by then it has had this many.
  const size_t n_rooms = n_runs / (kRoomWords / kRunCells) + n_workers;
  const size_t most_words = n_entry_words + n_rooms * kRoomWords;
  const bool suits = n_cells >= sizes_.least && n_cells <= sizes_.most && most_words <= UINT32_MAX;
  if (!suits || !halves(sample)) return false;

  memory_ = io::allocate_table(most_words + PackedRun::kWordsInLine, 1, origin);
  void* begin = memory_.column(0).data();
  size_t n_bytes = memory_.column(0).size_bytes();
  words_ =
      static_cast<uint32_t*>(std::align(kLineBytes, sizeof(uint32_t) * most_words, begin, n_bytes));
  n_words_ = n_entry_words;
  rooms_.resize(n_workers);
  n_rows_ = n_rows;
  n_columns_ = sample.n_columns();
  return true;
}

void PackedTrace::store(size_t index, Run cells, size_t worker) noexcept {
  PackedRun run{0, packed::bits_needed(cells)};
  if (const uint32_t n_words = words_taken(run); n_words != 0) {
    Room& room = rooms_[worker];
    if (room.end - room.begin < n_words) {
      room.begin = n_words_.fetch_add(kRoomWords, std::memory_order_relaxed);
      room.end = room.begin + kRoomWords;
    }
    run.first_word = static_cast<uint32_t>(room.begin);
    packed::pack_run(cells, run.n_bits, {words_ + room.begin, n_words});
    room.begin += n_words;
  }
  entries()[index] = run;
}

std::span<const uint32_t> PackedTrace::words() const {
  if (words_ == nullptr) fail(ErrorCode::kInternal, "a packed trace was used after it was drained");
  return {words_, n_words_};
}

void PackedTrace::drain_into(uint32_t* columns, size_t stride) {
  const uint32_t* from = words().data();
  const size_t runs_in_column = n_rows_ / kRunCells;
#pragma omp parallel for num_threads(usable_threads())
  for (size_t i = 0; i < n_runs(); ++i) {
    uint32_t* cells = columns + i / runs_in_column * stride + i % runs_in_column * kRunCells;
    packed::unpack_run(entries()[i], from, {cells, kRunCells});
  }
  words_ = nullptr;
  memory_ = {};
}

}  // namespace gyre
