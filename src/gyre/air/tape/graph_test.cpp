// What tapes compute is tested on every backend, in tests/engine/. This is about their size.

#include "gyre/air/tape/graph.hpp"

#include <gtest/gtest.h>

#include "gyre/base/error.hpp"
#include "tests/support/random_tape.hpp"

namespace gyre::tape {
namespace {

TEST(Graph, MergesEqualOperationsButNoParameters) {
  Graph graph;
  const Value a = graph.input({0});
  const Value b = graph.input({1});
  EXPECT_EQ(graph.input({0}).id, a.id);
  EXPECT_NE(graph.input({0, 1}).id, a.id);
  EXPECT_EQ((a + b).id, (b + a).id);
  EXPECT_EQ((a * b).id, (b * a).id);
  EXPECT_NE((a - b).id, (b - a).id);
  EXPECT_NE(graph.parameter().id, graph.parameter().id);
}

TEST(Graph, DropsOperationsWithZeroOrOne) {
  Graph graph;
  const Value a = graph.input({0});
  const Value zero = graph.constant(0);
  const Value one = graph.constant(1);
  EXPECT_EQ((a + zero).id, a.id);
  EXPECT_EQ((a - zero).id, a.id);
  EXPECT_EQ((a * one).id, a.id);
  EXPECT_EQ((a * zero).id, zero.id);
  EXPECT_EQ(dot(a, one, zero, a).id, a.id);
}

TEST(Lowering, DropsWhatNoOutputNeeds) {
  Graph graph;
  inverse(graph.input({0}) * graph.constant(9));
  graph.output(graph.input({1}));
  const Tape tape = graph.lower();
  EXPECT_EQ(tape.instructions.size(), 1U);
  EXPECT_EQ(tape.inputs.size(), 1U);
  EXPECT_TRUE(tape.constants.empty());
}

TEST(Lowering, ComputesOnceWhatIsTheSameOnEveryRow) {
  Graph graph;
  const Value parameter = graph.parameter();
  graph.output((parameter * parameter + graph.constant(3)) * graph.input({0}));
  const Tape tape = graph.lower();
  EXPECT_EQ(tape.instructions.size(), 2U);
  const M31 five[] = {{5}};
  EXPECT_EQ(bind(tape, five).back(), 28U);
  EXPECT_THROW(bind(tape, std::span<const M31>()), Error);
}

TEST(Lowering, AChainOfAnyLengthNeedsTwoSlots) {
  Graph graph;
  Value value = graph.input({0});
  for (int i = 0; i < 1000; ++i) value = value * value;
  graph.output(value);
  EXPECT_EQ(graph.lower().n_slots, 2U);
}

TEST(Lowering, NoInstructionWritesASlotThatItReads) {
  const Tape tape = test::random_tape({.n_operations = 2000, .log_rows = 1}).tape;
  ASSERT_GT(tape.instructions.size(), 1000U);
  for (const Instruction& instruction : tape.instructions) {
    if (instruction.opcode == Opcode::kStore) continue;
    for (const Operand& operand : tape.operands_of(instruction)) {
      ASSERT_FALSE(operand.place == Place::kSlot && operand.index == instruction.destination);
    }
  }
}

}  // namespace
}  // namespace gyre::tape
