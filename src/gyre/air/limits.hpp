#pragma once

// The limits of docs/reference/limits.md that hold under every protocol.

#include <cstddef>
#include <cstdint>

namespace gyre::air {

inline constexpr size_t kMaxAirFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxPublicFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxTables = 4096;
inline constexpr size_t kMaxColumns = 65536;  // Also of fixed columns, and of public values.
inline constexpr size_t kMaxNodes = size_t{1} << 22;
inline constexpr size_t kMaxNesting = 256;
inline constexpr size_t kMaxTupleLength = 4096;
inline constexpr size_t kMaxNameBytes = 255;
inline constexpr uint64_t kMaxExponent = UINT32_MAX;
inline constexpr uint64_t kMaxRowOffset = uint64_t{1} << 20;
inline constexpr uint64_t kMaxRows = uint64_t{1} << 30;
inline constexpr uint64_t kMaxBusNumber = (uint64_t{1} << 30) - 1;

}  // namespace gyre::air
