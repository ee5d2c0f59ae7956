// Gives each sweep its arrays, and runs them in order.

#include <algorithm>
#include <bit>
#include <set>

#include "gyre/air/check/row_evaluator.hpp"
#include "gyre/air/compute/compute.hpp"
#include "gyre/air/traces/packed_trace.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

using Kind = ArrayId::Kind;

// An array, with its table if it is one table's own.
using Address = std::pair<ArrayId, uint32_t>;

Address address_of(ArrayId array, const Sweep& sweep) {
  return {array, array.kind <= Kind::kWord ? sweep.owner : 0};
}

class Sizes {
 public:
  explicit Sizes(const Ingredients& given) : given_(given) {
    const uint64_t seed = draw_fingerprint_seed();
    const auto add_parameter = [&](uint64_t value) {
      parameters_.insert(parameters_.end(),
                         {static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32)});
    };
    add_parameter(seed);
    for (uint32_t table = 0; table < given.heights.size(); ++table) {
      for (const Lookup& lookup : given.air.tables[table].lookups) {
        if (!lookup.uses) continue;
        add_parameter(n_offers_);
        n_offers_ += height_of(table);
      }
    }
  }

  const std::vector<uint32_t>& parameters() const { return parameters_; }

  uint32_t height_of(uint32_t table) const {
    return static_cast<uint32_t>(n_rows_of(given_.heights[table]));
  }

  RowRange rows_of(const Sweep& sweep) const {
    if (sweep.over == Sweep::Over::kRowsOfKey) return {.count = rows_of_key(sweep.owner)};
    const uint32_t height = height_of(sweep.owner);
    if (height == 0 || sweep.over == Sweep::Over::kAllRows) return {height, 0, height};
    const auto n_given = static_cast<uint32_t>(given_.tables[sweep.owner].n_rows);
    const uint32_t first = sweep.over == Sweep::Over::kPadding ? n_given : height - 1;
    return {height, first, height - first};
  }

  size_t words_of(Address address) const {
    const auto of_index = [](size_t n_entered) {
      return sweep::Index::kWordsInEntry * std::bit_ceil(2 * n_entered + 1);
    };
    switch (const auto [array, table] = address; array.kind) {
      case Kind::kSource: return rows_of_source(array.index);
      case Kind::kKey: return of_index(rows_of_key(array.index));
      case Kind::kPublics:
      case Kind::kResults: return given_.public_values.size();
      case Kind::kParameters: return parameters_.size();
      case Kind::kOffers: return of_index(n_offers_);
      case Kind::kSums: return 2 * n_offers_;
      default: return height_of(table);
    }
  }

 private:
  // An absent table has no rows, and a padded one only those that were given.
  uint32_t rows_of_source(uint32_t index) const {
    const auto [kind, owner, column] = given_.air.recipe->sources[index];
    if (kind == Source::Kind::kFixed) return height_of(owner);
    return static_cast<uint32_t>(
        (kind == Source::Kind::kInput ? given_.inputs : given_.tables)[owner].n_rows);
  }

  // A fixed column also has the rows that are padding in the others.
  uint32_t rows_of_key(uint32_t key) const {
    return std::ranges::min(map_vector(given_.air.recipe->keys[key],
                                       [&](uint32_t source) { return rows_of_source(source); }));
  }

  const Ingredients& given_;
  std::vector<uint32_t> parameters_;
  size_t n_offers_ = 0;
};

class Filler {
 public:
  Filler(const Ingredients& given, Sweeper& sweeper)
      : given_(given), sweeper_(sweeper), sizes_(given) {}

  Filled run() {
    for (size_t i = 0; i < given_.inputs.size(); ++i) {
      const Input& input = given_.air.recipe->inputs[i];
      const TraceView& view = given_.inputs[i];
      inputs_.push_back(sweeper_.place(view, view.n_rows, input.columns.size(), quote(input.name)));
    }
    for (uint32_t i = 0; i < given_.tables.size(); ++i) {
      const Table& table = given_.air.tables[i];
      filled_.tables.push_back(sweeper_.place(given_.tables[i], sizes_.height_of(i),
                                              table.columns.size(), quote(table.name)));
    }
    filled_.public_values = map_vector(given_.public_values,
                                       [](std::optional<uint32_t> own) { return own.value_or(0); });
    run(0, given_.sweeps.n_before_publics);
    take_computed_publics();
    run(given_.sweeps.n_before_publics, given_.sweeps.all.size());
    return std::move(filled_);
  }

