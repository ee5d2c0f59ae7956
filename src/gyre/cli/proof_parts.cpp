#include "gyre/cli/proof_parts.hpp"

#include "gyre/api/state.hpp"

namespace gyre::cli {
namespace {

// A part's size is what the encoding loses without it, so the formats are not described twice.
template <class Contents>
class Divider {
 public:
  Divider(Contents contents, size_t size_bytes)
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

std::vector<ProofPart> divide(Divider<circle::Proof> divider) {
  circle::StarkProof& stark = divider.rest().stark;
  divider.take("queried values", stark.queried_values);
  divider.take("Merkle witnesses", stark.witnesses);
  divider.take("FRI layers", stark.fri_layers, stark.last_layer);
  divider.take("samples", stark.samples);
  divider.take("roots", stark.roots);
  divider.take("lookup sums", divider.rest().lookup_sums);
  return divider.finish();
}

std::vector<ProofPart> divide(Divider<swirl::ProofFile> divider) {
  swirl::Proof& proof = divider.rest().proof;
  const auto take_from_queries = [&](std::string_view name, auto list) {
    for (swirl::WhirRound& round : proof.whir.rounds) {
      for (std::vector<swirl::QueryOpening>& tree : round.openings) {
        for (swirl::QueryOpening& opening : tree) (opening.*list).clear();
      }
    }
    divider.take(name);
  };
  take_from_queries("queried values", &swirl::QueryOpening::rows);
  take_from_queries("Merkle witnesses", &swirl::QueryOpening::path);
  for (swirl::WhirRound& round : proof.whir.rounds) round.folds.clear();
  divider.take("WHIR rounds", proof.whir.final_coefficients);
  proof.stacking = {};
  divider.take("stacking");
  divider.take("column openings", proof.zerocheck.openings);
  proof.zerocheck = {};
  divider.take("zerocheck");
  divider.take("lookup layers", proof.gkr.layers);
  return divider.finish();
}

}  // namespace

std::vector<ProofPart> parts_of(const Proof& proof) {
  return std::visit(
      [&](const auto& contents) { return divide(Divider(contents, proof.bytes().size())); },
      state_of(proof).contents);
}

}  // namespace gyre::cli
