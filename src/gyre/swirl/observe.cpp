#include "gyre/swirl/observe.hpp"

namespace gyre::swirl {

void observe_statement(Transcript& transcript, const Key& key, const Digest& common_root,
                       const Claims& tables) {
  transcript.observe_all(key.hash);
  transcript.observe_all(common_root);
  for (size_t i = 0; i < key.tables.size(); ++i) {
    const TableKey& table = key.tables[i];
    const std::optional<TableClaim>& claim = tables[i];
    if (!table.is_required) transcript.observe(BabyBear::from(claim ? 1 : 0));
    if (!claim) continue;
    if (table.preprocessed) {
      transcript.observe_all(table.preprocessed->root);
    } else {
      transcript.observe(BabyBear::from(claim->log_rows));
    }
    for (const Digest& root : claim->cached_roots) transcript.observe_all(root);
    transcript.observe_all(claim->public_values);
  }
}

void observe_children(Transcript& transcript, const GkrLayer& layer) {
  for (size_t child = 0; child < 2; ++child) {
    transcript.observe(layer.numerators[child]);
    transcript.observe(layer.denominators[child]);
  }
}

void observe_openings(Transcript& transcript, const Layout& layout,
                      std::span<const TableOpenings> openings) {
  for (const CommitmentLayout& commitment : layout.commitments) {
    for (const StackedPart& part : commitment.parts) {
      for (const Quartic& value : openings[part.trace][part.part]) {
        transcript.observe(value);
        if (!layout.traces[part.trace].key->reads_next) transcript.observe(Quartic{});
      }
    }
  }
}

}  // namespace gyre::swirl
