#pragma once

#include <cstring>
#include <functional>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Collects requests for rows, so that all of a proof's openings come back together. A row's holder
// answers, and every rank gets the answer.
class Openings {
 public:
  // Where the answers to one or more requests will be.
  struct Ticket {
    size_t first = 0;
    size_t count = 0;

    // T is made of words: M31, QM31 or Digest.
    template <class T>
    void read(std::span<const uint32_t> answers, std::vector<T>& items) const {
      items.resize(count * sizeof(uint32_t) / sizeof(T));
      if (count != 0) std::memcpy(items.data(), &answers[first], count * sizeof(uint32_t));
    }
  };

  explicit Openings(const Rank& rank) : own_index_(rank.index()) {}

  Ticket new_ticket() const { return {n_words_, 0}; }

  // Both add a row to the ticket, which must be the newest. A walk counts from that row, and stays
  // within its page.
  void request(Ticket& ticket, TableView table, StoredRow row, RowWalk walk = {});
  void request(Ticket& ticket, ConstPages table, GlobalRow row, RowWalk walk = {});

  // Adds words that the host will supply, and returns their place.
  size_t reserve(Ticket& ticket, size_t n_words);
  // `supply` runs at the end of `fetch`, and may `read` requested rows and `write` reserved words.
  void then(std::function<void(Openings&)> supply) { suppliers_.push_back(std::move(supply)); }
  void write(size_t place, std::span<const uint32_t> words);

  void fetch(Rank& rank);
  // Instead of the other `fetch`. It shows `use` the answers once, which may spare it a copy.
  void fetch(Rank& rank, const Ops::UseWords& use);

  // After `fetch`.
  template <class T>
  std::vector<T> read(Ticket ticket) const {
    std::vector<T> items;
    ticket.read(words_, items);
    return items;
  }

 private:
  static constexpr uint32_t kEveryRank = UINT32_MAX;

  // Neighbouring words that one rank supplies.
  struct Answer {
    size_t place = 0;
    size_t n_words = 0;
    uint32_t holder = kEveryRank;
  };
  // Requests for rows that are in memory. A proof has tens of thousands, so neighbours with one
  // holder are merged into one answer.
  struct HeldRows {
    std::vector<Answer> answers;
    std::vector<WordRun> own_runs;  // Of the answers that this rank holds.

    void add(size_t place, uint32_t holder, size_t n_words);
  };
  struct RecomputedRow {
    Answer answer;
    uint32_t first_column = 0;
    uint32_t n_columns = 0;
    GlobalRow row;
    RowWalk walk;
  };

  static uint32_t holder_of(Paging paging, GlobalRow row);
  bool is_own(uint32_t holder) const { return holder == kEveryRank || holder == own_index_; }
  void gather_held(Rank& rank, const HeldRows& rows);
  void recompute(Rank& rank, const Storage& table, std::span<const RecomputedRow> rows);
  void share(Rank& rank);

  uint32_t own_index_;
  HeldRows held_;
  // Requests for recomputed rows, by table. The tables are in the order of their first request,
  // which is the same on every rank.
  std::vector<std::pair<const Storage*, std::vector<RecomputedRow>>> recomputed_;
  std::vector<std::function<void(Openings&)>> suppliers_;
  size_t n_words_ = 0;
  std::vector<uint32_t> words_;
};

}  // namespace gyre::shard
