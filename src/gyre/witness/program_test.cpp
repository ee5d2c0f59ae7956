// What programs compute is tested on the devices, in tests/api/witness_test.cpp.

#include <algorithm>
#include <ctime>

#include "gyre/witness/code.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/row_functions.hpp"

namespace gyre::witness {
namespace {

using enum Opcode;

std::string error_in(const std::vector<Function>& functions) {
  return input_error([&] { static_cast<void>(Program(functions)); });
}

// It follows one value, and may call a function of one argument.
std::string error_at(const Instruction& instruction) {
  return error_in({{1, {}, {0}}, {0, {{kRow}, instruction}}});
}

ptrdiff_t count_of(Opcode opcode, const Program& program) {
  return std::ranges::count(program.code().steps, opcode, &Step::opcode);
}

TEST(RowProgram, EachOpcodeTakesOnlyItsNumbersOfOperands) {
  Words wide;
  for (uint32_t n = 1; n <= 24; ++n) wide.push_back(2 * n);
  const std::pair<std::vector<Opcode>, Words> cases[] = {
      {{kConstant, kParameter, kRow}, {0}},
      {{kFieldInverse, kStore, kRequire, kCall}, {1}},
      {{kAdd, kSubtract, kMultiply, kAnd, kOr, kXor, kShiftLeft, kShiftRight, kEqual, kLess}, {2}},
      {{kSlice, kJoin, kFieldAdd, kFieldSubtract, kFieldMultiply, kRead, kCount}, {2}},
      {{kSelect, kWrite}, {3}},
      {{kFieldDot}, {2, 4, 6, 8}},
      {{kFeltAdd, kFeltSubtract, kFeltMultiply, kFeltDivide}, {16}},
      {{kWideAdd, kWideSubtract, kWideMultiply, kWideDivide}, wide}};
  uint32_t n_opcodes = 0;
  for (const auto& [opcodes, counts] : cases) {
    for (const Opcode opcode : opcodes) {
      ++n_opcodes;
      for (uint32_t count = 0; count <= 50; ++count) {
        EXPECT_THAT(
            error_at(
                {opcode, {opcode == kJoin ? 1U : 0U, opcode == kSlice ? 1U : 0U}, Words(count)}),
            HasSubstr(std::ranges::count(counts, count) != 0 ? "(accepted)" : "it cannot take"))
            << "opcode " << static_cast<uint32_t>(opcode) << " with " << count;
      }
    }
  }
  EXPECT_EQ(n_opcodes, static_cast<uint32_t>(kCall) + 1);
}

TEST(RowProgram, ImmediatesAreRefusedJustPastTheirRanges) {
  const Instruction good[] = {{kConstant, {~0U}},
                              {kParameter, {65535}},
                              {kSlice, {31, 32}, {0, 0}},
                              {kJoin, {31}, {0, 0}},
                              {kRead, {8191, 65535}, {0, 0}}};
  for (const Instruction& one : good) EXPECT_EQ(error_at(one), "(accepted)");
  const Instruction bad[] = {{kConstant, {0, 1}},
                             {kParameter, {65536}},
                             {kParameter, {0, 1}},
                             {kSlice, {32, 1}, {0, 0}},
                             {kSlice, {0, 0}, {0, 0}},
                             {kSlice, {0, 33}, {0, 0}},
                             {kJoin, {0}, {0, 0}},
                             {kJoin, {32}, {0, 0}},
                             {kJoin, {1, 1}, {0, 0}},
                             {kRead, {8192}, {0, 0}},
                             {kCount, {0, 65536}, {0, 0}},
                             {kWrite, {8192}, {0, 0, 0}},
                             {kStore, {8192}, {0}},
                             {kStore, {0, 1}, {0}},
                             {kCall, {0, 1}, {0}},
                             {kAdd, {1}, {0, 0}},
                             {kRow, {0, 1}}};
  for (const Instruction& one : bad) {
    EXPECT_EQ(error_at(one), "function 1, instruction 1: an immediate is out of range")
        << "case " << &one - bad;
  }
}

TEST(RowProgram, MalformedFunctionsAreRefused) {
  EXPECT_THAT(error_at({static_cast<Opcode>(static_cast<uint32_t>(kCall) + 1)}),
              HasSubstr("opcode is unknown"));
  EXPECT_THAT(error_at({kAdd, {}, {0, 1}}), HasSubstr("not an earlier value"));
  EXPECT_THAT(error_at({kCall, {1}}), HasSubstr("calls no earlier function"));
  EXPECT_THAT(error_at({kStore, {1}, {0}}), HasSubstr("store column 0 once"));

  const Instruction store{kStore, {}, {0}};
  const std::pair<std::vector<Function>, const char*> cases[] = {
      {{}, "must end with a function that has no arguments"},
      {{Function{1}}, "must end with a function that has no arguments"},
      {{Function{65537}, Function{}}, "number of arguments is 65537"},
      {{Function{1, {}, {1}}, Function{}}, "function 0: a result is none of its values"},
      {{Function{0, {{kRow}, store, {kRequire, {}, {1}}}}}, "instruction 2: an operand is not"},
      {{Function{0, {{kRow}, store, store}}}, "store column 0 once"},
      {{Function{0, {{kRow}, store, {kStore, {2}, {0}}}}}, "store column 1 once"},
      {{Function{1, {store}}, Function{0, {{kRow}, {kCall, {}, {0}}, {kCall, {}, {0}}}}},
       "store column 0 once"}};
  for (const auto& [functions, cause] : cases) EXPECT_THAT(error_in(functions), HasSubstr(cause));
}

TEST(RowProgram, MayHave768ValuesAtOnce) {
  EXPECT_EQ(with_live_values(768).program().code().n_slots, 768U);
  EXPECT_REFUSED(with_live_values(769).program(), "more than 768 values at once");
}

// Each function calls the one before it twice.
std::vector<Function> doubling(uint32_t n_levels) {
  std::vector functions{Function{1, {{kAdd, {}, {0, 0}}}, {1}}};
  for (uint32_t k = 0; k < n_levels; ++k) {
    functions.push_back({1, {{kCall, {k}, {0}}, {kCall, {k}, {1}}}, {2}});
  }
  functions.push_back({0, {{kRow}, {kCall, {n_levels}, {0}}, {kStore, {}, {1}}}});
  return functions;
}

TEST(RowProgram, CallsThatDoubleAreRefusedBeforeTheyAreExpanded) {
  const Program program(doubling(10));
  EXPECT_EQ(count_of(kAdd, program), 1024);
  EXPECT_EQ(program.code().n_slots, 1U);
  // Expanding up to the limit takes seconds. This clock ignores other processes.
  const std::clock_t start = std::clock();
  EXPECT_THAT(error_in(doubling(64)), HasSubstr("length with its calls"));
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC / 4);
}

TEST(RowProgram, MergesEqualValuesDropsUnusedOnesAndKeepsEveryCount) {
  Writer w;
  for (int i = 0; i < 2; ++i) {
    const uint32_t sum = w(kAdd, {w.row(), w(kParameter, {}, 2)});
    w(kCount, {sum, sum}, 1, 4);
    w.store(sum);
  }
  w.read(5, w(kParameter, {}, 7));
  const Program program = w.program();
  EXPECT_EQ(program.n_columns(), 2U);
  EXPECT_EQ(count_of(kCount, program), 2);
  EXPECT_EQ(program.code().steps.size(), 7U);
  EXPECT_EQ(program.code().n_slots, 2U);
  EXPECT_EQ(program.code().n_parameters, 3U);
  EXPECT_EQ(program.code().arrays.size(), 2U);
}

TEST(RowProgram, AConstantTakesNoSlotUntilItsFirstUse) {
  Writer w;
  for (uint32_t k = 0; k < 1000; ++k) w.constant(k);
  for (uint32_t k = 0; k < 1000; ++k) w.store(k);
  EXPECT_EQ(w.program().code().n_slots, 1U);
}

Writer sum_of_products(uint32_t n_terms) {
  Writer w;
  const auto term = [&](uint32_t k) {
    return w(kFieldMultiply, {w.read(0, w.row(), k), w.read(1, w.row(), k)});
  };
  uint32_t sum = term(0);
  for (uint32_t k = 1; k < n_terms; ++k) sum = w(kFieldAdd, {sum, term(k)});
  w.store(sum);
  return w;
}

TEST(RowProgram, FusesFourProductsAndThenThreeToAStep) {
  for (const auto& [n_terms, n_dots] : {std::pair(1U, 1), {4, 1}, {5, 2}, {7, 2}, {28, 9}}) {
    const Program program = sum_of_products(n_terms).program();
    EXPECT_EQ(count_of(kFieldDot, program), n_dots) << n_terms;
    EXPECT_EQ(count_of(kFieldAdd, program), 0) << n_terms;
  }
}

// As it is written, it needs five values at once.
TEST(RowProgram, FusingDoesNotKeepEveryFactorOfALongSum) {
  EXPECT_LT(sum_of_products(1000).program().code().n_slots, 200U);
}

TEST(RowProgram, AProductWithTwoUsersIsComputedOnce) {
  Writer w;
  const uint32_t square = w(kFieldMultiply, {w.row(), w.row()});
  w.store(w(kFieldAdd, {square, w.row()}));
  w.store(w(kFieldSubtract, {square, w.row()}));
  EXPECT_EQ(count_of(kFieldDot, w.program()), 1);
}

TEST(Witness, MalformedOnesAreRefused) {
  Writer first;
  first(kCount, {first.read(0, first.row(), 1), first(kParameter)}, 1, 2);
  Writer second;
  second.store(second.read(0, second.row()));
  const uint32_t words[2] = {};
  const Witness good{
      {{"given", 1, 2, words}, {"counts", 1, 3}},
      {{"first", first.program(), 1, {1}, {0, 1}}, {"second", second.program(), 30, {}, {1}}}};
  using W = Witness;
  const std::pair<void (*)(W&), const char*> cases[] = {
      {[](W&) {}, "(accepted)"},
      {[](W& w) { w.tables.insert(w.tables.begin(), w.tables[0]); }, "(accepted)"},
      {[](W& w) { w.tables.resize(32768, w.tables[1]); }, "(accepted)"},
      {[](W& w) { w.tables.resize(32769, w.tables[1]); }, "number of tables is 32769"},
      {[](W& w) { w.arrays[1].width = 0; }, "array 'counts': its width is 0"},
      {[](W& w) { w.arrays[1].width = 65537; }, "its width is 65537"},
      {[](W& w) { w.tables[0].log_rows = 0; }, "table 'first': its log height is 0"},
      {[](W& w) { w.tables[1].log_rows = 31; }, "table 'second': its log height is 31"},
      {[](W& w) { w.tables[0].parameters.clear(); }, "needs 1 parameter and 2 arrays"},
      {[](W& w) { w.tables[0].arrays.pop_back(); }, "needs 1 parameter and 2 arrays"},
      {[](W& w) { w.tables[0].arrays[1] = 2; }, "there is no array 2"},
      {[](W& w) { w.arrays[0].width = 1; }, "records of 'given' are too narrow"},
      {[](W& w) { w.arrays[1].width = 2; }, "records of 'counts' are too narrow"},
      {[](W& w) { w.arrays[1].words = w.arrays[0].words; }, "it changes 'counts'"},
      {[](W& w) { w.tables[0].arrays[0] = 1; }, "it changes 'counts'"},
      {[](W& w) { std::swap(w.tables[0], w.tables[1]); }, "table 'first': it changes 'counts'"}};
  for (const auto& [change, cause] : cases) {
    Witness changed = good;
    change(changed);
    EXPECT_THAT(input_error([&] { require_well_formed(changed); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace gyre::witness
