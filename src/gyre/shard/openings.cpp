#include "gyre/shard/openings.hpp"

#include <algorithm>
#include <array>

#include "gyre/shard/blocks.hpp"

namespace gyre::shard {

void Openings::HeldRows::add(size_t place, uint32_t holder, const WordRun& run) {
  runs.push_back(run);
  if (answers.empty() || answers.back().holder != holder ||
      answers.back().place + answers.back().n_words != place) {
    answers.push_back({place, 0, holder, 0});
  }
  answers.back().n_words += run.count;
  ++answers.back().n_runs;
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

void Openings::request(Ticket& ticket, ConstPages table, GlobalRow row) {
  const auto& [local, paging] = table;
  const uint32_t holder = holder_of(paging, row);
  held_.add(reserve(ticket, local.n_columns), holder,
            {local.data + paging.to_local(holder, row).index, local.stride, local.n_columns});
}

void Openings::request(Ticket& ticket, TableView table, StoredRow row) {
  const Storage& storage = *table.storage;
  const GlobalRow global = table.to_global(row);
  if (!storage.polynomials) {
    return request(ticket, storage.pages().columns(table.first_column, table.count), global);
  }
  auto entry =
      std::ranges::find(recomputed_, &storage, [](const auto& known) { return known.first; });
  if (entry == recomputed_.end()) entry = recomputed_.insert(entry, {&storage, {}});
  const Answer answer{reserve(ticket, table.count), table.count,
                      holder_of(storage.paging(), global)};
  entry->second.push_back({answer, table.first_column, global});
}

void Openings::gather_held(Rank& rank, const HeldRows& rows) {
  const auto is_own = [&](const Answer& answer) {
    return answer.holder == kEveryRank || answer.holder == rank.index();
  };
  if (rows.answers.size() == 1 && is_own(rows.answers[0]) && rows.answers[0].n_words == n_words_) {
    words_ = rank.ops().gather(rows.runs);
    return;
  }
  std::vector<WordRun> runs;
  const WordRun* first = rows.runs.data();
  for (const Answer& answer : rows.answers) {
    if (is_own(answer)) runs.insert(runs.end(), first, first + answer.n_runs);
    first += answer.n_runs;
  }
  const std::vector<uint32_t> words = rank.ops().gather(runs);
  words_.resize(n_words_);
  std::span<const uint32_t> rest = words;
  for (const Answer& answer : rows.answers) {
    if (!is_own(answer)) continue;
    write(answer.place, rest.first(answer.n_words));
    rest = rest.subspan(answer.n_words);
  }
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
    for (const auto& [answer, first_column, row] : rows) {
      if (row.index >> log_block != reader.block().index) continue;
      held.add(answer.place, answer.holder,
               {block.column(first_column) + row.index % block.n_rows(), block.stride,
                static_cast<uint32_t>(answer.n_words)});
    }
    gather_held(rank, held);
  }
}

void Openings::share(Rank& rank) {
  std::vector<std::vector<Answer>> by_holder(rank.n_ranks());
  std::vector<size_t> sizes(rank.n_ranks());
  const auto note = [&](const Answer& answer) {
    if (answer.holder == kEveryRank) return;
    by_holder[answer.holder].push_back(answer);
    sizes[answer.holder] += answer.n_words;
  };
  for (const Answer& answer : held_.answers) note(answer);
  for (const auto& [table, rows] : recomputed_) {
    for (const RecomputedRow& row : rows) note(row.answer);
  }
  const size_t size = std::ranges::max(sizes);
  if (size == 0) return;

  std::vector<uint32_t> own;
  for (const Answer& answer : by_holder[rank.index()]) {
    own.insert(own.end(), words_.data() + answer.place,
               words_.data() + answer.place + answer.n_words);
  }
  own.resize(size);
  const std::vector<uint32_t> all = rank.all_gather(own);
  for (size_t holder = 0; holder < by_holder.size(); ++holder) {
    const uint32_t* next = &all[holder * size];
    for (const Answer& answer : by_holder[holder]) {
      write(answer.place, {next, answer.n_words});
      next += answer.n_words;
    }
  }
}

void Openings::fetch(Rank& rank) {
  gather_held(rank, held_);
  for (const auto& [table, rows] : recomputed_) recompute(rank, *table, rows);
  if (rank.n_ranks() > 1) share(rank);
  for (const auto& supply : suppliers_) supply(*this);
}

}  // namespace gyre::shard
