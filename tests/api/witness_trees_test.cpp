// Witnesses in proofs, and in the plans for them.

#include <set>

#include "gyre/circle/driver/tree_state.hpp"
#include "gyre/circle/format/proof.hpp"
#include "tests/support/witness_devices.hpp"

namespace gyre::witness {
namespace {

using enum Opcode;
using circle::GraphComponent;
using circle::TreeBuilder;
using circle::TreePlan;
using Op = circle::GraphNode::Op;

constexpr QM31 kCoefficient{{M31{1}, M31{2}, M31{3}, M31{4}}};

// Remaking saves memory only where several tables are large, and their lookups too.
struct Chains {
  uint32_t n_columns;
  Sample sample;
  std::vector<GraphComponent> components;

  // The arrays have from 513 to 1024 records.
  Chains(uint32_t log_rows, uint32_t width, uint32_t n_records) : n_columns(width) {
    const uint32_t data = sample.add_data("data", Random(n_records).elements(n_records));
    const uint32_t counts = sample.add_zeros("counts", n_records);
    const uint32_t passed = sample.add_zeros("passed", n_records);
    add_chain(log_rows, {data, counts, passed});
    Writer counter;
    counter(kCount, {counter.row(), counter.row()});
    sample.add_table("without columns", counter, 9, {counts});
    add_chain(log_rows, {passed, counts});
    add_chain(3, {data, counts});
    add_chain(log_rows, {counts});
    add_chain(log_rows - 1, {data});
    add_chain(log_rows, {passed});
  }

  // Column 0 is constant, 1 is read, 2 is the row, and each other is the product of the two before
  // it plus column 0. It also counts and writes, if it has the arrays.
  void add_chain(uint32_t log_rows, const Words& arrays) {
    Writer w;
    const uint32_t n_records = w(kParameter);
    const uint32_t is_inside = w(kLess, {w.row(), n_records});
    Words cells{n_records, w(kRead, {w.row(), is_inside}), w.row()};
    while (cells.size() < n_columns) {
      cells.push_back(
          w(kFieldAdd, {w(kFieldMultiply, {cells.end()[-1], cells.end()[-2]}), cells[0]}));
    }
    for (const uint32_t cell : cells) w.store(cell);
    if (arrays.size() > 1) w(kCount, {w(kSlice, {cells[4], cells[4]}, 0, 9), is_inside}, 1);
    if (arrays.size() > 2) w(kWrite, {w.row(), is_inside, cells.back()}, 2);
    const auto index = static_cast<uint32_t>(components.size());
    sample.add_table("chain", w, log_rows, arrays, {sample.witness.arrays[0].n_records});
    components.push_back(component(index, log_rows));
  }

  GraphComponent component(uint32_t index, uint32_t log_rows) const {
    GraphComponent result{"chain", log_rows};
    circle::ExpressionGraph& graph = result.graph;
    const auto node = [&](Op op, std::array<uint32_t, 4> operands) {
      graph.nodes.push_back({op, operands});
      return static_cast<uint32_t>(graph.nodes.size() - 1);
    };
    // Node k is the cell of mask k. There are as many LogUp columns as others.
    for (uint32_t k = 0; k < 2 * n_columns; ++k) {
      result.columns.push_back({1 + k / n_columns, index * n_columns + k % n_columns});
      graph.masks.push_back({0});
      node(Op::kCell, {k});
    }
    graph.masks[0].push_back(1);
    graph.constraints = {node(Op::kSubtract, {0, node(Op::kCell, {0, 1})})};
    for (uint32_t k = 3; k < n_columns; k += 4) {
      const uint32_t sum = node(Op::kAdd, {node(Op::kMultiply, {k - 1, k - 2}), 0});
      graph.constraints.push_back(node(Op::kSubtract, {sum, k}));
      graph.batches.push_back({k - 1, node(Op::kJoin, {k, 0, 1, 2})});
    }
    const auto [numerator, denominator] = graph.batches[0];
    const uint32_t fraction =
        node(Op::kJoin, {n_columns, n_columns + 1, n_columns + 2, n_columns + 3});
    graph.constraints.push_back(
        node(Op::kSubtract, {node(Op::kMultiply, {fraction, denominator}), numerator}));
    return result;
  }

