// rust/gyre-stwo compares this level with Stwo. Here it meets every backend, tier and rank count.

#include <set>

#include "gyre/circle/format/proof.hpp"
#include "tests/support/devices.hpp"

namespace gyre::circle {
namespace {

using Op = GraphNode::Op;

constexpr Settings kQuick{.pow_bits = 4, .n_queries = 8, .fold_step = 2};
constexpr LookupChallenges kChallenges{{{M31{1}, M31{2}, M31{3}, M31{4}}},
                                       {{M31{5}, M31{6}, M31{7}, M31{8}}}};

std::string table_json(const std::string& name) {
  return R"({"name": ")" + name +
         R"json(", "columns": ["a", "b"], "constraints": ["a * next(a) - b"],
             "lookups": [{"bus": "bus", "values": ["a"], "count": "b"}]})json";
}

// That table, as the index-th component.
GraphComponent component(uint32_t index, uint32_t log_rows, const QM31& sum) {
  GraphComponent result{"products", log_rows};
  ExpressionGraph& graph = result.graph;
  const auto node = [&](Op op, std::array<uint32_t, 4> operands) {
    graph.nodes.push_back({op, operands});
    return static_cast<uint32_t>(graph.nodes.size() - 1);
  };
  const auto joined = [&](auto part) {
    return node(Op::kJoin, {part(0), part(1), part(2), part(3)});
  };
  const auto parameter = [&](const QM31& value) {
    return joined([&](uint32_t k) {
      result.parameters.push_back(value[k]);
      return node(Op::kParameter, {graph.n_parameters++});
    });
  };
  const auto running_sum = [&](uint32_t position) {
    return joined([&](uint32_t k) { return node(Op::kCell, {2 + k, position}); });
  };
  graph.masks = {{0, 1}, {0}, {-1, 0}, {-1, 0}, {-1, 0}, {-1, 0}};
  result.columns = {{1, 2 * index}, {1, 2 * index + 1}};
  for (uint32_t k = 0; k < 4; ++k) result.columns.push_back({2, 4 * index + k});

  const uint32_t a = node(Op::kCell, {0, 0});
  const uint32_t b = node(Op::kCell, {1, 0});
  const uint32_t denominator =
      node(Op::kSubtract,
           {node(Op::kMultiply, {parameter(kChallenges.alpha), a}), parameter(kChallenges.z)});
  const uint32_t step = node(Op::kAdd, {node(Op::kSubtract, {running_sum(1), running_sum(0)}),
                                        parameter(sum * inverse(M31{1U << log_rows}))});
  graph.constraints = {node(Op::kSubtract, {node(Op::kMultiply, {a, node(Op::kCell, {0, 1})}), b}),
                       node(Op::kSubtract, {node(Op::kMultiply, {step, denominator}), b})};
  graph.batches = {{b, denominator}};
  return result;
}

struct Products {
  std::array<uint32_t, 2> log_rows;
  std::array<std::vector<uint32_t>, 2> words;

  Products(uint32_t log_first, uint32_t log_second) : log_rows{log_first, log_second} {
    for (const size_t i : {0, 1}) {
      const uint32_t n_rows = 1U << log_rows[i];
      for (uint32_t row = 0; row < n_rows; ++row) words[i].push_back(row);
      for (uint32_t row = 0; row < n_rows; ++row) words[i].push_back(row * ((row + 1) % n_rows));
    }
  }

  TraceView view(size_t i) const { return {words[i].data(), words[i].size() / 2, 2}; }

  std::vector<GraphComponent> components(const std::vector<QM31>& sums = {{}, {}}) const {
    return {component(0, log_rows[0], sums[0]), component(1, log_rows[1], sums[1])};
  }

  std::string proof_from_air() const {
    const Air air = Air::parse(R"({"gyre_air": 1, "tables": [)" + table_json("x") + "," +
                               table_json("y") + "]}");
    const StepProver steps({Device::open("cpu"), air}, {{{"x", {view(0)}}, {"y", {view(1)}}}},
                           kQuick);
    Channel channel(kQuick.hash);
    channel.mix_root(steps.commit_main());
    channel.mix_qm31s(steps.compute_lookups(kChallenges));
    channel.mix_root(steps.commit_lookups());
    return to_stwo_json(steps.finish(channel), kQuick);
  }

