#pragma once

// OpenVM's proof. Lists "by trace" follow Layout::traces, and those "by commitment"
// Layout::commitments.

#include <array>
#include <optional>
#include <vector>

#include "gyre/swirl/hashing.hpp"

namespace gyre::swirl {

// What a proof says of a table that is present.
struct TableClaim {
  uint32_t log_rows = 0;
  std::vector<Digest> cached_roots;
  std::vector<BabyBear> public_values;
};

// By table of the key.
using Claims = std::vector<std::optional<TableClaim>>;

struct GkrLayer {
  std::vector<std::array<Quartic, 3>> rounds;  // Values at 1, 2 and 3. Layer i has i rounds.
  std::array<Quartic, 2> numerators{};         // Of the even children, and the odd.
  std::array<Quartic, 2> denominators{};
};

struct GkrProof {
  BabyBear witness{};
  Quartic root_denominator{};
  std::vector<GkrLayer> layers;
};

// By part, each column's value. Where the table reads the next row, each is followed by that value.
using TableOpenings = std::vector<std::vector<Quartic>>;

struct ZerocheckProof {
  std::vector<Quartic> numerator_sums;  // By trace.
  std::vector<Quartic> denominator_sums;
  std::vector<Quartic> univariate_round;     // Coefficients.
  std::vector<std::vector<Quartic>> rounds;  // Values at 1 to max_degree + 1.
  std::vector<TableOpenings> openings;       // By trace.
};

struct StackingProof {
  std::vector<Quartic> univariate_round;       // Coefficients.
  std::vector<std::array<Quartic, 2>> rounds;  // Values at 1 and 2.
  std::vector<std::vector<Quartic>> openings;  // By commitment and stacked column.
};

// One query to one tree. A row of an extension-field codeword is its four coordinates.
struct QueryOpening {
  std::vector<BabyBear> rows;  // 2^log_fold of them, one after another.
  std::vector<Digest> path;    // From the leaf's sibling upward.
};

struct WhirFold {
  std::array<Quartic, 2> values{};  // At 1 and 2.
  BabyBear witness{};
};

struct WhirRound {
  std::vector<WhirFold> folds;
  Digest root{};  // These two are of the next codeword, so the last round has neither.
  Quartic outside_value{};
  BabyBear query_witness{};
  // By tree and query. The first round's trees are the commitments, and the others have one.
  std::vector<std::vector<QueryOpening>> openings;
};

struct WhirProof {
  BabyBear batching_witness{};
  std::vector<WhirRound> rounds;
  std::vector<Quartic> final_coefficients;
};

struct Proof {
  Digest common_root{};
  Claims tables;
  GkrProof gkr;
  ZerocheckProof zerocheck;
  StackingProof stacking;
  WhirProof whir;
};

}  // namespace gyre::swirl
