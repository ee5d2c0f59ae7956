#pragma once

#include "gyre/capi/core.h"

GYRE_BEGIN_C

// A checked AIR: see docs/reference/air.md. It never changes, and threads may share it.
typedef struct gyre_air gyre_air;

typedef uint32_t gyre_protocol;
enum { GYRE_PROTOCOL_OF_FILE = 0, GYRE_PROTOCOL_CIRCLE = 1, GYRE_PROTOCOL_SWIRL = 2 };

// A fixed column that is given here, and not read from the file that the AIR names. It is copied.
typedef struct gyre_fixed_column {
  const char* file;
  const char* name;
  const uint32_t* values;
  size_t n_rows;
} gyre_fixed_column;

typedef struct gyre_air_options {
  size_t struct_size;
  gyre_protocol protocol;
  const gyre_fixed_column* fixed_columns;
  size_t n_fixed_columns;
} gyre_air_options;

// `options` may be null. The second finds fixed columns' files in the working directory.
gyre_status gyre_air_load(const char* path, const gyre_air_options* options, gyre_air** air);
gyre_status gyre_air_parse(const char* json, const gyre_air_options* options, gyre_air** air);
void gyre_air_free(gyre_air* air);

gyre_status gyre_air_protocol(const gyre_air* air, gyre_protocol* protocol);

GYRE_END_C
