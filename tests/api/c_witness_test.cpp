// Witnesses through the C interface.

#include <unistd.h>

#include <bit>
#include <cstring>

#include "gyre/base/threads.hpp"
#include "tests/support/c_calls.hpp"
#include "tests/support/row_functions.hpp"

namespace gyre::witness {
namespace {

using enum Opcode;
using capi::FailsWith;
using capi::ok;
using OwnedProgram = capi::Owned<gyre_row_program, gyre_row_program_free>;

constexpr uint32_t number(Opcode opcode) { return static_cast<uint32_t>(opcode); }

// Each row stores word 1 of its record plus a parameter, which a function adds.
struct CApiWitness : testing::Test {
  gyre_row_instruction add{number(kAdd), {}, 2};
  uint32_t add_operands[2] = {0, 1};
  uint32_t add_result = 2;
  gyre_row_instruction instructions[5] = {{number(kRow)},
                                          {number(kParameter)},
                                          {number(kRead), {0, 1}, 2},
                                          {number(kCall), {}, 2},
                                          {number(kStore), {}, 1}};
  uint32_t operands[6] = {0, 1, 2, 1, 3};
  gyre_row_function functions[2] = {{2, &add, 1, add_operands, 2, &add_result, 1},
                                    {0, instructions, 5, operands, 5}};
  uint32_t words[8] = {0, 10, 0, 20, 0, 30, 0, 40};
  uint32_t parameters[2] = {7, 100};
  uint32_t index = 0;
  gyre_witness_array array{"data", 4, 2, words};
  gyre_witness_table tables[2] = {{"tall", nullptr, 2, &parameters[0], 1, &index, 1},
                                  {"short", nullptr, 1, &parameters[1], 1, &index, 1}};
  gyre_witness witness{&array, 1, tables, 2};
  Words expected{17, 27, 37, 47, 110, 120};
  gyre_circle_settings settings{sizeof settings, GYRE_BLAKE2S, 0, 4, 1, 1};
  OwnedProgram program;
  capi::OwnedDevice device;

