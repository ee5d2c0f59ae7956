#pragma once

// Columns that the ranks hold together. A Table holds values on a domain, and Coefficients hold the
// coefficients of polynomials. Neither converts to the other unless the code says so.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "gyre/math/row_order.hpp"
#include "gyre/shard/pages.hpp"

namespace gyre::shard {

struct Polynomials;
struct Storage;
class Coefficients;

// Borrowed columns of a table, or of a block of its rows.
struct TableView {
  const Storage* storage = nullptr;
  uint32_t first_column = 0;
  uint32_t count = 0;
  Block part;

  uint32_t log_rows() const;
  uint32_t n_columns() const { return count; }
  // What the columns are computed from, if their table does not keep its rows.
  std::optional<Polynomials> polynomials() const;
  bool is_recomputed() const;
  GlobalRow to_global(StoredRow row) const {
    return {(size_t{part.index} << log_rows()) + row.index};
  }
  TableView columns(size_t first, size_t n_taken) const {
    return {storage, first_column + static_cast<uint32_t>(first), static_cast<uint32_t>(n_taken),
            part};
  }
  TableView column(size_t index) const { return columns(index, 1); }
  // The index-th block of 2^log_block rows.
  TableView block(uint32_t log_block, uint32_t index) const {
    return {storage, first_column, count, part.part({log_rows() - log_block, index})};
  }

  // The cut by which to work on it. That is its table's, unless the table is whole or its blocks
  // have become too short: then the rank chooses one afresh.
  Cut working_cut(const Rank& rank) const;
};

// Borrowed columns of coefficients. A row has one coefficient of each polynomial.
class CoefficientsView {
 public:
  explicit CoefficientsView(TableView words) : words_(words) {}

  uint32_t log_rows() const { return words_.log_rows(); }
  uint32_t n_columns() const { return words_.n_columns(); }
  CoefficientsView columns(size_t first, size_t count) const {
    return CoefficientsView(words_.columns(first, count));
  }
  CoefficientsView block(uint32_t log_block, uint32_t index) const {
    return CoefficientsView(words_.block(log_block, index));
  }

  // The bare words, for code that moves or hashes them and knows that they are not values.
  TableView as_table() const { return words_; }

 private:
  TableView words_;
};

// All that it takes to evaluate some columns.
struct Polynomials {
  CoefficientsView coefficients;
  Field field = Field::kM31;
  // Unless it is empty, the true coefficients are this matrix's products with the columns' chunks.
  std::vector<BabyBear> chunk_matrix;

  Polynomials columns(size_t first, size_t count) const {
    return {coefficients.columns(first, count), field, chunk_matrix};
  }
};

// What one rank has of a table.
struct Storage : std::enable_shared_from_this<Storage> {
  uint32_t n_columns = 0;
  uint32_t log_rows = 0;
  Cut cut;

  // Either its rows,
  mutable Matrix owned;
  mutable ConstMatrixView local{};
  // or what they are computed from whenever they are read.
  std::optional<Polynomials> polynomials;
  std::shared_ptr<const Storage> coefficients;  // Keeps the polynomials' memory alive.

  // Coefficients that have this give up their rows after their commitment: see Remade.
  std::function<Coefficients(Rank&)> remake;

  Paging paging() const { return {cut.log_ranks, log_rows - cut.log_bands - cut.log_ranks}; }
  ConstPages pages() const { return {local, paging()}; }
};

// Columns of values, in stored order. They stay on the ranks' devices for as long as the table
// lives. Moving a table leaves its views valid.
class Table {
 public:
  Table() = default;
  // Uninitialised. The first form chooses the pool by the cut.
  Table(Rank& rank, size_t n_columns, uint32_t log_rows, Cut cut);
  Table(MemoryPool& pool, size_t n_columns, uint32_t log_rows, Cut cut);
  // Stands for memory that is another's, and is never written.
  explicit Table(ConstPages borrowed);
  // The polynomials' values on a canonical domain or a subgroup, computed whenever they are read.
  Table(Polynomials polynomials, uint32_t log_rows, Cut cut);

  // Holds the place of columns that nothing reads.
  static Table without_rows(size_t n_columns) {
    return Table(ConstPages{{nullptr, 0, static_cast<uint32_t>(n_columns), 0}});
  }

  Table(Table&&) = default;
  Table& operator=(Table&&) = default;
  ~Table() = default;

  // Another owner of the same rows.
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
  friend class Coefficients;

  std::shared_ptr<Storage> storage_;
};

// Owns columns of coefficients. A table that is recomputed from them keeps them alive.
class Coefficients {
 public:
  Coefficients() = default;
  explicit Coefficients(Table words) : words_(std::move(words)) {}

  CoefficientsView view() const { return CoefficientsView(words_.view()); }
  Pages pages() { return words_.pages(); }
  Table into_table() && { return std::move(words_); }

  // `remake` gives the same coefficients, which lie in the same way.
  void allow_remaking(std::function<Coefficients(Rank&)> remake) {
    words_.storage_->remake = std::move(remake);
  }

 private:
  Table words_;
};

// While it lives, those of the tables that gave up their coefficients have them. Every read makes
// one, so work that reads a table in several turns should hold one around them all.
class Remade : public Immovable {
 public:
  Remade(Rank& rank, std::span<const TableView> tables);
  ~Remade();

  // The coefficients that the table, or the one that it is recomputed from, can give up. Null if
  // there are none.
  static const Storage* source_of(TableView table);
  static void give_up(TableView table);

 private:
  Remade() = default;

  std::vector<TableView> remade_;
};

// Tables side by side, as one list of columns.
class TableList {
 public:
  void push_back(Table table);
  TableList share() const;
  // Its columns keep their places, without rows.
  void release(size_t table);

  const std::vector<TableView>& columns() const { return columns_; }
  std::vector<TableView> views() const;

 private:
  std::vector<Table> tables_;
  std::vector<TableView> columns_;
};

}  // namespace gyre::shard
