#include "gyre/gpu/transfer/relay.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace gyre::gpu {
namespace {

using RunCopy = Driver::RunCopy;
using Stream = Driver::Stream;

// Cuts a copy into rectangles of at most `most_words`, along the grid's longer side.
void cut(const RegionCopy& copy, size_t most_words, std::vector<RunCopy>& pieces) {
  const auto& [from, to] = copy;
  if (from.n_words() == 0) return;
  const size_t along = from.counts[1] >= from.counts[0] ? 1 : 0;
  const size_t across = 1 - along;
  const bool overlaps = from.strides[along] < from.length;
  const size_t most_runs = overlaps ? 1 : std::max<size_t>(most_words / from.length, 1);
  for (size_t line = 0; line < from.counts[across]; ++line) {
    for (size_t run = 0; run < from.counts[along]; run += most_runs) {
      for (size_t word = 0; word < from.length; word += most_words) {
        pieces.push_back(
            {to.data + line * to.strides[across] + run * to.strides[along] + word,
             4 * to.strides[along],
             from.data + line * from.strides[across] + run * from.strides[along] + word,
             4 * from.strides[along], 4 * std::min(most_words, from.length - word),
             std::min(most_runs, from.counts[along] - run)});
      }
    }
  }
}

size_t bytes_of(const RunCopy& piece) { return piece.n_runs * piece.run_bytes; }

}  // namespace

void Relay::copy(Driver& owner, std::span<const RegionCopy> copies, Waiter waiter) {
  std::vector<RunCopy> pieces;
  for (const RegionCopy& copy : copies) cut(copy, chunk_bytes_ / 4, pieces);
  try {
    for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
      for (size_t bytes = 0; end != pieces.end() && bytes + bytes_of(*end) <= chunk_bytes_; ++end) {
        bytes += bytes_of(*end);
      }
      pass(owner, {first, end}, waiter);
    }
  } catch (...) {
    // Nothing that the receiver does later would wait for the last copies.
    owner.synchronize(Stream::kCopy);
    throw;
  }
}

void Relay::pass(Driver& owner, std::span<const RunCopy> pieces, Waiter waiter) {
  PinnedRing::Chunk& chunk = ring_.next();
  chunk.memory.reserve(chunk_bytes_);
  if (waiter == Waiter::kHost) {
    receiver_.wait_on_host(chunk.drained.get());
  } else {
    owner.wait_on_stream(chunk.drained.get(), Stream::kCopy);
  }

  std::byte* place = chunk.memory.data();
  for (RunCopy piece : pieces) {
    piece.to = std::exchange(place, place + bytes_of(piece));
    piece.to_pitch = piece.run_bytes;
    owner.copy_runs(piece, Stream::kCopy);
  }
  order_streams(owner, Stream::kCopy, receiver_, Stream::kCompute);
  place = chunk.memory.data();
  for (RunCopy piece : pieces) {
    piece.from = std::exchange(place, place + bytes_of(piece));
    piece.from_pitch = piece.run_bytes;
    receiver_.copy_runs(piece, Stream::kCompute);
  }
  receiver_.record(chunk.drained.get(), Stream::kCompute);
}

}  // namespace gyre::gpu
