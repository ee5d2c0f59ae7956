#pragma once

#include <cstdint>
#include <stdexcept>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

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
        fmt::format("it has {} of security, and {} {} required; a lower minimum "
                    "(--min-security {}) would allow it",
                    counted(n_bits, "bit"), n_required, n_required == 1 ? "is" : "are", n_bits));
  }
}

// Runs a check that the prover and the verifier share. What is bad input to the prover is, to the
// verifier, a reason to reject the proof.
template <class Check>
auto rejecting(Check check) {
  try {
    return check();
  } catch (const Error& error) {
    if (!is_bad_input(error)) throw;
    throw Rejection(error.what());
  }
}

}  // namespace gyre
