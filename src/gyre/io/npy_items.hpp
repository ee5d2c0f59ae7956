#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace gyre::io {

// Turns the items of one of NumPy's types into field elements. Its conversions do not throw, and
// return whether all the items were in range.
struct ItemConverter {
  bool (*convert)(const char* items, size_t count, uint32_t modulus, uint32_t* out);
  bool (*gather)(const char* items, size_t stride_bytes, size_t count, uint32_t modulus,
                 uint32_t* out);
  std::string (*text)(const char* item);
};

// Refuses any type but integers and bools, in a message that starts with `subject`.
ItemConverter converter_for(std::string_view type, std::string_view subject);

}  // namespace gyre::io
