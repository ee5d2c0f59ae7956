#pragma once

#include "gyre/capi/air.h"
#include "gyre/capi/circle_settings.h"

GYRE_BEGIN_C

// A well-formed proof file, and a key: see docs/specification/formats.md. Threads may share them.
typedef struct gyre_proof gyre_proof;
typedef struct gyre_key gyre_key;

typedef struct gyre_table_rows {
  const char* name;
  uint64_t n_rows;                  // Zero if the table is absent.
  const gyre_digest* cached_roots;  // Under SWIRL, one for each group of cached columns.
  size_t n_cached_roots;
} gyre_table_rows;

typedef struct gyre_public_value {
  const char* name;
  uint32_t value;
} gyre_public_value;

// What a proof claims, besides its AIR.
typedef struct gyre_statement {
  const gyre_table_rows* tables;
  size_t n_tables;
  const gyre_public_value* public_values;  // Sorted by name.
  size_t n_public_values;
  gyre_protocol protocol;
  uint32_t security_bits;              // Of the weakest round: see docs/specification/security.md.
  const gyre_circle_settings* circle;  // Null under SWIRL.
  const char* swirl_params_json;       // Null under Circle.
  gyre_digest key_hash;                // Under SWIRL.
  uint32_t proven_bits;                // The same without a conjecture.
  bool is_hiding;
} gyre_statement;

void gyre_statement_free(gyre_statement* statement);

gyre_status gyre_proof_from_bytes(const void* data, size_t size, gyre_proof** proof);
gyre_status gyre_proof_load(const char* path, gyre_proof** proof);
void gyre_proof_free(gyre_proof* proof);

gyre_status gyre_proof_bytes(const gyre_proof* proof, gyre_bytes* bytes);
// Atomically: after any failure the file is as it was.
gyre_status gyre_proof_save(const gyre_proof* proof, const char* path);
// Only gyre_verify says whether it is true.
gyre_status gyre_proof_statement(const gyre_proof* proof, gyre_statement** statement);
// In the upstream verifier's encoding, and the JSON that goes with it.
gyre_status gyre_proof_export(const gyre_proof* proof, gyre_bytes* bytes);
gyre_status gyre_proof_export_statement(const gyre_proof* proof, gyre_bytes* json);

// Under SWIRL these also take the postcard bytes of OpenVM's verifying key.
gyre_status gyre_key_from_bytes(const void* data, size_t size, gyre_key** key);
gyre_status gyre_key_load(const char* path, gyre_key** key);
void gyre_key_free(gyre_key* key);

gyre_status gyre_key_bytes(const gyre_key* key, gyre_bytes* bytes);
gyre_status gyre_key_save(const gyre_key* key, const char* path);
// Without public values.
gyre_status gyre_key_statement(const gyre_key* key, gyre_statement** statement);
// JSON under Circle, and OpenVM's postcard bytes under SWIRL.
gyre_status gyre_key_export(const gyre_key* key, gyre_bytes* bytes);

GYRE_END_C
