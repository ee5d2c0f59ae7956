#pragma once

// Field elements as people write them: `42`, `+42`, `-1`, `0x2a`, `42.0`, `true`. A spelling that
// has two readings, or that has lost digits, is refused.

#include <cstdint>
#include <string>
#include <string_view>

namespace gyre::io {

enum class ElementFault : uint8_t {
  kNone,
  kEmpty,
  kNotANumber,
  kFraction,
  kGrouped,  // `1,234` and `1.000` are a thousand or so in one country, and about 1 in the next.
  kRounded,  // `1.07E+09`.
  kTooLarge,
};

struct ParsedElement {
  uint32_t value = 0;  // Canonical.
  ElementFault fault = ElementFault::kNone;
};

// Does not throw, so that it can run in parallel loops. `text` has no spaces around it.
ParsedElement parse_element(std::string_view text, uint32_t modulus);

// The fault and its remedy, for a message.
std::string explain(ElementFault fault, std::string_view text, uint32_t modulus);

}  // namespace gyre::io
