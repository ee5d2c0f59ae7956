#include "gyre/comm/groups.hpp"

#include <algorithm>

namespace gyre {
namespace {

// Regions without gaps, with those of one peer side by side.
struct Packing {
  Buffer<uint32_t> words;
  std::vector<std::span<uint32_t>> messages;
  std::vector<Region> regions;

  template <class Item>
  Packing(MemoryPool& pool, size_t n_ranks, std::span<const Item> items) {
    std::vector<size_t> sizes(n_ranks);
    for (const Item& item : items) sizes[item.peer] += item.region.n_words();
    size_t n_words = 0;
    for (const size_t size : sizes) n_words += size;
    words = {pool, n_words};

    std::vector<uint32_t*> ends;
    uint32_t* start = words.data();
    for (const size_t size : sizes) {
      messages.emplace_back(ends.emplace_back(start), size);
      start += size;
    }
    for (const Item& item : items) {
      regions.push_back(item.region.packed_at(ends[item.peer]));
      ends[item.peer] += item.region.n_words();
    }
  }
};

}  // namespace

void PackedGroup::exchange(std::span<const Send> sends, std::span<const Receive> receives) {
  const Packing outgoing(ops_.pool(), size(), sends);
  const Packing incoming(ops_.pool(), size(), receives);
  std::vector<RegionCopy> copies;
  copies.reserve(sends.size());
  for (size_t i = 0; i < sends.size(); ++i)
    copies.push_back({sends[i].region, outgoing.regions[i]});
  ops_.copy(copies);
  all_to_all(outgoing.messages, incoming.messages);
  copies.clear();
  for (size_t i = 0; i < receives.size(); ++i) {
    copies.push_back({incoming.regions[i], receives[i].region});
  }
  ops_.copy(copies);
}

std::vector<uint32_t> IdleGroup::all_gather(std::span<const uint32_t> words) {
  std::vector<uint32_t> all;
  for (uint32_t i = 0; i < size_; ++i) all.insert(all.end(), words.begin(), words.end());
  return all;
}

// Another rank may send as much as the first receives, or the reverse, so the larger amount counts
// for both directions.
void IdleGroup::exchange(std::span<const Send> sends, std::span<const Receive> receives) {
  size_t n_sent = 0;
  size_t n_received = 0;
  std::vector<RegionCopy> copies;
  for (const Send& send : sends) n_sent += send.region.n_words();
  for (const Receive& receive : receives) {
    n_received += receive.region.n_words();
    copies.push_back({receive.region, receive.region});
  }
  const Buffer<uint32_t> messages(ops_.pool(), packs_ ? 2 * std::max(n_sent, n_received) : 0);
  if (size_ == 1) return;
  ops_.wait();
  ops_.copy(copies);
  ops_.wait();
}

}  // namespace gyre