  TreeProof proof_from_trees(const Device& device) const {
    std::vector<Tree> trees{TreeBuilder(device, kQuick).commit()};
    Channel channel(kQuick.hash);
    std::vector<TraceView> columns;
    for (const size_t i : {0, 1}) {
      const size_t n_rows = view(i).n_rows;
      for (const size_t k : {0, 1}) columns.push_back({&words[i][k * n_rows], n_rows, 1});
    }
    const TreeBuilder main(device, kQuick);
    main.add_columns(columns);
    channel.mix_root(trees.emplace_back(main.commit()).root());
    const TreeBuilder lookups(device, kQuick);
    const std::vector<QM31> sums = lookups.add_lookups(trees, components());
    channel.mix_qm31s(sums);
    channel.mix_root(trees.emplace_back(lookups.commit()).root());
    const QM31 coefficient = channel.draw_qm31();
    return prove_trees(kQuick, trees, components(sums), coefficient, channel,
                       {.wants_paths = true});
  }

  // Loose columns are in stored order, so these are other traces than the ones above. They break
  // the first constraint, which `proof_under` therefore leaves out.
  std::vector<LooseColumn> loose_columns() const {
    std::vector<LooseColumn> columns;
    for (const std::vector<uint32_t>& table : words) {
      const size_t n_rows = table.size() / 2;
      columns.insert(columns.end(), {{table.data(), n_rows}, {&table[n_rows], n_rows}});
    }
    return columns;
  }

  std::vector<GraphComponent> lookups_only(const std::vector<QM31>& sums = {{}, {}}) const {
    std::vector<GraphComponent> all = components(sums);
    for (GraphComponent& one : all) one.graph.constraints.erase(one.graph.constraints.begin());
    return all;
  }

  TreePlan plan_on(const Device& device) const {
    const auto [first, second] = log_rows;
    return plan_trees(device, kQuick,
                      {{}, {{}, {first, first, second, second}}, true, lookups_only()});
  }

  std::string proof_under(const Device& device, const TreePlan& plan) const {
    const std::array builders{TreeBuilder(device, kQuick), TreeBuilder(device, kQuick),
                              TreeBuilder(device, kQuick)};
    for (const TreeBuilder& builder : builders) builder.follow(plan);
    builders[1].add_loose_columns(loose_columns());
    std::vector trees{builders[0].commit(), builders[1].commit()};
    const std::vector<QM31> sums = builders[2].add_lookups(trees, lookups_only());
    trees.push_back(builders[2].commit());
    Channel channel(kQuick.hash);
    return to_stwo_json(
        prove_trees(kQuick, trees, lookups_only(sums), kChallenges.z, channel).proof, kQuick);
  }

  std::string finding_on(const Device& device) const {
    return unsatisfied([&] { proof_from_trees(device); });
  }
};

GYRE_BACKEND_SUITE(Trees, test::all_backends());

TEST_P(Trees, GiveTheProofOfTheSameAirAndNameABrokenRow) {
  Products products(7, 1);
  const std::string expected = products.proof_from_air();
  const Device device = test::make_device(GetParam());
  EXPECT_EQ(to_stwo_json(products.proof_from_trees(device).proof, kQuick), expected);
  products.words[0][128 + 9] = 1;
  EXPECT_THAT(products.finding_on(device),
              HasSubstr("component 0 (products): constraint 0 is not zero on row 9 "));
  EXPECT_EQ(n_graph_programs(device), 2U);
}

GYRE_BACKEND_SUITE(CompiledTrees, test::gpu_backends());

TEST_P(CompiledTrees, InterpretNothingAtAnotherHeight) {
  test::Backend backend = GetParam();
  backend.gpu.waits_for_jit = false;
  backend.gpu.log_least_compiled_rows = 4;
  const Device device = test::make_device(backend);
  compile(device, std::array{component(0, 9, {})});
  const Products products(6, 5);
  EXPECT_EQ(to_stwo_json(products.proof_from_trees(device).proof, kQuick),
            products.proof_from_air());
  EXPECT_EQ(state_of(device).ops().n_interpreted_pieces(), 0U);
}

TEST(TreesOnTheCpu, ProofsAndFindingsIgnoreRanksAndTiers) {
  const Products products(12, 14);
  Products broken = products;
  broken.words[1].back() = 1;
  const TreeProof plain = products.proof_from_trees(Device::open("cpu"));
  EXPECT_EQ(to_stwo_json(plain.proof, kQuick), products.proof_from_air());
  for (const uint32_t n_ranks : {1, 4}) {
    for (const auto tier : {MemoryTier::kResident, MemoryTier::kRecomputed, MemoryTier::kSpilled}) {
      SCOPED_TRACE(fmt::format("{} ranks, tier {}", n_ranks, static_cast<int>(tier)));
      const Device device = Device::open("cpu", {.n_ranks = n_ranks, .tier = tier});
      const TreeProof made = products.proof_from_trees(device);
      EXPECT_TRUE(encode(made.proof, made.paths) == encode(plain.proof, plain.paths));
      EXPECT_THAT(broken.finding_on(device),
                  HasSubstr("component 1 (products): constraint 0 is not zero on row 16383 "));
    }
  }
}

