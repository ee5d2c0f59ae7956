#pragma once

// A verification's outcome as text: kAccepted, or the reason for rejecting.

#include <string>

#include "gyre/base/rejection.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/verifier.hpp"
#include "tests/support/assertions.hpp"

namespace gyre::circle {

inline constexpr std::string_view kAccepted = "accepted";

template <class Verify>
std::string verdict_of(Verify verify) {
  try {
    verify();
  } catch (const Rejection& rejection) {
    return rejection.what();
  }
  return std::string(kAccepted);
}

inline std::string verdict(const Trusted& trusted, const Proof& proof) {
  return verdict_of([&] { verify_proof(trusted, proof); });
}

inline bool accepts(const Trusted& trusted, std::string_view bytes) {
  const auto decode = [&] { return decode_proof(bytes); };
  return verdict_of([&] { verify_proof(trusted, rejecting(decode)); }) == kAccepted;
}

// Asks for the security and the fixed root that the genuine proof has.
inline Trusted trust(const air::Definition& air, const Proof& genuine) {
  const StarkLayout layout =
      make_layout(air, log_rows_of(genuine.shape), genuine.shape.settings, genuine.shape.is_hiding);
  return {air, air_digest(air), security_of(layout).bits,
          [root = genuine.stark.roots[kFixedTree]](const StarkLayout& /*layout*/) { return root; }};
}

}  // namespace gyre::circle
