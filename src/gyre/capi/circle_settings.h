#pragma once

#include "gyre/capi/core.h"

GYRE_BEGIN_C

typedef uint32_t gyre_hash;
enum { GYRE_BLAKE2S = 0, GYRE_BLAKE2S_M31 = 1, GYRE_POSEIDON252 = 2 };

// As `n_queries` in gyre_prove_options, this lets the prover choose the number, and lift short
// tables, so that the proof has 96 bits of security or all that the field allows.
#define GYRE_ENOUGH_QUERIES UINT32_MAX

// Stwo's PcsConfig, and the hash. Start from the defaults: here zero means zero.
typedef struct gyre_circle_settings {
  size_t struct_size;
  gyre_hash hash;
  uint32_t pow_bits;
  uint32_t n_queries;
  uint32_t log_blowup;
  uint32_t fold_step;
  uint32_t log_last_layer;
  // The log height of every Merkle tree, blowup included. Left unset, the prover sets it if needed.
  bool has_log_lifting;
  uint32_t log_lifting;
} gyre_circle_settings;

// Stwo's standard settings, with its 70 queries.
gyre_status gyre_circle_default_settings(gyre_circle_settings* settings);

GYRE_END_C
