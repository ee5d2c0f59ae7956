// A sum of products over a tile of rows. It takes the products four at a time, which is as many as
// a sum has room for, so that the loop over the rows decodes nothing.

#if defined(GYRE_CPU_DOT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GYRE_CPU_DOT_INL
#undef GYRE_CPU_DOT_INL
#else
#define GYRE_CPU_DOT_INL
#endif

#include <span>

#include "gyre/cpu/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {

template <class L>
class Dot {
 public:
  using Single = typename L::Single;
  using Sum = typename L::Sum;

  // It starts from `constant`, plus `rows` unless that is null. `scratch` has a sum for each vector
  // of the tile's rows.
  Dot(std::span<Sum> scratch, Single constant, const uint32_t* rows)
      : sums_(scratch), varies_(rows != nullptr) {
    const Element start{typename L::Word(constant.value)};
    shared_start_ = Sum(start);
    for (size_t i = 0; varies_ && i < scratch.size(); ++i) scratch[i] = Sum(at(rows, i) + start);
  }

  void add(const uint32_t* rows, Single factor) { add_to(scaled_, rows, factor); }
  void add(const uint32_t* rows, const uint32_t* factors) { add_to(paired_, rows, factors); }

  // `out` may be one of the operands.
  void finish(uint32_t* out) {
    const auto store = [out](size_t i, const Sum& sum) {
      L::store(sum.total().value, out + i * L::kCount);
    };
    if (paired_.size == 0) return add_group(scaled_, store);
    if (scaled_.size != 0) flush(scaled_);
    add_group(paired_, store);
  }

 private:
  using Element = typename L::Element;
  static constexpr size_t kGroupSize = 4;

  template <class Factor>
  struct Group {
    const uint32_t* rows[kGroupSize]{};
    Factor factors[kGroupSize]{};
    size_t size = 0;
  };

  static Element at(const uint32_t* rows, size_t i) { return {L::load(rows + i * L::kCount)}; }
  static Single at(Single factor, size_t /*i*/) { return factor; }

  template <class Factor>
  void add_to(Group<Factor>& group, const uint32_t* rows, Factor factor) {
    if (group.size == kGroupSize) flush(group);
    group.rows[group.size] = rows;
    group.factors[group.size++] = factor;
  }

  template <class Factor>
  void flush(Group<Factor>& group) {
    add_group(group, [sums = sums_](size_t i, Sum sum) {
      sum.make_room();
      sums[i] = sum;
    });
    varies_ = true;
    group.size = 0;
  }

  template <class Factor, class Use>
  void add_group(const Group<Factor>& group, Use use) const {
    switch (group.size) {
      case 0: return add_products<0>(group, use);
      case 1: return add_products<1>(group, use);
      case 2: return add_products<2>(group, use);
      case 3: return add_products<3>(group, use);
      default: return add_products<kGroupSize>(group, use);
    }
  }

  // The group is copied, since a store of vectors may alias anything that is in memory.
  template <size_t Count, class Factor, class Use>
  HWY_FLATTEN HWY_NOINLINE void add_products(const Group<Factor>& group, Use use) const {
    const Group<Factor> own = group;
    const auto add_from = [&, n_vectors = sums_.size()](auto start) {
      for (size_t i = 0; i < n_vectors; ++i) {
        Sum sum = start(i);
        GYRE_UNROLL
        for (size_t k = 0; k != Count; ++k) sum.add(at(own.rows[k], i), at(own.factors[k], i));
        use(i, sum);
      }
    };
    if (varies_) return add_from([sums = sums_](size_t i) { return sums[i]; });
    add_from([start = shared_start_](size_t /*i*/) { return start; });
  }

  Sum shared_start_;
  std::span<Sum> sums_;
  bool varies_;  // Whether the sum so far differs by row, and so is in `sums_`.
  Group<Single> scaled_;
  Group<const uint32_t*> paired_;
};

}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
