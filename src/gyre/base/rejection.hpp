#pragma once

#include <stdexcept>

namespace gyre {

// Ends a verification. It never reaches Gyre's callers, who get a verdict instead.
class Rejection : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void expect(bool holds, const char* reason) {
  if (!holds) throw Rejection(reason);
}

}  // namespace gyre