  TreePlan plan_on(const Device& device) const {
    return plan_trees(device, kQuick,
                      {.log_rows = {Words{}},
                       .adds_lookups = true,
                       .components = components,
                       .witnesses = {&sample.witness, 1}});
  }

  struct Made {
    std::string bytes;
    size_t committed_bytes;  // What the device holds once the main tree is committed.
  };

  Made prove(const Device& device, const std::optional<TreePlan>& plan,
             const Cells* loose = nullptr) const {
    const std::array builders{TreeBuilder(device, kQuick), TreeBuilder(device, kQuick),
                              TreeBuilder(device, kQuick)};
    for (const TreeBuilder& builder : builders) {
      if (plan) builder.follow(*plan);
    }
    if (loose == nullptr) {
      builders[1].add_witness(sample.witness);
    } else {
      builders[1].add_loose_columns(columns_of(*loose));
    }
    std::vector trees{builders[0].commit(), builders[1].commit()};
    const size_t committed_bytes = device.memory_stats().live_bytes;
    circle::Channel channel(kQuick.hash);
    channel.mix_qm31s(builders[2].add_lookups(trees, components));
    trees.push_back(builders[2].commit());
    const circle::TreeProof made =
        prove_trees(kQuick, trees, components, kCoefficient, channel, {.wants_paths = true});
    return {encode(made.proof, made.paths), committed_bytes};
  }

  std::vector<LooseColumn> columns_of(const Cells& cells) const {
    std::vector<LooseColumn> columns;
    for (const Words& table : cells) {
      const size_t n_rows = table.size() / n_columns;
      for (size_t at = 0; at < table.size(); at += n_rows) columns.push_back({&table[at], n_rows});
    }
    return columns;
  }