 private:
  void run(size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Sweep& sweep = given_.sweeps.all[i];
      const RowRange rows = sizes_.rows_of(sweep);
      if (rows.count == 0) continue;
      std::erase_if(scratch_, [&](const auto& entry) {
        return entry.first.first.kind == Kind::kWord && entry.first.second != sweep.owner;
      });
      const std::vector<sweep::Array> arrays = map_vector(
          sweep.arrays, [&](ArrayId array) { return array_at(address_of(array, sweep)); });
      sweeper_.run(i, arrays, rows);
    }
  }

  // Nothing binds those of an absent table, which stay 0.
  void take_computed_publics() {
    if (std::ranges::count(given_.public_values, std::optional<uint32_t>()) == 0) return;
    const std::vector<uint32_t> results = sweeper_.read(array_at({{Kind::kResults}, 0}));
    scratch_.erase({{Kind::kPublics}, 0});
    for (size_t i = 0; i < results.size(); ++i) {
      filled_.public_values[i] = given_.public_values[i].value_or(results[i]);
    }
  }

  sweep::Array array_at(Address address) {
    const size_t size = sizes_.words_of(address);
    if (size == 0) return {};
    const auto [array, table] = address;
    if (array.kind == Kind::kColumn) return {filled_.tables[table].column(array.index), size};
    if (array.kind == Kind::kSource) {
      const auto [kind, owner, column] = given_.air.recipe->sources[array.index];
      if (kind == Source::Kind::kInput) return {inputs_[owner].column(column), size};
      if (kind == Source::Kind::kSupplied) return {filled_.tables[owner].column(column), size};
      address = {{Kind::kFixed, column}, owner};
    }
    if (!scratch_.contains(address)) scratch_[address] = make_scratch(address, size);
    return {scratch_[address].words, size};
  }

  Placed make_scratch(Address address, size_t size) {
    const auto place = [&](std::span<const uint32_t> words) {
      return sweeper_.place({words.data(), words.size(), 1}, size, 1, "the formulas' values");
    };
    switch (const auto [array, table] = address; array.kind) {
      case Kind::kFixed:
        return place(given_.fixed_column(given_.air.tables[table].fixed_columns[array.index]));
      case Kind::kPublics: return place(filled_.public_values);
      case Kind::kParameters: return place(sizes_.parameters());
      case Kind::kWord: return place({});
      default:
        Placed zeros = place({});
        sweeper_.clear({zeros.words, size});
        return zeros;
    }
  }

  const Ingredients& given_;
  Sweeper& sweeper_;
  Sizes sizes_;
  std::vector<Placed> inputs_;
  std::map<Address, Placed> scratch_;
  Filled filled_;
};

}  // namespace

Filled fill(const Ingredients& ingredients, Sweeper& sweeper) {
  return Filler(ingredients, sweeper).run();
}

size_t scratch_bytes_to_fill(const Ingredients& ingredients) {
  const Sizes sizes(ingredients);
  size_t n_words = 0;
  for (const TraceView& input : ingredients.inputs) n_words += input.n_rows * input.n_columns;
  for (const TraceView& table : ingredients.tables) {
    if (table.packed != nullptr) n_words += table.packed->words().size();
  }
  std::set<Address> counted;
  for (const Sweep& sweep : ingredients.sweeps.all) {
    n_words += sweep.registers.size() * size_t{sizes.rows_of(sweep).count};
    for (const ArrayId array : sweep.arrays) {
      const Address address = address_of(array, sweep);
      if (array.kind == Kind::kColumn || !counted.insert(address).second) continue;
      n_words += sizes.words_of(address);
    }
  }
  return sizeof(uint32_t) * n_words;
}

}  // namespace gyre::air
