#include "gyre/air/check/row_evaluator.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "gyre/math/row_order.hpp"

namespace gyre::air {
namespace {

size_t tile_rows_for(const Table& table, size_t n_rows) {
  constexpr size_t kMostCells = size_t{1} << 20;
  const size_t fitting = std::clamp<size_t>(kMostCells / (table.nodes.size() + 1), 1, 256);
  return std::min(n_rows, std::bit_floor(fitting));
}

template <class Operation>
void combine(const M31* a, const M31* b, std::span<M31> out, Operation operation) {
  const size_t count = out.size();
#pragma omp simd
  for (size_t i = 0; i < count; ++i) out[i].value = operation(a[i], b[i]).value;
}

}  // namespace

RowEvaluator::RowEvaluator(const Witness& witness, const TableValues& values)
    : witness_(witness),
      values_(values),
      n_rows_(size_t{1} << values.log_rows),
      tile_rows_(tile_rows_for(*values.table, n_rows_)),
      cells_(values.table->nodes.size() * tile_rows_) {}

void RowEvaluator::evaluate(size_t tile) {
  const std::vector<Node>& nodes = values_.table->nodes;
  for (size_t id = 0; id < nodes.size(); ++id) {
    evaluate_node(nodes[id], tile * tile_rows_, {&cells_[id * tile_rows_], tile_rows_});
  }
}

void RowEvaluator::read(const HostColumn& column, size_t first_row, std::span<M31> out) const {
  for (size_t i = 0; i < out.size(); ++i) {
    const auto row = static_cast<uint32_t>((first_row + i) & (n_rows_ - 1));
    const size_t position = column.is_stored_order ? reorder_row(row, values_.log_rows) : row;
    out[i].value = column.data[position * column.row_stride];
  }
}

void RowEvaluator::evaluate_node(const Node& node, size_t first_row, std::span<M31> out) const {
  const M31* left = values_of(node.left).data();
  const M31* right = values_of(node.right).data();
  switch (node.op) {
    case Op::kInteger: std::ranges::fill(out, M31::reduce(node.value)); break;
    case Op::kPublic: std::ranges::fill(out, witness_.public_values[node.index]); break;
    case Op::kColumn: read(values_.columns[node.index], first_row + node.offset, out); break;
    case Op::kFixed: read(values_.fixed_columns[node.index], first_row + node.offset, out); break;
    case Op::kLet: std::copy_n(left, out.size(), out.begin()); break;
    case Op::kAdd: combine(left, right, out, std::plus{}); break;
    case Op::kSub: combine(left, right, out, std::minus{}); break;
    case Op::kMul: combine(left, right, out, std::multiplies{}); break;
    case Op::kNeg: std::transform(left, left + out.size(), out.begin(), std::negate{}); break;
    case Op::kFirst:
    case Op::kLast:
      std::ranges::fill(out, M31{0});
      if (node.op == Op::kFirst && first_row == 0) out.front() = M31{1};
      if (node.op == Op::kLast && first_row + out.size() == n_rows_) out.back() = M31{1};
      break;
    case Op::kPow:
      if (node.value == 0) std::ranges::fill(out, M31{1});
      if (node.value != 0) std::copy_n(left, out.size(), out.begin());
      for (int bit = static_cast<int>(std::bit_width(node.value)) - 2; bit >= 0; --bit) {
        combine(out.data(), out.data(), out, std::multiplies{});
        if ((node.value >> bit & 1) != 0) combine(out.data(), left, out, std::multiplies{});
      }
      break;
  }
}

std::string show(M31 value) {
  constexpr uint32_t kMostNegative = 1U << 24;
  const uint32_t below_modulus = M31::kModulus - value.value;
  return below_modulus <= kMostNegative ? "-" + std::to_string(below_modulus)
                                        : std::to_string(value.value);
}

}  // namespace gyre::air
