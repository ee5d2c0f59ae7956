// The argument of docs/specification/hiding.md, on the prover itself. Under fixed challenges, and
// for an AIR whose products have only one factor that is not fixed, all that a proof reveals is
// linear in the witness and the randomness. Proving unit vectors then gives the map.

#include <numeric>

#include "gyre/circle/prover/stark_prover.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/backends.hpp"

namespace gyre::circle {
namespace {

using Vector = std::vector<M31>;

constexpr uint32_t kTall = 32;
constexpr uint32_t kShort = 4;
constexpr uint32_t kQueries = 2;
constexpr uint32_t kStreamOfSums = 3;

// The first constraint of each has degree 3, so that the composition overflows its lower half.
constexpr const char* kTables = R"j(
    {"name": "tall", "columns": ["x", "product", "later", "count"],
     "fixed": {"file": "tall", "columns": ["f", "g", "key"]},
     "constraints": ["f * g * x - product", "next(x) - later"],
     "lookups": [{"bus": "b", "values": ["key"], "count": "count"}]},
    {"name": "short", "columns": ["x", "product", "later", "uses"],
     "fixed": {"file": "short", "columns": ["f", "g", "key"]},
     "constraints": ["f * g * x - product", "next(x) + {} - later"],
     "lookups": [{"bus": "b", "values": ["key"], "count": "-uses"}]})j";

constexpr const char* kBareTable = R"j(
    {"name": "tall", "columns": ["x", "product"],
     "fixed": {"file": "tall", "columns": ["f", "g", "key"]}, "constraints": ["f * g * x - product"]})j";

// One random coefficient.
struct Draw {
  uint32_t stream;
  uint32_t column;
  uint32_t index;

  auto operator<=>(const Draw&) const = default;
};

// Its randomness is zero, but for one draw. It notes the draws, and the leaves of each tree.
class RiggedOps final : public cpu::CpuOps {
 public:
  std::optional<Draw> chosen;
  std::set<Draw> draws;
  std::vector<std::vector<Vector>> leaves;

  void mask(const MaskJob& job, MatrixView coefficients) override {
    const auto draw = [&](uint32_t column, uint32_t quad, M31(&drawn)[4]) {
      for (uint32_t i = 0; i < 4; ++i) {
        const Draw own{job.stream, job.first_column + column, 4 * quad + i};
        if (own.index >= job.n_kept && own.index < job.n_filled) draws.insert(own);
        drawn[i] = M31{own == chosen ? 1U : 0U};
      }
    };
    for (uint32_t column = 0; column < coefficients.n_columns; ++column) {
      for (uint32_t quad = job.first_quad(); 4 * size_t{quad} < coefficients.n_rows(); ++quad) {
        mask_quad(job, draw, column, quad, coefficients.column(column));
      }
    }
  }

  void hash_rows(RowHashing how, std::span<const ConstMatrixView> matrices,
                 MatrixView out) override {
    std::vector<Vector>& tree = leaves.emplace_back(out.n_rows());
    for (uint32_t row = 0; row < tree.size(); ++row) {
      for (const ConstMatrixView& matrix : matrices) {
        for (size_t i = 0; i < matrix.n_columns; ++i) {
          tree[row].push_back({matrix.column(i)[lifted_row(row, out.log_rows - matrix.log_rows)]});
        }
      }
    }
    CpuOps::hash_rows(how, matrices, out);
  }
};

// The span of the vectors that were added.
class Span {
 public:
  Vector remainder(Vector vector) const {
    for (const auto& [pivot, base] : basis_) {
      const M31 factor = vector[pivot];
      for (size_t i = 0; factor.value != 0 && i < base.size(); ++i)
        vector[i] = vector[i] - factor * base[i];
    }
    return vector;
  }

  // Returns whether the span has grown.
  bool add(const Vector& vector) {
    Vector rest = remainder(vector);
    const auto pivot = std::ranges::find_if(rest, &M31::value);
    if (pivot == rest.end()) return false;
    const M31 scale = inverse(*pivot);
    for (M31& entry : rest) entry = entry * scale;
    basis_.emplace_back(pivot - rest.begin(), rest);
    return true;
  }

 private:
  std::vector<std::pair<size_t, Vector>> basis_;
};

struct Case {
  const char* name;
  const char* further_read;
  std::optional<uint32_t> log_lifting;
  bool is_bare = false;
};

std::ostream& operator<<(std::ostream& out, const Case& own) { return out << own.name; }

