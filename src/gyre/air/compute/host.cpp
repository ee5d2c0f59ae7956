#include <algorithm>

#include "gyre/air/compute/compute.hpp"
#include "gyre/air/compute/interpreter.hpp"
#include "gyre/air/compute/sweep_builder.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::air {
namespace {

class HostSweeper final : public Sweeper {
 public:
  explicit HostSweeper(const Sweeps& sweeps) : sweeps_(sweeps) {}

  Memory memory() const override { return Memory::kHost; }

  Placed place(const TraceView& given, size_t n_rows, size_t n_columns,
               std::string_view name) override {
    if (given.n_rows == n_rows && given.n_columns == n_columns && is_sweepable(given)) {
      // No sweep writes to a table that was given whole.
      return {const_cast<uint32_t*>(given.data), runs_of(given).stride};  // NOLINT(*-const-cast)
    }
    const auto table = std::make_shared<io::HostTable>(io::allocate_table(n_rows, n_columns, name));
    if (given.n_rows > 0) copy_in_execution_order(given, table->column(0).data(), n_rows);
    return {table->column(0).data(), n_rows, table};
  }

  void clear(sweep::Array array) override { std::fill_n(array.words, array.size, 0); }

  std::vector<uint32_t> read(sweep::Array array) override {
    return {array.words, array.words + array.size};
  }

  void run(size_t sweep, std::span<const sweep::Array> arrays, RowRange rows) override {
    interpret(sweeps_.all[sweep], arrays, rows);
  }

 private:
  const Sweeps& sweeps_;
};

}  // namespace

uint64_t compute_constant(const Formula& formula, Field field) {
  SweepBuilder builder({field});
  return builder.bound_of(builder.add(formula));
}

void compute_fixed(const FixedFormulas& cycle, Field field, std::span<uint32_t> column) {
  const auto height = static_cast<uint32_t>(column.size());
  const auto period = static_cast<uint32_t>(std::min(cycle.size(), column.size()));
  for (uint32_t first = 0; first < period; ++first) {
    SweepBuilder builder({field});
    builder.act(sweep::Opcode::kStore, {},
                builder.apply(sweep::Opcode::kReduce, builder.add(cycle[first])));
    const RowRange rows{height, first, static_cast<uint32_t>(divide_up(height - first, period))};
    interpret(std::move(builder).finish(), std::array{sweep::Array{column.data(), height}}, rows,
              period);
  }
}

std::unique_ptr<Sweeper> host_sweeper(const Sweeps& sweeps) {
  return std::make_unique<HostSweeper>(sweeps);
}

}  // namespace gyre::air
