#pragma once

// A witness that owns its data, and a slow interpreter that shares no code with the devices'.

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <stdexcept>

#include "tests/support/row_functions.hpp"

namespace gyre::witness {

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;
using Cells = std::vector<Words>;

inline constexpr uint32_t kPrime = 0x7fffffff;

inline Big two_to(size_t exponent) { return Big(1) << exponent; }
inline Big felt_prime() { return two_to(251) + 17 * two_to(192) + 1; }

inline Big number_of(std::span<const uint32_t> words) {
  Big number;
  for (size_t i = words.size(); i-- > 0;) number = (number << 32) + words[i];
  return number;
}

inline void append(Words& words, Big number, size_t n_words) {
  for (size_t i = 0; i < n_words; ++i, number >>= 32) {
    words.push_back((number & 0xffffffffU).convert_to<uint32_t>());
  }
}

inline Big wide_result(Opcode opcode, const Big& a, const Big& b, size_t n_words) {
  const Big p = felt_prime();
  switch (opcode) {
    case Opcode::kFeltAdd: return (a + b) % p;
    case Opcode::kFeltSubtract: return (a + p - b % p) % p;
    case Opcode::kFeltMultiply: return a * b % p;
    case Opcode::kFeltDivide: return a * Big(powm(b, p - 2, p)) % p;
    case Opcode::kWideAdd: return a + b;
    case Opcode::kWideSubtract: return two_to(32 * n_words) + a - b;
    case Opcode::kWideMultiply: return a * b;
    default: return a / b;
  }
}

// `x` has the operands, and then zeros.
inline uint64_t word_result(const Instruction& instruction, const std::array<uint64_t, 8>& x) {
  const auto [i, j] = instruction.immediates;
  const uint64_t a = x[0];
  const uint64_t b = x[1];
  switch (instruction.opcode) {
    case Opcode::kConstant: return i;
    case Opcode::kAdd: return a + b;
    case Opcode::kSubtract: return a - b;
    case Opcode::kMultiply: return a * b;
    case Opcode::kAnd: return a & b;
    case Opcode::kOr: return a | b;
    case Opcode::kXor: return a ^ b;
    case Opcode::kShiftLeft: return a << std::min<uint64_t>(b, 32);
    case Opcode::kShiftRight: return a >> std::min<uint64_t>(b, 32);
    case Opcode::kEqual: return a == b ? 1 : 0;
    case Opcode::kLess: return a < b ? 1 : 0;
    case Opcode::kSelect: return a != 0 ? b : x[2];
    case Opcode::kSlice: return ((a + (b << 32)) >> i) % (uint64_t{1} << j);
    case Opcode::kJoin: return (a << i) + b;
    case Opcode::kFieldAdd: return (a + b) % kPrime;
    case Opcode::kFieldSubtract: return (a + kPrime - b) % kPrime;
    case Opcode::kFieldMultiply: return a * b % kPrime;
    case Opcode::kFieldInverse:
      return Big(powm(Big(a), kPrime - 2, Big(kPrime))).convert_to<uint64_t>();
    case Opcode::kFieldDot: return (a * b + x[2] * x[3] + x[4] * x[5] + x[6] * x[7]) % kPrime;
    default: throw std::logic_error("the reference lacks an opcode");
  }
}

// Of one row, which must not fault.
struct ReferenceRow {
  const Witness& witness;
  const Table& table;
  const std::vector<Function>& functions;
  Cells& arrays;
  Words& cells;
  uint32_t row;

  // NOLINTNEXTLINE(misc-no-recursion): a function calls only earlier ones.
  Words run(const Function& function, Words values) const {
    const auto pick = [&](const Words& indices) {
      Words picked;
      for (const uint32_t index : indices) picked.push_back(values.at(index));
      return picked;
    };
    for (const Instruction& instruction : function.instructions) {
      const Words x = pick(instruction.operands);
      const Words results = instruction.opcode == Opcode::kCall
                                ? run(functions[instruction.immediates[0]], x)
                                : results_of(instruction, x);
      values.insert(values.end(), results.begin(), results.end());
    }
    return pick(function.results);
  }

  Words results_of(const Instruction& instruction, const Words& x) const {
    const Opcode opcode = instruction.opcode;
    const uint32_t i = instruction.immediates[0];
    const auto word = [&]() -> uint32_t& {
      const uint32_t array = table.arrays[i];
      return arrays[array].at(size_t{x[0]} * witness.arrays[array].width +
                              instruction.immediates[1]);
    };
    if (opcode == Opcode::kParameter) return {table.parameters[i]};
    if (opcode == Opcode::kRow) return {row};
    if (opcode == Opcode::kRead) return {x[1] == 0 ? 0 : word()};
    if (opcode == Opcode::kCount && x[1] != 0) ++word();
    if (opcode == Opcode::kWrite && x[1] != 0) word() = x[2];
    if (opcode == Opcode::kStore) cells.at((size_t{i} << table.log_rows) + row) = x[0];
    if (opcode > Opcode::kRead) return {};
    if (opcode < Opcode::kFeltAdd) {
      std::array<uint64_t, 8> padded{};
      std::ranges::copy(x, padded.begin());
      return {static_cast<uint32_t>(word_result(instruction, padded))};
    }
    const size_t n = x.size() / 2;
    Words results;
    append(results, wide_result(opcode, number_of({x.data(), n}), number_of({&x[n], n}), n), n);
    return results;
  }
};

struct Sample {
  Witness witness;
  std::vector<std::vector<Function>> functions;
  std::vector<std::shared_ptr<const Words>> data;

  // Both return the array's index.
  uint32_t add_zeros(std::string name, uint32_t n_records, uint32_t width = 1) {
    witness.arrays.push_back({std::move(name), n_records, width});
    return static_cast<uint32_t>(witness.arrays.size() - 1);
  }

  uint32_t add_data(std::string name, Words words, uint32_t width = 1) {
    const uint32_t index =
        add_zeros(std::move(name), static_cast<uint32_t>(words.size() / width), width);
    witness.arrays[index].words =
        data.emplace_back(std::make_shared<Words>(std::move(words)))->data();
    return index;
  }

  void add_table(std::string name, const Writer& row, uint32_t log_rows, Words arrays = {},
                 Words parameters = {}, std::vector<Function> callees = {}) {
    callees.push_back(row.function);
    witness.tables.push_back(
        {std::move(name), Program(callees), log_rows, std::move(parameters), std::move(arrays)});
    functions.push_back(std::move(callees));
  }

  Cells reference_cells() const {
    Cells arrays;
    for (const Array& array : witness.arrays) {
      Words& words = arrays.emplace_back(size_t{array.n_records} * array.width);
      if (array.words != nullptr) std::copy_n(array.words, words.size(), words.begin());
    }
    Cells cells;
    for (const Table& table : witness.tables) {
      const std::vector<Function>& own = functions[cells.size()];
      cells.emplace_back(size_t{table.program.n_columns()} << table.log_rows);
      for (uint32_t row = 0; row >> table.log_rows == 0; ++row) {
        ReferenceRow{witness, table, own, arrays, cells.back(), row}.run(own.back(), {});
      }
    }
    return cells;
  }
};

}  // namespace gyre::witness
