#pragma once

#include <cstddef>
#include <cstdint>

namespace gyre {

class PackedTrace;

enum class Layout { kColumnMajor, kRowMajor };

enum class RowOrder {
  kExecution,  // Row i + 1 is `next` of row i.
  kStored,     // Stwo's bit-reversed circle-domain order.
};

enum class Memory { kHost, kGpu };

// A caller's table of canonical field elements. Gyre borrows it and never writes to it. Work that
// fills GPU memory must have finished before the view is passed in.
struct TraceView {
  const uint32_t* data = nullptr;
  size_t n_rows = 0;
  size_t n_columns = 0;
  Layout layout = Layout::kColumnMajor;
  // Elements from one column to the next, or one row if row-major. Zero means no gaps.
  size_t stride = 0;
  RowOrder order = RowOrder::kExecution;
  Memory memory = Memory::kHost;
  // Skips the pass that looks for values at or above the modulus.
  bool known_canonical = false;
  // Each word is its value times 2^32, as Plonky3 stores BabyBear. Under SWIRL only.
  bool is_montgomery = false;
  // Gyre's own: `gyre prove` may hold a file's cells here, in place of `data`, for one proof.
  PackedTrace* packed = nullptr;
};

// A column over M31 as Stwo's SimdBackend leaves it: in host memory of its own, in stored order,
// and with some zeros stored as the modulus.
struct LooseColumn {
  const uint32_t* data = nullptr;
  size_t n_rows = 0;
};

}  // namespace gyre
