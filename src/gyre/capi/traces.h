#pragma once

#include "gyre/capi/air.h"
#include "gyre/capi/device.h"

GYRE_BEGIN_C

typedef uint32_t gyre_layout;
enum { GYRE_COLUMN_MAJOR = 0, GYRE_ROW_MAJOR = 1 };

typedef uint32_t gyre_row_order;
enum {
  GYRE_EXECUTION_ORDER = 0,  // Row i + 1 is `next` of row i.
  GYRE_STORED_ORDER = 1,     // Stwo's bit-reversed circle-domain order.
};

typedef uint32_t gyre_memory;
enum { GYRE_HOST_MEMORY = 0, GYRE_GPU_MEMORY = 1 };

// A caller's table of canonical field elements, which Gyre never writes to. Work that fills GPU
// memory must have finished before it is read.
typedef struct gyre_trace_view {
  size_t struct_size;
  const uint32_t* data;
  size_t n_rows;
  size_t n_columns;
  // Elements from one column to the next, or one row if row-major. Zero means no gaps.
  size_t stride;
  gyre_layout layout;
  gyre_row_order order;
  gyre_memory memory;
  // Skips the pass that looks for values at or above the modulus.
  bool known_canonical;
  // Each word is its value times 2^32, as Plonky3 stores BabyBear. For SWIRL's lower level only.
  bool is_montgomery;
} gyre_trace_view;

// The tables and public values of one proof.
typedef struct gyre_traces gyre_traces;

gyre_status gyre_traces_new(gyre_traces** traces);
// Reads a folder as docs/reference/traces.md describes it.
gyre_status gyre_traces_load(const gyre_air* air, const char* folder, gyre_traces** traces);
// A copy on the device, in the form that the AIR's protocol reads there, for any number of proofs.
gyre_status gyre_traces_upload(const gyre_device* device, const gyre_air* air,
                               const gyre_traces* traces, gyre_traces** uploaded);
void gyre_traces_free(gyre_traces* traces);

// Both replace an entry of that name. The view's data is not copied: keep it for as long as the
// traces are used.
gyre_status gyre_traces_set_table(gyre_traces* traces, const char* name,
                                  const gyre_trace_view* view);
gyre_status gyre_traces_set_public_value(gyre_traces* traces, const char* name, uint32_t value);

// Data that Gyre loaded or uploaded lasts as long as the entry.
gyre_status gyre_traces_table(const gyre_traces* traces, const char* name, gyre_trace_view* view);

GYRE_END_C
