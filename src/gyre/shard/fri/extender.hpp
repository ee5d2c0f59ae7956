#pragma once

// Extends computed tables. On several ranks it lets them wait until there are enough to keep the
// link busy: one table alone would spend half its legs filling and draining the pipeline.

#include <vector>

#include "gyre/shard/owners.hpp"

namespace gyre::shard {

class Extender : public Immovable {
 public:
  Extender(Rank& rank, uint32_t log_blowup) : rank_(rank), log_blowup_(log_blowup) {}

  // The results of these three may not be read before `finish`.
  Table extend(Table values);
  // It leaves the values as they are.
  Table extend_kept(const Table& values);
  // The last four columns first become their `running_sum`.
  Table extend_sums(Table values);

  // Returns the total of each running sum.
  std::vector<QM31> finish();

 private:
  uint32_t log_extension(TableView values) const { return values.log_rows() + log_blowup_; }
  Table postpone(Table values, const decltype(Extension::rewrite)& rewrite_sums = {});
  void flush();

  Rank& rank_;
  uint32_t log_blowup_;
  std::vector<Table> waiting_;
  size_t n_waiting_bytes_ = 0;
  std::vector<Extension> extensions_;
  std::vector<QM31> totals_;  // This rank's share of each.
};

}  // namespace gyre::shard
