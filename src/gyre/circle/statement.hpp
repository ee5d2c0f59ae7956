#pragma once

// How Gyre's own proofs bind their statement to the channel: see docs/specification/transcript.md.

#include "gyre/circle/channel.hpp"
#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/layout.hpp"

namespace gyre::circle {

Shape shape_of(const StarkLayout& layout, const Digest& air_digest);
std::vector<uint32_t> log_rows_of(const Shape& shape);

// A fresh channel that has absorbed all of the statement but the fixed columns' root.
Channel open_channel(const Shape& shape, std::span<const PublicValue> public_values);

// The values in all rows of all lookups, counting each bus number as one. Throws if grinding cannot
// make up for so many.
uint64_t n_lookup_values(const StarkLayout& layout);
// The proof of work before the lookups' challenges. It is zero where there are too few lookups to
// need grinding.
uint32_t lookup_grinding_bits(const StarkLayout& layout);

LookupChallenges draw_lookup_challenges(Channel& channel);

// Whether every bus balances, given each table's sum.
bool sums_cancel(std::span<const QM31> lookup_sums);

}  // namespace gyre::circle
