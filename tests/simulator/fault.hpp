#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace gyre::simulator {

// Ends the program at something that a GPU leaves undefined. An exception could be mistaken for an
// injected failure, and could leave neither a fiber nor a destructor.
template <class... Args>
[[noreturn]] void fault(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print(stderr, "GPU simulator: {}\n", fmt::format(format, std::forward<Args>(args)...));
  std::abort();
}

}  // namespace gyre::simulator