// On the way down, one proof has tables of several tiers.
TEST(TreesOnTheCpu, AnEighthOfTheMemoryWillDo) {
  const Products products(14, 15);
  const Device unbounded = Device::open("cpu");
  const TreeProof plain = products.proof_from_trees(unbounded);
  const size_t peak_bytes = unbounded.memory_stats().peak_bytes;
  for (size_t budget = peak_bytes; budget >= peak_bytes / 8; budget = budget * 3 / 4) {
    SCOPED_TRACE(fmt::format("{} of {} bytes", budget, peak_bytes));
    const TreeProof made = products.proof_from_trees(Device::open("cpu", {.memory_bytes = budget}));
    EXPECT_TRUE(encode(made.proof, made.paths) == encode(plain.proof, plain.paths));
  }
}

TEST(PlannedTrees, FitEveryBudgetDownToTheLeastThatThePlannerNames) {
  const simulator::SimulatedGpus gpus("");
  const Products products(9, 13);
  const Device unbounded = Device::open("cpu");
  const std::string expected = products.proof_under(unbounded, products.plan_on(unbounded));
  for (const auto& [choice, n_ranks] : {std::pair("cpu", 1U), {"cpu", 2}, {"gpu", 1}}) {
    const auto open = [&, &choice = choice, &n_ranks = n_ranks](size_t budget) {
      return Device::open(choice, {budget, Compilation::kNever, n_ranks});
    };
    const Device starved = open(1000);
    const std::string message =
        message_of(ErrorCode::kOutOfMemory, [&] { products.plan_on(starved); });
    const size_t least = std::stoull(message.substr(message.find("at least ") + 9));
    ASSERT_GT(least, 1000U);
    EXPECT_EQ(starved.memory_stats().n_allocations, 0U);
    EXPECT_THROW(products.plan_on(open(least - 1)), Error);

    std::set<MemoryTier> tiers;
    for (size_t budget = least; !tiers.contains(MemoryTier::kResident); budget += budget / 2) {
      SCOPED_TRACE(fmt::format("{} ranks of {} in {} bytes", n_ranks, choice, budget));
      const Device device = open(budget);
      const TreePlan plan = products.plan_on(device);
      tiers.insert(plan.tier());
      EXPECT_TRUE(products.proof_under(device, plan) == expected);
    }
    EXPECT_GT(tiers.size(), 1U);
  }
}

TEST(PlannedTrees, CountATreeThatIsCommittedOnce) {
  constexpr uint32_t kLogRows = 14;
  constexpr size_t kColumns = 400;
  const std::vector<uint32_t> zeros(size_t{1} << kLogRows);
  const size_t extension_bytes = 2 * kColumns * sizeof(uint32_t) << kLogRows;
  const Device device = Device::open("cpu", {.memory_bytes = extension_bytes * 7 / 4});
  const std::array components{GraphComponent{"zero", kLogRows, {{GraphNode{}}, {}, 0, {0}}}};
  const TreePlan first = plan_trees(
      device, kQuick, {.log_rows = {std::vector(kColumns, kLogRows)}, .components = components});
  ASSERT_EQ(first.tier(), MemoryTier::kResident);
  const TreeBuilder builder(device, kQuick);
  builder.follow(first);
  builder.add_loose_columns(std::vector<LooseColumn>(kColumns, {zeros.data(), zeros.size()}));
  const std::array trees{builder.commit()};
  EXPECT_EQ(plan_trees(device, kQuick, {.committed = trees, .components = components}).tier(),
            MemoryTier::kResident);
  EXPECT_REFUSED(TreeBuilder(Device::open("cpu"), kQuick).follow(first), "another device");
}

