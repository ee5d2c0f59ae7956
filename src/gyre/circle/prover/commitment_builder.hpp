#pragma once

#include "gyre/circle/prover/row_program.hpp"
#include "gyre/shard/fri/extender.hpp"
#include "gyre/shard/fri/imports.hpp"
#include "gyre/shard/fri/masking.hpp"
#include "gyre/shard/witness.hpp"

namespace gyre::circle {

// One rank's part of a tree that is being built. Every tree of traces is built by this, whether its
// columns come from an AIR's tables or from a caller's own components.
class CommitmentBuilder {
 public:
  // Without one, columns are extended as they are. The builder sets its `first_column`.
  using Mask = std::optional<shard::Mask>;

  explicit CommitmentBuilder(const Settings& settings) : settings_(settings) {}

  // Another builder with the same columns so far, from which a dry run can go on.
  CommitmentBuilder share() const;

  const Settings& settings() const { return settings_; }
  size_t n_columns() const { return extensions_.columns().size(); }
  const shard::TableList& values() const { return values_; }

  // Tells an empty builder that no table will be shorter than its first, whose hashing may then
  // begin at once.
  void expect_shortest_first() { is_shortest_first_ = true; }

  // For tables that will be added next, with no others between them. It must finish before the
  // builder is used in any other way.
  shard::Extender make_extender(shard::Rank& rank, shard::Extender::Order order);

  // Each of these adds one table, whose columns are of one height. Values that are kept may be the
  // caller's own memory, unless the columns are loose.
  void add(shard::Rank& rank, std::span<const TraceView> ranges, bool keeps_values,
           const Mask& mask = {});
  void add(shard::Rank& rank, std::span<const LooseColumn> columns, bool keeps_values);
  void add_computed(shard::Rank& rank, shard::Table values,
                    const Mask& mask = {});  // It keeps them.
  // If the table is recomputed and has a way to be written `again`, it keeps nothing past `commit`.
  void add_written(shard::Rank& rank, shard::Extender& extender,
                   shard::WitnessWriter::Written table, bool keeps_values);
  void add_extension(shard::Table extension) { add_table({{}, std::move(extension)}, false); }
  // `fractions` is what a program of lookups gives. Returns their sum.
  QM31 add_masked_lookups(shard::Rank& rank, shard::Table fractions, const shard::Mask& mask);
  void add_random(shard::Rank& rank, size_t count, shard::Mask mask);

  // Leaves the builder empty.
  Commitment commit(shard::Rank& rank, uint32_t log_leaves, bool keeps_values = true);

 private:
  void add_table(shard::ExtendedTrace table, bool keeps_values);
  void add_masked(shard::Rank& rank, shard::Table values, shard::Mask mask, bool keeps_values);

  Settings settings_;
  shard::TableList extensions_;
  shard::TableList values_;
  bool is_shortest_first_ = false;
  shard::LeafPrefix prefix_{settings_.hash};
};

}  // namespace gyre::circle
