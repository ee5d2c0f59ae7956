#include "gyre/swirl/polynomials.hpp"

namespace gyre::swirl {

BabyBear inverse_power_of_two(uint32_t log) {
  return log == 0 ? BabyBear::one() : divide_by_power_of_two(BabyBear::one(), log);
}

std::vector<Quartic> powers(const Quartic& x, size_t count) {
  const Multiplier step = Multiplier::from(x);
  std::vector<Quartic> list(count, kOne);
  for (size_t i = 1; i < count; ++i) list[i] = list[i - 1] * step;
  return list;
}

std::vector<Quartic> repeated_squares(const Quartic& x, size_t count) {
  std::vector<Quartic> list(count, x);
  for (size_t i = 1; i < count; ++i) list[i] = list[i - 1] * list[i - 1];
  return list;
}

Quartic dot(std::span<const Quartic> values, std::span<const BabyBear> entries, size_t first,
            size_t step) {
  QuarticSum sum;
  for (size_t i = 0; i < values.size(); ++i) {
    sum.add(entries[first + i * step], values[i]);
    if (i % 4 == 3) sum.make_room();
  }
  return sum.total();
}

Quartic evaluate_coefficients(std::span<const Quartic> coefficients, const Quartic& x) {
  const Multiplier step = Multiplier::from(x);
  Quartic value{};
  for (size_t i = coefficients.size(); i-- > 0;) value = value * step + coefficients[i];
  return value;
}

// Newton's forward differences, scaled by n! so that one inversion serves all the terms.
Quartic evaluate_values(std::span<const Quartic> values, const Quartic& x) {
  std::vector<Quartic> differences(values.begin(), values.end());
  for (size_t order = 1; order < values.size(); ++order) {
    for (size_t i = values.size(); i-- > order;) {
      differences[i] = differences[i] - differences[i - 1];
    }
  }
  Quartic value = differences.back();
  BabyBear scale = BabyBear::one();
  for (auto order = static_cast<uint32_t>(values.size() - 1); order > 0; --order) {
    scale = scale * BabyBear::from(order);
    value = value * (x - from_integer(order - 1)) + differences[order - 1] * scale;
  }
  return value * inverse(scale);
}

Quartic sum_over_subgroup(std::span<const Quartic> coefficients, uint32_t log_size) {
  Quartic sum{};
  for (size_t i = 0; i < coefficients.size(); i += size_t{1} << log_size) sum += coefficients[i];
  return sum * BabyBear::from(1U << log_size);
}

Quartic eq(Point x, Point y) {
  Quartic product = kOne;
  for (size_t i = 0; i < x.size(); ++i) product *= eq(x[i], y[i]);
  return product;
}

Quartic eq(Point x, uint64_t bits) {
  Quartic product = kOne;
  for (size_t i = 0; i < x.size(); ++i) product *= (bits >> i & 1) != 0 ? x[i] : kOne - x[i];
  return product;
}

std::vector<Quartic> eq_table(Point x) {
  std::vector<Quartic> table(size_t{1} << x.size(), kOne);
  for (size_t level = 0; level < x.size(); ++level) {
    for (size_t i = 0, half = size_t{1} << level; i < half; ++i) {
      table[half + i] = table[i] * x[level];
      table[i] = table[i] - table[half + i];
    }
  }
  return table;
}

// (1 + Σ x^k·y^(n - k)) / n over k from 1 to n - 1, where n is the size. Doubling n multiplies the
// sum from k = 0, taken at degree n - 1, by x^n + y^n.
Quartic subgroup_eq(uint32_t log_size, const Quartic& x, const Quartic& y) {
  Quartic x_power = x;
  Quartic y_power = y;
  Quartic sum = kOne;
  for (uint32_t i = 0; i < log_size; ++i) {
    sum *= x_power + y_power;
    x_power *= x_power;
    y_power *= y_power;
  }
  return (kOne + sum * y - y_power) * inverse_power_of_two(log_size);
}

std::vector<Quartic> lagrange_basis(uint32_t log_size, const Quartic& x) {
  const BabyBear step = root_of_unity(log_size);
  std::vector<Quartic> basis;
  for (BabyBear point = BabyBear::one(); basis.size() >> log_size == 0; point = point * step) {
    basis.push_back(subgroup_eq(log_size, x, Quartic::from(point)));
  }
  return basis;
}

std::vector<Quartic> evaluate_nodes(const TableKey& table, const NodeInputs& inputs) {
  std::vector<Quartic> values;
  values.reserve(table.nodes.size());
  const auto value_of = [&](const Node& node) {
    switch (node.kind) {
      case Node::Kind::kCell: return inputs.cell(node.cell);
      case Node::Kind::kPublic: return inputs.public_value(node.left);
      case Node::Kind::kFirst: return inputs.first;
      case Node::Kind::kLast: return inputs.last;
      case Node::Kind::kTransition: return kOne - inputs.last;
      case Node::Kind::kAdd: return values[node.left] + values[node.right];
      case Node::Kind::kSub: return values[node.left] - values[node.right];
      case Node::Kind::kNeg: return -values[node.left];
      case Node::Kind::kMul: return values[node.left] * values[node.right];
      case Node::Kind::kConstant: break;
    }
    return Quartic::from(node.constant);
  };
  for (const Node& node : table.nodes) values.push_back(value_of(node));
  return values;
}

Quartic own_coordinate(const TraceLayout& trace, const Quartic& lifted) {
  return power(lifted, uint64_t{1} << (trace.log_lifted_rows - trace.log_rows));
}

std::vector<Quartic> evaluate_nodes(const Layout& layout, const TraceLayout& trace,
                                    std::span<const BabyBear> public_values,
                                    const TableOpenings& openings, Point point) {
  const Point high = point.subspan(1, layout.n_rounds(trace));
  const uint32_t log_low = trace.log_rows - layout.n_rounds(trace);
  const Quartic low = own_coordinate(trace, point[0]);
  const Quartic first = subgroup_eq(log_low, low, kOne) * eq(high, uint64_t{0});
  const Quartic last =
      subgroup_eq(log_low, low * root_of_unity(log_low), kOne) * eq(high, ~uint64_t{0});
  const auto cell = [&](const Cell& at) {
    const uint32_t index = trace.key->reads_next ? 2 * at.column + (at.is_next ? 1 : 0) : at.column;
    return openings[at.part][index];
  };
  const auto public_value = [&](uint32_t index) { return Quartic::from(public_values[index]); };
  return evaluate_nodes(*trace.key, {cell, public_value, first, last});
}

}  // namespace gyre::swirl