  std::string proof_of_loose_columns() const {
    const Cells cells = sample.reference_cells();
    return prove(Device::open("cpu"), {}, &cells).bytes;
  }
};

GYRE_BACKEND_SUITE(WrittenTables, test::all_backends());

TEST_P(WrittenTables, GiveTheProofOfLooseColumnsWhetherOrNotTheyAreRemade) {
  static const Chains kChains(7, 8, 600);
  static const std::string kExpected = kChains.proof_of_loose_columns();
  const Device opened = shrunken(test::make_device(GetParam()));
  state_of(opened).strategy.n_remade_tables = 16;
  for (const MemoryTier tier : {MemoryTier::kResident, MemoryTier::kRecomputed}) {
    state_of(opened).options.tier = tier;
    EXPECT_TRUE(kChains.prove(opened, kChains.plan_on(opened)).bytes == kExpected)
        << "tier " << static_cast<int>(tier);
  }
}

TEST(WitnessTrees, ProofsIgnoreRanksAndTiers) {
  const Chains chains(8, 8, 600);
  const std::string expected = chains.proof_of_loose_columns();
  const auto check = [&](const Device& device) {
    state_of(device).strategy.n_remade_tables = 3;
    EXPECT_TRUE(chains.prove(device, {}).bytes == expected);
  };
  on_all_ranks_and_tiers("cpu", check);
  const simulator::SimulatedGpus gpus(";");
  check(shrunken(Device::open("gpu", {{}, Compilation::kNever, 2, MemoryTier::kRecomputed})));
}

// With less scratch memory the tables go in several pipelines, and their values are not kept.
TEST(WitnessTrees, RanksHashLeavesOfMixedHeightsWhileTheyExtend) {
  const Chains chains(8, 20, 600);
  const std::string expected = chains.proof_of_loose_columns();
  const simulator::SimulatedGpus gpus(";");
  for (const char* choice : {"cpu", "gpu"}) {
    for (const size_t scratch_bytes : {SIZE_MAX, size_t{12} << 10}) {
      const Device device = shrunken(Device::open(choice, {{}, Compilation::kNever, 2}));
      state_of(device).strategy.scratch_bytes = scratch_bytes;
      EXPECT_TRUE(chains.prove(device, chains.plan_on(device)).bytes == expected)
          << choice << " " << scratch_bytes;
    }
  }
}

// A rank holds the hashers' states, of 32 bytes a row, until the tree is committed.
TEST(WitnessTrees, RanksHashAheadOfTheCommitmentOnlyInSeveralLegs) {
  const Chains chains(8, 20, 600);
  const auto bytes_held = [&](uint32_t log_least_leg_words) {
    const Device device = shrunken(Device::open("cpu", {.n_ranks = 2}));
    state_of(device).strategy.log_least_leg_words = log_least_leg_words;
    const TreeBuilder builder(device, kQuick);
    builder.add_witness(chains.sample.witness);
    return device.memory_stats().live_bytes;
  };
  EXPECT_GE(bytes_held(4), bytes_held(23) + size_t{32} * 128);
}

TEST(WitnessTrees, SeveralRanksFreeEachTablesValuesOnceItsLookupsHaveReadThem) {
  const Chains chains(12, 20, 600);
  const auto held_and_peak = [&](bool keeps_values) {
    const Device device = Device::open("cpu", {.n_ranks = 2});
    const TreeBuilder main(device, kQuick);
    if (keeps_values) main.expect(size_t{1} << 21);
    main.add_witness(chains.sample.witness);
    const std::array trees{TreeBuilder(device, kQuick).commit(), main.commit()};
    const TreeBuilder lookups(device, kQuick);
    const size_t held_bytes = device.memory_stats().live_bytes;
    lookups.add_lookups(trees, chains.components);
    return std::pair(held_bytes, device.memory_stats().peak_bytes);
  };
  const auto [held_with, peak_with] = held_and_peak(true);
  const auto [held_without, peak_without] = held_and_peak(false);
  ASSERT_GT(held_with, held_without);
  EXPECT_LT(peak_with, peak_without + (held_with - held_without) / 2);
}

TEST(WitnessTrees, AShorterColumnMayFollowLeavesThatWereHashedEarly) {
  const Chains chains(8, 20, 600);
  const Words late = Random(1).elements(4);
  const auto root_on = [&](uint32_t n_ranks) {
    const TreeBuilder builder(shrunken(Device::open("cpu", {.n_ranks = n_ranks})), kQuick);
    builder.add_witness(chains.sample.witness);
    builder.add_loose_columns(std::array{LooseColumn{late.data(), late.size()}});
    return builder.commit().root();
  };
  EXPECT_EQ(root_on(4), root_on(1));
}

TEST(WitnessTrees, ARemadeTableHoldsNoCoefficientsAfterItsCommitment) {
  const Chains chains(12, 16, 600);
  const auto bytes_held = [&](uint32_t n_remade) {
    const Device device = Device::open("cpu", {.tier = MemoryTier::kRecomputed});
    state_of(device).strategy.n_remade_tables = n_remade;
    return static_cast<double>(chains.prove(device, chains.plan_on(device)).committed_bytes);
  };
  // The two largest keep the arrays that they read.
  EXPECT_NEAR(bytes_held(0) - bytes_held(2), 2 * (16 * 4096 - 1024) * 4, 4096);
}

TEST(WitnessTrees, TheCpuDropsTheLowestLevelsOfAVeryTallTree) {
  const Chains chains(13, 8, 1024);
  const auto peak_of = [&](uint32_t log_least_block) {
    const Device device = Device::open("cpu");
    state_of(device).strategy.log_least_block = log_least_block;
    EXPECT_TRUE(chains.prove(device, chains.plan_on(device)).bytes ==
                chains.proof_of_loose_columns());
    return device.memory_stats().peak_bytes;
  };
  EXPECT_LT(peak_of(4), peak_of(8));
}

TEST(WitnessTrees, APlanCountsArraysThatDwarfTheTables) {
  Chains chains(9, 32, 1024);
  chains.add_chain(9, {chains.sample.add_zeros("large", 1U << 30)});
  const Device device = Device::open("cpu", {size_t{3} << 30, Compilation::kNever});
  EXPECT_THAT(message_of(ErrorCode::kOutOfMemory, [&] { chains.plan_on(device); }),
              HasSubstr("needs at least"));
}

// Each plan is made from other data, with the fewest records that round up to the same.
TEST(WitnessTrees, FitEveryBudgetDownToTheLeastThatThePlannerNames) {
  const simulator::SimulatedGpus gpus("");
  const Chains planned(9, 32, 513);
  const Chains chains(9, 32, 1024);
  const std::string expected = chains.proof_of_loose_columns();
  for (const auto& [choice, n_ranks] : {std::pair("cpu", 1U), {"cpu", 2}, {"gpu", 1}}) {
    const auto open = [&, &choice = choice, &n_ranks = n_ranks](size_t budget) {
      Device device = Device::open(choice, {budget, Compilation::kNever, n_ranks});
      state_of(device).strategy.log_least_block = 4;
      return device;
    };
    const Device starved = open(1000);
    const std::string message =
        message_of(ErrorCode::kOutOfMemory, [&] { planned.plan_on(starved); });
    const size_t least = std::stoull(message.substr(message.find("at least ") + 9));
    EXPECT_EQ(starved.memory_stats().n_allocations, 0U);
    EXPECT_THROW(planned.plan_on(open(least - 1)), Error);

    // The budgets rise, so each strategy is tried in the tightest that it gets. A simulated proof
    // takes seconds, so a GPU tries only the first that remakes.
    const bool is_cpu = std::string_view(choice) == "cpu";
    std::set<shard::Strategy> tried;
    bool has_remade = false;
    bool is_done = false;
    for (size_t budget = least; !is_done; budget += budget / 6) {
      SCOPED_TRACE(fmt::format("{} ranks of {} in {} bytes", n_ranks, choice, budget));
      const Device device = open(budget);
      const TreePlan plan = planned.plan_on(device);
      const shard::Strategy& strategy = state_of(plan).strategy;
      has_remade = has_remade || strategy.n_remade_tables != 0;
      is_done = !strategy.is_lean() || (has_remade && !is_cpu);
      if (is_cpu ? !tried.insert(strategy).second : !is_done) continue;
      EXPECT_TRUE(chains.prove(device, plan).bytes == expected);
    }
    EXPECT_TRUE(has_remade) << n_ranks << " ranks of " << choice;
  }
}

TEST(WitnessTrees, AnOutlineNeedsNoComponents) {
  const Chains chains(12, 16, 600);
  const circle::ProofOutline outline{.witnesses = {&chains.sample.witness, 1}};
  const auto root_on = [&](const Device& device) {
    const TreeBuilder builder(device, kQuick);
    builder.follow(plan_trees(device, kQuick, outline));
    builder.add_witness(chains.sample.witness);
    return builder.commit().root();
  };
  const std::string message =
      message_of(ErrorCode::kOutOfMemory, [&] { root_on(Device::open("cpu", {1000})); });
  const size_t least = std::stoull(message.substr(message.find("at least ") + 9));
  EXPECT_EQ(root_on(Device::open("cpu", {least})), root_on(Device::open("cpu")));
  const Witness empty;
  EXPECT_REFUSED(plan_trees(Device::open("cpu"), kQuick, {.witnesses = {&empty, 1}}),
                 "neither columns nor components");
}

}  // namespace
}  // namespace gyre::witness
