#pragma once

#include <string_view>

#include "tests/support/inputs.hpp"

namespace gyre::test {

struct Job {
  Air air;
  Traces traces;
  ProveOptions options;

  ProveResult prove_on(const Device& device) const {
    return Prover(device, air).prove(traces, options);
  }
  std::string bytes_on(const Device& device) const { return prove_on(device).proof.bytes(); }
  Forecast forecast_on(const Device& device) const {
    return forecast(Prover(device, air), traces, options);
  }
};

inline constexpr MemoryTier kTiers[] = {MemoryTier::kResident, MemoryTier::kRecomputed,
                                        MemoryTier::kSpilled};

// `cell` is called with a row and a column.
template <class Cell>
Trace trace_of(size_t n_rows, size_t n_columns, Layout layout, Cell cell) {
  const auto words = std::make_shared<std::vector<uint32_t>>(n_rows * n_columns);
  for (uint32_t row = 0; row < n_rows; ++row) {
    for (uint32_t column = 0; column < n_columns; ++column) {
      (*words)[layout == Layout::kRowMajor ? row * n_columns + column : column * n_rows + row] =
          cell(row, column);
    }
  }
  return {{words->data(), n_rows, n_columns, layout}, words};
}

// Below 2^30, so it is in both fields.
uint32_t noise(uint32_t row, uint32_t column);

// Five tables of 2 to 2^log_rows rows, with lookups, fixed columns and reads of the next row. The
// tallest is row-major and has 17 columns, and the next has one.
Job mixed_job(Protocol protocol, uint32_t log_rows);

// One table of 2^log_rows rows, whose first `n_shifted` columns are read on the next row. With
// `n_lookups`, it has so many that cancel.
Job wide_job(Protocol protocol, uint32_t log_rows, size_t n_columns, size_t n_shifted = 0,
             size_t n_lookups = 0);

// An eager device cuts up tables of a few hundred rows, and shares the shortest grinding. Its
// hidden proofs all have the same randomness.
void make_eager(const Device& device);
Device eager_device(std::string_view choice, const DeviceOptions& options);

}  // namespace gyre::test
