#pragma once

// This folder is Stwo's Circle STARK over M31. Its top level has what the prover and the verifier
// agree on. format/ reads and writes proofs, verifier/ checks them, prover/ makes them on one rank,
// and driver/ runs that prover on a device's ranks. Only the last two know of devices.
//
//   tree       One Merkle commitment to some columns. An AIR's proof has up to four: of the fixed,
//              the main, the lookup (LogUp) and the composition columns.
//   component  A table that is present, with its constraints and its columns' places in the trees.
//   mask       The row offsets at which a column is sampled.
//   sample     A column's value at a random point outside the domain.
//   lifting    Repeating a short column, by the circle's doubling map, up to the tallest's height.
//   helper     A column that the prover adds, which holds another at an offset. Stwo makes a
//              lifted column wrap around only if it has two samples, so more offsets need helpers.
//   layout     The trees' columns, with their heights and masks.
//
// This file makes an AIR's layout. It is docs/specification/transcript.md as code: stored proofs
// depend on every order chosen here.

#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "gyre/circle/air_rules.hpp"
#include "gyre/circle/hiding.hpp"
#include "gyre/circle/tree_layout.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::circle {

inline constexpr uint32_t kFixedTree = 0;
inline constexpr uint32_t kMainTree = 1;
inline constexpr uint32_t kLookupTree = 2;

struct Cell {
  ColumnId id;
  int32_t offset = 0;
};

// A table's column, by its index there, read at an offset.
using Read = std::pair<uint32_t, int32_t>;

// What fills a column of the fixed tree.
struct FixedSource {
  enum class Kind { kFile, kFirst, kLast, kZero };

  Kind kind = Kind::kZero;
  uint32_t log_rows = 0;
  uint32_t group = 0;
  uint32_t column = 0;
  int32_t rotation = 0;

  auto operator<=>(const FixedSource&) const = default;
};

struct Component {
  const air::Table* table = nullptr;
  uint32_t table_index = 0;
  uint32_t log_rows = 0;

  // Indices of columns: the first three in the fixed tree, the next two in the main tree, and the
  // last in the lookup tree.
  std::map<Read, uint32_t> fixed;
  uint32_t first = 0;
  uint32_t last = 0;
  uint32_t main_begin = 0;
  std::map<Read, uint32_t> helpers;
  uint32_t lookup_begin = 0;

  uint32_t log_gap = 0;              // These two are of a hidden proof.
  std::optional<uint32_t> sum_mask;  // Its first column, in the main tree.

  std::vector<LookupBatch> batches;
  // Whether the fixed tree has columns for it: its own, `first`, `last` or the column of zeros.
  bool has_fixed_columns = false;

  uint32_t log_size() const { return log_rows + log_gap; }
  // Where a column, a fixed column, `first` or `last` is read from.
  Cell cell_of(const air::Node& node) const;
};

struct StarkLayout : TreeLayout {
  const air::Definition* air = nullptr;
  std::vector<FixedSource> fixed_sources;
  std::vector<Component> components;  // The present tables.
  uint32_t n_random = 0;              // The random coefficients of each of their columns.

  bool is_hiding() const { return n_random != 0; }
  // The first of its columns.
  ColumnId composition_mask() const;
  bool has_lookups() const { return trees.size() > kLookupTree + 1; }
  size_t n_lookup_sums() const;
};

// The AIR must have passed `require_provable`, and must outlive the layout. Throws as
// `require_valid_heights` does. Given kEnoughQueries, the layout has the settings that it chose.
StarkLayout make_layout(const air::Definition& air, std::span<const uint32_t> log_rows,
                        const Settings& settings, bool is_hiding = false);

// The columns of the fixed tree, as the host has them.

// The values of an AIR's group of fixed columns, by its index.
using FixedValues = std::function<const io::HostTable&(uint32_t group)>;

// Refuses a layout in which a table is not as tall as its fixed columns.
void require_fixed_heights(const StarkLayout& layout, const FixedValues& fixed_values);

// Refuses a fixed tree that is too much work for a verifier without a key.
void require_affordable(const StarkLayout& layout);

// In execution order.
void fill_fixed_column(std::span<uint32_t> column, const FixedSource& source,
                       const FixedValues& fixed_values);

}  // namespace gyre::circle
