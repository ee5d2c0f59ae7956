#pragma once

// The prover's form of a key: its matrices for chunks, and each table's expressions as tapes. A
// table has several independent tapes, so that a short one's work spreads over many threads and a
// tall one's compiles quickly.

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "gyre/air/tape/tape.hpp"
#include "gyre/shard/programs.hpp"
#include "gyre/swirl/key.hpp"
#include "gyre/swirl/prover/chunk_polynomials.hpp"

namespace gyre::swirl {

// The selectors are read from one more part, whose only column marks the first row: on the next row
// it marks the last.
inline uint32_t selector_part(const TableKey& table) {
  return static_cast<uint32_t>(table.widths.size());
}

struct CellRun {
  Cell first;
  uint32_t n_columns = 0;
};

// Nodes whose weighted sum the zerocheck takes.
struct SummedNodes {
  std::vector<uint32_t> nodes;
  uint32_t degree = 0;  // The true one, but at least 1 unless there are no nodes.
  std::vector<tape::Tape> tapes;
};

enum Role : size_t { kConstraints, kCounts, kMessages, kRoles };

// Stands for the constant 1 among the messages' nodes, whose weight comes from the buses.
inline constexpr uint32_t kUnitNode = UINT32_MAX;

struct TableTapes {
  // Every cell that the zerocheck opens or reads, those that it reads first. Its tapes number their
  // inputs in this order, and take the public values as parameters.
  std::vector<CellRun> cells;
  size_t n_read_runs = 0;
  bool reads_selectors = false;
  SummedNodes sums[kRoles];
  // By node, its index among the counts' or the messages' nodes.
  std::vector<uint32_t> count_index;
  std::vector<uint32_t> message_index;

  // These give the leaves of one interaction after another, from the parts' columns side by side.
  // They take the public values, a factor for the counts, the common part's scale, α, and as many
  // powers of β as are needed.
  std::vector<tape::Tape> leaves;
  size_t n_beta_powers = 0;
};

TableTapes lower_table(const TableKey& table);

// Lowers each table when a proof first has it, once for all ranks and dry runs.
class LoweredKey {
 public:
  explicit LoweredKey(std::shared_ptr<const Key> key) : key_(std::move(key)) {}

  const std::shared_ptr<const Key>& key() const { return key_; }
  const TableTapes& table(uint32_t index);

 private:
  std::shared_ptr<const Key> key_;
  std::mutex mutex_;
  std::map<uint32_t, TableTapes> tables_;
};

struct PreparedTable {
  const TableTapes& tapes;
  std::vector<std::unique_ptr<Program>> sums[kRoles];
  std::vector<shard::PreparedTape> leaves;
  uint32_t log_tallest = 0;  // Whether `leaves` are compiled depends on it.
};

// One rank's. Tables are prepared when a proof first has them.
struct ProvingKey {
  explicit ProvingKey(std::shared_ptr<LoweredKey> shared);

  const PreparedTable& table(shard::Rank& rank, uint32_t index, uint32_t log_rows);
  const Interpolation& on_cosets(uint32_t n_cosets);

  std::shared_ptr<LoweredKey> lowered;
  std::shared_ptr<const Key> key;
  Interpolation on_subgroup;
  std::vector<BabyBear> extension;
  std::vector<BabyBear> message;

 private:
  std::map<uint32_t, PreparedTable> tables_;
  std::map<uint32_t, Interpolation> on_cosets_;
};

}  // namespace gyre::swirl
