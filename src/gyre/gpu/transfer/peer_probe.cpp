#include "gyre/gpu/transfer/peer_probe.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/transfers.hpp"
#include "gyre/math/circle.hpp"

namespace gyre::gpu {
namespace {

constexpr Driver::Stream kCompute = Driver::Stream::kCompute;

// The words all differ and none is zero, so a read that is lost or misplaced shows.
uint32_t pattern_word(size_t index) { return static_cast<uint32_t>(index + 1) * 0x9e3779b1U; }

// 1 MiB, unless a GPU is nearly full.
uint32_t log_pattern_words(Driver& reader, Driver& owner) {
  const size_t room_words = std::min(reader.available_bytes(), owner.available_bytes()) / 4;
  return floor_log2(std::clamp<size_t>(room_words / 4, 256, size_t{1} << 18));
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

}  // namespace gyre::gpu
