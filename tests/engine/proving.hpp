#pragma once

// Proving a stored vector of either protocol, and judging the outcome.

#include <gtest/gtest.h>

#include <algorithm>

#include "gyre/base/error.hpp"
#include "tests/support/vectors.hpp"

namespace gyre::test {

inline SwirlVector swirl_vector(const std::string& name) {
  return load_swirl_vector("tests/vectors/swirl/" + name);
}

// The arguments after the vector are those of `prove`.
template <class AnyVector, class... More>
testing::AssertionResult gives_its_proof(Ops& ops, const AnyVector& vector, const More&... more) {
  const std::string bytes = prove(ops, vector, more...);
  if (bytes == vector.proof_bytes) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the proof of " << vector.air.origin << " differs from byte "
         << std::ranges::mismatch(bytes, vector.proof_bytes).in1 - bytes.begin();
}

template <class Action>
std::optional<ErrorCode> error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

}  // namespace gyre::test
