#pragma once

#include <cstring>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Collects requests for rows, so that all of a proof's openings come back in one transfer.
class Openings {
 public:
  // The words of one or more requests.
  struct Ticket {
    size_t first = 0;
    size_t count = 0;
  };

  Ticket new_ticket() const { return {n_words_, 0}; }

  // Adds a row to the newest ticket.
  void request(Ticket& ticket, TableView table, size_t row) {
    runs_.push_back({table.local.data + row, table.local.stride, table.n_columns()});
    ticket.count += table.n_columns();
    n_words_ += table.n_columns();
  }

  void fetch(Rank& rank) { words_ = rank.ops().gather(runs_); }

  // After `fetch`. T is made of words: M31, QM31 or Digest.
  template <class T>
  std::vector<T> read(Ticket ticket) const {
    std::vector<T> items(ticket.count * sizeof(uint32_t) / sizeof(T));
    if (!items.empty()) {
      std::memcpy(items.data(), words_.data() + ticket.first, ticket.count * sizeof(uint32_t));
    }
    return items;
  }

 private:
  std::vector<WordRun> runs_;
  size_t n_words_ = 0;
  std::vector<uint32_t> words_;
};

}  // namespace gyre::shard
