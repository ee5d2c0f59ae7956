#pragma once

// This folder is SWIRL, OpenVM's proof system over BabyBear. A proof commits to the tables, shows
// by GKR that their lookups balance and by a zerocheck that their constraints hold, reduces all
// openings to one of the stacked matrix, and proves that one with WHIR.
//
// The top level has what the prover and the verifier agree on. keygen/ makes keys, format/ reads
// and writes them and proofs, verifier/ checks proofs, prover/ makes them on one rank, and driver/
// runs that prover on a device's ranks. Only the last two know of devices.
//
//   upstream        OpenVM's own implementation, whose bytes Gyre reproduces.
//   trace           A table that is present in a proof.
//   part            Columns of a table that are committed to together: see Cell.
//   interaction     A lookup: on every row, a message and a count on a bus.
//   stacked matrix  A commitment's columns laid end to end, and cut into columns of one height.
//   chunk           2^log_skip neighbouring rows: the values of one polynomial on a subgroup, D.
//
// This file is OpenVM's verifying key. The prover works from it too, so it proves any key that
// upstream made.

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "gyre/swirl/hashing.hpp"
#include "gyre/swirl/params.hpp"

namespace gyre::swirl {

// Gyre numbers a table's parts in the order of their openings:
// the common one, the preprocessed one if there is one, and then the cached ones. Upstream's
// expressions number them otherwise, and the key's codec translates.
struct Cell {
  uint32_t part = 0;
  uint32_t column = 0;
  bool is_next = false;

  auto operator<=>(const Cell&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

struct Node {
  enum class Kind : uint8_t {
    kCell,
    kPublic,  // Number `left`.
    kFirst,
    kLast,
    kTransition,
    kConstant,
    kAdd,
    kSub,
    kNeg,  // Of `left`.
    kMul,
  };

  Kind kind = Kind::kConstant;
  Cell cell;
  BabyBear constant{};
  uint32_t left = 0;  // Earlier nodes.
  uint32_t right = 0;
  uint32_t degree = 0;  // As the key states it. It is never below the true one.

  bool is_operation() const { return kind >= Kind::kAdd; }
};

struct Interaction {
  std::vector<uint32_t> message;  // Nodes.
  uint32_t count = 0;
  uint32_t bus = 0;
  uint32_t weight = 0;
};

struct Preprocessed {
  Digest root{};
  uint32_t log_rows = 0;
  uint32_t stacked_width = 0;
};

struct TableKey {
  std::optional<Preprocessed> preprocessed;
  std::vector<uint32_t> widths;  // By part. Only the common one may be zero.
  uint32_t n_public_values = 0;
  bool reads_next = false;
  bool is_required = false;
  uint32_t degree = 0;

  std::vector<Node> nodes;
  std::vector<uint32_t> constraints;  // Nodes.
  std::vector<Interaction> interactions;

  uint32_t first_cached_part() const { return preprocessed ? 2 : 1; }
  size_t n_cached() const { return widths.size() - first_cached_part(); }
  uint64_t total_width() const {
    return std::accumulate(widths.begin(), widths.end(), uint64_t{0});
  }
};

// Σ coefficient · height, over the tables that are present, stays below the threshold.
struct HeightBound {
  std::vector<uint32_t> coefficients;
  uint32_t threshold = 0;
};

struct Key {
  Params params;
  std::vector<TableKey> tables;
  std::vector<HeightBound> height_bounds;
  Digest hash{};  // Of all the above.
};

// A node's degree in the trace's cells, given a function for those of its operands.
template <class OfOperand>
uint32_t node_degree(const Node& node, OfOperand of_operand) {
  switch (node.kind) {
    case Node::Kind::kPublic:
    case Node::Kind::kConstant: return 0;
    case Node::Kind::kAdd:
    case Node::Kind::kSub: return std::max(of_operand(node.left), of_operand(node.right));
    case Node::Kind::kNeg: return of_operand(node.left);
    case Node::Kind::kMul: return of_operand(node.left) + of_operand(node.right);
    default: return 1;
  }
}

}  // namespace gyre::swirl
