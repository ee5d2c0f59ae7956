#include <gtest/gtest.h>

#include "gyre/math/blake2s.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/math/packed/integers.hpp"
#include "gyre/math/packed/poseidon2_ifma.hpp"
#include "gyre/math/poseidon2.hpp"
#include "gyre/math/quotient.hpp"
#include "gyre/math/row_order.hpp"
#include "tests/support/reference.hpp"

namespace gyre {
namespace {

namespace reference = test::reference;

constexpr uint64_t kP = M31::kModulus;

std::vector<uint32_t> edge_and_random_values() {
  std::vector<uint32_t> values{0, 1, 2, 0xffff, 0x10000, 0x3fffffff, 0x40000000, kP - 2, kP - 1};
  test::Random random;
  while (values.size() < 200) values.push_back(random.below(kP));
  return values;
}

TEST(M31, AgreesWithIntegerArithmetic) {
  const std::vector<uint32_t> values = edge_and_random_values();
  for (const uint32_t a : values) {
    ASSERT_EQ((-M31{a}).value, (kP - a) % kP);
    ASSERT_EQ(uint64_t{inverse(M31{a}).value} * a % kP, a == 0 ? 0U : 1U);
    for (uint32_t log = 0; log < 31; ++log) {
      ASSERT_EQ((uint64_t{divide_by_power_of_two(M31{a}, log).value} << log) % kP, a);
    }
    for (const uint32_t b : values) {
      ASSERT_EQ((M31{a} + M31{b}).value, (uint64_t{a} + b) % kP);
      ASSERT_EQ((M31{a} - M31{b}).value, (a + kP - b) % kP);
      ASSERT_EQ((M31{a} * M31{b}).value, uint64_t{a} * b % kP);
    }
  }
}

TEST(M31, ReducesAnyWideInteger) {
  test::Random random;
  std::vector<uint64_t> values{0, kP, 2 * kP, kP * kP, kP << 32, 4 * kP * kP, ~uint64_t{0}};
  while (values.size() < 1000) values.push_back(uint64_t{random.word()} << 32 | random.word());
  for (const uint64_t x : values) ASSERT_EQ(M31::reduce(x).value, x % kP) << x;
}

TEST(M31, SumsOfTheLargestProductsDoNotOverflow) {
  ProductSum sum(test::kLargest);
  for (uint32_t count = 1; count <= 1000; ++count) {
    sum.add(test::kLargest, test::kLargest);
    ASSERT_EQ(sum.total().value, count - 1);
    if (count % 4 == 0) sum.make_room();
  }
}

TEST(M31, InvertsManyValuesAtOnce) {
  const M31 values[] = {{1}, {2}, test::kLargest, {12345}, {2}};
  for (size_t count = 1; count <= std::size(values); ++count) {
    std::vector<M31> inverses(values, values + count);
    std::vector<M31> scratch(count);
    invert_all(inverses.data(), scratch.data(), count);
    for (size_t i = 0; i < count; ++i) EXPECT_EQ(inverses[i] * values[i], M31{1});
  }
}

// (a + bu)(c + du) = ac + (2 + i)bd + (ad + bc)u, in integers.
QM31 schoolbook_product(const QM31& x, const QM31& y) {
  using Complex = std::array<uint64_t, 2>;
  const auto times = [](Complex a, Complex b) {
    return Complex{(a[0] * b[0] + a[1] * (kP - b[1])) % kP, (a[0] * b[1] + a[1] * b[0]) % kP};
  };
  const auto plus = [](uint64_t a, uint64_t b) { return M31{static_cast<uint32_t>((a + b) % kP)}; };
  const auto half = [](const QM31& z, size_t k) {
    return Complex{z[2 * k].value, z[2 * k + 1].value};
  };
  const Complex ac = times(half(x, 0), half(y, 0));
  const Complex bd = times({2, 1}, times(half(x, 1), half(y, 1)));
  const Complex ad = times(half(x, 0), half(y, 1));
  const Complex bc = times(half(x, 1), half(y, 0));
  return {{plus(ac[0], bd[0]), plus(ac[1], bd[1]), plus(ad[0], bc[0]), plus(ad[1], bc[1])}};
}

TEST(Qm31, IsTheFieldOfItsDefinition) {
  test::Random random;
  for (int trial = 0; trial < 20000; ++trial) {
    const QM31 a = random.qm31();
    const QM31 b = random.qm31();
    ASSERT_EQ(a * b, schoolbook_product(a, b));
    ASSERT_EQ(a * b.low(), schoolbook_product(a, {{b[0], b[1]}}));
    ASSERT_EQ(a * b[0], schoolbook_product(a, to_qm31(b[0])));
    ASSERT_EQ(a - b + b, a);
    ASSERT_EQ(conjugate(a) * conjugate(b), conjugate(a * b));
    ASSERT_EQ(a * inverse(a), to_qm31(M31{a == QM31{} ? 0U : 1U}));
  }
  EXPECT_EQ(inverse(QM31{}), QM31{});
}

TEST(BabyBear, WritesIntegersForAnyNumberOfValues) {
  test::Random random;
  std::vector<uint32_t> expected{0, BabyBear::kModulus - 1};
  for (; expected.size() < 70; expected.push_back(random.below(BabyBear::kModulus))) {
    std::vector<BabyBear> values(expected.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = BabyBear::from(expected[i]);
    std::vector<uint32_t> integers(values.size());
    packed::write_integers(values, integers.data());
    ASSERT_EQ(integers, expected);
  }
}

TEST(RowOrder, FollowsItsDefinition) {
  for (uint32_t log_rows = 1; log_rows <= 10; ++log_rows) {
    const std::vector<uint32_t> execution = reference::execution_rows(log_rows);
    const std::vector<uint32_t> stored = reference::stored_rows(log_rows);
    for (uint32_t row = 0; row < stored.size(); ++row) {
      ASSERT_EQ(reorder_row(row, log_rows), execution[row]);
      ASSERT_EQ(reorder_row(row, log_rows), stored[row]);
      for (const int32_t steps : {-1025, -1, 0, 1, 6}) {
        ASSERT_EQ(shift_row(row, log_rows, steps),
                  stored[(execution[row] + steps) % stored.size()]);
      }
    }
  }
}

bool is_same(const CirclePoint<M31>& a, const CirclePoint<M31>& b) {
  return a.x == b.x && a.y == b.y;
}

TEST(RowOrder, LiftingDoublesThePoint) {
  const std::vector<CirclePoint<M31>> tall = reference::domain_points(7);
  for (uint32_t gap = 0; gap < 7; ++gap) {
    const std::vector<CirclePoint<M31>> shorter = reference::domain_points(7 - gap);
    for (uint32_t row = 0; row < tall.size(); ++row) {
      ASSERT_TRUE(is_same(shorter[lifted_row(row, gap)], double_repeatedly(tall[row], gap))) << row;
    }
  }
}

TEST(Domain, NodesHaveTheirRowsPointsUpToTheLargestSize) {
  test::Random random;
  for (uint32_t log_size = 1; log_size <= kMaxLogDomainSize; ++log_size) {
    const Domain domain = Domain::canonical(log_size);
    for (const uint32_t row : {0U, random.below(domain.size()), (1U << log_size) - 1}) {
      ASSERT_TRUE(
          is_same(point_of_node(domain.node_of_row(row)), reference::domain_point(log_size, row)))
          << "row " << row << " of 2^" << log_size;
    }
  }
}

TEST(Blake2s, GivesTheDigestOfRfc7693) {
  EXPECT_EQ(to_hex(blake2s("abc")),
            "508c5e8c327c14e2e1a72ba34eeb452f37458b209ed63a294d999b4c86675982");
}

// From Python's hashlib.
TEST(Blake2s, PadsMessagesOnEitherSideOfABlock) {
  EXPECT_EQ(to_hex(blake2s("")),
            "69217a3079908094e11121d042354a7c1f55b6482ca1a51e1b250dfd1ed0eef9");
  EXPECT_EQ(to_hex(blake2s(std::string(64, 'a'))),
            "651d2f5f20952eacaea2fba2f2af2bcd633e511ea2d2e4c9ae2ac0d9ffb7b252");
  EXPECT_EQ(to_hex(blake2s(std::string(65, 'a'))),
            "045f8ae18932119bd051ac7ba5c73db59892055fad5c32f82d79a6543d92a497");
}

TEST(Blake2s, ItsM31FormReducesEachWord) {
  Digest reduced = blake2s("abc");
  for (uint32_t& word : reduced) word %= M31::kModulus;
  EXPECT_EQ(blake2s("abc", true), reduced);
  // Stwo's SimdBackend gets the last two wrong.
  for (const uint32_t word : {M31::kModulus, UINT32_MAX - 1, UINT32_MAX}) {
    EXPECT_EQ(reduce_word(word), word % M31::kModulus);
  }
}

Digest felt(const std::string& hex) {
  const std::string padded = std::string(64 - hex.size(), '0') + hex;
  Digest words;
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = static_cast<uint32_t>(std::stoul(padded.substr(56 - 8 * i, 8), nullptr, 16));
  }
  return words;
}

// A test vector of the starknet-crypto crate.
TEST(Poseidon252, GivesStarknetsHashOfTwoElements) {
  EXPECT_EQ(hash_pair(Hash::kPoseidon252,
                      felt("b662f9017fa7956fd70e26129b1833e10ad000fd37b4d9f4e0ce6884b7bbe"),
                      felt("1fe356bf76102cdae1bfbdc173602ead228b12904c00dad9cf16e035468bea")),
            felt("75540825a6ecc5dc7d7c2f5f868164182742227f1367d66c43ee51ec7937a81"));
}

TEST(Poseidon252, OnlyValuesBelowTheModulusAreCanonical) {
  const std::string all_but_last_digit = "800000000000011" + std::string(47, '0');
  EXPECT_TRUE(is_canonical(Hash::kPoseidon252, felt(all_but_last_digit + "0")));
  EXPECT_FALSE(is_canonical(Hash::kPoseidon252, felt(all_but_last_digit + "1")));
}

TEST(Poseidon2, WideProductsGiveThePlainPermutation) {
  test::Random random;
  for (uint32_t turn = 0; turn < 1000; ++turn) {
    BabyBear expected[kPoseidon2Width];
    for (BabyBear& word : expected) {
      const std::array choices{0U, BabyBear::kModulus - 1, random.below(BabyBear::kModulus)};
      word.value = choices[turn < choices.size() ? turn : random.below(3)];
    }
    std::array state = std::to_array(expected);
    if (!packed::try_permute_with_ifma(state)) GTEST_SKIP() << "this processor lacks IFMA";
    poseidon2(expected);
    ASSERT_TRUE(state == std::to_array(expected)) << turn;
  }
}

}  // namespace
}  // namespace gyre