class HidingMap : public testing::TestWithParam<Case> {
 protected:
  using IsKept = std::function<bool(const Draw&)>;

  struct View {
    Vector revealed;
    std::vector<std::vector<Vector>> leaves;
  };

  HidingMap() {
    for (io::HostTable& table : fixed_) {
      for (uint32_t row = 0; row < table.n_rows(); ++row) {
        table.column(0)[row] = row * row * row + 2;
        table.column(1)[row] = 1000 - 7 * row * (row % 3);
        table.column(2)[row] = row % kShort;
      }
    }
    const std::array log_rows{5U, 2U};
    setup_ = make_setup(
        rank_,
        lower(make_layout(air_, std::span(log_rows).first(air_.tables.size()), settings_, true)),
        [&](uint32_t group) -> const io::HostTable& { return fixed_[group]; });
    of_fixed_columns_ = view_of(kNoCell).revealed;
    for (uint32_t cell = 0; cell < kNoCell; ++cell) differences_.push_back(view_of(cell).revealed);
    for (const Draw& draw : std::set(ops_.draws)) {
      ops_.chosen = draw;
      views_[draw] = view_of(kNoCell);
    }
  }

  bool covers(const IsKept& is_kept) const {
    Span masks;
    for (const auto& [draw, view] : views_) {
      if (is_kept(draw)) masks.add(view.revealed);
    }
    return std::ranges::none_of(differences_, [&](const Vector& own) { return masks.add(own); });
  }

  // Those of a tree that have fewer than four elements' worth of randomness left, given the proof.
  size_t n_guessable_leaves(size_t tree, const IsKept& is_kept) const {
    const auto by_draw = [&](auto value_in) {
      Vector row;
      for (const auto& [draw, view] : views_) row.push_back(is_kept(draw) ? value_in(view) : M31{});
      return row;
    };
    const View& some = views_.begin()->second;
    Span known;
    for (size_t i = 0; i < some.revealed.size(); ++i) {
      known.add(by_draw([&](const View& view) { return view.revealed[i]; }));
    }
    size_t count = 0;
    for (size_t leaf = 0; leaf < some.leaves[tree].size(); ++leaf) {
      Span unknown;
      size_t rank = 0;
      for (size_t i = some.leaves[tree][leaf].size(); i-- > 0 && rank < 4;) {
        const Vector cell = by_draw([&](const View& view) { return view.leaves[tree][leaf][i]; });
        rank += unknown.add(known.remainder(cell)) ? 1 : 0;
      }
      count += rank < 4 ? 1 : 0;
    }
    return count;
  }

  static IsKept without(uint32_t stream, uint32_t first, uint32_t count) {
    return [=](const Draw& draw) {
      return draw.stream != stream || draw.column < first || draw.column >= first + count;
    };
  }

  const StarkLayout& layout() const { return setup_.layout; }

 private:
  // The witnesses are spanned by those with a 1 in one cell of an `x` or of `count`.
  static constexpr uint32_t kNoCell = 2 * kTall + kShort;

  View view_of(uint32_t cell) {
    std::vector<uint32_t> tables[] = {std::vector<uint32_t>(size_t{4} * kTall),
                                      std::vector<uint32_t>(size_t{4} * kShort)};
    if (cell < kTall + kShort) {
      const size_t index = cell / kTall;
      const size_t n_rows = fixed_[index].n_rows();
      const size_t row = cell % kTall;
      tables[index][row] = tables[index][2 * n_rows + (row - 1) % n_rows] = 1;
      tables[index][n_rows + row] =
          fixed_[index].column(0)[row] * fixed_[index].column(1)[row] % M31::kModulus;
      if (index == 1 && GetParam().further_read[0] != '0')
        tables[1][2 * n_rows + (row - 2) % n_rows] = 1;
    } else if (cell != kNoCell) {
      const size_t row = cell - kTall - kShort;
      tables[0][size_t{3} * kTall + row] = tables[1][size_t{3} * kShort + row % kShort] = 1;
    }
    const TraceView traces[] = {{tables[0].data(), kTall, air_.tables[0].columns.size()},
                                {tables[1].data(), kShort, 4}};
    ops_.leaves.clear();
    const Proof proof =
        make_proof(rank_, setup_, {}, std::span(traces).first(air_.tables.size()), {});

    View view{.leaves = {ops_.leaves.begin(), ops_.leaves.begin() + 3}};
    const auto reveal = [&](const std::vector<QM31>& values) {
      for (const QM31& value : values)
        std::ranges::copy(value.coordinates, std::back_inserter(view.revealed));
    };
    reveal(proof.lookup_sums);
    for (size_t tree = kMainTree; tree < proof.stark.roots.size(); ++tree) {
      std::ranges::for_each(proof.stark.samples[tree], reveal);
      for (const Vector& column : proof.stark.queried_values[tree]) {
        std::ranges::copy(column, std::back_inserter(view.revealed));
      }
    }
    if (GetParam().is_bare) {
      // FRI's trees have no salt, so the argument has all of the first layer equal.
      for (const Vector& leaf : ops_.leaves.at(2))
        std::ranges::copy(leaf, std::back_inserter(view.revealed));
    }
    for (const auto& layer : proof.stark.fri_layers) reveal(layer.values);
    reveal(proof.stark.last_layer);
    for (size_t i = 0; i < of_fixed_columns_.size(); ++i) {
      view.revealed[i] = view.revealed[i] - of_fixed_columns_[i];
    }
    return view;
  }

