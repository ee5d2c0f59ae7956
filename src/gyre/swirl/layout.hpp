#pragma once

// What follows from a key and the tables' heights: the order of the traces, and where each column
// and each interaction lies once they are stacked.

#include <optional>
#include <span>
#include <vector>

#include "gyre/swirl/key.hpp"
#include "gyre/swirl/settings.hpp"

namespace gyre::swirl {

// A table that is present. One shorter than 2^log_skip rows is *lifted* to that height: spread out
// with zeros in a commitment, and repeated everywhere else.
struct TraceLayout {
  uint32_t table = 0;
  const TableKey* key = nullptr;
  uint32_t log_rows = 0;
  uint32_t log_lifted_rows = 0;
  uint64_t first_leaf = 0;  // Of the fraction tree. Its interactions follow one another from there.
};

// The columns of one part of a trace, one after another from a cell of the stacked matrix.
struct StackedPart {
  uint32_t trace = 0;
  uint32_t part = 0;
  uint64_t first_cell = 0;
};

struct CommitmentLayout {
  std::vector<StackedPart> parts;
  uint32_t width = 0;
};

struct Layout {
  const Key* key = nullptr;
  std::vector<TraceLayout> traces;  // By falling height, and then in the key's order.
  // That of all the common parts, and then one for each other part of each trace.
  std::vector<CommitmentLayout> commitments;
  uint64_t n_leaves = 0;
  uint32_t n_gkr_layers = 0;

  const Params& params() const { return key->params; }
  // The multilinear rounds that bind a trace's rows.
  uint32_t n_rounds(const TraceLayout& trace) const {
    return trace.log_lifted_rows - params().log_skip;
  }
};

// `log_rows` is by table, and empty for an absent one. The key must outlive the result. Throws
// kInvalidInput for heights that the key does not allow.
Layout make_layout(const Key& key, std::span<const std::optional<uint32_t>> log_rows);

// The size of one part of a table that is present.
struct PartSize {
  uint64_t width = 0;
  uint32_t log_rows = 0;
  bool is_common = false;
};

// The parameters that the settings stand for. Where they leave the stacked height open, it is one
// that holds the parts and keeps the proof small.
Params params_for(const Settings& settings, std::span<const PartSize> parts);
// Theirs at any height.
uint32_t max_degree_of(const Settings& settings);

}  // namespace gyre::swirl
