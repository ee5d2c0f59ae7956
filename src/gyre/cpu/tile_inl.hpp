// Runs a tape's instructions over a tile of rows. An instruction is a short vector loop, so
// decoding costs little beside it and the tile's slots stay in cache.

#if defined(GYRE_CPU_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GYRE_CPU_TILE_INL
#undef GYRE_CPU_TILE_INL
#else
#define GYRE_CPU_TILE_INL
#endif

#include "gyre/air/tape/tape.hpp"
#include "gyre/cpu/baby_bear_lanes_inl.hpp"
#include "gyre/cpu/dot_inl.hpp"
#include "gyre/math/quotient.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {

// Values are elements of the lanes' field, or with four planes, of Quartic. Those only add,
// subtract and multiply.
template <class L, size_t Planes = 1>
class Tile {
 public:
  static constexpr size_t kMostRows = 256 / Planes;
  // The gap keeps the operands of one instruction out of each other's cache sets.
  static constexpr size_t kPlaneWords = kMostRows + 16;
  static constexpr size_t kSlotWords = Planes * kPlaneWords;
  static constexpr size_t kUnroll = L::kCount == 1 ? 1 : 4 / Planes;
  static constexpr size_t kRowStep = kUnroll * L::kCount;  // It divides a tile's height.

  // `inputs` has the tile's rows of each of the tape's inputs, laid out like a slot.
  Tile(const tape::Tape& tape, const uint32_t* uniforms, const uint32_t* const* inputs,
       uint32_t* slots, size_t n_rows)
      : tape_(tape), uniforms_(uniforms), inputs_(inputs), slots_(slots), n_rows_(n_rows) {}

  // A store writes to `stored`.
  void execute(const tape::Instruction& instruction, uint32_t* stored) const {
    using tape::Opcode;
    const Operand* operands = &tape_.operands[instruction.first_operand];
    uint32_t* out = slots_ + instruction.destination * kSlotWords;
    switch (instruction.opcode) {
      case Opcode::kAdd:
        return binary(operands, out,
                      [](const auto& a, const auto& b) { return lift(a) + lift(b); });
      case Opcode::kSub:
        return binary(operands, out,
                      [](const auto& a, const auto& b) { return lift(a) - lift(b); });
      case Opcode::kMul:
        return binary(operands, out, [](const auto& a, const auto& b) { return times(a, b); });
      case Opcode::kStore:
        return with_reader(operands[0], [&](auto read) {
          fill(stored, [&](size_t row) { return lift(read(row)); });
        });
      case Opcode::kInverse:
        if constexpr (Planes == 1) invert(rows_of(operands[0]), out);
        return;
      case Opcode::kDot:
        if constexpr (Planes == 1) dot({operands, instruction.n_operands}, out);
    }
  }

 private:
  using Single = typename L::Single;
  using Element = typename L::Element;
  using Value = std::conditional_t<Planes == 1, Element, QuarticOf<Element>>;
  using Operand = tape::Operand;
  using Place = tape::Place;

  // Uniforms are always in the base field.
  template <class T>
  static Value lift(const T& x) {
    if constexpr (std::is_same_v<T, Value>) {
      return x;
    } else {
      return Value::from(x);
    }
  }

  template <class A, class B>
  static Value times(const A& a, const B& b) {
    if constexpr (std::is_same_v<B, Value>) {
      return b * a;
    } else {
      return lift(a) * b;
    }
  }

  static Value load(const uint32_t* from) {
    if constexpr (Planes == 1) {
      return {L::load(from)};
    } else {
      return load_quartics({from, kPlaneWords}, 0);
    }
  }

  static void store(const Value& value, uint32_t* to) {
    if constexpr (Planes == 1) {
      L::store(value.value, to);
    } else {
      store_quartics(value, {to, kPlaneWords}, 0);
    }
  }

  const uint32_t* rows_of(const Operand& operand) const {
    return operand.place == Place::kInput ? inputs_[operand.index]
                                          : slots_ + operand.index * kSlotWords;
  }

  // Calls `use` with a function from a row to the operand's value there.
  template <class Use>
  void with_reader(const Operand& operand, Use use) const {
    if (is_uniform(operand)) {
      const Element value{typename L::Word(uniforms_[operand.index])};
      use([value](size_t /*row*/) { return value; });
    } else {
      use([rows = rows_of(operand)](size_t row) { return load(rows + row); });
    }
  }

  template <class Compute>
  void fill(uint32_t* out, Compute compute) const {
    for (size_t first = 0, end = n_rows_; first < end; first += kRowStep) {
      GYRE_UNROLL
      for (size_t k = 0; k < kUnroll; ++k) {
        store(compute(first + k * L::kCount), out + first + k * L::kCount);
      }
    }
  }

  template <class Operation>
  void binary(const Operand* operands, uint32_t* out, Operation operation) const {
    with_reader(operands[0], [&](auto a) {
      with_reader(operands[1], [&](auto b) {
        fill(out, [&](size_t row) { return operation(a(row), b(row)); });
      });
    });
  }

  void invert(const uint32_t* rows, uint32_t* out) const {
    Element values[kMostRows / L::kCount];
    Element scratch[kMostRows / L::kCount];
    values[0].value = L::load(rows);
    for (size_t i = 1; i < n_rows_ / L::kCount; ++i)
      values[i].value = L::load(rows + i * L::kCount);
    invert_all(values, scratch, n_rows_ / L::kCount);
    fill(out, [&](size_t row) { return values[row / L::kCount]; });
  }

  static bool is_uniform(const Operand& operand) { return operand.place == Place::kUniform; }
  Single uniform(const Operand& operand) const { return {uniforms_[operand.index]}; }

  void dot(std::span<const Operand> operands, uint32_t* out) const {
    const Operand& start = operands[0];
    Single constant = is_uniform(start) ? uniform(start) : Single{0};
    for (size_t i = 1; i < operands.size(); i += 2) {
      if (!is_uniform(operands[i]) || !is_uniform(operands[i + 1])) continue;
      constant = constant + uniform(operands[i]) * uniform(operands[i + 1]);
    }
    Dot<L> sum({sums_, n_rows_ / L::kCount}, constant,
               is_uniform(start) ? nullptr : rows_of(start));
    for (size_t i = 1; i < operands.size(); i += 2) {
      Operand a = operands[i];
      Operand b = operands[i + 1];
      if (is_uniform(a)) std::swap(a, b);
      if (is_uniform(a)) continue;
      if (is_uniform(b)) {
        sum.add(rows_of(a), uniform(b));
      } else {
        sum.add(rows_of(a), rows_of(b));
      }
    }
    sum.finish(out);
  }

  const tape::Tape& tape_;
  const uint32_t* uniforms_;
  const uint32_t* const* inputs_;
  uint32_t* slots_;
  size_t n_rows_;
  mutable typename L::Sum sums_[Planes == 1 ? kMostRows / L::kCount : 1];  // A dot's scratch.
};

}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
