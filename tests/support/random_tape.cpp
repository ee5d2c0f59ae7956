#include "tests/support/random_tape.hpp"

#include "gyre/air/tape/graph.hpp"
#include "tests/support/reference.hpp"

namespace gyre::test {
namespace {

constexpr uint64_t kModulus = M31::kModulus;
constexpr uint32_t kInputColumns = 6;

uint64_t invert_by_fermat(uint64_t x) {
  uint64_t result = 1;
  for (uint64_t exponent = kModulus - 2; exponent != 0; exponent /= 2, x = x * x % kModulus) {
    if (exponent % 2 == 1) result = result * x % kModulus;
  }
  return result;
}

// A value of the graph, and what it is on each row.
struct Term {
  tape::Value value;
  Column rows;
};

template <class Operation>
Term pointwise(tape::Value value, const Term& a, const Term& b, Operation operation) {
  Term result{value, a.rows};
  for (size_t i = 0; i < result.rows.size(); ++i) {
    result.rows[i] = static_cast<uint32_t>(operation(uint64_t{a.rows[i]}, b.rows[i]) % kModulus);
  }
  return result;
}

Term sum(tape::Value value, const Term& a, const Term& b) {
  return pointwise(value, a, b, std::plus<>());
}

Term product(tape::Value value, const Term& a, const Term& b) {
  return pointwise(value, a, b, std::multiplies<>());
}

class TapeMaker {
 public:
  explicit TapeMaker(const TapeShape& shape)
      : shape_(shape), choices_(shape.seed), data_(shape.seed + shape.log_rows) {
    result_.inputs = data_.columns(kInputColumns - 1, shape.log_rows);
    result_.inputs.emplace_back(n_rows(), kLargest.value);
  }

  RandomTape make() && {
    for (const uint32_t value : {0U, 1U, kLargest.value, choices_.m31().value}) {
      terms_.push_back({graph_.constant(value), Column(n_rows(), value)});
    }
    std::vector<M31> parameters(3);
    for (M31& parameter : parameters) {
      parameter = data_.m31();
      terms_.push_back({graph_.parameter(), Column(n_rows(), parameter.value)});
    }
    output(terms_.back());
    output(terms_.emplace_back(input()));
    for (size_t i = 0; i < shape_.n_operations; ++i) {
      terms_.push_back(operation());
      if (choices_.below(6) == 0) output(terms_.back());
    }
    output(terms_.emplace_back(largest_dot()));
    result_.tape = graph_.lower();
    result_.uniforms = tape::bind(result_.tape, parameters);
    return std::move(result_);
  }

 private:
  size_t n_rows() const { return size_t{1} << shape_.log_rows; }

  void output(const Term& term) {
    graph_.output(term.value);
    result_.outputs.push_back(term.rows);
  }

  // Mostly a recent one, so that values live both briefly and long.
  const Term& pick() {
    const size_t range = choices_.below(2) == 0 ? terms_.size() : 5;
    return terms_[terms_.size() - 1 - choices_.below(range)];
  }

  Term input() {
    constexpr int32_t kOffsets[] = {0, 0, 0, 1, -1, 2, -3, 37};
    const tape::Input read{choices_.below(kInputColumns), kOffsets[choices_.below(8)]};
    const std::vector<uint32_t> stored = reference::stored_rows(shape_.log_rows);
    Term term{graph_.input(read), Column(n_rows())};
    for (size_t row = 0; row < n_rows(); ++row) {
      const size_t source =
          (row + (static_cast<size_t>(read.offset) << shape_.log_step)) % n_rows();
      term.rows[stored[row]] = result_.inputs[read.column][stored[source]];
    }
    return term;
  }

  Term dot(const Term& start, const std::vector<const Term*>& factors) {
    Term total = start;
    std::vector<tape::Product> products;
    for (size_t i = 0; i < factors.size(); i += 2) {
      products.emplace_back(factors[i]->value, factors[i + 1]->value);
      total = sum({}, total, product({}, *factors[i], *factors[i + 1]));
    }
    total.value = graph_.dot(start.value, products);
    return total;
  }

  // The one most likely to overflow.
  Term largest_dot() {
    const Term largest{graph_.input({kInputColumns - 1}), result_.inputs.back()};
    return dot(largest, std::vector(26, &largest));
  }

  // -1 is no square, so x² + 1 is never zero.
  Term inverse_of_square_plus_one(const Term& x) {
    return pointwise(
        inverse(x.value * x.value + graph_.constant(1)), x, x,
        [](uint64_t a, uint64_t b) { return invert_by_fermat((a * b + 1) % kModulus); });
  }

  Term operation() {
    const Term& a = pick();
    const Term& b = pick();
    const uint32_t kind = choices_.below(16);
    if (kind < 3) return input();
    if (kind < 6) return sum(a.value + b.value, a, b);
    if (kind < 9) {
      return pointwise(a.value - b.value, a, b,
                       [](uint64_t x, uint64_t y) { return x + kModulus - y; });
    }
    if (kind < 13) return product(a.value * b.value, a, b);
    if (kind < 14) return inverse_of_square_plus_one(a);
    std::vector<const Term*> factors(size_t{2} * choices_.below(11));
    for (const Term*& factor : factors) factor = &pick();
    return dot(a, factors);
  }

  TapeShape shape_;
  Random choices_;
  Random data_;
  tape::Graph graph_;
  std::vector<Term> terms_;
  RandomTape result_;
};

}  // namespace

RandomTape random_tape(const TapeShape& shape) { return TapeMaker(shape).make(); }

}  // namespace gyre::test
