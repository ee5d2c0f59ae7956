#include "gyre/kernels/poseidon2.hpp"
#include "gyre/kernels/poseidon2_doubles.cuh"

namespace gyre::kernels {
namespace {

// A state's elements are of either type, BabyBear or Unreduced.
GYRE_DEVICE void assign(BabyBear (&state)[kPoseidon2Width], size_t index, BabyBear value) {
  state[index] = value;
}
GYRE_DEVICE void keep(BabyBear (& /*state*/)[kPoseidon2Width], size_t /*index*/) {}
GYRE_DEVICE BabyBear element_of(BabyBear x) { return x; }

template <class T>
GYRE_DEVICE void store_digest(const T (&state)[kPoseidon2Width], MatrixView out, size_t row) {
  GYRE_UNROLL
  for (size_t i = 0; i < kPoseidon2Rate; ++i) out.column(i)[row] = element_of(state[i]).value;
}

template <class T>
GYRE_DEVICE void hash_codeword(const HashCodewordArgs& args) {
  const size_t row = global_index();
  if (row >= args.out.n_rows()) return;
  T state[kPoseidon2Width] = {};
  const uint32_t* cell = args.codeword.data + row;
  const auto next_word = [&] {
    const BabyBear word{load_read_only(cell)};
    cell += args.codeword.stride;
    return word;
  };
  GYRE_KEEP_ROLLED
  for (uint32_t first = 0; first < args.codeword.n_columns; first += kPoseidon2Rate) {
    BabyBear block[kPoseidon2Rate];
    if (first + kPoseidon2Rate <= args.codeword.n_columns) {
      GYRE_UNROLL
      for (BabyBear& word : block) word = next_word();
    } else {
      GYRE_UNROLL
      for (uint32_t i = 0; i < kPoseidon2Rate; ++i) {
        block[i] = first + i < args.codeword.n_columns ? next_word() : element_of(state[i]);
      }
    }
    GYRE_UNROLL
    for (uint32_t i = 0; i < kPoseidon2Rate; ++i) {
      assign(state, i, block[i]);
      keep(state, kPoseidon2Rate + i);
    }
    poseidon2(state);
  }
  const size_t low = row & ((size_t{1} << args.log_fold) - 1);
  store_digest(state, args.out, low << (args.out.log_rows - args.log_fold) | row >> args.log_fold);
}

template <class T>
GYRE_DEVICE void hash_halves(const HashHalvesArgs& args) {
  const size_t row = global_index();
  if (row >= args.out.n_rows()) return;
  T state[kPoseidon2Width];
  GYRE_UNROLL
  for (size_t i = 0; i < kPoseidon2Rate; ++i) {
    assign(state, i, {args.children.column(i)[row]});
    assign(state, kPoseidon2Rate + i, {args.children.column(i)[args.out.n_rows() + row]});
  }
  poseidon2(state);
  store_digest(state, args.out, row);
}

template <class T>
GYRE_DEVICE void find_witness(const WitnessArgs& args) {
  const uint64_t witness = args.first + global_index();
  // A stale value only costs time.
  if (*static_cast<volatile uint64_t*>(args.best) <= witness) return;
  const BabyBear word = BabyBear::from(static_cast<uint32_t>(witness));
  T state[kPoseidon2Width];
  GYRE_UNROLL
  for (uint32_t i = 0; i < kPoseidon2Width; ++i) {
    assign(state, i, i == args.position ? word : args.state[i]);
  }
  poseidon2(state);
  if ((element_of(state[kPoseidon2Rate - 1]).integer() & args.mask) == 0) {
    atomic_min(args.best, witness);
  }
}

}  // namespace

GYRE_KERNEL(gyre_poseidon2_codeword, kInIntegers.codeword) { hash_codeword<BabyBear>(args); }
GYRE_KERNEL(gyre_poseidon2_halves, kInIntegers.halves) { hash_halves<BabyBear>(args); }
GYRE_KERNEL(gyre_poseidon2_witness, kInIntegers.witness) { find_witness<BabyBear>(args); }

GYRE_KERNEL(gyre_poseidon2_doubles_codeword, kInDoubles.codeword) {
  hash_codeword<Unreduced>(args);
}
GYRE_KERNEL(gyre_poseidon2_doubles_halves, kInDoubles.halves) { hash_halves<Unreduced>(args); }
GYRE_KERNEL(gyre_poseidon2_doubles_witness, kInDoubles.witness) { find_witness<Unreduced>(args); }

}  // namespace gyre::kernels
