#include "gyre/shard/fri/extender.hpp"

#include <algorithm>

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::shard {

Table Extender::extend(Table values) {
  const uint32_t log_rows = log_extension(values.view());
  if (!suits_owners(rank_, values.view(), log_rows)) {
    return note_done(shard::extend(rank_, std::move(values), log_rows));
  }
  Table extension = postpone(values.view());
  hold(std::move(values));
  return extension;
}

Table Extender::extend_kept(const Table& values) {
  const TableView view = values.view();
  if (suits_owners(rank_, view, log_extension(view))) {
    return postpone(held_.emplace_back(values.share()).view());
  }
  return note_done(
      shard::extend(rank_, view, Domain::canonical(view.log_rows()), log_extension(view)));
}

// An owner has its columns whole, so it can sum them with no exchange of its own.
Table Extender::extend_sums(Table values) {
  const TableView view = values.view();
  if (!suits_owners(rank_, view.columns(view.n_columns() - 4, 4), log_extension(view))) {
    totals_.push_back(own_running_sum(rank_, values));
    return extend(std::move(values));
  }
  const auto sum = [this, index = totals_.size()](size_t first, MatrixView columns) {
    const QM31 own = rank_.ops().running_sum(columns);
    for (size_t k = 0; k < columns.n_columns; ++k) totals_[index][first + k] = own[k];
  };
  totals_.emplace_back();
  Table extension = postpone(view, sum);
  hold(std::move(values));
  return extension;
}

std::vector<QM31> Extender::finish() {
  flush(true);
  rank_.add_up(std::span(totals_));
  return std::exchange(totals_, {});
}

Table Extender::note_done(Table extension) {
  results_.push_back({extension.view(), extension.view().n_columns()});
  return extension;
}

Table Extender::postpone(TableView values, const decltype(Extension::rewrite)& rewrite_sums) {
  const Domain domain = Domain::canonical(values.log_rows());
  Table extension = table_for_extension(rank_, values, log_extension(values));
  size_t* n_arrived = &results_.emplace_back(Result{extension.view()}).n_arrived;
  const auto add = [&](size_t first, size_t count, const decltype(Extension::rewrite)& rewrite) {
    waiting_.push_back({pages_of(values.columns(first, count)), domain,
                        extension.pages().columns(first, count), rewrite, n_arrived});
  };
  const size_t n_plain = values.n_columns() - (rewrite_sums ? 4 : 0);
  add(0, n_plain, {});
  if (rewrite_sums) add(n_plain, 4, rewrite_sums);
  return extension;
}

void Extender::hold(Table values) {
  const ConstMatrixView own = pages_of(held_.emplace_back(std::move(values)).view()).local;
  n_extra_bytes_ += sizeof(uint32_t) * own.n_columns * own.n_rows();
  if (n_extra_bytes_ >= rank_.ops().batch_bytes()) flush(order_ == Order::kShortestFirst);
}

void Extender::flush(bool hashes) {
  std::ranges::stable_sort(waiting_, {}, [](const Extension& job) { return job.domain.log_size; });
  extend_by_owners(rank_, std::exchange(waiting_, {}), [&] {
    if (hashes && prefix_ != nullptr) hash_arrived();
  });
  held_.clear();
  n_extra_bytes_ = 0;
}

void Extender::hash_arrived() {
  std::vector results(results_.begin(), results_.end());
  std::ranges::stable_sort(results, {}, [](const Result& own) { return own.extension.log_rows(); });
  size_t n_arrived = 0;
  for (const Result& result : results) {
    n_arrived += result.n_arrived;
    if (result.n_arrived < result.extension.n_columns()) break;
  }
  prefix_->absorb(rank_, map_vector(results, &Result::extension), n_arrived);
}

}  // namespace gyre::shard
