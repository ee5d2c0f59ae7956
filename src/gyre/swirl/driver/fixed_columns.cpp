#include "gyre/swirl/driver/fixed_columns.hpp"

#include "gyre/protocol/choice.hpp"
#include "gyre/swirl/format/files.hpp"

namespace gyre::swirl {

PartSource fixed_source(const detail::AirState& air, const air::Table& table) {
  PartSource source;
  for (const uint32_t group : table.fixed_groups) {
    const io::HostTable& values = air.fixed_group(group);
    source.push_back({.data = values.data(),
                      .n_rows = values.n_rows(),
                      .n_columns = values.n_columns(),
                      .known_canonical = true});
  }
  return source;
}

std::vector<gyre::Digest> fixed_roots(shard::Rank& rank, const detail::AirState& plain,
                                      const Statement& claimed) {
  std::vector<gyre::Digest> roots;
  for (const air::Table& table : plain.definition.tables) {
    roots.emplace_back();
    if (table.fixed_groups.empty()) continue;
    // One at a time, so that memory does not grow with their number.
    roots.back() =
        integers_of(root_of(*commit_part(rank, claimed.swirl, fixed_source(plain, table))));
  }
  return roots;
}

}  // namespace gyre::swirl
