#pragma once

// The two quotients of a STARK: that of the constraints, which is the composition polynomial, and
// that of the out-of-domain samples, which FRI tests. Samples and their quotients read only the
// first `rows` points of each extension, which determine it.

#include "gyre/circle/out_of_domain.hpp"
#include "gyre/circle/prover/commitment.hpp"
#include "gyre/circle/prover/row_program.hpp"

namespace gyre::circle {

// The composition polynomial, cut in the middle of its coefficients: the extensions of the lower
// half's four coordinates, then of the upper half's.
shard::TableList extend_composition(shard::Rank& rank, std::span<const BoundComponent> components,
                                    const TreeColumns& extensions, uint32_t log_blowup,
                                    const QM31& coefficient);

// Every column's value at each point of its mask.
// Its value at each point where the constraints of a component of that size are run.
shard::Table scales_of(shard::Rank& rank, Scaling scaling, uint32_t log_size, uint32_t log_blowup);

Samples sample_columns(shard::Rank& rank, const TreeLayout& layout, const TreeColumns& extensions,
                       const CirclePoint<QM31>& point);

// The sum of the quotients on the whole lifted domain: FRI's first layer.
shard::Table evaluate_quotients(shard::Rank& rank, const TreeLayout& layout,
                                const TreeColumns& extensions,
                                std::span<const PointQuotient> quotients);

}  // namespace gyre::circle
