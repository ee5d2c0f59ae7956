#include "gyre/capi/witness.h"

#include "gyre/api/witness.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/capi/handles.hpp"

struct gyre_row_program {
  gyre::witness::Program value;
};

namespace gyre::capi {
namespace {

witness::Function function_of(const gyre_row_function& given) {
  witness::Function function{
      .n_arguments = given.n_arguments,
      .results = copy_of<uint32_t>(given.results, given.n_results, "results")};
  std::span operands = span_of(given.operands, given.n_operands, "operands");
  for (const auto& [opcode, immediates, n_operands] :
       span_of(given.instructions, given.n_instructions, "instructions")) {
    if (n_operands > operands.size()) fail_input("a function has too few operands");
    function.instructions.push_back({enum_of(opcode, witness::Opcode::kCall, "opcode"),
                                     {immediates[0], immediates[1]},
                                     {operands.begin(), operands.begin() + n_operands}});
    operands = operands.subspan(n_operands);
  }
  if (!operands.empty()) fail_input("a function has too many operands");
  return function;
}

}  // namespace

witness::Witness from_c(const gyre_witness& given) {
  witness::Witness result;
  for (const gyre_witness_array& array : span_of(given.arrays, given.n_arrays, "arrays")) {
    std::string name(text(array.name, "name"));
    result.arrays.push_back({std::move(name), array.n_records, array.width, array.words});
  }
  for (const gyre_witness_table& table : span_of(given.tables, given.n_tables, "tables")) {
    witness::Table own{std::string(text(table.name, "name")), need(table.program, "program").value,
                       table.log_rows};
    own.parameters = copy_of<uint32_t>(table.parameters, table.n_parameters, "parameters");
    own.arrays = copy_of<uint32_t>(table.arrays, table.n_arrays, "arrays");
    result.tables.push_back(std::move(own));
  }
  return result;
}

}  // namespace gyre::capi

using namespace gyre::capi;

gyre_status gyre_row_program_new(const gyre_row_function* functions, size_t n_functions,
                                 gyre_row_program** program) {
  return give(program, "program", [&] {
    return new gyre_row_program{gyre::witness::Program(
        gyre::map_vector(span_of(functions, n_functions, "functions"), function_of))};
  });
}

gyre_status gyre_row_program_n_columns(const gyre_row_program* program, uint32_t* n_columns) {
  return give(n_columns, "n_columns", [&] { return need(program, "program").value.n_columns(); });
}

void gyre_row_program_free(gyre_row_program* program) { delete program; }

gyre_status gyre_witness_write(const gyre_device* device, const gyre_witness* witness,
                               gyre_bytes* cells) {
  return give(cells, "cells", [&] {
    std::string bytes;
    for (std::vector<uint32_t>& table :
         gyre::witness::write(need(device, "device").value, from_c(need(witness, "witness")))) {
      bytes.append(bytes_of(table.data(), table.size() * sizeof(uint32_t), "cells"));
      table = std::vector<uint32_t>();
    }
    return new_bytes(std::move(bytes));
  });
}
