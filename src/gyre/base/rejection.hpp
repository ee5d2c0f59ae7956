#pragma once

#include <cstdint>
#include <stdexcept>

#include "gyre/base/fail.hpp"

namespace gyre {

// Ends a verification. It never reaches Gyre's callers, who get a verdict instead.
class Rejection : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void expect(bool holds, const char* reason) {
  if (!holds) throw Rejection(reason);
}

inline void expect_security(uint32_t n_bits, uint32_t n_required) {
  if (n_bits < n_required) {
    throw Rejection(
        fmt::format("it has {0} bits of security, and {1} are required; a lower minimum "
                    "(--min-security {0}) would allow it",
                    n_bits, n_required));
  }
}

// For checks that a prover runs on its input and a verifier on a proof, whose fault it then is.
template <class Check>
auto rejecting(Check check) {
  try {
    return check();
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    if (code != ErrorCode::kInvalidInput && code != ErrorCode::kUnsatisfied) throw;
    throw Rejection(error.what());
  }
}

}  // namespace gyre
