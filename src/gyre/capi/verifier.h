#pragma once

#include "gyre/capi/proof.h"
#include "gyre/capi/traces.h"

GYRE_BEGIN_C

typedef struct gyre_cached_root_list {
  const char* table;
  const gyre_digest* roots;
  size_t n_roots;
} gyre_cached_root_list;

typedef struct gyre_verify_options {
  size_t struct_size;
  // May be null, and the verifier then commits to the fixed columns itself: see
  // docs/reference/limits.md.
  const gyre_key* key;
  uint32_t min_security_bits;  // Zero means 88.
  bool accepts_any_security;   // For tests.
  // Values that the proof must have. Others may be anything, and the statement gives them.
  const gyre_public_value* public_values;
  size_t n_public_values;
  // Under SWIRL, the roots that tables' groups of cached columns must have.
  const gyre_cached_root_list* cached_roots;
  size_t n_cached_roots;
} gyre_verify_options;

// GYRE_OK only if the proof is accepted. A false or damaged one gets GYRE_REJECTED, with the reason
// as the message. `options` and `statement` may be null.
gyre_status gyre_verify(const gyre_air* air, const void* proof_data, size_t proof_size,
                        const gyre_verify_options* options, gyre_statement** statement);
gyre_status gyre_verify_file(const gyre_air* air, const char* proof_path,
                             const gyre_verify_options* options, gyre_statement** statement);

// Evaluates every constraint and lookup on traces in host memory, without proving. Failures give
// GYRE_UNSATISFIED, and are its message. Otherwise `warnings` gets those about the AIR itself, a
// line or more each. `key` and `warnings` may be null.
gyre_status gyre_check(const gyre_air* air, const gyre_traces* traces, const gyre_key* key,
                       gyre_bytes* warnings);

GYRE_END_C
