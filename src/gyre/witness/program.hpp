#pragma once

// witness/ is the language in which a device writes traces itself, so that they never cross the
// bus.
//
// - A *row program* computes one row of a table. It has no loops or branches, and every value in it
//   is a word of 32 bits. math/row_opcode.hpp lists its operations.
// - An *array* is a list of records of equally many words. A row reads the caller's data from
//   arrays, and passes counts and inputs to later tables through them.
// - A *witness* is some arrays, and the tables that are written from them in order.
//
// Every index and divisor is checked, so no program or data can reach other memory. A program that
// breaks a rule in row_opcode.hpp that is not checked gets unspecified cells.

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gyre/base/export.hpp"
#include "gyre/math/row_opcode.hpp"

namespace gyre::witness {

struct Instruction {
  Opcode opcode = Opcode::kConstant;
  std::array<uint32_t, 2> immediates{};  // Those that it does not use are zero.
  std::vector<uint32_t> operands;

  bool operator==(const Instruction&) const = default;
};

// Its values are numbered from 0: the arguments, and then each instruction's results.
struct Function {
  uint32_t n_arguments = 0;
  std::vector<Instruction> instructions;
  std::vector<uint32_t> results;
};

struct Code;

// It belongs to no device, never changes, and may be shared by threads.
class GYRE_API Program {
 public:
  // The last function is the row's, and has no arguments. It must store each of its columns once,
  // and must not read an array that it counts in or writes. Instructions whose results are not used
  // are dropped, with the faults that they might have had.
  explicit Program(std::span<const Function> functions);

  uint32_t n_columns() const;
  const Code& code() const { return *code_; }  // For Gyre's own use.

 private:
  std::shared_ptr<const Code> code_;
};

struct Array {
  std::string name;  // For messages.
  uint32_t n_records = 0;
  uint32_t width = 1;  // The words in a record.
  // Record after record, in host memory that is borrowed while the witness is in use. Without them
  // the array starts as zeros, and only then may tables count in it or write it.
  const uint32_t* words = nullptr;
};

struct Table {
  std::string name;  // For messages.
  Program program;   // One with no columns is run for its counts and writes alone.
  uint32_t log_rows = 0;
  std::vector<uint32_t> parameters;
  std::vector<uint32_t> arrays;  // For each of the program's, its index among the witness's.
};

// The tables that count in an array or write it must come before those that read it.
struct Witness {
  std::vector<Array> arrays;
  std::vector<Table> tables;
};

}  // namespace gyre::witness
