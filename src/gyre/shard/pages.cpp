#include "gyre/shard/pages.hpp"

#include <algorithm>

namespace gyre::shard {
namespace {

// Some of a range's rows that one rank holds: `count` runs, a page apart there and a cycle apart in
// the range.
struct Runs {
  size_t in_range = 0;  // From the range's first row.
  LocalRow in_pages;
  size_t length = 0;
  size_t count = 0;
};

// A part of a page at either end, and the whole pages between.
std::vector<Runs> runs_held(Paging paging, uint32_t rank, GlobalRow first, size_t n_rows) {
  if (!paging.is_split()) return {{0, paging.to_local(rank, first), n_rows, 1}};
  const size_t page = size_t{1} << paging.log_page;
  const size_t end = paging.n_held(rank, first.index + n_rows);
  std::vector<Runs> runs;
  for (LocalRow row = paging.to_local(rank, first); row.index < end;) {
    const size_t length = std::min(page - row.index % page, end - row.index);
    const size_t count = length == page ? (end - row.index) / page : 1;
    runs.push_back({paging.to_global(rank, row).index - first.index, row, length, count});
    row.index += length * count;
  }
  return runs;
}

template <class Word>
struct Columns {
  Word* data;
  size_t stride;
  size_t count;
};

template <class Word>
RegionOf<Word> region_of(Columns<Word> columns, size_t first, uint32_t log_step, const Runs& runs,
                         std::optional<uint32_t> parity) {
  Word* data = columns.data + first;
  if (parity) return {data + *parity, 1, {runs.length / 2, columns.count}, {2, columns.stride}};
  return {data, runs.length, {runs.count, columns.count}, {size_t{1} << log_step, columns.stride}};
}

template <class Word>
RegionOf<Word> in_pages(Columns<Word> columns, Paging paging, const Runs& runs,
                        std::optional<uint32_t> parity = {}) {
  return region_of(columns, runs.in_pages.index, paging.log_page, runs, parity);
}

template <class Word>
RegionOf<Word> in_range(Columns<Word> columns, Paging paging, const Runs& runs,
                        std::optional<uint32_t> parity = {}) {
  return region_of(columns, runs.in_range, paging.log_cycle(), runs, parity);
}

// For each peer, the rows of its piece in this rank's pages, and those of this rank's piece in the
// peer's pages.
template <class OfPages, class OfPiece, class Word, class OwnWord>
std::pair<std::vector<OfPages>, std::vector<OfPiece>> overlaps(const Rank& rank,
                                                               PagesOf<Word> table,
                                                               std::span<const Piece> pieces,
                                                               MatrixViewOf<OwnWord> own) {
  const auto runs_of = [&](uint32_t holder, const Piece& piece) {
    const size_t n_rows = size_t{1} << (table.log_rows() - piece.block.log_count);
    if (piece.n_columns == 0) return std::vector<Runs>();
    return runs_held(table.paging, holder, GlobalRow{piece.block.index * n_rows}, n_rows);
  };
  const Piece& own_piece = pieces[rank.index()];
  std::pair<std::vector<OfPages>, std::vector<OfPiece>> found;
  for (uint32_t peer = 0; peer < rank.n_ranks(); ++peer) {
    const Piece& piece = pieces[peer];
    const Columns<Word> held{table.local.column(piece.first_column), table.local.stride,
                             piece.n_columns};
    for (const Runs& runs : runs_of(rank.index(), piece)) {
      found.first.push_back({peer, in_pages(held, table.paging, runs, piece.parity)});
    }
    for (const Runs& runs : runs_of(peer, own_piece)) {
      const Columns<OwnWord> columns{own.data, own.stride, own_piece.n_columns};
      found.second.push_back({peer, in_range(columns, table.paging, runs, own_piece.parity)});
    }
  }
  return found;
}

}  // namespace

size_t Paging::n_held(uint32_t rank, size_t n_rows) const {
  if (!is_split()) return n_rows;
  const size_t page = size_t{1} << log_page;
  const size_t rest = n_rows & ((size_t{1} << log_cycle()) - 1);
  return (n_rows >> log_cycle() << log_page) + std::clamp(rest, rank * page, (rank + 1) * page) -
         rank * page;
}

GlobalRow Paging::to_global(uint32_t rank, LocalRow row) const {
  if (!is_split()) return {row.index};
  const size_t page = size_t{1} << log_page;
  return {(row.index / page << log_cycle()) + rank * page + row.index % page};
}

void Transfers::add_gather(ConstPages from, std::span<const Piece> pieces, MatrixView own) {
  const auto [sends, receives] = overlaps<Group::Send, Group::Receive>(rank_, from, pieces, own);
  sends_.insert(sends_.end(), sends.begin(), sends.end());
  receives_.insert(receives_.end(), receives.begin(), receives.end());
}

void Transfers::add_scatter(ConstMatrixView own, std::span<const Piece> pieces, Pages to) {
  const auto [receives, sends] = overlaps<Group::Receive, Group::Send>(rank_, to, pieces, own);
  sends_.insert(sends_.end(), sends.begin(), sends.end());
  receives_.insert(receives_.end(), receives.begin(), receives.end());
}

void gather(Rank& rank, ConstPages from, std::span<const Piece> pieces, MatrixView own,
            const Group::Overlap& overlap) {
  Transfers transfers(rank);
  transfers.add_gather(from, pieces, own);
  transfers.exchange(overlap);
}

void scatter(Rank& rank, ConstMatrixView own, std::span<const Piece> pieces, Pages to,
             const Group::Overlap& overlap) {
  Transfers transfers(rank);
  transfers.add_scatter(own, pieces, to);
  transfers.exchange(overlap);
}

void replicate(Rank& rank, Paging paging, ConstPlanesView own, size_t n_planes, PlanesView whole) {
  const Columns<const uint32_t> from{own.data, own.stride, n_planes};
  const Columns<uint32_t> to{whole.data, whole.stride, n_planes};
  std::vector<Group::Send> sends;
  std::vector<Group::Receive> receives;
  for (uint32_t peer = 0; peer < rank.n_ranks(); ++peer) {
    for (const Runs& runs : runs_held(paging, rank.index(), GlobalRow{0}, whole.size)) {
      sends.push_back({peer, in_pages(from, paging, runs)});
    }
    for (const Runs& runs : runs_held(paging, peer, GlobalRow{0}, whole.size)) {
      receives.push_back({peer, in_range(to, paging, runs)});
    }
  }
  rank.exchange(sends, receives);
}

void add_own_share(std::vector<RegionCopy>& copies, const Rank& rank, Paging paging,
                   ConstPlanesView elements, GlobalRow first, size_t n_planes, PlanesView own) {
  const Columns<const uint32_t> from{elements.data, elements.stride, n_planes};
  const Columns<uint32_t> to{own.data, own.stride, n_planes};
  for (const Runs& runs : runs_held(paging, rank.index(), first, elements.size)) {
    copies.push_back({in_range(from, paging, runs), in_pages(to, paging, runs)});
  }
}

// The last row of each page takes the first of a page of the next rank. For the last rank that is
// in the next cycle.
std::vector<Matrix> next_rows(Rank& rank, std::span<const ConstPages> tables) {
  if (tables.empty()) return {};
  std::vector<Matrix> results;
  std::vector<RegionCopy> copies;
  std::vector<Group::Send> sends;
  std::vector<Group::Receive> receives;
  for (const auto& [from, paging] : tables) {
    const MatrixView to = results
                              .emplace_back(rank.pool_for(from.n_columns * from.n_rows()),
                                            from.n_columns, from.log_rows)
                              .view();
    RegionCopy& shift = copies.emplace_back(RegionCopy{ConstRegion::of(from), Region::of(to)});
    ++shift.from.data;
    shift.from.length = --shift.to.length;

    const uint32_t last = (1U << paging.log_ranks) - 1;
    const uint32_t own = rank.index() & last;
    const size_t page = size_t{1} << (paging.is_split() ? paging.log_page : from.log_rows);
    const size_t n_pages = from.n_rows() / page;
    const auto send = [&](size_t first, size_t count) {
      if (count == 0) return;
      sends.push_back(
          {rank.index() - own + ((own - 1) & last),
           {from.data + first * page, 1, {count, from.n_columns}, {page, from.stride}}});
    };
    const auto receive = [&](size_t first, size_t count) {
      if (count == 0) return;
      receives.push_back(
          {rank.index() - own + ((own + 1) & last),
           {to.data + (first + 1) * page - 1, 1, {count, to.n_columns}, {page, to.stride}}});
    };
    const size_t n_sent_last = own == 0 ? 1 : 0;
    const size_t n_received_last = own == last ? 1 : 0;
    send(n_sent_last, n_pages - n_sent_last);
    send(0, n_sent_last);
    receive(0, n_pages - n_received_last);
    receive(n_pages - 1, n_received_last);
  }
  rank.ops().copy(copies);
  rank.exchange(sends, receives);
  return results;
}

}  // namespace gyre::shard
