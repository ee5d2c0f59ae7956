#include "tests/support/columns.hpp"

#include <algorithm>

namespace gyre::test {

M31 Random::m31() {
  const uint64_t bits = engine_();
  if (bits % 8 == 0) return bits % 16 == 0 ? M31{0} : kLargest;
  return M31{static_cast<uint32_t>(bits >> 32) % M31::kModulus};
}

Columns Random::columns(size_t n_columns, uint32_t log_rows) {
  Columns columns = filled_columns(n_columns, log_rows, M31{0});
  for (Column& column : columns) std::ranges::generate(column, [&] { return m31().value; });
  return columns;
}

Columns filled_columns(size_t n_columns, uint32_t log_rows, M31 value) {
  Columns columns(n_columns);
  for (Column& column : columns) column.assign(size_t{1} << log_rows, value.value);
  return columns;
}

QM31 qm31_at(const Columns& columns, size_t row) {
  return {{{columns[0][row]}, {columns[1][row]}, {columns[2][row]}, {columns[3][row]}}};
}

void set_qm31(Columns& columns, size_t row, const QM31& value) {
  for (size_t k = 0; k < 4; ++k) columns[k][row] = value[k].value;
}

Matrix upload(Ops& ops, const Columns& columns) {
  Matrix matrix(ops.pool(), columns.size(), floor_log2(columns.front().size()));
  for (size_t i = 0; i < columns.size(); ++i) {
    ops.import({.data = columns[i].data(),
                .n_rows = columns[i].size(),
                .n_columns = 1,
                .order = RowOrder::kStored,
                .known_canonical = true},
               matrix.view().columns(i, 1), [](uint32_t /*first*/, uint32_t /*count*/) {}, {});
  }
  return matrix;
}

Columns download(Ops& ops, ConstMatrixView matrix) {
  const Column words = ops.download(matrix);
  Columns columns;
  for (size_t first = 0; first < words.size(); first += matrix.n_rows()) {
    columns.emplace_back(&words[first], &words[first] + matrix.n_rows());
  }
  return columns;
}

std::vector<const uint32_t*> column_pointers(ConstMatrixView matrix) {
  std::vector<const uint32_t*> pointers(matrix.n_columns);
  for (size_t i = 0; i < pointers.size(); ++i) pointers[i] = matrix.column(i);
  return pointers;
}

std::vector<const uint32_t*> column_pointers(const Columns& columns) {
  std::vector<const uint32_t*> pointers;
  for (const Column& column : columns) pointers.push_back(column.data());
  return pointers;
}

testing::AssertionResult holds(Ops& ops, ConstMatrixView matrix, const Columns& expected) {
  const Column words = ops.download(matrix);
  if (matrix.n_columns != expected.size() || words.size() != expected.size() * expected[0].size()) {
    return testing::AssertionFailure() << "the shapes differ";
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    const Column& column = expected[i];
    const auto [wanted, found] =
        std::mismatch(column.begin(), column.end(), &words[i * column.size()]);
    if (wanted != column.end()) {
      return testing::AssertionFailure()
             << "row " << wanted - column.begin() << " of " << column.size() << " in column " << i
             << " is " << *found << ", not " << *wanted;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace gyre::test
