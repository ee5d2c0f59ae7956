#pragma once

// base/ holds what every layer uses and what knows nothing of proofs: errors, the text of messages,
// binary encoding, and the host's limits on memory and threads. This header throws and classifies
// `Error`, which the public error.hpp defines.

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <exception>
#include <new>
#include <string_view>
#include <system_error>
#include <utility>

#include "gyre/base/error.hpp"

namespace gyre {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_input(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorCode::kInvalidInput, format, std::forward<Args>(args)...);
}

inline void require_range(std::string_view name, uint64_t value, uint64_t least, uint64_t most) {
  if (value < least || value > most) {
    fail_input("{} is {}, but must be from {} to {}", name, value, least, most);
  }
}

// Returns what `work` does. An Error of its becomes bad input, with the message "<subject>: ...".
template <class Work>
auto blaming(std::string_view subject, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    fail_input("{}: {}", subject, error.what());
  }
}

// The exception that is being handled, as an Error.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kOutOfMemory, "out of host memory"};
  } catch (const std::system_error& error) {
    // As std::thread and std::async report a limit on threads or on their stacks.
    // Asio does too, in a category of its own that equals no std::errc.
    const bool is_refusal = error.code().value() == EAGAIN;
    if (is_refusal) return {ErrorCode::kOutOfMemory, "the system refused to start a thread"};
    return {ErrorCode::kInternal, error.what()};
  } catch (const std::exception& error) {
    return {ErrorCode::kInternal, error.what()};
  } catch (...) {
    return {ErrorCode::kInternal, "an exception of unknown type"};
  }
}

// Whether the caller is at fault, so that another attempt would fail in the same way.
inline bool is_bad_input(const Error& error) {
  return error.code() == ErrorCode::kInvalidInput || error.code() == ErrorCode::kUnsatisfied;
}

inline bool is_device_fault(const Error& error) {
  return error.code() == ErrorCode::kDevice || error.code() == ErrorCode::kInternal;
}

}  // namespace gyre
