#include "gyre/cpu/row_tile.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace gyre::cpu {

using witness::Fault;
using witness::kFeltWords;
using witness::Opcode;
using witness::RowSlots;
using witness::Step;

RowTile::RowTile(const RowRun& run, uint32_t first, uint32_t* slots)
    : run_(run), first_(first), n_rows_(std::min(kRows, run.frame.n_rows - first)), slots_(slots) {}

// Steps come in order, so a row's first fault is the one that is kept.
void RowTile::fail(uint32_t row, Fault fault) {
  if (row >= std::min(first_failed_row_, n_rows_)) return;
  first_failed_row_ = row;
  fault_code_ = run_.frame.code_of(first_ + row, fault);
}

// Calls `act(row, word)` for each row that takes a record.
template <class Act>
void RowTile::for_each_record(const Step& step, Act act) {
  const witness::BoundArray array = run_.arrays[step.immediates[0]];
  const uint32_t* records = slot(step.operands[0]);
  const uint32_t* conditions = slot(step.operands[1]);
  const uint32_t word = step.immediates[1];
  for (uint32_t row = 0, end = n_rows_; row < end; ++row) {
    if (conditions[row] == 0) continue;
    if (records[row] < array.n_records) {
      act(row, array.at(records[row], word));
    } else {
      fail(row, {Fault::Cause::kNoRecord, step.immediates[0]});
    }
  }
}

void RowTile::read(const Step& step) {
  std::array<uint32_t, kRows> words{};
  for_each_record(step, [&](uint32_t row, const uint32_t* word) { words[row] = *word; });
  std::ranges::copy(words, slot(step.destination));
}

// An atomic addition waits for its line alone, so all the lines are asked for first. Padding and
// flags make many rows count one word, and those are added up before they touch a shared line.
void RowTile::count(const Step& step) {
  if (!run_.frame.has_effects) return;
  constexpr size_t kBuckets = 256;
  std::array<uint32_t*, kRows> words;
  std::array<uint32_t, kRows> counts;
  std::array<uint8_t, kBuckets> latest{};
  uint8_t n_words = 0;
  for_each_record(step, [&](uint32_t /*row*/, uint32_t* word) {
    uint8_t& known = latest[(reinterpret_cast<uintptr_t>(word) * 0x9e3779b97f4a7c15) >> 56];
    if (known < n_words && words[known] == word) {
      ++counts[known];
      return;
    }
    __builtin_prefetch(word, 1);
    known = n_words++;
    words[known] = word;
    counts[known] = 1;
  });
  for (size_t i = 0; i < n_words; ++i) {
    std::atomic_ref(*words[i]).fetch_add(counts[i], std::memory_order_relaxed);
  }
}

void RowTile::write(const Step& step) {
  if (!run_.frame.has_effects) return;
  const uint32_t* values = slot(step.operands[2]);
  // NOLINTNEXTLINE(readability-non-const-parameter): the check cannot see through atomic_ref.
  for_each_record(step, [&](uint32_t row, uint32_t* word) {
    std::atomic_ref(*word).store(values[row], std::memory_order_relaxed);
  });
}

// One inversion serves the tile. Every product loses a factor R, and every inverse of one gains it
// back, so only the first and the last need care.
void RowTile::divide_felts(const uint16_t* places) {
  std::array<Felt252, kRows> divisors;
  std::array<Felt252, kRows> products_before;
  Felt252 product{{1}};
  for (uint32_t row = 0; row < n_rows_; ++row) {
    divisors[row] = reduce(RowSlots{slots_ + row, kRows}.felt(places + kFeltWords));
    if (is_zero(divisors[row])) {
      fail(row, {Fault::Cause::kDivisor, 0});
      divisors[row] = {{1}};
    }
    products_before[row] = std::exchange(product, montgomery_product(product, divisors[row]));
  }
  Felt252 inverse = to_montgomery(field_inverse(product));
  for (uint32_t row = n_rows_; row-- > 0;) {
    const RowSlots slots{slots_ + row, kRows};
    const Felt252 reciprocal = montgomery_product(inverse, products_before[row]);
    inverse = montgomery_product(inverse, divisors[row]);
    slots.set_felt(places + 2 * kFeltWords,
                   reduce(montgomery_product(reciprocal, reduce_weakly(slots.felt(places)))));
  }
}

void RowTile::compute_wide(const Step& step) {
  const uint16_t* places = &run_.code.places[step.immediates[0]];
  if (step.opcode == Opcode::kFeltDivide) return divide_felts(places);
  for (uint32_t row = 0; row < n_rows_; ++row) {
    const RowSlots slots{slots_ + row, kRows};
    if (!(is_felt_step(step.opcode)
              ? run_felt_step(step.opcode, places, slots)
              : run_wide_step(step.opcode, step.n_operands / 2, places, slots))) {
      fail(row, {Fault::Cause::kDivisor, 0});
    }
  }
}

}  // namespace gyre::cpu
