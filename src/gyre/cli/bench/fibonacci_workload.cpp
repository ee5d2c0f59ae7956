// Stwo's wide Fibonacci: c = a² + b² along each row, which starts (1, i) in stored row i.

#include <fmt/format.h>

#include <vector>

#include "gyre/base/threads.hpp"
#include "gyre/cli/bench/workloads.hpp"
#include "gyre/math/m31.hpp"

namespace gyre::cli {
namespace {

constexpr size_t kColumns = 100;

std::string air_json() {
  std::vector<std::string> columns;
  std::vector<std::string> constraints;
  for (size_t i = 0; i < kColumns; ++i) {
    columns.push_back(fmt::format(R"("x{}")", i));
    if (i >= 2)
      constraints.push_back(fmt::format(R"json("x{} - (x{}^2 + x{}^2)")json", i, i - 2, i - 1));
  }
  return fmt::format(R"({{"gyre_air": 1, "secret": false, "tables": )"
                     R"([{{"name": "wide", "columns": [{}], "constraints": [{}]}}]}})",
                     fmt::join(columns, ", "), fmt::join(constraints, ",\n"));
}

}  // namespace

Workload fibonacci_workload(uint32_t log_rows) {
  constexpr size_t kRowsInTask = 4096;
  const size_t n_rows = size_t{1} << log_rows;
  io::HostTable table(n_rows, kColumns);
#pragma omp parallel for num_threads(usable_threads())
  for (size_t begin = 0; begin < n_rows; begin += kRowsInTask) {
    const size_t end = std::min(n_rows, begin + kRowsInTask);
    for (size_t row = begin; row < end; ++row) {
      table.column(0)[row] = 1;
      table.column(1)[row] = static_cast<uint32_t>(row);
    }
    for (size_t i = 2; i < kColumns; ++i) {
      for (size_t row = begin; row < end; ++row) {
        const M31 a{table.column(i - 2)[row]};
        const M31 b{table.column(i - 1)[row]};
        table.column(i)[row] = dot(a, a, b, b).value;
      }
    }
  }
  Workload workload{.air_json = air_json(), .binds_statement = false};
  workload.add_table("wide", std::move(table), RowOrder::kStored);
  return workload;
}

}  // namespace gyre::cli
