#pragma once

#include "gyre/air/compute/compute.hpp"

namespace gyre::air {

// The rows that one step works on together.
struct Lanes {
  size_t first = 0;
  size_t step = 1;
  size_t count = 1;

  size_t row(size_t lane) const { return first + lane * step; }
};

// Where a value has all its rows. One with neither lives only as long as the lanes do.
struct Home {
  uint32_t* column = nullptr;
  uint64_t* words = nullptr;
};

// The most operands that the formula has on its stack at once.
size_t depth_of(const Formula& formula);

// One thread's interpreter. Once made it neither allocates nor throws.
class FormulaMachine {
 public:
  FormulaMachine(const Frame& frame, std::span<const Home> homes, size_t depth);

  size_t most_lanes() const { return most_lanes_; }

  // The results last until the next call.
  std::span<const uint64_t> evaluate(const Formula& formula, Lanes lanes);
  void evaluate_into(Home home, const Formula& formula, Lanes lanes);
  void evaluate_value(uint32_t value, const Formula& formula, Lanes lanes);

 private:
  template <uint32_t kModulus, bool kIsSingle>
  void run(const Formula& formula, Lanes lanes);
  void read(const Instruction& instruction, Lanes lanes, uint64_t* out) const;
  void read_source(const Instruction& instruction, size_t count, uint64_t* operands) const;

  const Frame& frame_;
  std::span<const Home> homes_;
  size_t most_lanes_;
  std::vector<uint64_t> stack_;
  std::vector<uint64_t> homeless_;  // For each value, its lanes.
};

}  // namespace gyre::air
