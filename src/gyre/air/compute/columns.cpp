// Sweeps over a table's rows, for the columns that have formulas and for the intermediates.

#include <omp.h>

#include <algorithm>

#include "gyre/air/compute/formula_machine.hpp"
#include "gyre/base/threads.hpp"

namespace gyre::air {
namespace {

// Calls `work(machine, first, count)` for parts of so many items, on several threads.
template <class Work>
void share_out(const FormulaMachine& blank, size_t n_items, size_t most, Work work) {
  const int n_workers = usable_threads_if(n_items > most);
  // Made here, since nothing may throw among the threads.
  std::vector<FormulaMachine> machines(n_workers, blank);
#pragma omp parallel for schedule(static) num_threads(n_workers)
  for (size_t first = 0; first < n_items; first += most) {
    work(machines[omp_get_thread_num()], first, std::min(most, n_items - first));
  }
}

void sweep_rows(const TableRecipe& recipe, const Pass& pass, const FormulaMachine& blank,
                size_t n_rows) {
  share_out(blank, n_rows, blank.most_lanes(),
            [&](FormulaMachine& machine, size_t first, size_t count) {
              for (const uint32_t value : pass.values) {
                machine.evaluate_value(value, recipe.values[value].formula, {first, 1, count});
              }
            });
}

// Each lane follows one run. The last run may be cut short.
void sweep_runs(const TableRecipe& recipe, const Pass& pass, const FormulaMachine& blank,
                size_t n_rows) {
  constexpr size_t kMostRuns = 16;  // Their rows lie far apart, and must stay in the cache.
  const size_t run = std::min<size_t>(recipe.run, n_rows);
  const auto follow = [&](FormulaMachine& machine, size_t first, size_t count) {
    for (size_t step = 0; step < run; ++step) {
      Lanes lanes{first * run + step, run, count};
      if (lanes.row(count - 1) >= n_rows) --lanes.count;
      for (const uint32_t index : pass.values) {
        const ComputedValue& value = recipe.values[index];
        const bool starts = step == 0 || value.then.empty();
        machine.evaluate_value(index, starts ? value.formula : value.then, lanes);
      }
    }
  };
  share_out(blank, divide_up(n_rows, run), std::min(kMostRuns, blank.most_lanes()), follow);
}

size_t depth_of(const TableRecipe& recipe) {
  size_t depth = 0;
  for (const ComputedValue& value : recipe.values) {
    depth = std::max({depth, air::depth_of(value.formula), air::depth_of(value.then)});
  }
  for (const ComputedPublic& own : recipe.publics) {
    depth = std::max(depth, air::depth_of(own.formula));
  }
  return depth;
}

}  // namespace

uint64_t compute_constant(const Formula& formula, const Frame& frame) {
  return FormulaMachine(frame, {}, depth_of(formula)).evaluate(formula, {}).front();
}

void compute_from_row(std::span<const Formula> cycle, Field field, std::span<uint32_t> column,
                      size_t begin) {
  const Frame frame{field, column.size()};
  size_t depth = 0;
  for (const Formula& formula : cycle) depth = std::max(depth, depth_of(formula));
  const FormulaMachine blank(frame, {}, depth);
  const size_t period = cycle.size();
  share_out(blank, column.size() - begin, period * blank.most_lanes(),
            [&](FormulaMachine& machine, size_t first, size_t count) {
              for (size_t i = 0; i < std::min(period, count); ++i) {
                const Lanes lanes{begin + first + i, period, divide_up(count - i, period)};
                machine.evaluate_into({column.data()}, cycle[lanes.first % period], lanes);
              }
            });
}

std::vector<uint32_t> compute_columns(const TableRecipe& recipe, const Frame& frame,
                                      io::HostTable& trace) {
  std::vector<Home> homes(recipe.values.size());
  std::vector<std::unique_ptr<uint64_t[]>> words;
  for (size_t i = 0; i < homes.size(); ++i) {
    if (i < recipe.n_computed) {
      homes[i].column = trace.column(frame.supplied.size() + i).data();
    } else if (recipe.values[i].is_kept) {
      words.push_back(std::make_unique_for_overwrite<uint64_t[]>(frame.n_rows));
      homes[i].words = words.back().get();
    }
  }
  FormulaMachine machine(frame, homes, depth_of(recipe));
  for (const Pass& pass : recipe.passes) {
    (pass.is_serial ? sweep_runs : sweep_rows)(recipe, pass, machine, frame.n_rows);
  }
  return map_vector(recipe.publics, [&](const ComputedPublic& own) {
    const uint64_t result = machine.evaluate(own.formula, {frame.n_rows - 1}).front();
    return static_cast<uint32_t>(result % modulus_of(frame.field));
  });
}

void compute_intermediates(const Witness& witness, std::span<io::HostTable* const> traces) {
  for (size_t i = 0; i < traces.size(); ++i) {
    TableValues values = witness.tables[i];
    const std::vector<NodeId>& parts = values.table->intermediates;
    if (parts.empty()) continue;
    // One may be a part of another, so each is read as a let and not from its column.
    const size_t first = values.table->columns.size() - parts.size();
    Table rules{.nodes = values.table->nodes};
    rules.nodes.resize(std::ranges::max(parts) + 1);
    for (Node& node : rules.nodes) {
      if (node.op == Op::kColumn && node.index >= first)
        node = {Op::kLet, parts[node.index - first]};
    }
    values.table = &rules;
    for_each_tile(
        witness, values, [](size_t /*n_workers*/) {},
        [&](const RowEvaluator& tile, size_t /*worker*/) {
          for (size_t k = 0; k < parts.size(); ++k) {
            std::ranges::copy(tile.values_of(parts[k]),
                              &traces[i]->column(first + k)[tile.row_at(0).index]);
          }
        });
  }
}

}  // namespace gyre::air
