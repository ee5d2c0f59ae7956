#pragma once

// The messages whose order in the transcript differs from their order in a proof.

#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/transcript.hpp"

namespace gyre::swirl {

// All that comes before the first challenge.
void observe_statement(Transcript& transcript, const Key& key, const Digest& common_root,
                       const Claims& tables);

void observe_children(Transcript& transcript, const GkrLayer& layer);

// Commitment by commitment, with a zero for each next row that a table does not read.
void observe_openings(Transcript& transcript, const Layout& layout,
                      std::span<const TableOpenings> openings);

}  // namespace gyre::swirl
