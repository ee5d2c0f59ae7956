#pragma once

// How a program's functions become the steps that a device runs.

#include "gyre/math/row_step.hpp"
#include "gyre/witness/program.hpp"

namespace gyre::witness {

struct ArrayUse {
  uint32_t least_width = 0;
  bool is_read = false;
  bool is_changed = false;
};

struct Code {
  std::vector<Step> steps;
  std::vector<uint16_t> places;  // See Step.
  uint32_t n_slots = 1;
  uint32_t n_columns = 0;
  uint32_t n_parameters = 0;
  std::vector<ArrayUse> arrays;
};

// rules.cpp. Both throw kInvalidInput.

void require_well_formed(std::span<const Function> functions);
void require_well_formed(const Witness& witness);

// Of any instruction but a call.
uint32_t n_results_of(const Instruction& instruction);

// passes.cpp. Each gives a function without calls.

// Inlines the last function's calls, merges equal instructions and drops the unused ones. The steps
// are interpreted, so their number costs no time to compile.
Function flatten(std::span<const Function> functions);
// Turns sums of products in the field into kFieldDot, which halves the steps of a long product.
// Each constant moves to just before its first use, so that it holds no slot until then.
Function fuse_sums(const Function& flat);

}  // namespace gyre::witness
