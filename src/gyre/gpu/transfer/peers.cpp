#include "gyre/gpu/transfer/peers.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>
#include <vector>
#include "gyre/base/fail.hpp"
#include "gyre/gpu/driver/platform.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/transfers.hpp"

namespace gyre::gpu {
namespace {

using RunCopy = Driver::RunCopy;
using enum Driver::Stream;

// The words all differ and none is zero, so a read that is lost or misplaced shows.
uint32_t pattern_word(size_t index) { return static_cast<uint32_t>(index + 1) * 0x9e3779b1U; }

// 1 MiB, unless a GPU is nearly full.
uint32_t log_pattern_words(Driver& reader, Driver& owner) {
  const size_t room_words = std::min(reader.available_bytes(), owner.available_bytes()) / 4;
  return floor_log2(std::clamp<size_t>(room_words / 4, 256, size_t{1} << 18));
}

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

// Each rectangle takes the host a call, and an engine is slow on short runs.
bool suits_copy_engine(ConstRegion region, size_t least_bytes) {
  const size_t run_bytes = sizeof(uint32_t) * region.length;
  return run_bytes >= least_bytes / 256 &&
         run_bytes * std::max(region.counts[0], region.counts[1]) >= least_bytes;
}

PeerRoute find_route(Driver& reader, Driver& owner) {
  if (reader.properties().ordinal == owner.properties().ordinal) return {.is_direct = true};
  if (!Switches::from_environment().peer_access) return {.fault = kPeerAccessIsOff};
  if (!reader.reach(owner)) return {};
  // Some drivers break copies into a pool once it is shared, so both are shared before the test.
  owner.reach(reader);
  std::string fault = probe_peer_access(reader, owner);
  return {fault.empty(), std::move(fault)};
}

}  // namespace

std::string probe_peer_access(Driver& reader, Driver& owner) {
  const uint32_t log_words = log_pattern_words(reader, owner);
  const size_t n_words = size_t{1} << log_words;
  DevicePool owners_pool(owner, std::numeric_limits<size_t>::max());
  DevicePool readers_pool(reader, std::numeric_limits<size_t>::max());
  Queue owners_queue(owner, owners_pool);

  std::vector<uint32_t> pattern(n_words);
  for (size_t i = 0; i < n_words; ++i) pattern[i] = pattern_word(i);
  const Buffer<uint32_t> source = owners_queue.send(pattern);
  owners_queue.wait();

  const Buffer<uint32_t> target(readers_pool, n_words);
  Queue queue(reader, readers_pool);
  const auto arrives_intact = [&](auto read) {
    // The memory may still hold the pattern of an earlier probe.
    queue.launch_threads(kernels::kClear, n_words, {target.data(), n_words});
    read();
    return std::ranges::equal(queue.receive(target.data(), n_words), pattern);
  };
  if (!arrives_intact([&] { reader.copy(target.data(), source.data(), 4 * n_words, kCompute); })) {
    return "a direct copy corrupted a test pattern, as can happen with an IOMMU on";
  }
  const kernels::ArrangeArgs read_column{.in = source.data(),
                                         .row_stride = 1,
                                         .column_stride = n_words,
                                         .out = {target.data(), n_words, 1, log_words}};
  if (!arrives_intact(
          [&] { queue.launch_threads(kernels::kCopyColumns, n_words / 4, read_column); })) {
    return "a kernel misread a test pattern, as can happen with an IOMMU on";
  }
  // Gyre's own kernels only read from peers, but NCCL's write to them.
  queue.launch_threads(kernels::kClear, n_words, {source.data(), n_words});
  queue.wait();
  if (std::ranges::any_of(owners_queue.receive(source.data(), n_words), std::identity())) {
    return "a kernel's test writes were lost, as can happen with an IOMMU on";
  }
  return {};
}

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
    owner.synchronize(kCopy);
    throw;
  }
}

void Relay::pass(Driver& owner, std::span<const RunCopy> pieces, Waiter waiter) {
  PinnedRing::Chunk& chunk = ring_.next();
  chunk.memory.reserve(chunk_bytes_);
  if (waiter == Waiter::kHost) {
    receiver_.wait_on_host(chunk.drained.get());
  } else {
    owner.wait_on_stream(chunk.drained.get(), kCopy);
  }

  std::byte* place = chunk.memory.data();
  for (RunCopy piece : pieces) {
    piece.to = std::exchange(place, place + bytes_of(piece));
    piece.to_pitch = piece.run_bytes;
    owner.copy_runs(piece, kCopy);
  }
  order_streams(owner, kCopy, receiver_, kCompute);
  place = chunk.memory.data();
  for (RunCopy piece : pieces) {
    piece.from = std::exchange(place, place + bytes_of(piece));
    piece.from_pitch = piece.run_bytes;
    receiver_.copy_runs(piece, kCompute);
  }
  receiver_.record(chunk.drained.get(), kCompute);
}

const PeerRoute& GpuOps::connect(GpuOps& owner) {
  const int ordinal = owner.driver_->properties().ordinal;
  if (!routes_.contains(ordinal)) routes_.emplace(ordinal, find_route(*driver_, *owner.driver_));
  // The test speaks for the two GPUs, but each of the owner's drivers has to be reached.
  PeerRoute& route = routes_.at(ordinal);
  route.is_direct = route.is_direct && driver_->reach(*owner.driver_);
  return route;
}

void GpuOps::copy_from(Ops& owner, std::span<const RegionCopy> copies) {
  auto* peer = dynamic_cast<GpuOps*>(&owner);
  if (peer == nullptr) {
    fail(ErrorCode::kDevice, "{} cannot read the memory of {}", name(), owner.name());
  }
  if (!connect(*peer).is_direct) return relay_.copy(*peer->driver_, copies, Relay::Waiter::kHost);
  std::vector<RegionCopy> by_kernel;
  std::vector<RunCopy> by_engine;
  for (const RegionCopy& region : copies) {
    if (suits_copy_engine(region.from, options_.least_engine_copy_bytes)) {
      cut(region, SIZE_MAX, by_engine);
    } else {
      by_kernel.push_back(region);
    }
  }
  for (RunCopy& rectangle : by_engine) {
    rectangle.stays_whole = true;
    has_engine_copies_ = true;
    driver_->copy_runs(rectangle, kPeerCopy);
  }
  copy(by_kernel);
}

void GpuOps::copy_in_order(GpuOps& owner, const uint32_t* from, uint32_t* to, size_t n_words) {
  Driver& source = *owner.driver_;
  if (connect(owner).is_direct) {
    order_streams(source, kCompute, *driver_, kCompute);
    driver_->copy(to, from, 4 * n_words, kCompute);
  } else {
    order_streams(source, kCompute, source, kCopy);
    const ConstRegion words{from, n_words, {1, 1}, {0, 0}};
    const RegionCopy whole{words, words.packed_at(to)};
    relay_.copy(source, {&whole, 1}, Relay::Waiter::kStream);
  }
  order_streams(*driver_, kCompute, source, kCompute);
}

}  // namespace gyre::gpu
