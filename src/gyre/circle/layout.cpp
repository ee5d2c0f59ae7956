#include "gyre/circle/layout.hpp"

#include <algorithm>
#include <set>

#include "gyre/air/expressions.hpp"
#include "gyre/air/heights.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/circle/security.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::circle {
namespace {

// What a table's constraints and lookups mention, directly or through lets.
struct Reads {
  std::vector<std::set<int32_t>> columns;  // Non-zero offsets, by column.
  std::vector<std::set<int32_t>> fixed;
  bool first = false;
  bool last = false;
};

Reads reads_of(const air::Table& table) {
  const std::vector<bool> is_used = air::used_nodes(table);
  Reads reads{std::vector<std::set<int32_t>>(table.columns.size()),
              std::vector<std::set<int32_t>>(table.fixed_columns.size())};
  for (size_t id = 0; id < table.nodes.size(); ++id) {
    if (!is_used[id]) continue;
    const air::Node& node = table.nodes[id];
    if (node.op == air::Op::kColumn && node.offset != 0) {
      reads.columns[node.index].insert(node.offset);
    }
    if (node.op == air::Op::kFixed && node.offset != 0) reads.fixed[node.index].insert(node.offset);
    reads.first = reads.first || node.op == air::Op::kFirst;
    reads.last = reads.last || node.op == air::Op::kLast;
  }
  return reads;
}

// The argument for hiding FRI's layers needs every column to be sampled at offset 0.
std::vector<int32_t> mask_with_zero(std::set<int32_t> offsets) {
  offsets.insert(0);
  return {offsets.begin(), offsets.end()};
}

class LayoutBuilder {
 public:
  LayoutBuilder(const air::Definition& air, const Settings& settings, uint32_t log_tallest,
                uint32_t n_random)
      : log_tallest_(log_tallest) {
    layout_.air = &air;
    layout_.n_random = n_random;
    layout_.settings = settings;
    layout_.log_lifted_rows = lifted_log_rows(settings, log_tallest);
    layout_.trees.resize(kLookupTree + 1);
  }

  void add_table(uint32_t index, uint32_t log_rows, bool has_sum_mask) {
    Component component{&layout_.air->tables[index], index, log_rows};
    if (layout_.is_hiding())
      component.log_gap = log_hidden_size(log_rows, layout_.n_random) - log_rows;
    Reads reads = reads_of(*component.table);
    place_fixed(component, reads);
    place_main(component, std::move(reads.columns));
    if (has_sum_mask) component.sum_mask = add_columns(kMainTree, component, 4);
    place_lookups(component);
    layout_.components.push_back(std::move(component));
  }

  StarkLayout finish() && {
    std::vector<std::vector<ColumnShape>>& trees = layout_.trees;
    if (trees[kLookupTree].empty()) trees.pop_back();
    if (layout_.is_hiding()) add_random_columns();
    // Without a lifting size Stwo needs its trees equally tall, and with one it needs none empty.
    const bool is_level = std::ranges::all_of(trees, [&](const std::vector<ColumnShape>& tree) {
      return tree.empty() ||
             std::ranges::find(tree, log_tallest_, &ColumnShape::log_rows) != tree.end();
    });
    if (!is_level) layout_.settings.log_lifting = layout_.log_leaves();
    if (layout_.settings.log_lifting && trees[kFixedTree].empty()) {
      Component& shortest = *std::ranges::min_element(layout_.components, {}, &Component::log_rows);
      const uint32_t log_rows = layout_.is_hiding() ? 1 : shortest.log_rows;
      shortest.has_fixed_columns = !layout_.is_hiding();
      layout_.fixed_sources.push_back({FixedSource::Kind::kZero, log_rows});
      trees[kFixedTree].push_back({log_rows});
    }
    layout_.add_composition_tree(log_tallest_);
    return std::move(layout_);
  }

 private:
  // Returns the index of the first.
  uint32_t add_columns(uint32_t tree, const Component& component, uint32_t count,
                       const std::vector<int32_t>& mask = {0}) {
    std::vector<ColumnShape>& columns = layout_.trees[tree];
    columns.insert(columns.end(), count, {component.log_size(), mask, component.log_gap});
    return static_cast<uint32_t>(columns.size() - count);
  }

  void add_random_columns() {
    const Component masks{.log_rows = log_tallest_ = layout_.log_lifted_rows};
    add_columns(kMainTree, masks, kCompositionMaskColumns + kFriMaskColumns);
    if (layout_.trees.size() > kLookupTree) add_columns(kLookupTree, masks, kSaltColumns);
  }

  uint32_t fixed_column(const Component& component, const FixedSource& source) {
    const auto [entry, is_new] = fixed_columns_.try_emplace(source);
    if (is_new) {
      entry->second = add_columns(kFixedTree, component, 1);
      layout_.fixed_sources.push_back(source);
    }
    return entry->second;
  }

