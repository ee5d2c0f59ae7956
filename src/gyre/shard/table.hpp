#pragma once

#include <span>
#include <vector>

#include "gyre/shard/rank.hpp"

namespace gyre::shard {

// Borrowed columns of a table, of which this rank holds the rows `local`.
struct TableView {
  ConstMatrixView local{};

  uint32_t log_rows() const { return local.log_rows; }
  uint32_t n_columns() const { return local.n_columns; }
  TableView column(size_t index) const { return {local.columns(index, 1)}; }
  // The index-th block of 2^log_block rows.
  TableView block(uint32_t log_block, size_t index) const {
    return {local.block(log_block, index)};
  }
};

inline std::vector<const uint32_t*> local_columns(std::span<const TableView> columns) {
  std::vector<const uint32_t*> pointers;
  pointers.reserve(columns.size());
  for (const TableView& column : columns) pointers.push_back(column.local.data);
  return pointers;
}

// Columns in stored order that stay on the group's devices for as long as this value lives.
class Table {
 public:
  Table() = default;
  // Uninitialised.
  Table(Rank& rank, size_t n_columns, uint32_t log_rows)
      : owned_(rank.ops().pool(), n_columns, log_rows), view_{owned_.view()} {}
  // Stands for a caller's memory, and is never written.
  explicit Table(ConstMatrixView borrowed) : view_{borrowed} {}

  TableView view() const { return view_; }
  MatrixView local_rows() { return owned_.view(); }

 private:
  Matrix owned_;
  TableView view_;
};

// Tables side by side, as one list of columns.
class TableList {
 public:
  void push_back(Table table) {
    const TableView view = table.view();
    tables_.push_back(std::move(table));
    for (uint32_t i = 0; i < view.n_columns(); ++i) columns_.push_back(view.column(i));
  }

  const std::vector<TableView>& columns() const { return columns_; }

  std::vector<TableView> views() const {
    std::vector<TableView> views;
    views.reserve(tables_.size());
    for (const Table& table : tables_) views.push_back(table.view());
    return views;
  }

 private:
  std::vector<Table> tables_;
  std::vector<TableView> columns_;
};

}  // namespace gyre::shard
