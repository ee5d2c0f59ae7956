#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gyre/shard/pages.hpp"

namespace gyre::shard {

struct Storage;

// Borrowed columns of a table, or of a block of its rows.
struct TableView {
  const Storage* storage = nullptr;
  uint32_t first_column = 0;
  uint32_t count = 0;
  Block part;

  uint32_t log_rows() const;
  uint32_t n_columns() const { return count; }
  bool is_recomputed() const;
  TableView columns(size_t first, size_t n_taken) const {
    return {storage, first_column + static_cast<uint32_t>(first), static_cast<uint32_t>(n_taken),
            part};
  }
  TableView column(size_t index) const { return columns(index, 1); }
  // The index-th block of 2^log_block rows.
  TableView block(uint32_t log_block, uint32_t index) const {
    return {storage, first_column, count, part.part({log_rows() - log_block, index})};
  }

  // The blocks in which to work on it: as it lies, unless those are too short or it is whole.
  Cut working_cut(const Rank& rank) const;
};

// Columns of coefficients, whose values make a table.
struct Polynomials {
  TableView coefficients;
  Field field = Field::kM31;
  // If there is one, the true coefficients are its products with the columns' chunks.
  std::vector<BabyBear> chunk_matrix;
};

// What one rank has of a table.
struct Storage : std::enable_shared_from_this<Storage> {
  uint32_t n_columns = 0;
  uint32_t log_rows = 0;
  Cut cut;

  // Either its rows,
  Matrix owned;
  ConstMatrixView local{};
  // or what they are computed from whenever they are read.
  std::optional<Polynomials> recipe;
  std::shared_ptr<const Storage> recipes_storage;

  Paging paging() const { return {cut.log_ranks, log_rows - cut.log_bands - cut.log_ranks}; }
  ConstPages pages() const { return {local, paging()}; }
};

// Columns in stored order that stay with the group for as long as this value lives. Moving it
// leaves its views valid.
class Table {
 public:
  Table() = default;
  // Uninitialised. The first form chooses the pool by the cut.
  Table(Rank& rank, size_t n_columns, uint32_t log_rows, Cut cut);
  Table(MemoryPool& pool, size_t n_columns, uint32_t log_rows, Cut cut);
  // Stands for memory that is another's, and is never written.
  explicit Table(ConstPages borrowed);
  // The values on a canonical domain or a subgroup, which are not kept.
  Table(Polynomials polynomials, uint32_t log_rows, Cut cut);

  // Holds the place of columns that nothing reads.
  static Table without_rows(size_t n_columns) {
    return Table(ConstPages{{nullptr, 0, static_cast<uint32_t>(n_columns), 0}});
  }

  Table(Table&&) = default;
  Table& operator=(Table&&) = default;
  ~Table() = default;

  // Another owner of the same rows, for a dry run that goes on from true tables.
  Table share() const {
    Table table;
    table.storage_ = storage_;
    return table;
  }

  TableView view() const { return {storage_.get(), 0, storage_ ? storage_->n_columns : 0}; }

  const Cut& cut() const { return storage_->cut; }

  // These are for a table that owns its rows.
  Pages pages() { return {storage_->owned.view(), storage_->paging()}; }
  MatrixView own_block(uint32_t turn) {
    return pages().local.block(storage_->log_rows - cut().log_blocks(), turn);
  }

 private:
  std::shared_ptr<Storage> storage_;
};

// Tables side by side, as one list of columns.
class TableList {
 public:
  void push_back(Table table);
  TableList share() const;

  const std::vector<TableView>& columns() const { return columns_; }
  std::vector<TableView> views() const;

 private:
  std::vector<Table> tables_;
  std::vector<TableView> columns_;
};

}  // namespace gyre::shard
