#pragma once

#include <fmt/core.h>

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

}  // namespace gyre
