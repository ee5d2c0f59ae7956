#include "gyre/shard/fri/imports.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/shard/blocks.hpp"
#include "gyre/shard/owners.hpp"
#include "gyre/shard/pipeline.hpp"
#include "gyre/shard/trace_rows.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::shard {
namespace {

// A caller's trace in either of its forms.
class Source {
 public:
  Source(Rank& rank, std::span<const TraceView> ranges)
      : rank_(rank),
        ranges_(ranges),
        log_rows_(log_rows_of(ranges, Field::kM31)),
        borrowed_(ranges.size() == 1 ? rank.ops().borrow(ranges[0], Field::kM31) : std::nullopt) {}
  Source(Rank& rank, std::span<const uint32_t* const> loose, uint32_t log_rows)
      : rank_(rank), loose_(loose), log_rows_(log_rows) {}

  uint32_t log_rows() const { return log_rows_; }
  size_t n_columns() const { return n_columns_of(ranges_) + loose_.size(); }
  bool is_borrowed() const { return borrowed_.has_value(); }

  Table values() const {
    if (const std::optional<ConstMatrixView>& rows = borrowed_) return Table(ConstPages{*rows});
    if (loose_.empty()) return upload(rank_, ranges_);
    Table table(rank_, loose_.size(), log_rows_, rank_.cut_for(log_rows_));
    const MatrixView rows = table.pages().local;
    const size_t first_row = table.cut().log_ranks == 0 ? 0 : rank_.index() * rows.n_rows();
    std::vector own(loose_.begin(), loose_.end());
    for (const uint32_t*& column : own) column += first_row;
    import_loose(own, rows, [&](uint32_t, uint32_t) { rank_.check_stop(); });
    return table;
  }

  // Interpolates as many columns as `out` has, and evaluates them there if it is to hold values.
  // Unless they are borrowed they are first imported to `landing`, which may be `out`.
  void transform(size_t first_column, MatrixView landing, bool evaluates, MatrixView out) const {
    constexpr size_t kLeastWords = size_t{1} << 22;  // Fewer would not fill a GPU.
    const ConstMatrixView values =
        borrowed_ ? borrowed_->columns(first_column, out.n_columns) : ConstMatrixView(landing);
    uint32_t done = 0;
    const auto ready = [&](uint32_t first, uint32_t count) {
      const uint32_t n_waiting = first + count - done;
      if (first + count < out.n_columns && size_t{n_waiting} << log_rows_ < kLeastWords) return;
      shard::transform(rank_, {.in = values.columns(done, n_waiting),
                               .from = Domain::canonical(log_rows_),
                               .evaluates = evaluates,
                               .out = out.columns(done, n_waiting)});
      done += n_waiting;
    };
    if (borrowed_) return ready(0, out.n_columns);
    if (loose_.empty()) return import_columns(rank_, ranges_, first_column, landing, {}, ready);
    import_loose(loose_.subspan(first_column, landing.n_columns), landing, ready);
  }

 private:
  void import_loose(std::span<const uint32_t* const> columns, MatrixView out,
                    const Ops::ColumnsReady& ready) const {
    if (!rank_.ops().import_loose(columns, out, ready)) fail_input("a value is above the modulus");
  }

