#include "gyre/io/element.hpp"

#include <gtest/gtest.h>

#include <initializer_list>

namespace gyre::io {
namespace {

constexpr uint32_t kModulus = 2013265921;

void expect_value(uint32_t value, std::initializer_list<std::string_view> spellings) {
  for (const std::string_view text : spellings) {
    const ParsedElement element = parse_element(text, kModulus);
    EXPECT_EQ(element.fault, ElementFault::kNone) << text;
    EXPECT_EQ(element.value, value) << text;
  }
}

void expect_fault(ElementFault fault, std::initializer_list<std::string_view> spellings) {
  for (const std::string_view text : spellings) {
    EXPECT_EQ(parse_element(text, kModulus).fault, fault) << text;
  }
}

TEST(Element, TakesEveryExactSpelling) {
  expect_value(42, {"42", "+42", "0000000000000042", "0x2a", "0X2A", "42.", "42.0", "42,00",
                    "4.200000000000000000e+01"});
  expect_value(1234, {"1234.000"});
  expect_value(0, {"0", "-0", "0.000", "FALSE", "0.000000000000000000e+00"});
  expect_value(1, {"True", "-2013265920"});
  expect_value(kModulus - 1, {"2013265920", "-1", "-0x1", "-1.0", "\u22121"});
}

TEST(Element, RefusesSizesFromTheModulusOn) {
  expect_fault(ElementFault::kTooLarge, {"2013265921", "-2013265921", "4294967297", "0x100000001",
                                         "18446744073709551617", "0x10000000000000001"});
}

TEST(Element, RefusesWhatIsAmbiguousOrLossy) {
  expect_fault(ElementFault::kGrouped, {"1,234", "1.000", "-12,000", "1 000", "1'234'567"});
  expect_fault(ElementFault::kRounded, {"1.07E+09", "1e3", "1e0", "1.0e-01"});
  expect_fault(ElementFault::kFraction, {"5.5", "0,01", "1234.567", "1.25e+01"});
  expect_fault(ElementFault::kEmpty, {""});
  expect_fault(ElementFault::kNotANumber,
               {"-", "--1", "+-1", "0x", "0x-1", "0xg", "ff", "1e", "5-", "1 2", "1.0.0", "NaN"});
}

}  // namespace
}  // namespace gyre::io
