#pragma once

#include "gyre/capi/core.h"

GYRE_BEGIN_C

// One thread at a time may use a device and what was made from it.
typedef struct gyre_device gyre_device;

// When a GPU compiles an AIR's constraints. Proofs are the same in every case.
typedef uint32_t gyre_compilation;
enum {
  GYRE_COMPILE_IN_BACKGROUND = 0,  // They are interpreted until the compiled code is ready.
  GYRE_COMPILE_BEFORE_USE = 1,
  GYRE_COMPILE_NEVER = 2,
};

typedef struct gyre_device_options {
  size_t struct_size;
  size_t memory_bytes;  // Working memory allowed to each rank. Zero sets no budget.
  uint32_t n_ranks;     // How many ranks share one proof. Zero leaves it to the choice of device.
  gyre_compilation compilation;
} gyre_device_options;

typedef struct gyre_device_info {
  const char* name;  // Such as "cpu" or "gpu:0".
  const char* description;
  const char* const* notes;  // Anything that makes it slower than it could be.
  size_t n_notes;
} gyre_device_info;

typedef struct gyre_memory_stats {
  size_t struct_size;
  size_t live_bytes;
  size_t peak_bytes;  // Since the latest proof began.
  size_t n_allocations;
} gyre_memory_stats;

// `choice` is as for `--device`. Only "auto" falls back to the CPU, and a note then says why.
// `options` may be null.
gyre_status gyre_device_open(const char* choice, const gyre_device_options* options,
                             gyre_device** device);
void gyre_device_free(gyre_device* device);

// It lasts as long as the handle.
gyre_status gyre_device_describe(const gyre_device* device, const gyre_device_info** info);
gyre_status gyre_device_memory_stats(const gyre_device* device, gyre_memory_stats* stats);
// Gives memory that is pooled but unused back to the system.
gyre_status gyre_device_trim_memory(const gyre_device* device);

// The value of CUDA_VISIBLE_DEVICES that shows another process just the usable GPUs of a choice. It
// is empty if there are none, which only "auto" and "cpu" allow. It starts no GPU.
gyre_status gyre_visible_devices(const char* choice, gyre_bytes* list);

// The host's memory that this process can still take, within the limits of its container.
gyre_status gyre_free_host_bytes(size_t* bytes);

GYRE_END_C
