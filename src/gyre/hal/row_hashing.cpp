
#include "gyre/hal/circle_ops.hpp"
#include "gyre/math/hash.hpp"

namespace gyre {
namespace {

constexpr size_t kBlockColumns = RowHashing::kBlockColumns;

struct Column {
  const uint32_t* values;
  uint32_t log_rows;
};

void run_pass(RowPass pass, std::span<const Column> columns, const RowPassKernel& kernel) {
  std::vector<const uint32_t*> rest;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i < kBlockColumns) {
      pass.first_block[i] = columns[i].values;
      pass.log_gaps[i] = pass.out.log_rows - columns[i].log_rows;
    } else {
      rest.push_back(columns[i].values);
    }
  }
  pass.n_columns = static_cast<uint32_t>(columns.size());
  kernel(pass, rest);
}

}  // namespace

void hash_rows_in_passes(MemoryPool& pool, RowHashing how,
                         std::span<const ConstMatrixView> matrices, MatrixView out,
                         const RowPassKernel& kernel) {
  RowPass pass{.n_earlier_columns = how.n_earlier_columns,
               .reduces = traits_of(how.hash).reduces()};
  if (how.n_earlier_columns != 0) {
    pass.resumed = matrices.front();
    matrices = matrices.subspan(1);
  }
  Matrix states;
  std::vector<Column> pending;
  for (const ConstMatrixView& matrix : matrices) {
    // Before the height grows, absorb every full block. More columns follow, so none is the last.
    if (pending.size() >= kBlockColumns && matrix.log_rows > pending.back().log_rows) {
      const size_t n_absorbed = pending.size() / kBlockColumns * kBlockColumns;
      Matrix next_states(pool, n_state_words(how.hash), pending.back().log_rows);
      pass.out = next_states.view();
      run_pass(pass, std::span(pending).first(n_absorbed), kernel);
      pending.erase(pending.begin(), pending.begin() + static_cast<ptrdiff_t>(n_absorbed));
      states = std::move(next_states);
      pass.resumed = states.view();
      pass.n_earlier_columns += static_cast<uint32_t>(n_absorbed);
    }
    for (uint32_t i = 0; i < matrix.n_columns; ++i) {
      pending.push_back({matrix.column(i), matrix.log_rows});
    }
  }
  pass.is_last = how.is_last;
  pass.out = out;
  run_pass(pass, pending, kernel);
}

RowPass quad_pass(Hash hash, ConstMatrixView values, MatrixView out) {
  RowPass pass{.n_columns = kBlockColumns,
               .log_spacing = 2,
               .is_last = true,
               .reduces = traits_of(hash).reduces(),
               .out = out};
  for (size_t i = 0; i < kBlockColumns; ++i) pass.first_block[i] = values.column(i % 4) + i / 4;
  return pass;
}

}  // namespace gyre
