#pragma once

// Rows that are dealt to the ranks in turn, a page at a time, and how they move between ranks.

#include <optional>
#include <span>

#include "gyre/shard/rank.hpp"

namespace gyre::shard {

// A row's index among all the rows of a table or a vector.
struct GlobalRow {
  size_t index = 0;
};

// A row's index among those that one rank holds.
struct LocalRow {
  size_t index = 0;
};

struct Paging {
  uint32_t log_ranks = 0;  // Zero if every rank has all the rows.
  uint32_t log_page = 0;

  bool is_split() const { return log_ranks != 0; }
  // A cycle is one page for each rank.
  uint32_t log_cycle() const { return log_page + log_ranks; }
  // The paging of a table of that height. One that is shorter than a cycle is not split.
  Paging for_rows(uint32_t log_rows) const { return log_rows >= log_cycle() ? *this : Paging{}; }

  uint32_t rank_of(GlobalRow row) const {
    return static_cast<uint32_t>(row.index >> log_page) & ((1U << log_ranks) - 1);
  }
  // How many of the first `n_rows` a rank holds.
  size_t n_held(uint32_t rank, size_t n_rows) const;
  // Where a rank holds the row. If the row is another's, it gives the next that the rank does hold.
  LocalRow to_local(uint32_t rank, GlobalRow row) const { return {n_held(rank, row.index)}; }
  GlobalRow to_global(uint32_t rank, LocalRow row) const;
};

// Borrowed columns, of which this rank holds the rows `local`.
template <class Word>
struct PagesOf {
  MatrixViewOf<Word> local{};
  Paging paging;

  // To a read-only view.
  template <class ConstWord>
  operator PagesOf<ConstWord>() const {
    return {local, paging};
  }

  uint32_t log_rows() const { return local.log_rows + paging.log_ranks; }
  PagesOf columns(size_t first, size_t count) const {
    return {local.columns(first, count), paging};
  }
};

using Pages = PagesOf<uint32_t>;
using ConstPages = PagesOf<const uint32_t>;

// What one rank gathers or scatters: a block of some columns. It may have no columns.
struct Piece {
  size_t first_column = 0;
  size_t n_columns = 0;
  Block block;
  // If it is set, only the block's even rows or its odd ones move. The block must lie within a
  // page.
  std::optional<uint32_t> parity;
};

// Both take a piece for each rank, and `own` holds this rank's piece. The pages must be split,
// unless there is only one rank.
void gather(Rank& rank, ConstPages from, std::span<const Piece> pieces, MatrixView own,
            const Group::Overlap& overlap = {});
void scatter(Rank& rank, ConstMatrixView own, std::span<const Piece> pieces, Pages to,
             const Group::Overlap& overlap = {});

// Several of those in one exchange.
class Transfers {
 public:
  explicit Transfers(Rank& rank) : rank_(rank) {}

  void add_gather(ConstPages from, std::span<const Piece> pieces, MatrixView own);
  void add_scatter(ConstMatrixView own, std::span<const Piece> pieces, Pages to);
  void exchange(const Group::Overlap& overlap) const { rank_.exchange(sends_, receives_, overlap); }

 private:
  Rank& rank_;
  std::vector<Group::Send> sends_;
  std::vector<Group::Receive> receives_;
};

// The next two are for vectors of any length, with `n_planes` planes.

// Gives every rank all the elements.
void replicate(Rank& rank, Paging paging, ConstPlanesView own, size_t n_planes, PlanesView whole);
// Adds the copies that take this rank's share of `elements`, the first of which is element `first`
// of some vector, to its pages of that vector.
void add_own_share(std::vector<RegionCopy>& copies, const Rank& rank, Paging paging,
                   ConstPlanesView elements, GlobalRow first, size_t n_planes, PlanesView own);

// Copies of the columns in which each row has the next one's values, wrapping around.
std::vector<Matrix> next_rows(Rank& rank, std::span<const ConstPages> tables);

}  // namespace gyre::shard
