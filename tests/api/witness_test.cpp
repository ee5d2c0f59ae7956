// Row programs against a slow interpreter, on every backend, tier and rank count.

#include <bit>
#include <cstring>

#include "gyre/api/circle_trees.hpp"
#include "tests/support/witness_devices.hpp"

namespace gyre::witness {
namespace {

using enum Opcode;
using Pairs = std::vector<std::pair<Big, Big>>;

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

TEST(WitnessTrees, ABuilderOutlivesAMalformedWitnessAndNamesAFault) {
  const circle::TreeBuilder builder(Device::open("cpu", {.n_ranks = 2}), kQuick);
  EXPECT_REFUSED(builder.add_witness({{{"flat", 1, 0}}}), "its width is 0");
  EXPECT_REFUSED(builder.add_witness(with_mistake(kMistakes[0].first, 10, 700).witness),
                 "table 'bad', row 700: an index lies outside 'short'");
  EXPECT_THROW(builder.commit(), Error);
}

}  // namespace
}  // namespace gyre::witness
