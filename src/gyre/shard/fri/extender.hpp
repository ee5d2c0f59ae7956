#pragma once

// Extends the computed tables of one tree. On several ranks it lets them wait until there are
// enough to keep the link busy: one table alone would spend half its legs filling and draining the
// pipeline. The link is slower than the FFTs, so the leaves are hashed meanwhile.

#include <deque>
#include <vector>

#include "gyre/shard/fri/leaf_prefix.hpp"
#include "gyre/shard/owners.hpp"

namespace gyre::shard {

class Extender : public Immovable {
 public:
  enum class Order : uint8_t { kAny, kShortestFirst };

  // With a prefix, these are the tree's first tables. In any order, it hashes only in `finish`.
  Extender(Rank& rank, uint32_t log_blowup, LeafPrefix* prefix, Order order)
      : rank_(rank), log_blowup_(log_blowup), prefix_(prefix), order_(order) {}

  // The results of these three may not be read before `finish`, and must live until then.
  Table extend(Table values);
  // It leaves the values as they are.
  Table extend_kept(const Table& values);
  // The last four columns first become their `running_sum`.
  Table extend_sums(Table values);

  // Returns the total of each running sum.
  std::vector<QM31> finish();

 private:
  struct Result {
    TableView extension;
    size_t n_arrived = 0;
  };

  uint32_t log_extension(TableView values) const { return values.log_rows() + log_blowup_; }
  Table note_done(Table extension);
  Table postpone(TableView values, const decltype(Extension::rewrite)& rewrite_sums = {});
  void hold(Table values);
  void flush(bool hashes);
  void hash_arrived();

  Rank& rank_;
  uint32_t log_blowup_;
  LeafPrefix* prefix_;
  Order order_;
  std::deque<Result> results_;
  std::vector<Extension> waiting_;
  std::vector<Table> held_;   // The values that they read.
  size_t n_extra_bytes_ = 0;  // Of those that would otherwise be gone.
  std::vector<QM31> totals_;  // This rank's share of each.
};

}  // namespace gyre::shard
