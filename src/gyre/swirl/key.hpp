#pragma once

// OpenVM's verifying key. The prover works from it too, so it proves any key that upstream made.

#include <numeric>
#include <optional>
#include <vector>

#include "gyre/swirl/hashing.hpp"
#include "gyre/swirl/params.hpp"

namespace gyre::swirl {

// A table's columns are committed to in *parts*, which Gyre numbers in the order of their openings:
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

}  // namespace gyre::swirl
