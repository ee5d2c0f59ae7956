#pragma once

// Traces that a device writes itself. The C++ header gyre/witness/program.hpp says more about each
// struct, and docs/reference/witness.md numbers the opcodes.

#include "gyre/capi/device.h"

GYRE_BEGIN_C

typedef struct gyre_row_instruction {
  uint32_t opcode;
  uint32_t immediates[2];
  uint32_t n_operands;
} gyre_row_instruction;

typedef struct gyre_row_function {
  uint32_t n_arguments;
  const gyre_row_instruction* instructions;
  size_t n_instructions;
  const uint32_t* operands;  // Those of each instruction in turn.
  size_t n_operands;
  const uint32_t* results;
  size_t n_results;
} gyre_row_function;

// It belongs to no device, and may be shared by threads.
typedef struct gyre_row_program gyre_row_program;

gyre_status gyre_row_program_new(const gyre_row_function* functions, size_t n_functions,
                                 gyre_row_program** program);
gyre_status gyre_row_program_n_columns(const gyre_row_program* program, uint32_t* n_columns);
void gyre_row_program_free(gyre_row_program* program);

typedef struct gyre_witness_array {
  const char* name;
  uint32_t n_records;
  uint32_t width;
  const uint32_t* words;  // Null for an array that starts as zeros.
} gyre_witness_array;

typedef struct gyre_witness_table {
  const char* name;
  const gyre_row_program* program;
  uint32_t log_rows;
  const uint32_t* parameters;
  size_t n_parameters;
  const uint32_t* arrays;
  size_t n_arrays;
} gyre_witness_table;

typedef struct gyre_witness {
  const gyre_witness_array* arrays;
  size_t n_arrays;
  const gyre_witness_table* tables;
  size_t n_tables;
} gyre_witness;

// `cells` takes the words of every column of every table in turn, each in stored order.
gyre_status gyre_witness_write(const gyre_device* device, const gyre_witness* witness,
                               gyre_bytes* cells);

GYRE_END_C
