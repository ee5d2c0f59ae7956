#pragma once

#include "gyre/capi/proof.h"
#include "gyre/capi/traces.h"

GYRE_BEGIN_C

// Proves one AIR on one device. Keep it: its fixed columns' commitment and its compiled constraints
// serve every proof of the same settings, and under Circle of the same heights.
typedef struct gyre_prover gyre_prover;
// A table's groups of cached columns, committed to under SWIRL. They stay on the device.
typedef struct gyre_cached gyre_cached;

// OpenVM's sets of parameters: see docs/specification/swirl.md. The last gives no security.
typedef uint32_t gyre_preset;
enum { GYRE_PRESET_APP = 0, GYRE_PRESET_LEAF = 1, GYRE_PRESET_INTERNAL = 2, GYRE_PRESET_TEST = 3 };

// Every pointer may be null. Only the settings of the AIR's protocol have an effect.
typedef struct gyre_prove_options {
  size_t struct_size;
  const gyre_circle_settings* circle;  // Null for the defaults with GYRE_ENOUGH_QUERIES.
  gyre_preset swirl_preset;
  uint32_t swirl_log_stacked_height;  // With zero, the prover takes one that fits the traces.
  const char* swirl_params_json;      // OpenVM's SystemParams, which replace the two above.
  // Its settings replace all those above, and the AIR, heights and fixed columns must be its own.
  const gyre_key* key;
  // These stand for the cached columns of their tables' traces, which are then not read.
  const gyre_cached* const* cached;
  size_t n_cached;
  gyre_progress progress;
  // Verifying each proof before it is returned catches a fault of the hardware.
  bool skips_self_check;
  // Unless it is zero, as `"secret": false` in the AIR. It is wide so that `struct_size` covers it.
  uint64_t reveal;
} gyre_prove_options;

typedef struct gyre_stage_time {
  const char* name;
  double ms;
} gyre_stage_time;

typedef struct gyre_report {
  const char* device;
  uint32_t n_ranks;
  size_t peak_bytes;  // Of the fullest rank, less the caller's traces and the CUDA context.
  const gyre_stage_time* stages;  // In order of first appearance. Those of one name are added up.
  size_t n_stages;
  // Pieces of constraints that a GPU interpreted because their compiled code was not there.
  size_t n_interpreted_pieces;
} gyre_report;

void gyre_report_free(gyre_report* report);

gyre_status gyre_prover_new(const gyre_device* device, const gyre_air* air, gyre_prover** prover);
void gyre_prover_free(gyre_prover* prover);

// `options` may be null in these three, and so may `report`. If the traces break the AIR, the
// status is GYRE_UNSATISFIED and the message says where.
gyre_status gyre_prove(const gyre_prover* prover, const gyre_traces* traces,
                       const gyre_prove_options* options, gyre_proof** proof, gyre_report** report);
// Uses only the traces' heights.
gyre_status gyre_make_key(const gyre_prover* prover, const gyre_traces* traces,
                          const gyre_prove_options* options, gyre_key** key);
// For later proofs on this device with the same settings, stacked height included.
gyre_status gyre_commit_cached(const gyre_prover* prover, const gyre_traces* traces,
                               const char* table, const gyre_prove_options* options,
                               gyre_cached** cached);
void gyre_cached_free(gyre_cached* cached);

// They last as long as the handle.
gyre_status gyre_cached_roots(const gyre_cached* cached, const gyre_digest** roots,
                              size_t* n_roots);

GYRE_END_C
