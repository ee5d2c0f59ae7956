#pragma once

#include <utility>
#include <vector>

#include "gyre/protocol/state.hpp"

namespace gyre::protocol {

// Divides a proof file into its parts. A part's size is what the encoding loses without it, so the
// formats are not described twice.
template <class Contents>
class ProofDivider {
 public:
  ProofDivider(Contents contents, size_t size_bytes)
      : rest_(std::move(contents)), rest_bytes_(size_bytes) {}

  Contents& rest() { return rest_; }

  template <class... Lists>
  void take(std::string_view name, Lists&... lists) {
    (lists.clear(), ...);
    const size_t before_bytes = std::exchange(rest_bytes_, encode(rest_).size());
    parts_.push_back({name, before_bytes - rest_bytes_});
  }

  std::vector<ProofPart> finish() {
    parts_.push_back({"statement and header", rest_bytes_});
    return parts_;
  }

 private:
  Contents rest_;
  size_t rest_bytes_;
  std::vector<ProofPart> parts_;
};

}  // namespace gyre::protocol
