#pragma once

// Evaluates an AIR as written, on the host. It shares nothing with the prover's tapes, so where the
// two disagree the fault is not the trace's.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gyre/air/definition.hpp"
#include "gyre/math/row_order.hpp"
#include "gyre/math/sweep_step.hpp"

namespace gyre::air {

struct HostColumn {
  const uint32_t* data = nullptr;
  size_t row_stride = 1;
  bool is_stored_order = false;

  uint32_t at(ExecutionRow row, uint32_t log_rows) const {
    return data[(is_stored_order ? to_stored(row, log_rows).index : row.index) * row_stride];
  }
};

struct TableValues {
  const Table* table = nullptr;
  uint32_t log_rows = 0;
  std::vector<HostColumn> columns;
  std::vector<HostColumn> fixed_columns;
};

// The present tables, and the public values in the AIR's order.
struct Witness {
  const Definition* air = nullptr;
  std::vector<TableValues> tables;
  std::vector<uint32_t> public_values;
  Field field = Field::kM31;
  bool is_secret = false;  // Findings then say where, and show no value.

  size_t index_of(const TableValues& values) const { return values.table - air->tables.data(); }
  // The same values, for an AIR with the same tables and columns.
  Witness under(const Definition& rules) const;
};

// Random in each process, so that whoever supplies the data cannot choose tuples that collide.
uint64_t draw_fingerprint_seed() noexcept;

// Stands for a tuple on a bus. No verifier relies on it.
struct Fingerprint {
  uint64_t hash;

  explicit Fingerprint(uint32_t bus) {
    static const uint64_t kSeed = draw_fingerprint_seed();
    hash = kSeed + bus * 0x9e3779b97f4a7c15;
  }

  void add(uint64_t value) { hash = sweep::mix(hash, value); }
};

// Holds every node's value on one tile of rows, in execution order, as an integer below the
// modulus.
class RowEvaluator {
 public:
  RowEvaluator(const Witness& witness, const TableValues& values);

  size_t tile_rows() const { return tile_rows_; }
  size_t n_tiles() const { return n_rows_ / tile_rows_; }

  void evaluate(size_t tile);
  // Evaluates the tile that holds the row, and returns the row's place in it.
  size_t evaluate_around(ExecutionRow row);
  // The row at a place in the tile that was evaluated last.
  ExecutionRow row_at(size_t lane) const { return {static_cast<uint32_t>(first_row_ + lane)}; }
  std::span<const uint32_t> values_of(NodeId id) const {
    return {&cells_[id * tile_rows_], tile_rows_};
  }
  uint64_t fingerprint(const Lookup& lookup, size_t lane) const {
    Fingerprint tuple(lookup.bus);
    for (const Expression& value : lookup.values) tuple.add(values_of(value.root)[lane]);
    return tuple.hash;
  }

 private:
  template <class F>
  void evaluate_node(const Node& node, std::span<uint32_t> out) const;
  void read(const HostColumn& column, int32_t offset, std::span<uint32_t> out) const;

  const Witness& witness_;
  const TableValues& values_;
  size_t n_rows_;
  size_t tile_rows_;
  size_t first_row_ = 0;
  std::vector<uint32_t> cells_;
};

// Evaluates every tile of a table, on several threads. `start` first learns how many workers there
// are. `visit` then gets each tile with the number of its worker, and must not throw.
void for_each_tile(const Witness& witness, const TableValues& values,
                   const std::function<void(size_t n_workers)>& start,
                   const std::function<void(const RowEvaluator& tile, size_t worker)>& visit);

// A value near the modulus is shown as the negative number that it most likely stands for.
std::string show(Field field, uint32_t value);

}  // namespace gyre::air
