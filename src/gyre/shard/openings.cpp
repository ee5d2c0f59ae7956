#include "gyre/shard/openings.hpp"

#include <algorithm>
#include <array>

#include "gyre/shard/blocks.hpp"

namespace gyre::shard {

void Openings::HeldRows::add(size_t place, uint32_t holder, size_t n_words) {
  if (answers.empty() || answers.back().holder != holder ||
      answers.back().place + answers.back().n_words != place) {
    answers.push_back({place, 0, holder});
  }
  answers.back().n_words += n_words;
}

size_t Openings::reserve(Ticket& ticket, size_t n_words) {
  ticket.count += n_words;
  return std::exchange(n_words_, n_words_ + n_words);
}

void Openings::write(size_t place, std::span<const uint32_t> words) {
  std::ranges::copy(words, words_.data() + place);
}

uint32_t Openings::holder_of(Paging paging, GlobalRow row) {
  return paging.is_split() ? paging.rank_of(row) : kEveryRank;
}

void Openings::request(Ticket& ticket, ConstPages table, GlobalRow row, RowWalk walk) {
  const auto& [local, paging] = table;
  const uint32_t holder = holder_of(paging, row);
  const size_t n_words = size_t{local.n_columns} * walk.n_rows();
  held_.add(reserve(ticket, n_words), holder, n_words);
  if (!is_own(holder)) return;
  held_.own_runs.push_back(
      {local.data + paging.to_local(holder, row).index, local.stride, local.n_columns, walk});
}

void Openings::request(Ticket& ticket, TableView table, StoredRow row, RowWalk walk) {
  const Storage& storage = *table.storage;
  const GlobalRow global = table.to_global(row);
  if (!storage.polynomials) {
    return request(ticket, storage.pages().columns(table.first_column, table.count), global, walk);
  }
  auto entry =
      std::ranges::find(recomputed_, &storage, [](const auto& known) { return known.first; });
  if (entry == recomputed_.end()) entry = recomputed_.insert(entry, {&storage, {}});
  const size_t n_words = size_t{table.count} * walk.n_rows();
  const Answer answer{reserve(ticket, n_words), n_words, holder_of(storage.paging(), global)};
  entry->second.push_back({answer, table.first_column, table.count, global, walk});
}

void Openings::gather_held(Rank& rank, const HeldRows& rows) {
  words_.resize(n_words_);
  rank.ops().lend_gathered(rows.own_runs, [&](std::span<const uint32_t> words) {
    for (const Answer& answer : rows.answers) {
      if (!is_own(answer.holder)) continue;
      write(answer.place, words.first(answer.n_words));
      words = words.subspan(answer.n_words);
    }
  });
}

// A turn in which nothing is asked for is computed too, so that the memory taken does not depend on
// the queries.
void Openings::recompute(Rank& rank, const Storage& table, std::span<const RecomputedRow> rows) {
  const uint32_t log_block = table.log_rows - table.cut.log_blocks();
  const Remade remade(rank, std::array{TableView{&table}});
  for (uint32_t turn = 0; turn < table.cut.n_turns(); ++turn) {
    BlockReader reader(rank, table.cut, turn);
    const ConstMatrixView block = reader.read({&table, 0, table.n_columns});
    HeldRows held;
    for (const auto& [answer, first_column, n_columns, row, walk] : rows) {
      if (row.index >> log_block != reader.block().index) continue;
      held.add(answer.place, answer.holder, answer.n_words);
      held.own_runs.push_back(
          {block.column(first_column) + row.index % block.n_rows(), block.stride, n_columns, walk});
    }
    gather_held(rank, held);
  }
}

void Openings::share(Rank& rank) {
  const auto for_each_answer = [&](auto visit) {
    for (const Answer& answer : held_.answers) {
      if (answer.holder != kEveryRank) visit(answer);
    }
    for (const auto& [table, rows] : recomputed_) {
      for (const RecomputedRow& row : rows) {
        if (row.answer.holder != kEveryRank) visit(row.answer);
      }
    }
  };
  std::vector<size_t> sizes(rank.n_ranks());
  for_each_answer([&](const Answer& answer) { sizes[answer.holder] += answer.n_words; });
  const size_t size = std::ranges::max(sizes);
  if (size == 0) return;

  std::vector<uint32_t> own(size);
  uint32_t* end = own.data();
  for_each_answer([&](const Answer& answer) {
    if (answer.holder == rank.index())
      end = std::copy_n(&words_[answer.place], answer.n_words, end);
  });
  const std::vector<uint32_t> all = rank.all_gather(own);
  std::ranges::fill(sizes, 0);
  for_each_answer([&](const Answer& answer) {
    write(answer.place, {&all[answer.holder * size + sizes[answer.holder]], answer.n_words});
    sizes[answer.holder] += answer.n_words;
  });
}

void Openings::fetch(Rank& rank) {
  gather_held(rank, held_);
  for (const auto& [table, rows] : recomputed_) recompute(rank, *table, rows);
  if (rank.n_ranks() > 1) share(rank);
  for (const auto& supply : suppliers_) supply(*this);
}

void Openings::fetch(Rank& rank, const Ops::UseWords& use) {
  if (rank.n_ranks() == 1 && suppliers_.empty() && recomputed_.empty()) {
    return rank.ops().lend_gathered(held_.own_runs, use);
  }
  fetch(rank);
  use(words_);
}

}  // namespace gyre::shard
