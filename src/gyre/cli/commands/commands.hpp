#pragma once

#include "gyre/cli/arguments.hpp"
#include "gyre/gyre.hpp"

namespace gyre::cli {

void run_prove(const Arguments& arguments);
// Returns whether the proof is accepted.
bool run_verify(const Arguments& arguments);
void run_key(const Arguments& arguments);
// Returns whether the traces satisfy the AIR.
bool run_check(const Arguments& arguments);
void run_plan(const Arguments& arguments);
void run_inspect(const Arguments& arguments);
void run_export(const Arguments& arguments);
void run_bench(const Arguments& arguments);
void run_devices(const Arguments& arguments);
// Returns whether every job has its proof.
bool run_batch(const Arguments& arguments);

// The settings and the key of a `prove` or `key` command, whose outputs it also checks.
ProveOptions checked_options(const Arguments& arguments, const Air& air);

}  // namespace gyre::cli
