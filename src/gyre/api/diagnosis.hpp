#pragma once

#include "gyre/api/state.hpp"

namespace gyre::detail {

// For a proof that found the traces false: throws kUnsatisfied with all that `check` says of them,
// or kInternal if that is nothing. Traces on the GPU are downloaded.
[[noreturn]] void fail_with_diagnosis(shard::Rank& rank, const Air& air, const Traces& traces);

template <class Prove>
auto diagnosed(shard::Rank& rank, const Air& air, const Traces& traces, Prove prove) {
  try {
    return prove();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsatisfied) throw;
  }
  fail_with_diagnosis(rank, air, traces);
}

}  // namespace gyre::detail
