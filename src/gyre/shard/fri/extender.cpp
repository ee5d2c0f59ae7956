#include "gyre/shard/fri/extender.hpp"

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::shard {

Table Extender::extend(Table values) {
  const uint32_t log_rows = log_extension(values.view());
  return suits_owners(rank_, values.view(), log_rows)
             ? postpone(std::move(values))
             : shard::extend(rank_, std::move(values), log_rows);
}

Table Extender::extend_kept(const Table& values) {
  const TableView view = values.view();
  return suits_owners(rank_, view, log_extension(view))
             ? postpone(values.share())
             : shard::extend(rank_, view, Domain::canonical(view.log_rows()), log_extension(view));
}

// An owner has its columns whole, so it can sum them with no exchange of its own.
Table Extender::extend_sums(Table values) {
  const TableView view = values.view();
  const size_t index = totals_.size();
  totals_.emplace_back();
  if (!suits_owners(rank_, view.columns(view.n_columns() - 4, 4), log_extension(view))) {
    totals_[index] = own_running_sum(rank_, values);
    return extend(std::move(values));
  }
  return postpone(std::move(values), [this, index](size_t first, MatrixView columns) {
    const QM31 own = rank_.ops().running_sum(columns);
    for (size_t k = 0; k < columns.n_columns; ++k) totals_[index][first + k] = own[k];
  });
}

Table Extender::postpone(Table values, const decltype(Extension::rewrite)& rewrite_sums) {
  const TableView view = waiting_.emplace_back(std::move(values)).view();
  const Domain domain = Domain::canonical(view.log_rows());
  Table extension(rank_, view.n_columns(), log_extension(view),
                  rank_.cut_for(view.log_rows()).with_bands(log_blowup_));
  const ConstPages from = pages_of(view);
  const Pages to = extension.pages();
  const size_t n_plain = view.n_columns() - (rewrite_sums ? 4 : 0);
  extensions_.push_back({from.columns(0, n_plain), domain, to.columns(0, n_plain)});
  if (rewrite_sums) {
    extensions_.push_back({from.columns(n_plain, 4), domain, to.columns(n_plain, 4), rewrite_sums});
  }
  n_waiting_bytes_ += sizeof(uint32_t) * from.local.n_columns * from.local.n_rows();
  if (n_waiting_bytes_ >= rank_.ops().batch_bytes()) flush();
  return extension;
}

void Extender::flush() {
  extend_by_owners(rank_, std::exchange(extensions_, {}));
  waiting_.clear();
  n_waiting_bytes_ = 0;
}

std::vector<QM31> Extender::finish() {
  flush();
  rank_.add_up(std::span(totals_));
  return std::exchange(totals_, {});
}

}  // namespace gyre::shard
