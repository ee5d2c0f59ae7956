#include "gyre/air/check/row_evaluator.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>
#include <random>

#include "gyre/base/threads.hpp"

namespace gyre::air {
namespace {

size_t tile_rows_for(const Table& table, size_t n_rows) {
  constexpr size_t kMostCells = size_t{1} << 20;
  const size_t fitting = std::clamp<size_t>(kMostCells / (table.nodes.size() + 1), 1, 256);
  return std::min(n_rows, std::bit_floor(fitting));
}

// Integers add as either field's words do. A product needs one of its factors as a word.
M31 times(M31 a, M31 b) { return a * b; }
BabyBear times(BabyBear a, BabyBear b) { return a * BabyBear::from(b.value); }

template <class F, class Operation>
void combine(const uint32_t* a, const uint32_t* b, std::span<uint32_t> out, Operation operation) {
  const size_t count = out.size();
#pragma omp simd
  for (size_t i = 0; i < count; ++i) out[i] = operation(F{a[i]}, F{b[i]}).value;
}

}  // namespace

uint64_t draw_fingerprint_seed() noexcept {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

Witness Witness::under(const Definition& rules) const {
  Witness other = *this;
  other.air = &rules;
  for (TableValues& values : other.tables) values.table = &rules.tables[index_of(values)];
  return other;
}

RowEvaluator::RowEvaluator(const Witness& witness, const TableValues& values)
    : witness_(witness),
      values_(values),
      n_rows_(size_t{1} << values.log_rows),
      tile_rows_(tile_rows_for(*values.table, n_rows_)),
      cells_(values.table->nodes.size() * tile_rows_) {}

void RowEvaluator::evaluate(size_t tile) {
  first_row_ = tile * tile_rows_;
  const std::vector<Node>& nodes = values_.table->nodes;
  for (size_t id = 0; id < nodes.size(); ++id) {
    const std::span out(&cells_[id * tile_rows_], tile_rows_);
    if (witness_.field == Field::kM31) {
      evaluate_node<M31>(nodes[id], out);
    } else {
      evaluate_node<BabyBear>(nodes[id], out);
    }
  }
}

size_t RowEvaluator::evaluate_around(ExecutionRow row) {
  evaluate(row.index / tile_rows_);
  return row.index % tile_rows_;
}

void RowEvaluator::read(const HostColumn& column, int32_t offset, std::span<uint32_t> out) const {
  for (size_t i = 0; i < out.size(); ++i) {
    const ExecutionRow row{static_cast<uint32_t>((first_row_ + offset + i) & (n_rows_ - 1))};
    out[i] = column.at(row, values_.log_rows);
  }
}

template <class F>
void RowEvaluator::evaluate_node(const Node& node, std::span<uint32_t> out) const {
  const uint32_t* left = values_of(node.left).data();
  const uint32_t* right = values_of(node.right).data();
  const auto multiply = [](F a, F b) { return times(a, b); };
  switch (node.op) {
    case Op::kInteger:
      std::ranges::fill(out, static_cast<uint32_t>(node.value % F::kModulus));
      break;
    case Op::kPublic: std::ranges::fill(out, witness_.public_values[node.index]); break;
    case Op::kColumn: read(values_.columns[node.index], node.offset, out); break;
    case Op::kFixed: read(values_.fixed_columns[node.index], node.offset, out); break;
    case Op::kLet: std::copy_n(left, out.size(), out.begin()); break;
    case Op::kAdd: combine<F>(left, right, out, std::plus{}); break;
    case Op::kSub: combine<F>(left, right, out, std::minus{}); break;
    case Op::kMul: combine<F>(left, right, out, multiply); break;
    case Op::kNeg: combine<F>(left, left, out, [](F a, F /*same*/) { return -a; }); break;
    case Op::kFirst:
    case Op::kLast:
      std::ranges::fill(out, 0);
      if (node.op == Op::kFirst && first_row_ == 0) out.front() = 1;
      if (node.op == Op::kLast && first_row_ + out.size() == n_rows_) out.back() = 1;
      break;
    case Op::kPow:
      if (node.value == 0) std::ranges::fill(out, 1);
      if (node.value != 0) std::copy_n(left, out.size(), out.begin());
      for (int bit = static_cast<int>(std::bit_width(node.value)) - 2; bit >= 0; --bit) {
        combine<F>(out.data(), out.data(), out, multiply);
        if ((node.value >> bit & 1) != 0) combine<F>(out.data(), left, out, multiply);
      }
      break;
  }
}

void for_each_tile(const Witness& witness, const TableValues& values,
                   const std::function<void(size_t n_workers)>& start,
                   const std::function<void(const RowEvaluator& tile, size_t worker)>& visit) {
  // All memory is taken here, since nothing may throw among the threads.
  const RowEvaluator blank(witness, values);
  const int n_workers = usable_threads_if(blank.n_tiles() > 1);
  std::vector<RowEvaluator> evaluators(n_workers, blank);
  start(n_workers);
#pragma omp parallel for num_threads(n_workers)
  for (size_t tile = 0; tile < blank.n_tiles(); ++tile) {
    const int worker = omp_get_thread_num();
    evaluators[worker].evaluate(tile);
    visit(evaluators[worker], worker);
  }
}

std::string show(Field field, uint32_t value) {
  constexpr uint32_t kMostNegative = 1U << 24;
  const uint32_t below_modulus = modulus_of(field) - value;
  return below_modulus <= kMostNegative ? "-" + std::to_string(below_modulus)
                                        : std::to_string(value);
}

}  // namespace gyre::air
