#include "gyre/math/packed/runs.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/math/packed/runs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gyre::packed::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLine = PackedRun::kWordsInLine;
constexpr hn::CappedTag<uint32_t, kLine> kWords;
// The processor's own prefetching stops at each page.
constexpr size_t kWordsAhead = 512;

uint32_t union_of(const uint32_t* cells, size_t n_cells) {
  auto lanes = hn::Zero(kWords);
  for (size_t i = 0; i < n_cells; i += hn::Lanes(kWords)) {
    __builtin_prefetch(cells + std::min(i + kWordsAhead, n_cells));
    lanes = hn::Or(lanes, hn::LoadU(kWords, cells + i));
  }
  uint32_t words[kLine] = {};
  hn::StoreU(lanes, kWords, words);
  uint32_t bits = 0;
  for (const uint32_t word : words) bits |= word;
  return bits;
}

// The lines are not read soon, so they bypass the cache.
void pack_lines(const uint32_t* cells, size_t n_cells, int n_bits, uint32_t* words,
                size_t n_words) {
  for (size_t i = 0; i < n_words; i += hn::Lanes(kWords)) {
    auto packed = hn::LoadU(kWords, cells + i);
    int shift = n_bits;
    for (size_t cell = i + n_words; cell < n_cells; cell += n_words, shift += n_bits) {
      packed = hn::Or(packed, hn::ShiftLeftSame(hn::LoadU(kWords, cells + cell), shift));
    }
    hn::Stream(packed, kWords, words + i);
  }
  hwy::FlushStream();
}

}  // namespace
}  // namespace gyre::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::packed {

HWY_EXPORT(union_of);
HWY_EXPORT(pack_lines);

uint32_t bits_needed(std::span<const uint32_t> cells) {
  return static_cast<uint32_t>(
      std::bit_width(cells.size() < PackedRun::kWordsInLine
                         ? std::ranges::max(cells)
                         : HWY_DYNAMIC_DISPATCH(union_of)(cells.data(), cells.size())));
}

void pack_run(std::span<const uint32_t> cells, uint32_t n_bits, std::span<uint32_t> words) {
  if (cells.size() < PackedRun::kWordsInLine) {
    std::ranges::copy(cells, words.begin());
  } else {
    HWY_DYNAMIC_DISPATCH(pack_lines)
    (cells.data(), cells.size(), static_cast<int>(n_bits), words.data(), words.size());
  }
}

void unpack_run(PackedRun run, const uint32_t* words, std::span<uint32_t> cells) {
  if (run.n_bits == 0) {
    std::ranges::fill(cells, 0);
    return;
  }
  const size_t n_words = run.n_words(static_cast<uint32_t>(cells.size()));
  const uint32_t mask = (1U << run.n_bits) - 1;
  words += run.first_word;
  for (size_t first = 0, shift = 0; first < cells.size(); first += n_words, shift += run.n_bits) {
    std::transform(words, words + std::min(n_words, cells.size() - first), &cells[first],
                   [&](uint32_t word) { return word >> shift & mask; });
  }
}

}  // namespace gyre::packed
#endif
