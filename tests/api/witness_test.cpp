// Row programs against a slow interpreter, on every backend, tier and rank count, and then in
// proofs.

#include <unistd.h>

#include <bit>
#include <cstring>
#include <random>
#include <set>

#include "gyre/base/threads.hpp"
#include "gyre/circle/driver/tree_state.hpp"
#include "gyre/circle/format/proof.hpp"
#include "tests/support/c_calls.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/witness_sample.hpp"

namespace gyre::witness {
namespace {

using enum Opcode;
using Pairs = std::vector<std::pair<Big, Big>>;

constexpr MemoryTier kTiers[] = {MemoryTier::kResident, MemoryTier::kRecomputed,
                                 MemoryTier::kSpilled};

struct Random {
  std::mt19937 engine;

  explicit Random(uint32_t seed) : engine(seed) {}
  uint32_t word() { return static_cast<uint32_t>(engine()); }
  uint32_t below(size_t bound) { return static_cast<uint32_t>(word() % bound); }
  uint32_t among(const Words& words) { return words[below(words.size())]; }

  // These two take edge values often, which is what makes long carries and wrong estimates.
  uint32_t element() { return among({0, 1, kPrime - 1, below(kPrime), below(kPrime)}); }
  Big number(size_t n_words) {
    Words words(n_words);
    for (uint32_t& one : words) one = among({0, 1, kPrime, 1U << 31, ~0U - 1, ~0U, word()});
    return number_of(words);
  }

  Words elements(size_t count) {
    Words words(count);
    for (uint32_t& one : words) one = element();
    return words;
  }
};

// Tests keep one as a static, so that the reference runs once for all backends.
struct Solved {
  Sample sample;
  Cells cells = sample.reference_cells();

