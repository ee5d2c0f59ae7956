#pragma once

#include <exception>
#include <new>
#include <system_error>

#include "gyre/base/error.hpp"

namespace gyre {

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
    const bool is_refusal = error.code() == std::errc::resource_unavailable_try_again;
    if (is_refusal) return {ErrorCode::kOutOfMemory, "the system refused to start a thread"};
    return {ErrorCode::kInternal, error.what()};
  } catch (const std::exception& error) {
    return {ErrorCode::kInternal, error.what()};
  } catch (...) {
    return {ErrorCode::kInternal, "an exception of unknown type"};
  }
}

inline bool is_bad_input(const Error& error) {
  return error.code() == ErrorCode::kInvalidInput || error.code() == ErrorCode::kUnsatisfied;
}

inline bool is_device_fault(const Error& error) {
  return error.code() == ErrorCode::kDevice || error.code() == ErrorCode::kInternal;
}

}  // namespace gyre
