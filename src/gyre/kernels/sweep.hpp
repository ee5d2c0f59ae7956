#pragma once

// The fixed part of a sweep's generated kernels. `Code::compute(row, registers)` is the rest.
//
// A thread takes one row, or one run. That would leave a long run to one thread with all its
// stores, so a *scout* goes through it first, and only notes the registers at *checkpoints*. A
// thread then takes each *segment* between two of them.

#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/sweep_frame.hpp"

namespace gyre::kernels {

struct ReadingRow {
  const SweepFrame& frame;
  uint32_t index;
  bool starts;

  GYRE_DEVICE sweep::Array array(uint32_t number) const {
    const auto* fields = reinterpret_cast<const uint64_t*>(frame.arrays + number);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a read-only load may leave a loop.
    return {reinterpret_cast<uint32_t*>(load_read_only(fields)), load_read_only(fields + 1)};
  }
  GYRE_DEVICE uint32_t cell(uint32_t number, uint32_t offset, uint32_t /*ordinal*/) const {
    return load_read_only(array(number).words + ((index + offset) & (frame.height - 1)));
  }
  GYRE_DEVICE void store(uint32_t /*number*/, uint64_t /*value*/) const {}
};

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): templates choose among the rows.
struct WritingRow : ReadingRow {
  GYRE_DEVICE void store(uint32_t number, uint64_t value) const { put(number, index, value); }
  GYRE_DEVICE void put(uint32_t number, uint64_t position, uint64_t value) const {
    array(number).words[position] = static_cast<uint32_t>(value);
  }
  GYRE_DEVICE void enter(uint32_t number, uint64_t fingerprint, uint64_t entered) const {
    atomic_max(&sweep::Index(array(number)).entry_of(fingerprint, Claim{}).complement, ~entered);
  }
  GYRE_DEVICE void tally(uint32_t number, uint64_t sum, uint64_t count) const {
    if (sum == sweep::kNotFound || count == 0) return;
    add_together(reinterpret_cast<uint64_t*>(array(number).words) + sum,
                 static_cast<uint32_t>(count));
  }

  struct Claim {
    GYRE_DEVICE uint64_t operator()(uint64_t* address, uint64_t key) const {
      return atomic_claim(address, key);
    }
  };
};

// Only notes the cells that it reads, so the compiler drops the rest of its work.
struct FetchingRow : ReadingRow {
  uint32_t* fetched;

  GYRE_DEVICE uint32_t cell(uint32_t number, uint32_t offset, uint32_t ordinal) const {
    if (ordinal < kMostStagedCells) fetched[ordinal] = ReadingRow::cell(number, offset, ordinal);
    return 0;
  }
};

struct StagedRow : ReadingRow {
  const uint32_t* staged;

  GYRE_DEVICE uint32_t cell(uint32_t number, uint32_t offset, uint32_t ordinal) const {
    return ordinal < kMostStagedCells ? staged[ordinal * kSegmentRows]
                                      : ReadingRow::cell(number, offset, ordinal);
  }
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

// A thread for each row.
template <class Code>
GYRE_DEVICE void sweep_rows(const SweepFrame& frame) {
  if (global_index() >= frame.n_rows) return;
  const uint32_t row = frame.first_row + static_cast<uint32_t>(global_index());
  Code::compute(WritingRow{{frame, row, true}}, nullptr);
}

// A thread for each segment, or for each run if there are no checkpoints.
template <class Code>
GYRE_DEVICE void sweep_runs(const SweepFrame& frame) {
  const size_t run_begin = global_index() / frame.segments_in_run * Code::kRun;
  const uint32_t skipped = global_index() % frame.segments_in_run * kSegmentRows;
  if (run_begin + skipped >= frame.n_rows) return;
  uint32_t registers[Code::kRegisters] = {};
  const uint32_t n_left = frame.n_rows - static_cast<uint32_t>(run_begin);
  uint32_t end = Code::kRun < n_left ? Code::kRun : n_left;
  if (frame.checkpoints != nullptr) {
    end = skipped + kSegmentRows < end ? skipped + kSegmentRows : end;
    GYRE_UNROLL
    for (uint32_t i = 0; i < Code::kRegisters; ++i) {
      registers[i] = frame.checkpoints[global_index() * Code::kRegisters + i];
    }
  }
  GYRE_KEEP_ROLLED
  for (uint32_t step = skipped; step < end; ++step) {
    Code::compute(WritingRow{{frame, static_cast<uint32_t>(run_begin + step), step == 0}},
                  registers);
  }
}

// A block for each run. Its first thread follows the run, and must never wait for memory: so all of
// them fetch the next segment's cells meanwhile. The compiler knows the low bits of each row of an
// unrolled segment, which spares most of what a formula does only on every 2^k-th row.
template <class Code>
GYRE_DEVICE void scout_runs(const SweepFrame& frame) {
  const uint32_t lane = thread_index();
  const uint32_t run_begin = block_index() * Code::kRun;
  uint32_t* const staged = shared_words();
  uint32_t* checkpoint =
      frame.checkpoints + size_t{block_index()} * frame.segments_in_run * Code::kRegisters;
  uint32_t registers[Code::kRegisters] = {};
  uint32_t fetched[Code::kStagedCells] = {};
  uint32_t ignored[Code::kRegisters] = {};
  Code::compute(FetchingRow{{frame, run_begin + lane, false}, fetched}, ignored);
  GYRE_KEEP_ROLLED
  for (uint32_t segment = 0; segment < frame.segments_in_run; ++segment) {
    const uint32_t first = run_begin + segment * kSegmentRows;
    sync_warp();
    GYRE_UNROLL
    for (uint32_t i = 0; i < Code::kStagedCells; ++i) staged[i * kSegmentRows + lane] = fetched[i];
    sync_warp();
    Code::compute(FetchingRow{{frame, first + kSegmentRows + lane, false}, fetched}, ignored);
    if (lane != 0) continue;
    GYRE_UNROLL
    for (uint32_t i = 0; i < Code::kRegisters; ++i) *checkpoint++ = registers[i];
    GYRE_KEEP_ROLLED
    for (uint32_t done = 0; done < kSegmentRows; done += Code::kUnrolledRows) {
      GYRE_UNROLL
      for (uint32_t i = done; i < done + Code::kUnrolledRows; ++i) {
        Code::compute(StagedRow{{frame, first + i, segment == 0 && i == 0}, staged + i}, registers);
      }
    }
  }
}

}  // namespace gyre::kernels
