#include "gyre/api/circle_primitives.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/runtime/ranks.hpp"
#include "gyre/shard/blocks.hpp"
#include "gyre/shard/fri/imports.hpp"
#include "gyre/shard/fri/merkle_tree.hpp"
#include "gyre/shard/fri/pointwise.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre {

struct detail::ColumnsState {
  Device device;                          // First, so that it outlives the table's memory.
  runtime::PerRank<shard::Table> tables;  // The public type says what they hold.
};

namespace circle {
namespace {

shard::TableView view_of(const shard::Rank& rank, const Columns& columns) {
  return state_of(columns).tables[rank].view();
}

// A result is resident, whatever tier the device's proofs take. This waits for the device, so that
// the caller may release the inputs and read the result's view.
template <class Result, class Work>
Result make(const Device& device, Work work) {
  runtime::Ranks ranks(state_of(device));
  auto state =
      std::make_shared<detail::ColumnsState>(detail::ColumnsState{device, ranks.map(work)});
  ranks.finish();
  return Result(std::move(state));
}

LineEvaluations fold_columns(const Columns& values, bool from_circle, const QM31& alpha) {
  if (values.n_columns() != 4 || values.log_rows() == 0) {
    fail_input("a fold takes 4 columns of at least 2 rows, not {} of {}", values.n_columns(),
               size_t{1} << values.log_rows());
  }
  if (!is_canonical(alpha)) fail_input("a challenge is not below the modulus");
  return make<LineEvaluations>(state_of(values).device, [&](shard::Rank& rank) {
    return shard::fold(rank, view_of(rank, values), from_circle, alpha);
  });
}

}  // namespace

uint32_t Columns::log_rows() const { return state_of(*this).tables.front().view().log_rows(); }
size_t Columns::n_columns() const { return state_of(*this).tables.front().view().n_columns(); }

TraceView Evaluations::view() const {
  const auto [rows, paging] = shard::pages_of(state_of(*this).tables.front().view());
  if (paging.is_split())
    fail_input("these columns are spread over ranks, so they have no one view");
  return {.data = rows.data,
          .n_rows = rows.n_rows(),
          .n_columns = rows.n_columns,
          .stride = rows.stride,
          .order = RowOrder::kStored,
          .memory = state_of(state_of(*this).device).ops().memory_kind(),
          .known_canonical = true};
}

Evaluations upload(const Device& device, const TraceView& trace) {
  return make<Evaluations>(device, [&](shard::Rank& rank) {
    return shard::upload(rank, {&trace, 1});
  });
}

Coefficients interpolate(const Evaluations& values) {
  return make<Coefficients>(state_of(values).device, [&](shard::Rank& rank) {
    return shard::interpolate(rank, view_of(rank, values), Domain::canonical(values.log_rows()))
        .into_table();
  });
}

Evaluations evaluate(const Coefficients& coefficients, uint32_t log_rows) {
  if (log_rows < coefficients.log_rows() || log_rows > kMaxLogDomainSize) {
    fail_input("these coefficients can be evaluated on 2^{} to 2^{} points, not on 2^{}",
               coefficients.log_rows(), kMaxLogDomainSize, log_rows);
  }
  return make<Evaluations>(state_of(coefficients).device, [&](shard::Rank& rank) {
    return shard::evaluate(rank, shard::CoefficientsView(view_of(rank, coefficients)), log_rows);
  });
}

LineEvaluations fold(const Evaluations& values, const QM31& alpha) {
  return fold_columns(values, true, alpha);
}

LineEvaluations fold(const LineEvaluations& values, const QM31& alpha) {
  return fold_columns(values, false, alpha);
}

Digest commit(Hash hash, std::span<const Columns> tables) {
  Settings{.hash = hash}.validate();
  if (tables.empty()) fail_input("there is nothing to commit to");
  const Device& device = state_of(tables.front()).device;
  for (const Columns& table : tables) {
    if (&state_of(state_of(table).device) != &state_of(device)) {
      fail_input("the tables of one commitment must be on one device");
    }
    if (table.log_rows() == 0) fail_input("a committed table needs at least 2 rows");
  }
  const uint32_t log_leaves = std::ranges::max(tables, {}, &Columns::log_rows).log_rows();
  return runtime::Ranks(state_of(device)).run([&](shard::Rank& rank) {
    std::vector<shard::TableView> views;
    for (const Columns& table : tables) views.push_back(view_of(rank, table));
    return shard::MerkleTree::of_rows(rank, hash, views, log_leaves).root();
  });
}

std::vector<uint32_t> download(const Columns& columns) {
  return runtime::Ranks(state_of(state_of(columns).device)).run([&](shard::Rank& rank) {
    return shard::download(rank, view_of(rank, columns));
  });
}

}  // namespace circle
}  // namespace gyre