  // Stwo samples fixed columns at offset zero only, so other offsets read rotated copies.
  void place_fixed(Component& component, const Reads& reads) {
    for (uint32_t i = 0; i < reads.fixed.size(); ++i) {
      const air::FixedColumn column = component.table->fixed_columns[i];
      FixedSource source{FixedSource::Kind::kFile, component.log_rows, column.group, column.column};
      component.fixed[{i, 0}] = fixed_column(component, source);
      for (const int32_t offset : reads.fixed[i]) {
        source.rotation = offset;
        component.fixed[{i, offset}] = fixed_column(component, source);
      }
    }
    component.has_fixed_columns = !reads.fixed.empty() || reads.first || reads.last;
    const auto selector = [&](FixedSource::Kind kind) {
      return fixed_column(component, {kind, component.log_rows});
    };
    if (reads.first) component.first = selector(FixedSource::Kind::kFirst);
    if (reads.last) component.last = selector(FixedSource::Kind::kLast);
  }

  // Stwo proves that a lifted column repeats, and so wraps around, only if it has two samples.
  void place_main(Component& component, std::vector<std::set<int32_t>> offsets) {
    component.main_begin = static_cast<uint32_t>(layout_.trees[kMainTree].size());
    if (offsets.empty()) offsets.emplace_back();  // A column of zeros.
    const bool is_lifted = component.log_size() < layout_.log_lifted_rows;
    for (uint32_t i = 0; i < offsets.size(); ++i) {
      while (is_lifted && offsets[i].size() > 1) {
        component.helpers[{i, offsets[i].extract(*offsets[i].rbegin()).value()}] = 0;
      }
      add_columns(kMainTree, component, 1, mask_with_zero(offsets[i]));
    }
    for (auto& [read, column] : component.helpers) {
      column = add_columns(kMainTree, component, 1, mask_with_zero({-read.second}));
    }
  }

  void place_lookups(Component& component) {
    component.batches = batches_of(*component.table);
    component.lookup_begin = static_cast<uint32_t>(layout_.trees[kLookupTree].size());
    for (size_t i = 0; i < component.batches.size(); ++i) {
      const bool is_running_sum = i + 1 == component.batches.size();
      add_columns(kLookupTree, component, 4, mask_with_zero({is_running_sum ? -1 : 0}));
    }
  }

  uint32_t log_tallest_;
  StarkLayout layout_;
  std::map<FixedSource, uint32_t> fixed_columns_;
};

StarkLayout exact_layout(const air::Definition& air, std::span<const uint32_t> log_rows,
                         const Settings& settings, uint32_t n_random = 0) {
  require_valid_heights(air, log_rows, settings);
  const auto has_lookups = [&](size_t i) {
    return log_rows[i] != 0 && !air.tables[i].lookups.empty();
  };
  size_t n_sums = 0;
  for (size_t i = 0; i < log_rows.size(); ++i) n_sums += has_lookups(i) ? 1 : 0;
  LayoutBuilder builder(air, settings, std::ranges::max(log_rows), n_random);
  for (uint32_t i = 0; i < log_rows.size(); ++i) {
    if (log_rows[i] != 0)
      builder.add_table(i, log_rows[i], n_random != 0 && n_sums > 1 && has_lookups(i));
  }
  return std::move(builder).finish();
}

// A running sum has two.
size_t most_offsets(const air::Definition& air, std::span<const uint32_t> log_rows) {
  size_t most = 2;
  for (size_t i = 0; i < log_rows.size(); ++i) {
    if (log_rows[i] == 0) continue;
    for (const std::set<int32_t>& offsets : reads_of(air.tables[i]).columns)
      most = std::max(most, offsets.size() + 1);
  }
  return most;
}

StarkLayout exact_hidden_layout(const air::Definition& air, std::span<const uint32_t> log_rows,
                                Settings settings) {
  settings.validate();
  const uint64_t n_random = random_coefficients(most_offsets(air, log_rows), settings.n_queries);
  const uint32_t least_lifting =
      log_hidden_size(std::ranges::max(log_rows), n_random) + settings.log_blowup;
  const uint32_t most_lifting = settings.log_lifting.value_or(kMaxLogDomainSize);
  if (least_lifting > most_lifting) {
    fail_input("hiding needs a log lifting size of {}, and {} is {}", least_lifting,
               settings.log_lifting ? "the one given" : "the limit", most_lifting);
  }
  settings.log_lifting = settings.log_lifting.value_or(least_lifting);
  return exact_layout(air, log_rows, settings, static_cast<uint32_t>(n_random));
}

// More queries need more random coefficients, and a larger size may need more queries.
StarkLayout hidden_layout(const air::Definition& air, std::span<const uint32_t> log_rows,
                          Settings settings) {
  if (settings.n_queries != kEnoughQueries) return exact_hidden_layout(air, log_rows, settings);
  for (settings.n_queries = Settings{}.n_queries;;) {
    StarkLayout layout = exact_hidden_layout(air, log_rows, settings);
    const uint32_t enough = enough_queries(layout.settings, size_of(layout));
    if (enough <= settings.n_queries) return layout;
    settings.n_queries = enough;
  }
}

}  // namespace

