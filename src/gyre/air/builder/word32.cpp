#include "gyre/api/word32.hpp"

#include "gyre/api/air_builder.hpp"
#include "gyre/base/fail.hpp"

namespace gyre {
namespace {

constexpr uint32_t kBits = 32;
constexpr uint32_t kHalfBits = 16;
constexpr uint32_t kHalfRadix = 1U << kHalfBits;

}  // namespace

Word32::Word32(uint32_t constant)
    : Word32(constant, constant % kHalfRadix, constant / kHalfRadix) {}

Word32::Word32(const Expr& low, const Expr& high) : Word32(low | high << kHalfBits, low, high) {}

Word32::Word32(Expr formula, const Expr& low, const Expr& high)
    : formula_(std::move(formula)), halves_{low, high} {}

Word32::Word32(Expr formula, Exprs bits) : formula_(std::move(formula)), bits_(std::move(bits)) {
  if (bits_.size() != kBits) fail_input("a Word32 has {} bits, not {}", kBits, bits_.size());
  halves_ = {pack(std::span(bits_).first(kHalfBits)), pack(std::span(bits_).last(kHalfBits))};
}

const Exprs& Word32::bits() const {
  if (bits_.empty()) fail_input("this Word32 has only halves; compute_bits gives one with bits");
  return bits_;
}

Word32 Word32::next() const {
  if (bits_.empty()) return {halves_[0].next(), halves_[1].next()};
  return {0, array_of(kBits, [&](size_t i) { return bits_[i].next(); })};
}

Word32 Word32::rotr(uint32_t n_bits) const {
  return {formula::call("rotr32", {formula_, n_bits}),
          array_of(kBits, [&](size_t i) { return bits()[(i + n_bits) % kBits]; })};
}

Word32 operator>>(const Word32& word, uint32_t n_bits) {
  return {word.formula_ >> n_bits, array_of(kBits, [&](size_t i) {
            return i + n_bits < kBits ? word.bits()[i + n_bits] : 0;
          })};
}

Word32 operator^(const Word32& left, const Word32& right) {
  return {formula::call("xor", {left.formula_, right.formula_}), array_of(kBits, [&](size_t i) {
            return left.bits()[i] + right.bits()[i] * (1 - 2 * left.bits()[i]);
          })};
}

Word32 choose(const Word32& mask, const Word32& ones, const Word32& zeros) {
  const Expr change = mask.formula_ & formula::call("xor", {ones.formula_, zeros.formula_});
  return {formula::call("xor", {zeros.formula_, change}), array_of(kBits, [&](size_t i) {
            return zeros.bits()[i] + mask.bits()[i] * (ones.bits()[i] - zeros.bits()[i]);
          })};
}

Word32 operator+(const Word32& left, const Word32& right) {
  return {formula::call("add32", {left.formula_, right.formula_}),
          left.halves_[0] + right.halves_[0], left.halves_[1] + right.halves_[1]};
}

Word32 operator*(const Expr& flag, const Word32& word) {
  return {formula::select(flag, word.formula_, 0), flag * word.halves_[0], flag * word.halves_[1]};
}

TableBuilder TableBuilder::unconditioned() const {
  TableBuilder always = *this;
  always.condition_.reset();
  return always;
}

Word32 TableBuilder::compute_bits(const std::string& name, const Expr& formula) const {
  Exprs bits = compute_array(name, array_of(kBits, [&](size_t i) { return formula >> i & 1; }));
  const TableBuilder always = unconditioned();
  for (const Expr& bit : bits) always.assert_bool(bit);
  return {formula, std::move(bits)};
}

Word32 TableBuilder::compute_halves(const std::string& name, const Expr& formula) const {
  const Exprs halves =
      compute_array(name, {formula % kHalfRadix, formula / kHalfRadix % kHalfRadix});
  return {formula, halves[0], halves[1]};
}

Word32 TableBuilder::carry(const std::string& name, const Word32& sum,
                           const std::string& bus) const {
  const auto& [low, high] = sum.halves();
  // As lets, since a formula would otherwise spell every bit's expression out.
  const Expr low_sum = let(name + "_low", low);
  const Expr low_carry = compute(name + "_low_carry", low_sum >> kHalfBits);
  const Expr high_sum = let(name + "_high", high + low_carry);
  const Expr high_carry = compute(name + "_high_carry", high_sum >> kHalfBits);
  for (const Expr& own : {low_carry, high_carry}) unconditioned().send(bus, {own});
  if (condition_) {
    for (const char* suffix : {"_low_carry", "_high_carry"})
      mark_free(name + suffix, 1 - *condition_);
  }
  return {word(name, sum.formula()), low_sum - kHalfRadix * low_carry,
          high_sum - kHalfRadix * high_carry};
}

void TableBuilder::assert_eq(const Word32& left, const Word32& right) const {
  assert_eq(left.halves()[0], right.halves()[0]);
  assert_eq(left.halves()[1], right.halves()[1]);
}

}  // namespace gyre
