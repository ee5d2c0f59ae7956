#include "gyre/shard/sumcheck/row_sumcheck.hpp"

#include <algorithm>

namespace gyre::shard {
namespace {

// A page's last row needs another rank's, so the tables read copies that are shifted already.
std::vector<Matrix> replace_next_rows(Rank& rank, std::span<SummedTable> tables) {
  std::vector<InputColumns*> inputs;
  std::vector<ConstPages> sources;
  for (SummedTable& table : tables) {
    for (InputColumns& input : table.inputs) {
      if (input.is_next) sources.push_back(inputs.emplace_back(&input)->columns);
    }
  }
  std::vector<Matrix> copies = next_rows(rank, sources);
  for (size_t i = 0; i < inputs.size(); ++i) {
    *inputs[i] = {{copies[i].view(), sources[i].paging}, false, inputs[i]->form};
  }
  return copies;
}

}  // namespace

std::unique_ptr<Program> prepare_sum(Rank& rank, tape::Tape tape) {
  return rank.ops().prepare_sum(std::move(tape));
}

IndicatorColumn::IndicatorColumn(Rank& rank, ConstPages beside, uint32_t log_period)
    : rows_(rank.pool_for(beside.local.n_rows()), 1, beside.local.log_rows),
      paging_(beside.paging) {
  const size_t period = size_t{1} << log_period;
  std::vector<BabyBear> head((size_t{1} << beside.log_rows()) - period + 1);
  const bool has_first_row = !paging_.is_split() || rank.index() == 0;
  for (size_t row = 0; has_first_row && row < head.size(); row += period)
    head[row] = BabyBear::one();
  rank.ops().clear(rows_.view().data, rows_.view().n_rows());
  rank.ops().write(words_of(head), rows_.view().data);
}

RowSumcheck::RowSumcheck(Rank& rank, Paging paging, uint32_t log_chunk,
                         std::vector<SummedTable> tables, std::span<const Quartic> point)
    : rank_(rank), point_(point) {
  const auto first_whole = std::ranges::find_if(tables, [&](const SummedTable& table) {
    return !paging.for_rows(table.n_rounds + log_chunk).is_split();
  });
  std::vector<SummedTable> split(std::make_move_iterator(tables.begin()),
                                 std::make_move_iterator(first_whole));
  tables.erase(tables.begin(), first_whole);
  if (!split.empty()) {
    next_rows_ = replace_next_rows(rank, split);
    for (SummedTable& table : split) table.n_rounds -= paging.log_ranks;
    const uint32_t n_shared = paging.log_page - log_chunk;
    const OwnPoint own = own_point(rank, {paging.log_ranks, n_shared}, point);
    shares_.push_back({{rank, log_chunk, std::move(split), own.coordinates}, own.scale, n_shared});
  }
  if (!tables.empty()) {
    const uint32_t n_rounds = tables[0].n_rounds;
    Quartic scale = Quartic::one();
    for (const Quartic& x : point.subspan(n_rounds)) scale *= Quartic::one() - x;
    shares_.push_back({{rank, log_chunk, std::move(tables), point.first(n_rounds)}, scale, 0});
  }
}

template <class Round>
std::vector<Quartic> RowSumcheck::totals_of(Round round) {
  std::vector<Quartic> totals;
  for (Share& share : shares_) {
    std::vector<Quartic> own = round(share.sumcheck);
    if (share.scale != Quartic::one()) {
      const Multiplier scale = Multiplier::from(share.scale);
      for (Quartic& total : own) total = total * scale;
    }
    if (share.n_shared_rounds != 0) rank_.add_up(std::span(own));
    totals.insert(totals.end(), own.begin(), own.end());
  }
  return totals;
}

std::vector<Quartic> RowSumcheck::first_round(std::span<const BabyBear> extension) {
  return totals_of([&](LocalSumcheck& sumcheck) { return sumcheck.first_round(extension); });
}

void RowSumcheck::bind_chunks(std::span<const Quartic> weights) {
  for (Share& share : shares_) share.sumcheck.bind_chunks(weights);
  next_rows_.clear();
}

std::vector<Quartic> RowSumcheck::next_round() {
  return totals_of([](LocalSumcheck& sumcheck) { return sumcheck.next_round(); });
}

void RowSumcheck::bind(const Quartic& challenge) {
  for (Share& share : shares_) {
    share.sumcheck.bind(challenge);
    if (share.n_shared_rounds == 0) continue;
    --share.n_shared_rounds;
    if (share.n_shared_rounds != 0) continue;
    share.sumcheck.join_ranks(point_);
    share.scale = Quartic::one();
  }
}

std::vector<Quartic> RowSumcheck::inputs_at_point() {
  std::vector<Quartic> values;
  for (Share& share : shares_) {
    std::ranges::copy(share.sumcheck.inputs_at_point(), std::back_inserter(values));
  }
  return values;
}

}  // namespace gyre::shard
