#include "gyre/gpu/transfer/packing_uploader.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <optional>

#include "gyre/base/threads.hpp"
#include "gyre/gpu/ops/job_builder.hpp"
#include "gyre/gpu/transfer/run_packing.hpp"
#include "gyre/kernels/transfers.hpp"

namespace gyre::gpu {
namespace {

using kernels::PackedRun;
using Stream = Driver::Stream;

// A run is read twice, so it must stay in the nearest cache.
constexpr uint32_t kLogLongestRun = 12;
constexpr size_t kWordsInEntry = sizeof(PackedRun) / sizeof(uint32_t);

// Whole lines, so that no two threads write to one.
size_t words_for_entries(size_t n_runs) {
  constexpr size_t kLine = PackedRun::kWordsInLine;
  return divide_up(kWordsInEntry * n_runs, kLine) * kLine;
}

// Writes an entry for each run, and then the runs' words in whatever order the threads come to
// them. Returns how many words that makes, or nothing if a cell is above the modulus.
std::optional<size_t> pack(std::span<const uint32_t* const> columns,
                           const kernels::UnpackArgs& place, size_t n_runs, uint32_t* words) {
  constexpr size_t kRunsInTask = 16;
  const uint32_t n_cells = 1U << place.log_run;
  auto* runs = reinterpret_cast<PackedRun*>(words);
  std::atomic n_words = static_cast<uint32_t>(words_for_entries(n_runs));
  bool all_fit = true;
#pragma omp parallel for schedule(dynamic, kRunsInTask) reduction(&& : all_fit) \
    num_threads(usable_threads_if(n_runs* n_cells > kRunsInTask << kLogLongestRun))
  for (size_t i = 0; i < n_runs; ++i) {
    const size_t first = place.first_cell + i * n_cells;
    const std::span cells(columns[first >> place.out.log_rows] + first % place.out.n_rows(),
                          n_cells);
    PackedRun run{0, bits_needed(cells)};
    all_fit = all_fit && run.n_bits < 32;
    if (run.n_bits != 0) {
      run.first_word = n_words.fetch_add(run.n_words(n_cells), std::memory_order_relaxed);
      pack_run(cells, run.n_bits, {words + run.first_word, run.n_words(n_cells)});
    }
    runs[i] = run;
  }
  return all_fit ? std::optional<size_t>(n_words) : std::nullopt;
}

}  // namespace

bool PackingUploader::upload(std::span<const uint32_t* const> columns, MatrixView out,
                             size_t chunk_bytes, bool reads, const Ops::ColumnsReady& ready) {
  kernels::UnpackArgs args{.log_run = std::min(out.log_rows, kLogLongestRun), .out = out};
  const size_t n_runs = columns.size() << (out.log_rows - args.log_run);
  const size_t most_run_words = kWordsInEntry + (size_t{1} << args.log_run);
  const size_t most_runs = std::clamp<size_t>(chunk_bytes / 4 / most_run_words, 1, n_runs);
  const size_t most_words = words_for_entries(most_runs) + (most_runs << args.log_run);

  // A chunk counts as drained once it is unpacked, so a landing is free when the ring comes round.
  std::array<Buffer<uint32_t>, PinnedRing::kChunks> landings;
  for (size_t i = 0; i < landings.size() && i * most_runs < n_runs; ++i) {
    landings[i] = {pool_, most_words};
  }
  order_streams(driver_, Stream::kCompute, driver_, Stream::kCopy);
  for (size_t first_run = 0; first_run < n_runs; first_run += most_runs) {
    const PinnedRing::Chunk& chunk = ring_.next_drained(std::bit_ceil(4 * most_words));
    uint32_t* landing = landings[first_run / most_runs % landings.size()].data();
    const size_t count = std::min(most_runs, n_runs - first_run);
    args.first_cell = first_run << args.log_run;
    const std::optional<size_t> n_words =
        reads ? pack(columns, args, count, reinterpret_cast<uint32_t*>(chunk.memory.data())) : 0;
    if (!n_words) return false;
    args.words = landing;
    args.runs = reinterpret_cast<const PackedRun*>(args.words);
    try {
      driver_.copy(landing, chunk.memory.data(), 4 * *n_words, Stream::kCopy);
      order_streams(driver_, Stream::kCopy, driver_, Stream::kCompute);
      queue_.launch_blocks(kernels::kUnpack, count, args);
      driver_.record(chunk.drained.get(), Stream::kCompute);
    } catch (...) {
      // The landing is freed in the compute stream's order, which may not know of this copy.
      driver_.synchronize(Stream::kCopy);
      throw;
    }
    const auto n_before = static_cast<uint32_t>(args.first_cell >> out.log_rows);
    const auto n_whole = static_cast<uint32_t>((first_run + count) << args.log_run >> out.log_rows);
    if (n_whole > n_before) ready(n_before, n_whole - n_before);
  }
  return true;
}

}  // namespace gyre::gpu