  static air::Definition make_air() {
    if (GetParam().is_bare) return air::air_of_tables(kBareTable);
    std::string tables = kTables;
    return air::air_of_tables(tables.replace(tables.find("{}"), 2, GetParam().further_read));
  }

  air::Definition air_ = make_air();
  Settings settings_{.pow_bits = 0,
                     .n_queries = kQueries,
                     .log_last_layer = 1,
                     .log_lifting = GetParam().log_lifting};
  io::HostTable fixed_[2] = {{kTall, 3}, {kShort, 3}};
  RiggedOps ops_;
  SoloGroup group_;
  shard::Rank rank_{ops_, group_};
  circle::Setup setup_;
  Vector of_fixed_columns_;  // Their part of FRI's layers, without which the map is linear.
  std::vector<Vector> differences_;
  std::map<Draw, View> views_;
};

GYRE_INSTANTIATE(HidingMap,
                 testing::Values(Case{"Plain", "0"}, Case{"LiftedWithHelpers", "shift(x, 2)", 8}));

TEST_P(HidingMap, CoversEveryDifferenceOfWitnessesAndNeedsEachMask) {
  const IsKept all = [](const Draw&) { return true; };
  EXPECT_TRUE(covers(all));
  for (const Component& table : layout().components) {
    const auto n_columns = static_cast<uint32_t>(4 + table.helpers.size());
    for (uint32_t i = 0; i < n_columns; ++i)
      EXPECT_FALSE(covers(without(kMainTree, table.main_begin + i, 1))) << i;
    EXPECT_FALSE(covers(without(kMainTree, table.sum_mask.value_or(0), 4)));
    EXPECT_FALSE(covers(without(kLookupTree, table.lookup_begin, 4)));
  }
  const uint32_t first_mask = layout().composition_mask().column;
  EXPECT_FALSE(covers(without(kStreamOfSums, 0, 1)));
  // With helpers, the columns have random coefficients to spare, which stand in for this mask.
  if (!GetParam().log_lifting) {
    EXPECT_FALSE(covers(without(kMainTree, first_mask, kCompositionMaskColumns)));
  }

  for (const size_t tree : {0, 1, 2}) EXPECT_EQ(n_guessable_leaves(tree, all), kQueries) << tree;
  // The leaves that an opened one is lifted to differ in nothing else.
  if (GetParam().log_lifting) {
    const auto first_salt =
        static_cast<uint32_t>(layout().trees[kLookupTree].size() - kSaltColumns);
    EXPECT_GT(n_guessable_leaves(1, without(kLookupTree, first_salt, kSaltColumns)), kQueries);
  }
}

// In a wider AIR, what the other masks have to spare would stand in for that of FRI.
class BareHidingMap : public HidingMap {};

GYRE_INSTANTIATE(BareHidingMap,
                 testing::Values(Case{.name = "TwoColumns", .further_read = "0", .is_bare = true}));

TEST_P(BareHidingMap, CoversAllOfFrisFirstLayerOnlyWithItsMask) {
  EXPECT_TRUE(covers([](const Draw&) { return true; }));
  const uint32_t first = layout().composition_mask().column + kCompositionMaskColumns;
  EXPECT_FALSE(covers(without(kMainTree, first, kFriMaskColumns)));
}

}  // namespace
}  // namespace gyre::circle
