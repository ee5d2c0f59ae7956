#pragma once

// What most tests begin with: GoogleTest, its commonest matchers, and ways to examine an Error.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "gyre/base/error.hpp"

// Runs a suite on each of the parameters, under the names that they print.
#define GYRE_INSTANTIATE(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, Suite, __VA_ARGS__, testing::PrintToStringParamName())

// The call throws a kInvalidInput whose message contains `cause`.
#define EXPECT_REFUSED(call, cause) \
  EXPECT_THAT(input_error([&] { static_cast<void>(call); }), HasSubstr(cause))

namespace gyre {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

// The test fails unless `action` throws one.
template <class Action>
Error error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "nothing was thrown";
  return {ErrorCode::kInternal, "(nothing was thrown)"};
}

// The message of the error that `action` throws, or "(accepted)". One of another code passes on.
template <class Action>
std::string message_of(ErrorCode code, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() != code) throw;
    return error.what();
  }
  return "(accepted)";
}

std::string input_error(auto action) { return message_of(ErrorCode::kInvalidInput, action); }
std::string unsatisfied(auto action) { return message_of(ErrorCode::kUnsatisfied, action); }

inline std::string flipped(std::string bytes, size_t index, int mask = 1) {
  bytes[index] = static_cast<char>(bytes[index] ^ mask);
  return bytes;
}

// Only the first occurrence is replaced, and there must be one.
inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  return std::string(text).replace(text.find(from), from.size(), to);
}

// The number in an environment variable that sets a test's size.
inline uint32_t setting(const char* variable, uint32_t by_default) {
  const char* text = std::getenv(variable);
  return text == nullptr ? by_default : static_cast<uint32_t>(std::stoul(text));
}

}  // namespace gyre
