#include "gyre/shard/fri/pointwise.hpp"

#include <map>
#include <tuple>

#include "gyre/shard/blocks.hpp"

namespace gyre::shard {
namespace {

// A linear combination of columns of one height. Either all are kept, or all are recomputed from
// coefficients that lie alike.
struct Terms {
  std::vector<const uint32_t*> columns;
  std::vector<QM31> weights;
  // One of the recomputed columns. `columns` then point to their coefficients, which lie as `like`.
  std::optional<TableView> recomputed;
  ConstPages like;

  void sum_into(Rank& rank, MatrixView out) const {
    const Combination combination{columns, words_of(weights), out};
    rank.ops().combine(Field::kM31, {&combination, 1});
  }
};

// An FFT is linear, so recomputed columns are added up as coefficients, and only the sum is
// evaluated.
Matrix sum_of(Rank& rank, const BlockReader& reader, const Terms& terms, uint32_t log_rows) {
  Matrix sum(rank.ops().pool(), 4, log_rows);
  if (!terms.recomputed) {
    terms.sum_into(rank, sum.view());
    return sum;
  }
  Matrix own(rank.ops().pool(), 4, terms.like.local.log_rows);
  terms.sum_into(rank, own.view());
  const Coefficients coefficients(Table(ConstPages{own.view(), terms.like.paging}));
  evaluate_blocks(rank, {coefficients.view()},
                  std::array{BlockTarget{reader.blocks_of_storage(*terms.recomputed), sum.view()}});
  return sum;
}

// Columns are combined at their own height, and only the sums are lifted.
Matrix combine_block(Rank& rank, BlockReader& reader, const QuotientTerm& fraction) {
  using Kind = std::tuple<uint32_t, Block, uint32_t, uint32_t, uint32_t>;
  std::map<Kind, Terms> by_height;
  for (size_t i = 0; i < fraction.columns.size(); ++i) {
    const TableView& column = fraction.columns[i];
    const uint32_t log_rows = reader.log_rows_of(column);
    Terms* terms = nullptr;
    if (const std::optional<Polynomials> polynomials = column.polynomials()) {
      const auto [local, paging] = pages_of(polynomials->coefficients.as_table());
      terms =
          &by_height[{log_rows, column.part, local.log_rows, paging.log_ranks, paging.log_page}];
      terms->columns.push_back(local.data);
      terms->recomputed = column;
      terms->like = {local, paging};
    } else {
      terms = &by_height[{log_rows, {}, 0, 0, 0}];
      terms->columns.push_back(reader.read(column).data);
    }
    terms->weights.push_back(fraction.coefficients[i]);
  }
  Matrix sum;
  for (const auto& [kind, terms] : by_height) {
    Matrix taller = sum_of(rank, reader, terms, std::get<0>(kind));
    if (sum.view().n_columns != 0) rank.ops().add_lifted(sum.view(), taller.view());
    sum = std::move(taller);
  }
  return sum;
}

// A fraction's columns of one table that must be remade, and the sum that takes their place.
struct RemadeTerms {
  std::vector<TableView> columns;
  std::vector<QM31> weights;
  Table sum;

  void add_up(Rank& rank) {
    const Storage& table = *columns[0].storage;
    const Storage& source = *table.coefficients;
    Terms terms{.weights = weights};
    for (const TableView& column : columns) {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a remade table has them.
      terms.columns.push_back(pages_of(column.polynomials()->coefficients.as_table()).local.data);
    }
    Coefficients coefficients(Table(rank.ops().pool(), 4, source.log_rows, source.cut));
    terms.sum_into(rank, coefficients.pages().local);
    sum = Table(Polynomials{coefficients.view()}, table.log_rows, table.cut);
  }
};

// Every turn reads every column, so those that must be remade are added up beforehand, a table at a
// time. Returns the tables that `fractions` then use in their place.
std::vector<Table> replace_remade(Rank& rank, std::vector<QuotientTerm>& fractions) {
  std::vector<Table> sums;
  for (size_t first = 0; first < fractions.size();) {
    const auto found = std::ranges::find_if(fractions[first].columns, Remade::source_of);
    if (found == fractions[first].columns.end()) {
      ++first;
      continue;
    }
    const TableView table = *found;
    const Remade remade(rank, {&table, 1});
    for (QuotientTerm& fraction : std::span(fractions).subspan(first)) {
      QuotientTerm rest{.lines = fraction.lines};
      RemadeTerms terms;
      for (size_t i = 0; i < fraction.columns.size(); ++i) {
        const TableView& column = fraction.columns[i];
        const bool is_taken = column.storage == table.storage && column.part == table.part;
        (is_taken ? terms.columns : rest.columns).push_back(column);
        (is_taken ? terms.weights : rest.coefficients).push_back(fraction.coefficients[i]);
      }
      if (terms.columns.empty()) continue;
      terms.add_up(rank);
      for (uint32_t k = 0; k < 4; ++k) {
        rest.columns.push_back({terms.sum.view().storage, k, 1, table.part});
        rest.coefficients.emplace_back()[k] = M31{1};
      }
      sums.push_back(std::move(terms.sum));
      fraction = std::move(rest);
    }
  }
  return sums;
}

void sum_block(Rank& rank, BlockReader& reader, std::span<const QuotientTerm> fractions,
               Domain domain, MatrixView out) {
  std::vector<Matrix> combinations;
  std::vector<QuotientFraction> local;
  for (const QuotientTerm& fraction : fractions) {
    local.push_back(
        {combinations.emplace_back(combine_block(rank, reader, fraction)).view(), fraction.lines});
  }
  rank.ops().sum_fractions(local, reader.block().of(domain), out);
}

}  // namespace

void LiftedSum::add(Rank& rank, Table term) {
  for (uint32_t turn = 0; view().n_columns() != 0 && turn < term.cut().n_turns(); ++turn) {
    BlockReader reader(rank, term.cut(), turn);
    rank.ops().add_lifted(reader.read(view()), term.own_block(turn));
  }
  sum_ = std::move(term);
}

Table sum_fractions(Rank& rank, std::vector<QuotientTerm> fractions, Domain domain) {
  // Each combination may be as tall as the result, so only a few are alive at a time.
  constexpr size_t kAtOnce = 8;
  const std::vector<Table> remade_sums = replace_remade(rank, fractions);
  Table sum(rank, 4, domain.log_size, rank.cut_for(domain.log_size));
  for (uint32_t turn = 0; turn < sum.cut().n_turns(); ++turn) {
    BlockReader reader(rank, sum.cut(), turn);
    const MatrixView out = sum.own_block(turn);
    rank.for_each_batch(fractions.size(), kAtOnce, [&](size_t first, size_t count) {
      Matrix more(rank.ops().pool(), first == 0 ? 0 : 4, out.log_rows);
      sum_block(rank, reader, std::span(fractions).subspan(first, count), domain,
                first == 0 ? out : more.view());
      if (first != 0) rank.ops().add_lifted(more.view(), out);
    });
  }
  return sum;
}

// Once a layer's blocks are too short to share out, every rank folds all of it.
Table fold(Rank& rank, TableView values, bool from_circle, const QM31& alpha) {
  Table out(rank, 4, values.log_rows() - 1, values.working_cut(rank));
  for (uint32_t turn = 0; turn < out.cut().n_turns(); ++turn) {
    BlockReader reader(rank, out.cut(), turn);
    rank.ops().fold(reader.read(values), reader.block().node(), from_circle, alpha,
                    out.own_block(turn));
  }
  return out;
}

}  // namespace gyre::shard
