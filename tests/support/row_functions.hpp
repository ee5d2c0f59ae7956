#pragma once

// Writes the functions of row programs, and keeps count of their values and columns.

#include "gyre/witness/program.hpp"

namespace gyre::witness {

using Words = std::vector<uint32_t>;

struct Writer {
  Function function;
  uint32_t n_values = function.n_arguments;
  uint32_t n_columns = 0;

  // For an instruction with one result or none.
  uint32_t operator()(Opcode opcode, Words operands = {}, uint32_t i = 0, uint32_t j = 0) {
    function.instructions.push_back({opcode, {i, j}, std::move(operands)});
    return opcode > Opcode::kRead ? 0 : n_values++;
  }

  Words several(size_t n_results, Opcode opcode, Words operands, uint32_t i = 0) {
    function.instructions.push_back({opcode, {i, 0}, std::move(operands)});
    Words results(n_results);
    for (uint32_t& result : results) result = n_values++;
    return results;
  }

  uint32_t constant(uint32_t value) { return (*this)(Opcode::kConstant, {}, value); }
  uint32_t row() { return (*this)(Opcode::kRow); }

  uint32_t read(uint32_t array, uint32_t record, uint32_t word = 0) {
    return (*this)(Opcode::kRead, {record, constant(1)}, array, word);
  }

  void store(uint32_t value) { (*this)(Opcode::kStore, {value}, n_columns++); }

  // For a word that may not be canonical.
  void store_halves(uint32_t value) {
    for (const uint32_t first : {0U, 16U})
      store((*this)(Opcode::kSlice, {value, value}, first, 16));
  }

  Program program() const { return Program({&function, 1}); }
};

// It has exactly so many values alive at once, and stores them all.
inline Writer with_live_values(uint32_t count) {
  Writer w;
  Words values{w.row()};
  while (values.size() < count) {
    values.push_back(w(Opcode::kFieldDot, {values.back(), values.back(), values[0], values[0]}));
  }
  for (size_t i = count; i-- > 0;) w.store(values[i]);
  return w;
}

}  // namespace gyre::witness