TEST(TreesOnTheCpu, LooseColumnsGiveTheSameRootOnAnyRanksInAnyTier) {
  std::vector<uint32_t> words = counting(size_t{1} << 14);
  // Ranks deal out the five that are alike, and split the rows of the others.
  std::vector<LooseColumn> loose{{words.data(), 2}, {words.data(), 1 << 14}};
  for (size_t i = 0; i < 5; ++i) loose.push_back({&words[i], 1 << 13});
  const TreeBuilder plain(Device::open("cpu"), kQuick);
  for (const auto [data, n_rows] : loose) {
    plain.add_columns(std::array{TraceView{data, n_rows, 1, {}, 0, RowOrder::kStored}});
  }
  const Digest expected = plain.commit().root();
  words[0] = M31::kModulus;
  for (const uint32_t n_ranks : {1, 4}) {
    for (const auto tier : {MemoryTier::kResident, MemoryTier::kRecomputed, MemoryTier::kSpilled}) {
      const TreeBuilder builder(Device::open("cpu", {.n_ranks = n_ranks, .tier = tier}), kQuick);
      builder.add_loose_columns(loose);
      EXPECT_EQ(builder.commit().root(), expected);
    }
  }
  words.back() = M31::kModulus + 1;
  const TreeBuilder builder(Device::open("cpu", {.n_ranks = 4}), kQuick);
  EXPECT_REFUSED(builder.add_loose_columns(loose), "column 1 has a value above the modulus");
}

TEST(TreesOnTheCpu, LookupsGiveTheSameRootFromKeptValuesAndThenFreeThem) {
  const Products products(12, 14);
  for (const uint32_t n_ranks : {1, 2, 4}) {
    const Device device = Device::open("cpu", {.n_ranks = n_ranks});
    const TreeBuilder main(device, kQuick);
    main.expect(size_t{1} << 17);
    main.add_loose_columns(products.loose_columns());
    const std::array trees{TreeBuilder(device, kQuick).commit(), main.commit()};
    const auto lookup_root = [&] {
      const TreeBuilder lookups(device, kQuick);
      lookups.add_lookups(trees, products.components());
      return lookups.commit().root();
    };
    const size_t bytes_with_values = device.memory_stats().live_bytes;
    const Digest from_values = lookup_root();
    EXPECT_LT(device.memory_stats().live_bytes, bytes_with_values);
    EXPECT_EQ(lookup_root(), from_values);
  }
}

TEST(TreesOnTheCpu, ABuilderLeavesRoomForTheCellsThatItExpects) {
  constexpr size_t kRows = size_t{1} << 18;
  const std::vector<uint32_t> zeros(kRows);
  const auto bytes_kept = [&](size_t n_later_columns) {
    const Device device = Device::open("cpu", {.memory_bytes = 256 * sizeof(uint32_t) * kRows});
    const TreeBuilder builder(device, kQuick);
    builder.expect((2 + n_later_columns) * kRows);
    builder.add_loose_columns(std::vector<LooseColumn>(2, {zeros.data(), kRows}));
    return device.memory_stats().live_bytes;
  };
  // Values and their extensions, and then only coefficients.
  EXPECT_GE(bytes_kept(10), bytes_kept(150) + 4 * sizeof(uint32_t) * kRows);
}

TEST(TreesOnTheCpu, MalformedGraphsAndSpentBuildersAreRefused) {
  const TreeBuilder builder(Device::open("cpu"), kQuick);
  const auto error_after = [&](const auto& change) {
    GraphComponent changed = component(0, 4, {});
    change(changed);
    return input_error([&] { builder.add_lookups({}, {&changed, 1}); });
  };
  using C = GraphComponent;
  const std::pair<void (*)(C&), const char*> cases[] = {
      {[](C&) {}, "needs column 0 of tree 1"},
      {[](C& c) {
         c.graph.nodes.push_back({Op::kJoin, {c.graph.constraints[1]}});
       },
       "joins values"},
      {[](C& c) { c.graph.constraints.push_back(999); }, "no node 999"},
      {[](C& c) { c.graph.batches[0].denominator = 999; }, "no node 999"},
      {[](C& c) { c.parameters.pop_back(); }, "11 parameters"},
      {[](C& c) { c.parameters[0].value = M31::kModulus; }, "not below the modulus"},
      {[](C& c) { c.log_rows = 0; }, "2^0 rows"}};
  for (const auto& [change, message] : cases) EXPECT_THAT(error_after(change), HasSubstr(message));
  const GraphNode wrong_nodes[] = {{Op::kAdd, {0, 0}},
                                   {Op::kCell, {0, 2}},
                                   {Op::kParameter, {12}},
                                   {Op::kConstant, {M31::kModulus}}};
  for (const GraphNode& node : wrong_nodes) {
    EXPECT_THAT(error_after([&](C& c) { c.graph.nodes[0] = node; }),
                HasSubstr("node 0 has a wrong"));
  }
  builder.commit();
  EXPECT_REFUSED(builder.commit(), "after its `commit`");
}

}  // namespace
}  // namespace gyre::circle
