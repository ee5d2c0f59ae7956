#include "gyre/swirl/verifier/verifier.hpp"

#include "gyre/swirl/observe.hpp"
#include "gyre/swirl/verifier/stages.hpp"

namespace gyre::swirl {

void verify(const Key& key, const Proof& proof) {
  const Layout layout = verify_shape(key, proof);
  Transcript transcript;
  observe_statement(transcript, key, proof.common_root, proof.tables);
  const FractionClaim fractions = verify_gkr(transcript, proof.gkr, key.params);
  const std::vector<Quartic> trace_point = verify_zerocheck(transcript, layout, proof, fractions);
  const std::vector<Quartic> stacked_point =
      verify_stacking(transcript, layout, proof, trace_point);
  verify_whir(transcript, layout, proof, stacked_point);
}

}  // namespace gyre::swirl
