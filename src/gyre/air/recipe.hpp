#pragma once

// What Gyre computes of an AIR: see docs/reference/computed.md. Only the formulas of fixed columns
// belong to the statement.
//
//   formula     Says how to compute a 64-bit integer on each row.
//   value       A computed column, a word or a let. Only the first is a part of the trace.
//   recurrence  A value with two formulas: for the first row of each *run*, and for the others.
//   pass        Values that are computed together, row by row.
//   input       A file that formulas read, and that is no table of the proof.
//   source      A column of an input or a table, which formulas read at any row.

#include "gyre/air/definition.hpp"

namespace gyre::air {

inline constexpr size_t kMaxInputBytes = size_t{1} << 28;
// Of names and nodes, beyond one for each byte of the file. Arrays and shifted lets add them.
inline constexpr size_t kMaxExpansion = size_t{1} << 20;
inline constexpr size_t kMaxKeyColumns = 16;
inline constexpr uint32_t kMaxStages = 64;
inline constexpr uint64_t kMaxFormulaCells = uint64_t{1} << 30;  // Of one fixed group.

// Each pops its operands from a stack, and pushes its result.
enum class Operation : uint8_t {
  kInteger,  // `value`.
  kRow,
  kRows,
  kFirst,
  kLast,
  kPublic,  // These four read number `index`, the last three `offset` rows on.
  kColumn,
  kFixed,
  kValue,
  kRowsOf,  // These two read source `index`.
  kAt,
  kRowOf,  // Searches key `index`.
  kNegate,
  kInverse,
  kPower,  // To the power `value`.
  kSelect,
  kAdd,
  kSubtract,
  kMultiply,
  kWrappingAdd,  // These five work on words of `value` bits.
  kWrappingSubtract,
  kWrappingMultiply,
  kRotateRight,
  kRotateLeft,
  kDivide,
  kRemainder,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kUnequal,
  kLess,
  kAtMost,
  kGreater,
  kAtLeast,
};

struct Instruction {
  Operation operation = Operation::kInteger;
  uint8_t n_operands = 0;
  uint32_t index = 0;
  int32_t offset = 0;
  uint64_t value = 0;
};

// Of any node but a let. A computed column stays a column.
Instruction instruction_of(const Node& node);

// In postfix order.
using Formula = std::vector<Instruction>;

struct ComputedValue {
  std::string name;
  uint32_t line = 0;
  Formula formula;
  Formula then;  // Empty unless it is a recurrence.
};

struct Pass {
  bool is_serial = false;        // Whether a run's rows must come in order.
  std::vector<uint32_t> values;  // Each after those that it reads on its own row.
};

struct ComputedPublic {
  uint32_t index = 0;  // Into Definition::publics.
  Formula formula;     // Of the last row.
};

struct TableRecipe {
  size_t n_computed = 0;  // So many of `values`, the first, are columns.
  std::vector<ComputedValue> values;
  std::vector<Pass> passes;
  std::vector<ComputedPublic> publics;
  std::vector<Formula> padding;  // For each supplied column, or none.
  Formula least_rows;            // It may be empty.
  uint64_t run = kMaxRows;
};

struct Input {
  std::string name;
  std::vector<std::string> columns;
  bool is_bytes = false;  // Then its file is the one column, a byte to a row.
};

struct Source {
  enum class Kind : uint8_t { kInput, kSupplied, kFixed };

  Kind kind = Kind::kInput;
  uint32_t owner = 0;  // Index into Recipe::inputs, or into Definition::tables.
  uint32_t column = 0;
};

// Row r has formula r modulo their number.
using FixedFormulas = std::vector<Formula>;

struct Recipe {
  std::vector<Input> inputs;
  std::vector<TableRecipe> tables;
  std::vector<Source> sources;
  std::vector<std::vector<uint32_t>> keys;               // Each lists sources of one owner.
  std::map<uint32_t, std::vector<FixedFormulas>> fixed;  // For each column, by group.
  std::vector<bool> is_computed_public;
  bool changes_traces = false;  // Otherwise it has only fixed columns.
  Digest file_digest{};         // Tells one recipe from another.
};

// Gives a table's recipe its passes. Refuses a value that depends on itself, but through `prev` in
// a recurrence.
void schedule(TableRecipe& recipe, const std::string& origin, const std::string& table);

}  // namespace gyre::air
