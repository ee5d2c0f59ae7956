#include "gyre/shard/table.hpp"

namespace gyre::shard {
namespace {

std::shared_ptr<Storage> make_storage(size_t n_columns, uint32_t log_rows, Cut cut) {
  auto storage = std::make_shared<Storage>();
  storage->n_columns = static_cast<uint32_t>(n_columns);
  storage->log_rows = log_rows;
  storage->cut = cut;
  return storage;
}

}  // namespace

uint32_t TableView::log_rows() const { return storage->log_rows - part.log_count; }

std::optional<Polynomials> TableView::polynomials() const {
  const std::optional<Polynomials>& all = storage->polynomials;
  return all ? std::optional(all->columns(first_column, count)) : std::nullopt;
}

bool TableView::is_recomputed() const { return storage->polynomials.has_value(); }

Cut TableView::working_cut(const Rank& rank) const {
  const Cut& cut = storage->cut;
  const bool is_usable = !cut.is_whole() && part.log_count <= cut.log_bands &&
                         storage->log_rows >= cut.log_blocks() + rank.strategy().log_least_block;
  return is_usable ? cut.with_bands(cut.log_bands - part.log_count) : rank.cut_for(log_rows());
}

Table::Table(Rank& rank, size_t n_columns, uint32_t log_rows, Cut cut)
    : Table(cut.is_whole() ? rank.ops().pool() : rank.tall_pool(), n_columns, log_rows, cut) {}

Table::Table(MemoryPool& pool, size_t n_columns, uint32_t log_rows, Cut cut)
    : storage_(make_storage(n_columns, log_rows, cut)) {
  storage_->owned = Matrix(pool, n_columns, log_rows - cut.log_ranks);
  storage_->local = storage_->owned.view();
}

Table::Table(ConstPages borrowed)
    : storage_(make_storage(borrowed.local.n_columns, borrowed.log_rows(), {})) {
  const Paging paging = borrowed.paging;
  if (paging.is_split())
    storage_->cut = {borrowed.log_rows() - paging.log_cycle(), paging.log_ranks};
  storage_->local = borrowed.local;
}

Table::Table(Polynomials polynomials, uint32_t log_rows, Cut cut)
    : storage_(make_storage(polynomials.coefficients.n_columns(), log_rows, cut)) {
  storage_->coefficients = polynomials.coefficients.as_table().storage->shared_from_this();
  storage_->polynomials = std::move(polynomials);
}

// Delegating makes the destructor run if a later table fails.
Remade::Remade(Rank& rank, std::span<const TableView> tables) : Remade() {
  for (const TableView& table : tables) {
    const Storage* source = source_of(table);
    if (source == nullptr || source->local.data != nullptr) continue;
    remade_.push_back(table);
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a remade table is never empty.
    source->owned = std::move(source->remake(rank).view().as_table().storage->owned);
    source->local = source->owned.view();
  }
}

Remade::~Remade() { std::ranges::for_each(remade_, give_up); }

const Storage* Remade::source_of(TableView table) {
  const Storage* source = table.is_recomputed() ? table.storage->coefficients.get() : table.storage;
  return source->remake ? source : nullptr;
}

void Remade::give_up(TableView table) {
  if (const Storage* source = source_of(table)) {
    source->owned = {};
    source->local.data = nullptr;
  }
}

void TableList::push_back(Table table) {
  const TableView view = table.view();
  tables_.push_back(std::move(table));
  for (uint32_t i = 0; i < view.n_columns(); ++i) columns_.push_back(view.column(i));
}

TableList TableList::share() const {
  TableList list;
  for (const Table& table : tables_) list.push_back(table.share());
  return list;
}

void TableList::release(size_t table) {
  const TableView old = tables_[table].view();
  Table empty = Table::without_rows(old.n_columns());
  for (TableView& column : columns_) {
    if (column.storage == old.storage) column.storage = empty.view().storage;
  }
  tables_[table] = std::move(empty);
}

std::vector<TableView> TableList::views() const {
  return map_vector(tables_, [](const Table& table) { return table.view(); });
}

}  // namespace gyre::shard
