// The loops are plain, and Highway has them compiled for each width of vector. With the narrowest,
// converting a file takes longer than reading it.

#include "gyre/io/npy_items.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/io/npy_items.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gyre::io::HWY_NAMESPACE {
namespace {

template <class T, bool kIsBigEndian>
struct Items {
  static T load(const char* item) {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), item, sizeof(T));
    if constexpr (kIsBigEndian) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  // Has no branches, so that it vectorises where the stride is a constant.
  [[gnu::always_inline]] static bool gather(const char* items, size_t stride_bytes, size_t count,
                                            uint32_t modulus, uint32_t* out) {
    uint32_t faults = 0;
#pragma omp simd reduction(| : faults)
    for (size_t i = 0; i < count; ++i) {
      const T value = load(items + i * stride_bytes);
      // All ones for a negative value, whose upper half must then be all ones too.
      const uint32_t sign = value < 0 ? ~0u : 0u;
      const auto wide = static_cast<uint64_t>(+value);
      const auto low = static_cast<uint32_t>(wide);
      if constexpr (sizeof(T) == 8) faults |= static_cast<uint32_t>(wide >> 32) ^ sign;
      // A size of 2^32 would wrap to 0, so negative values compare their size less one.
      faults |= static_cast<uint32_t>((low ^ sign) >= modulus + sign);
      out[i] = low + (modulus & sign);
    }
    return faults == 0;
  }

  static bool convert(const char* items, size_t count, uint32_t modulus, uint32_t* out) {
    return gather(items, sizeof(T), count, modulus, out);
  }

  static std::string text(const char* item) { return std::to_string(load(item)); }

  static ItemConverter converter() { return {convert, gather, text}; }
};

template <class T>
ItemConverter converter_of(bool is_big_endian) {
  return is_big_endian ? Items<T, true>::converter() : Items<T, false>::converter();
}

std::optional<ItemConverter> find_converter(std::string_view kind, bool is_big_endian) {
  if (kind == "u1" || kind == "b1") return converter_of<uint8_t>(is_big_endian);
  if (kind == "u2") return converter_of<uint16_t>(is_big_endian);
  if (kind == "u4") return converter_of<uint32_t>(is_big_endian);
  if (kind == "u8") return converter_of<uint64_t>(is_big_endian);
  if (kind == "i1") return converter_of<int8_t>(is_big_endian);
  if (kind == "i2") return converter_of<int16_t>(is_big_endian);
  if (kind == "i4") return converter_of<int32_t>(is_big_endian);
  if (kind == "i8") return converter_of<int64_t>(is_big_endian);
  return std::nullopt;
}

}  // namespace
}  // namespace gyre::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::io {

HWY_EXPORT(find_converter);

ItemConverter converter_for(std::string_view type, std::string_view subject) {
  const std::string_view kind = type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
  if (const auto found = HWY_DYNAMIC_DISPATCH(find_converter)(kind, type.starts_with('>'))) {
    return *found;
  }
  if (kind.starts_with('f')) {
    fail_input(
        "{} holds floating-point numbers ({}), which may have lost digits; "
        "build the array with an integer dtype",
        subject, quote(type));
  }
  fail_input("{} holds values of type {}; expected integers or bools", subject, quote(type));
}

}  // namespace gyre::io
#endif