  void expect_on(const Device& device) const {
    const Cells written = write(device, sample.witness);
    ASSERT_EQ(written.size(), cells.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      const Table& table = sample.witness.tables[i];
      ASSERT_EQ(written[i].size(), cells[i].size()) << table.name;
      const size_t at = std::ranges::mismatch(written[i], cells[i]).in1 - written[i].begin();
      if (at == cells[i].size()) continue;
      ADD_FAILURE() << fmt::format("{}, column {}, row {} is {}, not {}", table.name,
                                   at >> table.log_rows, at % (size_t{1} << table.log_rows),
                                   written[i][at], cells[i][at]);
    }
  }
};

// Small tables then reach every path.
Device shrunken(Device device) {
  state_of(device).strategy.log_least_block = 4;
  state_of(device).strategy.log_slice_words = 13;
  return device;
}

Pairs all_pairs(const std::vector<Big>& numbers) {
  Pairs pairs;
  for (const Big& a : numbers) {
    for (const Big& b : numbers) pairs.emplace_back(a, b);
  }
  return pairs;
}

// Each row has a pair of numbers of n words. `compute` stores what it makes of those 2n words.
void add_pairs(Sample& sample, const std::string& name, uint32_t n, const Pairs& pairs,
               const std::function<void(Writer&, const Words&)>& compute) {
  const size_t n_rows = std::bit_ceil(pairs.size());
  Words words;
  for (size_t row = 0; row < n_rows; ++row) {
    append(words, pairs[row % pairs.size()].first, n);
    append(words, pairs[row % pairs.size()].second, n);
  }
  Writer w;
  Words operands;
  for (uint32_t k = 0; k < 2 * n; ++k) operands.push_back(w.read(0, w.row(), k));
  compute(w, operands);
  sample.add_table(name, w, std::countr_zero(n_rows), {sample.add_data(name, words, 2 * n)});
}

Sample word_operations() {
  Sample sample;
  const Pairs words = all_pairs({0, 1, 2, 5, 31, 32, 33, 64, 256, 0xffff, 0x12345678, kPrime,
                                 1U << 31, 0x9e3779b9, ~0U - 31, ~0U});
  add_pairs(sample, "words", 1, words, [](Writer& w, const Words& x) {
    for (const Opcode opcode :
         {kAdd, kSubtract, kMultiply, kAnd, kOr, kXor, kShiftLeft, kShiftRight, kEqual, kLess}) {
      w.store_halves(w(opcode, x));
    }
    w.store_halves(w(kSelect, {x[0], x[1], w.constant(~0U - 7)}));
    w(kRequire, {w(kOr, {x[0], w.constant(1U << 31)})});
    for (const uint32_t i : {0U, 1U, 13U, 31U}) {
      for (const uint32_t j : {1U, 19U, 31U, 32U}) w.store_halves(w(kSlice, x, i, j));
      if (i != 0)
        w.store_halves(w(kJoin, {w(kSlice, x, 0, 32 - i), w(kSlice, {x[1], x[0]}, 0, i)}, i));
    }
  });
  const Pairs elements = all_pairs({0, 1, 2, 1 << 16, 1 << 30, 0x12345678, kPrime - 2, kPrime - 1});
  add_pairs(sample, "elements", 1, elements, [](Writer& w, const Words& x) {
    for (const Opcode opcode : {kFieldAdd, kFieldSubtract, kFieldMultiply}) w.store(w(opcode, x));
    w.store(w(kFieldInverse, {x[0]}));
    Words factors;
    for (const uint32_t k : {1U, 0U, 3U, 2U}) {
      factors.insert(factors.end(), {x[k % 2], x[k / 2]});
      w.store(w(kFieldDot, factors));
    }
  });
  return sample;
}

// The last opcode is the division.
void add_long_operations(Sample& sample, std::array<Opcode, 4> opcodes, uint32_t n, Pairs pairs) {
  for (const Opcode opcode : opcodes) {
    if (opcode == opcodes.back()) {
      std::erase_if(pairs, [&](const std::pair<Big, Big>& pair) {
        return (opcode == kFeltDivide ? pair.second % felt_prime() : pair.second) == 0;
      });
    }
    add_pairs(sample, fmt::format("opcode {} on {} words", static_cast<uint32_t>(opcode), n), n,
              pairs, [&](Writer& w, const Words& x) {
                for (const uint32_t word : w.several(n, opcode, x)) w.store_halves(word);
              });
  }
}

Sample felt_operations() {
  const Big p = felt_prime();
  Pairs pairs = all_pairs({0, 1, 2, p / 2, p / 2 + 1, p - 1, p, p + 1, 2 * p - 1, 2 * p, 31 * p - 1,
                           31 * p, two_to(251), two_to(252) - 1, two_to(255), two_to(256) - 1});
  Random random(1);
  for (size_t bit = 0; bit < 256; ++bit) {
    pairs.emplace_back(two_to(bit * 7 % 256), two_to(bit));
    const Big number = random.number(8);
    pairs.emplace_back(number, p - two_to(bit % 252));
    pairs.emplace_back(random.number(8), number);
  }
  Sample sample;
  add_long_operations(sample, {kFeltAdd, kFeltSubtract, kFeltMultiply, kFeltDivide}, 8, pairs);
  return sample;
}

Sample wide_operations() {
  // From Hacker's Delight: digits that are estimated too high, or that do not fit a word.
  const Pairs hard{{Big("0x7fffffff800000000000000000000000"), Big("0x800000000000000000000001")},
                   {Big("0x800000000000000000000003"), Big("0x200000000000000000000001")},
                   {Big("0x80000000fffffffe00000000"), Big("0x80000000ffffffff")},
                   {Big("0x8000000000000000fffffffe00000000"), Big("0x8000000000000000ffffffff")},
                   {Big("0x7fffffff0000000000000000"), Big("0x80000000ffffffff")}};
  Sample sample;
  Random random(2);
  for (const uint32_t n : {1U, 2U, 4U, 13U, kMostWideWords}) {
    Pairs pairs = all_pairs({0, 1, ~0U, two_to(32 * n - 1), two_to(32 * n) - 1});
    if (n >= 4) pairs.insert(pairs.end(), hard.begin(), hard.end());
    while (pairs.size() < 126) {
      const Big a = random.number(n);
      const Big divisor = random.number(1 + random.below(n));
      const Big multiple = divisor == 0 ? a : a - a % divisor;
      pairs.insert(pairs.end(),
                   {{a, divisor}, {multiple, divisor}, {multiple - multiple.sign(), divisor}});
    }
    add_long_operations(sample, {kWideAdd, kWideSubtract, kWideMultiply, kWideDivide}, n, pairs);
  }
  return sample;
}

// Most values are used once, so that sums nest deeply, and some again, which stops their fusing.
Sample random_sums() {
  Sample sample;
  Random random(3);
  const uint32_t inputs = sample.add_data("inputs", random.elements(16 * 6), 6);
  for (uint32_t k = 0; k < 40; ++k) {
    Writer w;
    Words all{w.row(), w(kParameter)};
    Words unused;
    const auto operand = [&] {
      const uint32_t choice = random.below(16);
      if (choice < 2) return w.constant(random.element());
      if (choice < 3) return random.among(all);
      if (choice < 7 || unused.empty()) return w.read(0, w.row(), random.below(6));
      const uint32_t latest = unused.back();
      unused.pop_back();
      return latest;
    };
    for (uint32_t i = 0; i < 8 * k + 2; ++i) {
      constexpr Opcode kChoices[] = {kFieldAdd, kFieldSubtract, kFieldMultiply};
      const Opcode opcode = kChoices[random.below(k % 4 == 3 ? 2 : 3)];
      Words operands{operand(), operand()};
      if (random.below(2) == 0) std::swap(operands[0], operands[1]);
      unused.push_back(all.emplace_back(w(opcode, operands)));
    }
    for (const uint32_t value : unused) w.store(value);
    // A sum that is too long to fuse whole.
    uint32_t sum = w.row();
    for (uint32_t i = 0; i < 5 * k; ++i) {
      const uint32_t term = w.constant(random.element());
      sum = random.below(2) == 0 ? w(kFieldAdd, {sum, term}) : w(kFieldSubtract, {term, sum});
    }
    w.store(sum);
    sample.add_table(fmt::format("sums {}", k), w, 4, {inputs}, {random.element()});
  }
  return sample;
}

Sample calls() {
  Writer inner{{2}};
  inner(kCount, {inner(kAnd, {1, inner.constant(3)}), inner.constant(1)});
  const uint32_t product = inner(kFieldMultiply, {0, inner(kParameter, {}, 1)});
  inner.function.results = {inner(kFieldSubtract, {1, product}), 0, inner.constant(9)};
  Writer outer{{2}};
  const Words first = outer.several(3, kCall, {1, 0});
  outer.function.results = outer.several(3, kCall, {first[0], first[2]});
  const Function storing{1, {{kStore, {6}, {0}}}};

  Writer w;
  // The second call has the same values as the first, and must count all the same.
  for (int i = 0; i < 2; ++i) {
    for (const uint32_t result : w.several(3, kCall, {w.row(), w(kParameter)}, 1)) w.store(result);
  }
  w.several(0, kCall, {w.row()}, 2);
  Writer reader;
  reader.store(reader.read(0, reader.row()));
  Sample sample;
  const uint32_t counts = sample.add_zeros("counts", 4);
  sample.add_table("caller", w, 6, {counts}, {77, 5}, {inner.function, outer.function, storing});
  sample.add_table("reader", reader, 2, {counts});
  return sample;
}

// Two tables count, one writes, and later ones read what they left. No array has a round size.
Sample passing(uint32_t log_rows) {
  const uint32_t n_rows = 1U << log_rows;
  Sample sample;
  const uint32_t data = sample.add_data("data", Random(log_rows).elements(5 * (n_rows - 1)), 5);
  const uint32_t counts = sample.add_zeros("counts", 33, 3);
  const uint32_t passed = sample.add_zeros("passed", n_rows + 1, 2);
  const uint32_t untouched = sample.add_zeros("untouched", 1);
  const uint32_t empty = sample.add_zeros("empty", 0);

  Writer w;
  const uint32_t one = w.constant(1);
  const uint32_t has_data = w(kLess, {w.row(), w(kParameter)});
  const uint32_t value = w(kRead, {w.row(), has_data}, 0, 4);
  const uint32_t even_bits = w(kAnd, {value, w.constant(6)});
  w(kCount, {w.constant(32), one}, 1, 0);
  w(kCount, {w(kAnd, {value, w.constant(31)}), one}, 1, 1);
  // A row whose condition is 0 may name any record.
  w(kCount, {w(kSelect, {even_bits, even_bits, w.constant(~0U)}), even_bits}, 1, 2);
  sample.add_table("without columns", w, 3, {data, counts}, {1});
  w(kWrite,
    {w(kSubtract, {w.constant(n_rows), w.row()}), has_data, w(kXor, {value, w.constant(~0U)})}, 2,
    1);
  w(kWrite, {w.row(), even_bits, w.row()}, 2, 0);
  w.store(value);
  sample.add_table("source", w, log_rows, {data, counts, passed}, {n_rows - 1});

  for (const uint32_t array : {counts, passed, untouched, empty, counts}) {
    const Array& read = sample.witness.arrays[array];
    Writer r;
    const uint32_t is_inside = r(kLess, {r.row(), r.constant(read.n_records)});
    for (uint32_t k = 0; k < read.width; ++k) r.store_halves(r(kRead, {r.row(), is_inside}, 1, k));
    sample.add_table(read.name, r, std::bit_width(read.n_records | 1), {data, array});
  }
  return sample;
}

// From row `first` on, the program's first array has no records and `bad` is 1.
using Mistake = void (*)(Writer& w, uint32_t bad);

void divide(Writer& w, Opcode opcode, uint32_t bad, const Big& divisor) {
  Words words;
  append(words, divisor, 8);
  Words operands(8, w.row());
  for (const uint32_t word : words)
    operands.push_back(w(kSelect, {bad, w.constant(word), w.constant(1)}));
  w.store_halves(w.several(8, opcode, operands)[0]);
}

constexpr std::pair<Mistake, const char*> kMistakes[] = {
    {[](Writer& w, uint32_t /*bad*/) { w.store(w.read(0, w.row())); },
     "an index lies outside 'short'"},
    {[](Writer& w, uint32_t bad) {
       w.store(w(kRead, {w.constant(~0U), bad}));
     },
     "an index lies outside 'short'"},
    {[](Writer& w, uint32_t bad) {
       w(kCount, {w.row(), bad});
     },
     "an index lies outside 'short'"},
    {[](Writer& w, uint32_t bad) {
       w(kWrite, {w.row(), bad, bad});
     },
     "an index lies outside 'short'"},
    {[](Writer& w, uint32_t bad) { divide(w, kFeltDivide, bad, 0); }, "it divides by zero"},
    {[](Writer& w, uint32_t bad) { divide(w, kFeltDivide, bad, felt_prime()); },
     "it divides by zero"},
    {[](Writer& w, uint32_t bad) { divide(w, kWideDivide, bad, 0); }, "it divides by zero"},
    {[](Writer& w, uint32_t bad) {
       w.store_halves(w(kJoin, {w(kAdd, {bad, bad}), bad}, 31));
     },
     "a value has too many bits"},
    {[](Writer& w, uint32_t bad) {
       w.store_halves(w(kJoin, {bad, w(kAdd, {bad, bad})}, 1));
     },
     "a value has too many bits"},
    {[](Writer& w, uint32_t bad) {
       w.store(w(kAdd, {bad, w.constant(kPrime - 1)}));
     },
     "the value of column 1 is not below the modulus"},
    {[](Writer& w, uint32_t bad) {
       w(kRequire, {w(kXor, {bad, w.constant(1)})});
     },
     "a value that must not be zero is"}};

// Other faults surround it: an earlier step's on later rows, a later step's, and a later table's.
Sample with_mistake(Mistake mistake, uint32_t log_rows, uint32_t first) {
  Sample sample;
  const uint32_t other = sample.add_zeros("other", first);
  const uint32_t cut_short = sample.add_zeros("short", first);
  Writer w;
  w.store(w.row());
  sample.add_table("good", w, 2);
  w(kRequire, {w(kLess, {w.row(), w.constant(first + 1)})});
  mistake(w, w(kLess, {w.constant(first - 1), w.row()}));
  w.store(w.read(1, w.row()));
  sample.add_table("bad", w, log_rows, {cut_short, other});
  Writer later;
  later(kRequire, {later.row()});
  sample.add_table("later", later, 1);
  return sample;
}

void expect_faults(const Device& device, uint32_t log_rows, uint32_t first) {
  for (const auto& [mistake, cause] : kMistakes) {
    const Sample sample = with_mistake(mistake, log_rows, first);
    EXPECT_EQ(input_error([&] { write(device, sample.witness); }),
              fmt::format("table 'bad', row {}: {}", first, cause));
  }
}

class Rows : public test::BackendTest {
 protected:
  static Device device() { return test::make_device(GetParam()); }
};

GYRE_INSTANTIATE(Rows, testing::ValuesIn(test::all_backends()));

TEST_P(Rows, ComputeWithWordsAndElements) {
  static const Solved kSolved{word_operations()};
  kSolved.expect_on(device());
}

TEST_P(Rows, ComputeWithFelts) {
  static const Solved kSolved{felt_operations()};
  kSolved.expect_on(device());
}

TEST_P(Rows, ComputeWithWideIntegers) {
  static const Solved kSolved{wide_operations()};
  kSolved.expect_on(device());
}

TEST_P(Rows, FusedSumsKeepTheirValues) {
  static const Solved kSolved{random_sums()};
  kSolved.expect_on(device());
}

TEST_P(Rows, CallFunctions) { Solved{calls()}.expect_on(device()); }

TEST_P(Rows, PassCountsAndWordsToLaterTablesAtEveryHeight) {
  const Device opened = device();
  for (const uint32_t log_rows : {1U, 2U, 4U, 5U, 6U, 7U, 8U, 11U}) {
    SCOPED_TRACE(log_rows);
    Solved{passing(log_rows)}.expect_on(opened);
  }
}

// A GPU's warps share a block up to 48 values.
TEST_P(Rows, KeepAsManyValuesAsAProgramMay) {
  static const Solved kSolved{[] {
    Sample sample;
    for (const uint32_t count : {48U, 49U, 760U, 768U}) {
      sample.add_table(fmt::format("{} values", count), with_live_values(count), 8);
    }
    sample.add_table("no steps", {}, 1);
    return sample;
  }()};
  kSolved.expect_on(device());
}

TEST_P(Rows, NameTheFirstFaultAndLeaveTheDeviceUsable) {
  const Device opened = device();
  expect_faults(opened, 1, 1);
  expect_faults(opened, 8, 101);
  Solved{calls()}.expect_on(opened);
  EXPECT_REFUSED(write(opened, {{{"flat", 1, 0}}}), "its width is 0");
}

void on_all_ranks_and_tiers(const char* choice, const std::function<void(const Device&)>& use) {
  for (const uint32_t n_ranks : {1U, 2U, 4U}) {
    for (const MemoryTier tier : kTiers) {
      SCOPED_TRACE(fmt::format("{} ranks of {}, tier {}", n_ranks, choice, static_cast<int>(tier)));
      use(shrunken(Device::open(choice, {{}, Compilation::kNever, n_ranks, tier})));
    }
  }
}

TEST(RowsOnRanks, CellsAndFaultsIgnoreRanksAndTiers) {
  const Solved split{passing(11)};
  const Solved whole{passing(2)};
  const Sample faulty = with_mistake(kMistakes[2].first, 10, 700);
  const auto check = [&](const Device& device) {
    split.expect_on(device);
    EXPECT_REFUSED(write(device, faulty.witness),
                   "table 'bad', row 700: an index lies outside 'short'");
    whole.expect_on(device);
  };
  const simulator::SimulatedGpus gpus(";;;");
  for (const char* choice : {"cpu", "gpu"}) on_all_ranks_and_tiers(choice, check);
}

// Proofs.

using circle::GraphComponent;
using circle::TreeBuilder;
using circle::TreePlan;
using Op = circle::GraphNode::Op;

constexpr circle::Settings kQuick{.pow_bits = 0, .n_queries = 4, .fold_step = 2};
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

TEST_P(Rows, GiveTheProofOfLooseColumnsWhetherOrNotTheyAreRemade) {
  static const Chains kChains(7, 8, 600);
  static const std::string kExpected = kChains.proof_of_loose_columns();
  const Device opened = shrunken(device());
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

TEST(WitnessTrees, ABuilderOutlivesAMalformedWitnessAndNamesAFault) {
  const TreeBuilder builder(Device::open("cpu", {.n_ranks = 2}), kQuick);
  EXPECT_REFUSED(builder.add_witness({{{"flat", 1, 0}}}), "its width is 0");
  EXPECT_REFUSED(builder.add_witness(with_mistake(kMistakes[0].first, 10, 700).witness),
                 "table 'bad', row 700: an index lies outside 'short'");
  EXPECT_THROW(builder.commit(), Error);
}

// The C interface.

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
