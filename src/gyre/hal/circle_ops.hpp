#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gyre/hal/memory.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/math/masks.hpp"
#include "gyre/math/quotient.hpp"
#include "gyre/math/row_pass.hpp"

namespace gyre {

struct SampleBatch {
  Domain domain{};
  CirclePoint<QM31> point{};
  std::vector<const uint32_t*> columns;  // Values on the domain, of polynomials that it determines.
};

// Grinding tries nonces high·2^32 + low, for every low below 2^log_block, in ascending order.
struct GrindJob {
  Hash hash = Hash::kBlake2s;
  Digest seed{};
  uint32_t n_bits = 0;     // At most 32.
  uint32_t log_block = 0;  // At least 12.
  // The range of places in that order to try. Both bounds are multiples of 2^12.
  uint64_t first_index = 0;
  uint64_t end_index = uint64_t{1} << 40;

  static constexpr uint64_t kNoNonce = UINT64_MAX;

  // The bits that must be zero in the hash's lowest word.
  uint32_t mask() const { return static_cast<uint32_t>((uint64_t{1} << n_bits) - 1); }
  uint64_t nonce_at(uint64_t index) const {
    return (index >> log_block) << 32 | (index & ((uint64_t{1} << log_block) - 1));
  }
};

// Rows may be hashed in parts. Each but the last has whole blocks of columns, and gives the
// hashers' states in place of digests. The next takes those as its first matrix, which may be its
// output.
struct RowHashing {
  static constexpr uint32_t kBlockColumns = 16;

  Hash hash = Hash::kBlake2s;
  uint32_t n_earlier_columns = 0;
  bool is_last = true;
};

// The part of Ops that only Circle STARKs use. Its words are of M31.
class CircleOps {
 public:
  // The value of each batch's columns at its point.
  virtual std::vector<QM31> sample(std::span<const SampleBatch> batches) = 0;
  // There are at least four, and more than the job keeps.
  virtual void mask(const MaskJob& job, MatrixView coefficients) = 0;

  // Merkle trees. A layer of digests is a matrix of eight columns.

  // Hashes each row of the matrices, which ascend in height to that of `out`. Shorter ones are
  // lifted.
  virtual void hash_rows(RowHashing how, std::span<const ConstMatrixView> matrices,
                         MatrixView out) = 0;
  // Hashes each four neighbouring rows of four columns.
  virtual void hash_quads(Hash hash, ConstMatrixView values, MatrixView out) = 0;
  // Hashes neighbouring children if `out` is half as tall, and each child with itself if as tall.
  virtual void hash_layer(Hash hash, ConstMatrixView children, MatrixView out) = 0;
  // Given the leaves in the second half of `heap`, fills in each row i > 0 from rows 2i and 2i + 1.
  // Returns the level of 2^log_roots nodes.
  virtual std::vector<Digest> hash_heap(Hash hash, MatrixView heap, uint32_t log_roots) = 0;
  // The least nonce that passes, if any does.
  virtual uint64_t grind(const GrindJob& job) = 0;

  // Of columns with 2^log_rows rows, read `steps` rows further on in execution order, `out` becomes
  // the block that begins at `first_row`. That block's even rows come from one block of the
  // unshifted columns and its odd rows from another. `sources` has each at its place in its block.
  virtual void shift_rows(ConstMatrixView sources, uint32_t log_rows, uint32_t first_row,
                          int32_t steps, MatrixView out) = 0;

  // Columns of QM31.

  // Replaces each value by the sum, down to its row in execution order, of the values less their
  // mean. Returns the total of the old values. There may be fewer than four columns.
  virtual QM31 running_sum(MatrixView values) = 0;
  virtual void add_lifted(ConstMatrixView shorter, MatrixView sum) = 0;
  virtual void sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                             MatrixView out) = 0;
  // One FRI fold: of values on a canonical domain if `from_circle`, else on the line below one.
  // They are that domain's block `node`.
  virtual void fold(ConstMatrixView values, uint32_t node, bool from_circle, const QM31& alpha,
                    MatrixView out) = 0;

 protected:
  ~CircleOps() = default;
};

// A backend's kernel. It is given the pass without `rest`, which it points at these columns.
using RowPassKernel = std::function<void(RowPass pass, std::span<const uint32_t* const> rest)>;

// How both backends hash the rows of columns of mixed heights. Rows that share their values in the
// shorter columns share a prefix, so it is hashed once, at the shorter height, and its state kept.
void hash_rows_in_passes(MemoryPool& pool, RowHashing how,
                         std::span<const ConstMatrixView> matrices, MatrixView out,
                         const RowPassKernel& kernel);

// The one pass of Ops::hash_quads.
RowPass quad_pass(Hash hash, ConstMatrixView values, MatrixView out);

}  // namespace gyre
