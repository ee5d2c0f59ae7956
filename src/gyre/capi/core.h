#pragma once

// What all of the C interface shares.
//
// - A function returns a gyre_status, unless it frees something or cannot fail.
// - Results come through the last arguments. After a failure, handles and bytes there are null.
// - A pointer may be null only where a comment says so, or where its count is zero.
// - Text ends with a zero byte. Arguments are borrowed for the call, unless a comment says more.
// - A handle keeps what it was made from alive, so handles may be freed in any order. Freeing null
//   does nothing.
// - A struct that begins with `struct_size` may gain members. Zero it, then set that to its sizeof.
//   So may one that only Gyre allocates. No other struct ever changes.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The shared library exports every function that is declared between these two.
#ifdef __cplusplus
#define GYRE_BEGIN_C _Pragma("GCC visibility push(default)") extern "C" {
#define GYRE_END_C \
  }                \
  _Pragma("GCC visibility pop")
#else
#define GYRE_BEGIN_C
#define GYRE_END_C
#endif

// The minor version counts additions. Any other change takes a new major version.
// NOLINTBEGIN(modernize-macro-to-enum): programs test them with #if.
#define GYRE_ABI_MAJOR 1
#define GYRE_ABI_MINOR 1
// NOLINTEND(modernize-macro-to-enum)

GYRE_BEGIN_C

typedef uint32_t gyre_status;
enum {
  GYRE_OK = 0,
  GYRE_REJECTED = 1,       // The proof is false or damaged.
  GYRE_UNSATISFIED = 2,    // The trace breaks the AIR.
  GYRE_INVALID_INPUT = 3,  // A wrong call, or an unreadable file.
  GYRE_OUT_OF_MEMORY = 4,
  GYRE_DEVICE_FAILED = 5,  // A device, its driver or a peer.
  GYRE_CANCELLED = 6,
  GYRE_INTERNAL = 7,  // A self-check failed: a fault of the hardware or of Gyre.
};

typedef struct gyre_error {
  gyre_status status;
  const char* message;
  // Both are empty for an error outside a proof.
  const char* stage;
  const char* device;
} gyre_error;

// This thread's latest failure, which lasts until its next. Never null.
const gyre_error* gyre_last_error(void);

// The release, such as "0.1.0".
const char* gyre_version(void);
// Fails unless the library serves programs of that version. Pass the two macros above.
gyre_status gyre_require_abi(uint32_t major, uint32_t minor);

// A result that the caller frees. It is aligned to 8 bytes, and followed by a zero byte.
typedef struct gyre_bytes {
  const char* data;
  size_t size;
  void* owner;  // For Gyre's own use.
} gyre_bytes;

// Leaves it zeroed.
void gyre_bytes_free(gyre_bytes* bytes);

// Little-endian words. Under Poseidon252 they make one field element, and under SWIRL each is one.
typedef struct gyre_digest {
  uint32_t words[8];
} gyre_digest;

// Called as each stage of a proof begins: one call at a time, perhaps on another thread. Returning
// false ends the proof with GYRE_CANCELLED.
typedef struct gyre_progress {
  bool (*on_stage)(void* context, const char* stage);  // May be null.
  void* context;
} gyre_progress;

GYRE_END_C
