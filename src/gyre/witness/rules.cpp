// What a program and a witness must be before a device may run them.

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/witness/code.hpp"

namespace gyre::witness {
namespace {

constexpr uint32_t kMostParameters = 1 << 16;
constexpr uint32_t kMostWidth = 1 << 16;
constexpr uint32_t kMostArguments = 1 << 16;

bool has_its_operands(Opcode opcode, size_t count) {
  const auto in_pairs = [count](size_t most) {
    return count != 0 && count % 2 == 0 && count <= 2 * most;
  };
  if (is_felt_step(opcode)) return count == 2 * kFeltWords;
  if (is_wide_step(opcode)) return in_pairs(kMostWideWords);
  switch (opcode) {
    case Opcode::kConstant:
    case Opcode::kParameter:
    case Opcode::kRow: return count == 0;
    case Opcode::kFieldInverse:
    case Opcode::kStore:
    case Opcode::kRequire: return count == 1;
    case Opcode::kSelect:
    case Opcode::kWrite: return count == 3;
    case Opcode::kFieldDot: return in_pairs(kMostProducts);
    default: return count == 2;
  }
}

bool has_its_immediates(const Instruction& instruction) {
  const auto [i, j] = instruction.immediates;
  switch (instruction.opcode) {
    case Opcode::kConstant:
    case Opcode::kCall: return j == 0;
    case Opcode::kParameter: return i < kMostParameters && j == 0;
    case Opcode::kSlice: return i < 32 && j >= 1 && j <= 32;
    case Opcode::kJoin: return i >= 1 && i < 32 && j == 0;
    case Opcode::kRead:
    case Opcode::kCount:
    case Opcode::kWrite: return i < kMostArrays && j < kMostWidth;
    case Opcode::kStore: return i < kMostColumns && j == 0;
    default: return i == 0 && j == 0;
  }
}

// Returns the number of its results.
size_t check(const Instruction& instruction, size_t n_values, std::span<const Function> earlier) {
  const auto& [opcode, immediates, operands] = instruction;
  if (opcode > Opcode::kCall) fail_input("its opcode is unknown");
  if (!has_its_immediates(instruction)) fail_input("an immediate is out of range");
  if (std::ranges::any_of(operands, [&](uint32_t value) { return value >= n_values; })) {
    fail_input("an operand is not an earlier value");
  }
  const bool is_call = opcode == Opcode::kCall;
  if (is_call && immediates[0] >= earlier.size()) fail_input("it calls no earlier function");
  if (is_call ? operands.size() != earlier[immediates[0]].n_arguments
              : !has_its_operands(opcode, operands.size())) {
    fail_input("it cannot take {}", counted(operands.size(), "operand"));
  }
  return is_call ? earlier[immediates[0]].results.size() : n_results_of(instruction);
}

// `was_read` tells which arrays earlier tables have read, and gains this one's.
void check(const Table& table, std::span<const Array> arrays, std::vector<bool>& was_read) {
  const Code& code = table.program.code();
  require_range("its log height", table.log_rows, 1, kMaxLogDomainSize);
  if (table.parameters.size() < code.n_parameters || table.arrays.size() < code.arrays.size()) {
    fail_input("its program needs {} and {}", counted(code.n_parameters, "parameter"),
               counted(code.arrays.size(), "array"));
  }
  for (size_t i = 0; i < code.arrays.size(); ++i) {
    if (table.arrays[i] >= arrays.size()) fail_input("there is no array {}", table.arrays[i]);
    if (code.arrays[i].is_read) was_read[table.arrays[i]] = true;
  }
  for (size_t i = 0; i < code.arrays.size(); ++i) {
    const Array& array = arrays[table.arrays[i]];
    if (array.width < code.arrays[i].least_width) {
      fail_input("the records of {} are too narrow for it", quote(array.name));
    }
    if (code.arrays[i].is_changed && (array.words != nullptr || was_read[table.arrays[i]])) {
      fail_input("it changes {}, which is the caller's or has been read", quote(array.name));
    }
  }
}

}  // namespace

uint32_t n_results_of(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (is_felt_step(opcode) || is_wide_step(opcode)) {
    return static_cast<uint32_t>(instruction.operands.size() / 2);
  }
  return opcode > Opcode::kRead ? 0 : 1;
}

void require_well_formed(std::span<const Function> functions) {
  if (functions.empty() || functions.back().n_arguments != 0) {
    fail_input("a row program must end with a function that has no arguments");
  }
  for (size_t k = 0; k < functions.size(); ++k) {
    const auto& [n_arguments, instructions, results] = functions[k];
    require_range("a function's number of arguments", n_arguments, 0, kMostArguments);
    size_t n_values = n_arguments;
    for (size_t i = 0; i < instructions.size(); ++i) {
      try {
        n_values += check(instructions[i], n_values, functions.first(k));
      } catch (const Error& error) {
        fail_input("function {}, instruction {}: {}", k, i, error.what());
      }
    }
    if (std::ranges::any_of(results, [&](uint32_t value) { return value >= n_values; })) {
      fail_input("function {}: a result is none of its values", k);
    }
  }
}

void require_well_formed(const Witness& witness) {
  require_range("a witness's number of tables", witness.tables.size(), 0, kMostTables);
  for (const Array& array : witness.arrays) {
    blaming("array " + quote(array.name),
            [&] { require_range("its width", array.width, 1, kMostWidth); });
  }
  std::vector<bool> was_read(witness.arrays.size());
  for (const Table& table : witness.tables) {
    blaming("table " + quote(table.name), [&] { check(table, witness.arrays, was_read); });
  }
}

}  // namespace gyre::witness
