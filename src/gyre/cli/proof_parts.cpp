#include "gyre/cli/proof_parts.hpp"

#include "gyre/api/state.hpp"

namespace gyre::cli {

// A part's size is what the encoding loses without it, so the format is not described twice.
std::vector<ProofPart> parts_of(const Proof& proof) {
  circle::Proof rest = state_of(proof).contents;
  size_t rest_bytes = proof.bytes().size();
  std::vector<ProofPart> parts;
  const auto take = [&](std::string_view name, auto&... lists) {
    (lists.clear(), ...);
    const size_t before_bytes = std::exchange(rest_bytes, circle::encode(rest).size());
    parts.push_back({name, before_bytes - rest_bytes});
  };
  circle::StarkProof& stark = rest.stark;
  take("queried values", stark.queried_values);
  take("Merkle witnesses", stark.witnesses);
  take("FRI layers", stark.fri_layers, stark.last_layer);
  take("samples", stark.samples);
  take("roots", stark.roots);
  take("lookup sums", rest.lookup_sums);
  parts.push_back({"statement and header", rest_bytes});
  return parts;
}

}  // namespace gyre::cli
