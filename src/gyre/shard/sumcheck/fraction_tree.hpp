#pragma once

// LogUp's tree of fractions, in which each node is the sum of its two children. A layer is kept
// until GKR's sumcheck over it, without the padding that fills it up to a power of two. The leaves
// are dealt out in the traces' pages, and each layer above has pages half as long. A layer with few
// nodes moves to the host, where its work costs less than a launch.
//
// The leaves' parents borrow the leaves, and the tree takes 36 bytes a leaf. A *compact* tree takes
// 28: the grandparents borrow them too, and the two lowest layers are bound two variables at once.

#include <memory>
#include <span>
#include <vector>

#include "gyre/hal/arena.hpp"
#include "gyre/shard/programs.hpp"
#include "gyre/shard/sumcheck/vectors.hpp"

namespace gyre::shard {

struct FractionLayer {
  static constexpr uint32_t kLogMostHostNodes = 8;
  static constexpr uint32_t kLogLeastPage = 2;  // A group of math/fractions.hpp.

  uint32_t log_size = 0;  // With the padding.
  size_t size = 0;        // Over all ranks.
  Paging paging;
  Planes planes;
  FractionsView view{};
  std::vector<Fraction> on_host;  // Unless it is empty, the device has none of the layer.
  Arena* arena = nullptr;         // Where the layers made from it go, if they fit.
  bool is_compact = false;        // Whether it reads the leaves of a compact tree.

  // A layer above or a later round's, uninitialised and on the device.
  FractionLayer shrunk(Rank& rank, uint32_t log_factor, size_t new_size,
                       const Quartic& padding) const;

  void replicate(Rank& rank);
  void move_to_host(Rank& rank);
};

// Tapes whose outputs are, for one interaction after another, a leaf's five planes.
struct TableLeaves {
  std::span<const PreparedTape> tapes;
  std::vector<ConstPages> parts;  // Their columns, side by side, are the tapes'.
  std::vector<BabyBear> parameters;
};

class FractionTree {
 public:
  // Memory for the tree and its sumchecks, which must outlive them.
  static std::unique_ptr<Arena> make_arena(Rank& rank, Paging paging, size_t n_leaves);

  // The tables fall in height, and their leaves are the first of the 2^depth.
  FractionTree(Rank& rank, Arena& arena, Paging paging, std::span<const TableLeaves> tables,
               uint32_t depth, const Quartic& padding);

  Fraction root() const { return parent_of(layers_.back().on_host[0], layers_.back().on_host[1]); }

  // Gives up the layers in turn, from the root's children down. Some borrow the leaves.
  FractionLayer take_layer();

 private:
  std::vector<FractionLayer> layers_;  // From the leaves up.
};

}  // namespace gyre::shard