  Rank& rank_;
  // One of these is empty.
  std::span<const TraceView> ranges_;
  std::span<const uint32_t* const> loose_;
  uint32_t log_rows_;
  std::optional<ConstMatrixView> borrowed_;
};

struct TransformedColumns {
  Matrix landing;
  Matrix out;
};

// Each column's owner transforms it, and deals out the result's rows. If there is a table for
// `values`, the imported columns are dealt out to it too. `on_arrival` learns how many of the first
// columns are complete.
void transform_by_owners(Rank& rank, const Source& source, bool evaluates, Pages result,
                         Table* values, const std::function<void(size_t count)>& on_arrival = {}) {
  const uint32_t log_out = result.log_rows();
  const size_t share = divide_up(source.n_columns(), rank.n_ranks());
  const size_t most = std::min(columns_in_batch(rank, log_out + 1), divide_up(share, 4));
  const Owners owners(rank, source.n_columns(), log_out, most);
  const auto transform_own = [&](size_t leg) {
    const Piece own = owners.pieces_in(leg)[rank.index()];
    const bool lands_apart = evaluates && !source.is_borrowed();
    TransformedColumns made{
        Matrix(rank.ops().pool(), lands_apart ? own.n_columns : 0, source.log_rows()),
        Matrix(rank.ops().pool(), own.n_columns, log_out)};
    if (own.n_columns != 0) {
      source.transform(own.first_column, (lands_apart ? made.landing : made.out).view(), evaluates,
                       made.out.view());
    }
    return made;
  };
  const auto deal = [&](size_t leg, const TransformedColumns& made, const Group::Overlap& overlap) {
    scatter(rank, made.out.view(), owners.pieces_in(leg), result, overlap);
    if (values != nullptr)
      scatter(rank, made.landing.view(), owners.pieces_in(leg), values->pages());
    rank.ops().spill_pool().page_out();
  };
  run_pipeline(rank, owners.n_legs(), rank.n_ranks() > 1, transform_own, deal, [&](size_t leg) {
    if (on_arrival) on_arrival(owners.end_of(leg));
  });
}

ExtendedTrace extend_whole(Rank& rank, const Source& source, uint32_t log_out) {
  ExtendedTrace result{.extension = Table(rank, source.n_columns(), log_out, {})};
  result.values = source.is_borrowed() ? source.values()
                                       : Table(rank, source.n_columns(), source.log_rows(), {});
  source.transform(0, result.values.pages().local, true, result.extension.pages().local);
  return result;
}

ExtendedTrace extend_source(Rank& rank, const Source& source, uint32_t log_blowup,
                            bool keeps_values, LeafPrefix* prefix = nullptr) {
  const uint32_t log_rows = source.log_rows();
  const uint32_t log_out = log_rows + log_blowup;
  const Cut cut = rank.cut_for(log_rows);
  if (cut.is_whole()) return extend_whole(rank, source, log_out);

  ExtendedTrace result;
  const bool column_fits = sizeof(uint32_t) << log_out <= rank.strategy().scratch_bytes;
  if (cut.log_ranks != 0 && (source.n_columns() < rank.n_ranks() || !column_fits)) {
    result.values = source.values();
    result.extension = extend(rank, result.values.view(), Domain::canonical(log_rows), log_out);
  } else if (rank.recomputes(cut)) {
    Coefficients coefficients(Table(rank, source.n_columns(), log_rows, cut_of_coefficients(cut)));
    if (cut.log_ranks == 0) {
      source.transform(0, coefficients.pages().local, false, coefficients.pages().local);
    } else {
      transform_by_owners(rank, source, false, coefficients.pages(), nullptr);
    }
    result = {
        source.is_borrowed() ? source.values() : evaluate(rank, coefficients.view(), log_rows),
        evaluate(rank, coefficients.view(), log_out)};
  } else {
    const bool copies_values = keeps_values && !source.is_borrowed();
    result.extension = Table(rank, source.n_columns(), log_out, cut.with_bands(log_blowup));
    if (copies_values) result.values = Table(rank, source.n_columns(), log_rows, cut);
    if (source.is_borrowed()) result.values = source.values();
    transform_by_owners(rank, source, true, result.extension.pages(),
                        copies_values ? &result.values : nullptr, [&](size_t n_arrived) {
                          if (prefix == nullptr || rank.strategy().is_lean()) return;
                          prefix->absorb(rank, std::array{result.extension.view()}, n_arrived);
                        });
  }
  return result;
}

}  // namespace

Table upload(Rank& rank, std::span<const TraceView> ranges) {
  const uint32_t log_rows = log_rows_of(ranges, Field::kM31);
  const Cut cut = rank.cut_for(log_rows);
  Table table(rank, n_columns_of(ranges), log_rows, cut);
  if (cut.log_ranks == 0) {
    import_columns(rank, ranges, 0, table.pages().local, {});
  } else {
    import_block(rank, ranges, {cut.log_ranks, rank.index()}, table.pages().local);
  }
  return table;
}

Table borrow_or_upload(Rank& rank, std::span<const TraceView> ranges) {
  return Source(rank, ranges).values();
}

ExtendedTrace import_and_extend(Rank& rank, std::span<const TraceView> ranges, uint32_t log_blowup,
                                bool keeps_values, LeafPrefix* prefix) {
  return extend_source(rank, {rank, ranges}, log_blowup, keeps_values, prefix);
}

ExtendedTrace extend_loose(Rank& rank, std::span<const uint32_t* const> columns, uint32_t log_rows,
                           uint32_t log_blowup, bool keeps_values) {
  return extend_source(rank, {rank, columns, log_rows}, log_blowup, keeps_values);
}

}  // namespace gyre::shard