Cell Component::cell_of(const air::Node& node) const {
  const Read read{node.index, node.offset};
  if (node.op == air::Op::kFirst) return {{kFixedTree, first}};
  if (node.op == air::Op::kLast) return {{kFixedTree, last}};
  if (node.op == air::Op::kFixed) return {{kFixedTree, fixed.at(read)}};
  if (const auto helper = helpers.find(read); helper != helpers.end()) {
    return {{kMainTree, helper->second}};
  }
  return {{kMainTree, main_begin + node.index}, node.offset};
}

ColumnId StarkLayout::composition_mask() const {
  return {kMainTree, static_cast<uint32_t>(trees[kMainTree].size()) - kFriMaskColumns -
                         kCompositionMaskColumns};
}

size_t StarkLayout::n_lookup_sums() const {
  return std::ranges::count_if(components, [](const Component& c) { return !c.batches.empty(); });
}

// A forger matches two points of the domain for free, or one for each sample of a column, on top of
// one for each row. So where the prover chooses the settings it lifts short tables, which makes
// those points a small share, and leaves a column two samples at most.
StarkLayout make_layout(const air::Definition& air, std::span<const uint32_t> log_rows,
                        const Settings& settings, bool is_hiding) {
  constexpr uint32_t kLeastLogLeaves = 8;
  if (is_hiding) return hidden_layout(air, log_rows, settings);
  if (settings.n_queries != kEnoughQueries) return exact_layout(air, log_rows, settings);
  require_valid_heights(air, log_rows, settings);  // So that an error names the true height.
  const bool may_lift = !settings.log_lifting;
  Settings chosen = settings;
  if (may_lift && std::ranges::max(log_rows) + settings.log_blowup < kLeastLogLeaves) {
    chosen.log_lifting = kLeastLogLeaves;
  }
  StarkLayout layout = exact_layout(air, log_rows, chosen);
  ProofSize size = size_of(layout);
  if (may_lift && size.most_samples > 2 && 4 * size.most_samples > uint64_t{1} << size.log_rows) {
    chosen.log_lifting = layout.log_leaves() + 1;
    layout = exact_layout(air, log_rows, chosen);
    size = size_of(layout);
  }
  layout.settings.n_queries = enough_queries(layout.settings, size);
  return layout;
}

void require_fixed_heights(const StarkLayout& layout, const FixedValues& fixed_values) {
  for (const Component& component : layout.components) {
    for (const uint32_t group : component.table->fixed_groups) {
      air::require_fixed_height(*component.table, component.log_rows,
                                layout.air->fixed_groups[group], fixed_values(group).n_rows());
    }
  }
}

void require_affordable(const StarkLayout& layout) {
  const bool is_slow = traits_of(layout.settings.hash).is_slow;
  const uint32_t log_factor = is_slow ? 3 : 5;
  for (const Component& component : layout.components) {
    const air::Table& table = *component.table;
    if (!component.has_fixed_columns) continue;
    const uint32_t log_bound = protocol::require_bounded_height(table, component.log_rows);
    const uint32_t log_extension = component.log_size() + layout.settings.log_blowup;
    // The leaves, their parents, and half as many again for each level of lifting.
    const uint64_t n_hashes = uint64_t{4 + layout.log_leaves() - log_extension}
                              << (log_extension - 1);
    const uint32_t log_most = std::max(log_bound + log_factor, is_slow ? 18U : 25U);
    if (n_hashes > uint64_t{1} << log_most) {
      fail_input(
          "verifying needs a key (from `gyre key`): under the proof's settings the fixed columns "
          "of table {} take {} hashes, and the limit is 2^{}",
          quote(table.name), n_hashes, log_most);
    }
  }
  uint64_t n_cells = 0;
  for (const FixedSource& source : layout.fixed_sources) {
    n_cells += uint64_t{1} << source.log_rows;
  }
  uint64_t n_coefficients = 0;
  for (const ColumnShape& column : layout.trees[kFixedTree])
    n_coefficients += uint64_t{1} << column.log_rows;
  protocol::require_bounded_total(
      n_coefficients << layout.settings.log_blowup,
      std::max(n_cells << log_factor, uint64_t{1} << (is_slow ? 22 : 28)));
}

void fill_fixed_column(std::span<uint32_t> column, const FixedSource& source,
                       const FixedValues& fixed_values) {
  if (source.kind == FixedSource::Kind::kFile) {
    const std::span<const uint32_t> values = fixed_values(source.group).column(source.column);
    const auto start = static_cast<ptrdiff_t>(source.rotation & (values.size() - 1));
    std::ranges::rotate_copy(values, values.begin() + start, column.begin());
    return;
  }
  std::ranges::fill(column, 0);
  if (source.kind == FixedSource::Kind::kFirst) column.front() = 1;
  if (source.kind == FixedSource::Kind::kLast) column.back() = 1;
}

}  // namespace gyre::circle