  CApiWitness() {
    ok(gyre_row_program_new(functions, 2, program.out()));
    tables[0].program = tables[1].program = program;
    ok(gyre_device_open("cpu", nullptr, device.out()));
  }
};

// The call fails with that cause while the member has that value.
template <class T>
void expect_refusal(const std::function<gyre_status()>& call, T& member,
                    std::type_identity_t<T> value, const char* cause) {
  const T before = std::exchange(member, value);
  EXPECT_THAT(call(), FailsWith(GYRE_INVALID_INPUT, cause));
  member = before;
}

TEST_F(CApiWitness, WritesEachTableInTurn) {
  uint32_t n_columns = 0;
  ok(gyre_row_program_n_columns(program, &n_columns));
  EXPECT_EQ(n_columns, 1U);
  gyre_bytes bytes;
  ok(gyre_witness_write(device, &witness, &bytes));
  Words cells(bytes.size / sizeof(uint32_t));
  std::memcpy(cells.data(), bytes.data, cells.size() * sizeof(uint32_t));
  gyre_bytes_free(&bytes);
  EXPECT_EQ(cells, expected);
}

TEST_F(CApiWitness, PlansAndCommits) {
  const gyre_proof_outline outline{
      .struct_size = sizeof outline, .witnesses = &witness, .n_witnesses = 1};
  capi::Owned<gyre_tree_plan, gyre_tree_plan_free> plan;
  ok(gyre_plan_trees(device, &settings, &outline, plan.out()));
  bool is_resident = false;
  ok(gyre_tree_plan_is_resident(plan, &is_resident));
  EXPECT_TRUE(is_resident);
  EXPECT_THAT(gyre_tree_plan_is_resident(plan, nullptr),
              FailsWith(GYRE_INVALID_INPUT, "`is_resident` is null"));
  EXPECT_THAT(gyre_tree_plan_is_resident(nullptr, &is_resident),
              FailsWith(GYRE_INVALID_INPUT, "`plan` is null"));

  const auto root_after = [&](const std::function<gyre_status(gyre_tree_builder*)>& fill) {
    capi::Owned<gyre_tree_builder, gyre_tree_builder_free> builder;
    capi::Owned<gyre_tree, gyre_tree_free> tree;
    ok(gyre_tree_builder_new(device, &settings, builder.out()));
    ok(gyre_tree_builder_follow(builder, plan));
    ok(fill(builder));
    ok(gyre_tree_builder_commit(builder, nullptr, tree.out()));
    gyre_digest root;
    ok(gyre_tree_root(tree, &root));
    return std::bit_cast<std::array<uint32_t, 8>>(root);
  };
  const gyre_loose_column columns[] = {{expected.data(), 4}, {&expected[4], 2}};
  EXPECT_EQ(root_after([&](auto* builder) {
              return gyre_tree_builder_add_witness(builder, &witness, nullptr);
            }),
            root_after([&](auto* builder) {
              return gyre_tree_builder_add_loose_columns(builder, columns, 2, nullptr);
            }));

  const ScopedShare share({.n_threads = 2});  // Scratch memory grows with them.
  const gyre_device_options options{sizeof options, size_t{1} << 25};
  capi::OwnedDevice small;
  ok(gyre_device_open("cpu", &options, small.out()));
  tables[0].log_rows = 19;
  ok(gyre_plan_trees(small, &settings, &outline, plan.out()));
  is_resident = true;
  ok(gyre_tree_plan_is_resident(plan, &is_resident));
  EXPECT_FALSE(is_resident);
}

TEST_F(CApiWitness, RefusesMalformedPrograms) {
  const gyre_row_function* given = functions;
  size_t n_functions = 2;
  OwnedProgram made;
  gyre_row_program** result = made.out();
  const auto call = [&] { return gyre_row_program_new(given, n_functions, result); };
  expect_refusal(call, given, nullptr, "`functions` is null");
  expect_refusal(call, result, nullptr, "`program` is null");
  expect_refusal(call, n_functions, 0, "must end with a function");
  expect_refusal(call, functions[0].instructions, nullptr, "`instructions` is null");
  expect_refusal(call, functions[0].operands, nullptr, "`operands` is null");
  expect_refusal(call, functions[0].results, nullptr, "`results` is null");
  expect_refusal(call, functions[1].n_operands, 4, "too few operands");
  expect_refusal(call, functions[1].n_operands, 6, "too many operands");
  expect_refusal(call, add.n_operands, ~0U, "too few operands");
  expect_refusal(call, add.opcode, number(kCall) + 1, "stands for nothing");
  expect_refusal(call, operands[4], 4, "function 1, instruction 4: an operand");
  EXPECT_EQ(*result, nullptr);
}

TEST_F(CApiWitness, RefusesMalformedWitnesses) {
  capi::Owned<gyre_tree_builder, gyre_tree_builder_free> builder;
  ok(gyre_tree_builder_new(device, &settings, builder.out()));
  const gyre_witness* given = &witness;
  gyre_bytes bytes;
  const std::function<gyre_status()> calls[] = {
      [&] { return gyre_witness_write(device, given, &bytes); },
      [&] { return gyre_tree_builder_add_witness(builder, given, nullptr); }};
  for (const auto& call : calls) {
    expect_refusal(call, given, nullptr, "`witness` is null");
    expect_refusal(call, witness.arrays, nullptr, "`arrays` is null");
    expect_refusal(call, witness.tables, nullptr, "`tables` is null");
    expect_refusal(call, array.name, nullptr, "`name` is null");
    expect_refusal(call, tables[1].name, nullptr, "`name` is null");
    expect_refusal(call, tables[1].program, nullptr, "`program` is null");
    expect_refusal(call, tables[1].parameters, nullptr, "`parameters` is null");
    expect_refusal(call, tables[1].arrays, nullptr, "`arrays` is null");
    expect_refusal(call, index, 1, "there is no array 1");
    expect_refusal(call, array.n_records, 3, "table 'tall', row 3: an index lies outside 'data'");
  }
  EXPECT_THAT(gyre_witness_write(nullptr, given, &bytes),
              FailsWith(GYRE_INVALID_INPUT, "`device` is null"));
  EXPECT_THAT(gyre_witness_write(device, given, nullptr),
              FailsWith(GYRE_INVALID_INPUT, "`cells` is null"));
  EXPECT_THAT(gyre_tree_builder_add_witness(nullptr, given, nullptr),
              FailsWith(GYRE_INVALID_INPUT, "`builder` is null"));
}

TEST(CApiHost, HasSomeOfItsMemoryFree) {
  size_t bytes = 0;
  ok(gyre_free_host_bytes(&bytes));
  EXPECT_GT(bytes, size_t{1} << 20);
  EXPECT_LE(bytes, static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
  EXPECT_THAT(gyre_free_host_bytes(nullptr), FailsWith(GYRE_INVALID_INPUT, "`bytes` is null"));
}

}  // namespace
}  // namespace gyre::witness
