// SWIRL's operations against their definitions, at the sizes where a backend changes its method.

#include "gyre/air/tape/graph.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/shard/sumcheck/layer_sumcheck.hpp"
#include "gyre/swirl/hashing.hpp"
#include "gyre/swirl/polynomials.hpp"
#include "gyre/swirl/prover/chunk_polynomials.hpp"
#include "gyre/swirl/transcript.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/columns.hpp"

namespace gyre::test {
namespace {

using Vector = std::vector<Quartic>;

class SwirlOperations : public BackendTest {
 protected:
  // One in four is the largest word, which is what overflows a lazy sum.
  BabyBear element() {
    return {random_.below(4) == 0 ? BabyBear::kModulus - 1 : random_.below(BabyBear::kModulus)};
  }
  Quartic quartic() { return {{element(), element(), element(), element()}}; }

  Vector quartics(size_t size) {
    Vector values(size);
    std::ranges::generate(values, [&] { return quartic(); });
    return values;
  }

  Columns columns(size_t n_columns, uint32_t log_rows) {
    Columns values(n_columns, Column(size_t{1} << log_rows));
    for (Column& column : values) std::ranges::generate(column, [&] { return element().value; });
    return values;
  }

  void write(const Vector& values, PlanesView to) {
    for (size_t k = 0; k < 4; ++k) {
      Column words;
      for (const Quartic& value : values) words.push_back(value[k].value);
      ops().write(words, to.plane(k));
    }
  }

  Planes to_device(const Vector& values) {
    Planes planes(ops().pool(), values.size());
    write(values, planes.view());
    return planes;
  }

  Vector to_host(ConstPlanesView planes) {
    SoloGroup group;
    shard::Rank rank(ops(), group);
    return shard::download(rank, {&planes, 1});
  }

  void expect_map_of_chunks(uint32_t log_chunk, uint32_t log_chunks,
                            const std::vector<BabyBear>& matrix) {
    const size_t size = size_t{1} << log_chunk;
    const auto n_outputs = static_cast<uint32_t>(matrix.size() / size);
    const Columns in = columns(3, log_chunk + log_chunks);
    const Matrix on_device = upload(ops(), in);
    for (const bool is_next : {false, true}) {
      Columns expected(in.size() * n_outputs, Column(size_t{1} << log_chunks));
      for (size_t i = 0; i < expected.size(); ++i) {
        for (size_t row = 0; row < in[0].size(); ++row) {
          const BabyBear value{in[i / n_outputs][(row + (is_next ? 1 : 0)) % in[0].size()]};
          uint32_t& sum = expected[i][row / size];
          sum = (BabyBear{sum} + matrix[i % n_outputs * size + row % size] * value).value;
        }
      }
      Matrix out(ops().pool(), expected.size(), log_chunks);
      const MatrixView to = out.view();
      ops().map_chunks(log_chunk, matrix,
                       std::array{ChunkMap{on_device.view(), is_next, 0, log_chunks, n_outputs,
                                           to.data, n_outputs * to.stride, to.stride, 1}});
      EXPECT_TRUE(holds(ops(), to, expected)) << log_chunk << ", " << log_chunks;
    }
  }

  // The first `size` nodes are random, and the rest padding.
  shard::FractionLayer layer_of(std::vector<Fraction>& nodes, size_t size, LayerForm form) {
    shard::FractionLayer layer{floor_log2(nodes.size()), size};
    size = ((size - 1) << height_of(form)) + 1;
    nodes.resize(nodes.size() << height_of(form));
    layer.planes = Planes(ops().pool(), size, 8);
    layer.view = {layer.planes.view(), form, quartic()};
    Vector numerators = quartics(size);
    for (Quartic& value : numerators) {
      value = form == LayerForm::kNodes ? value : Quartic::from(value[0]);
    }
    const Vector denominators = quartics(size);
    std::ranges::fill(nodes, Fraction{{}, layer.view.padding});
    for (size_t i = 0; i < size; ++i) nodes[i] = {numerators[i], denominators[i]};
    write(denominators, layer.view.planes);
    write(numerators, {layer.view.planes.plane(4), layer.view.planes.stride, size});
    for (uint32_t level = 0; level < height_of(form); ++level) {
      for (size_t i = 0; i < nodes.size(); i += 2) nodes[i / 2] = parent_of(nodes[i], nodes[i + 1]);
      nodes.resize(nodes.size() / 2);
    }
    return layer;
  }

  Random random_;
};

GYRE_INSTANTIATE(SwirlOperations, testing::ValuesIn(all_backends()));

TEST_P(SwirlOperations, EvaluatesOnASubgroupInBitReversedOrder) {
  for (uint32_t log_rows = 1; log_rows <= (GetParam().kind == Backend::Kind::kGpu ? 21U : 17U);
       log_rows += log_rows < 12 ? 3 : 1) {
    const uint32_t log_size = log_rows + 1 + log_rows % 2;
    const Columns coefficients = columns(2, log_rows);
    Matrix out(ops().pool(), 2, log_size);
    ops().transform({.in = upload(ops(), coefficients).view(),
                     .evaluates = true,
                     .out = out.view(),
                     .field = Field::kBabyBear});
    const Columns values = download(ops(), out.view());
    for (size_t turn = 0; turn < 6; ++turn) {
      const uint32_t row = random_.below(size_t{1} << log_size);
      const BabyBear x = power(root_of_unity(log_size), reverse_bits(row, log_size));
      BabyBear value{0};
      for (size_t i = size_t{1} << log_rows; i-- > 0;) {
        value = value * x + BabyBear{coefficients[turn % 2][i]};
      }
      ASSERT_EQ(values[turn % 2][row], value.value) << "row " << row << " of 2^" << log_size;
    }
  }
}

TEST_P(SwirlOperations, HashesRowsOfEveryWidthAndThenHalves) {
  for (const uint32_t width : {1, 7, 8, 9, 16, 21}) {
    const uint32_t log_rows = width / 2 + 1;
    const uint32_t log_fold = std::min(log_rows, 3U);
    const Columns codeword = columns(width, log_rows);
    std::vector<swirl::Digest> digests(size_t{1} << log_rows);
    for (size_t row = 0; row < digests.size(); ++row) {
      std::vector<BabyBear> values;
      for (const Column& column : codeword) values.push_back({column[row]});
      digests[(row << (log_rows - log_fold) | row >> log_fold) % digests.size()] =
          swirl::hash_row(values);
    }
    Columns expected(8);
    for (size_t i = 0; i < digests.size() / 2; ++i) {
      const swirl::Digest parent = swirl::hash_pair(digests[i], digests[i + digests.size() / 2]);
      for (size_t k = 0; k < 8; ++k) expected[k].push_back(parent[k].value);
    }
    Matrix layer(ops().pool(), 8, log_rows);
    ops().hash_codeword(upload(ops(), codeword).view(), log_fold, layer.view());
    ops().hash_halves(layer.view(), layer.view().block(log_rows - 1, 0));
    EXPECT_TRUE(holds(ops(), layer.view().block(log_rows - 1, 0), expected)) << width;
  }
}

// A GPU takes seven levels to a launch, and eight nodes to a warp.
TEST_P(SwirlOperations, HashesCrownsOfEveryShape) {
  for (const uint32_t log_leaves : {0, 1, 3, 5, 7, 10}) {
    Columns heap = columns(8, log_leaves + 1);
    Matrix on_device = upload(ops(), heap);
    const auto digest_at = [&](size_t row) {
      swirl::Digest digest;
      for (size_t k = 0; k < 8; ++k) digest[k] = {heap[k][row]};
      return digest;
    };
    for (size_t row = (size_t{1} << log_leaves) - 1; row > 0; --row) {
      const size_t n_nodes = std::bit_floor(row);
      const swirl::Digest parent =
          swirl::hash_pair(digest_at(row + n_nodes), digest_at(row + 2 * n_nodes));
      for (size_t k = 0; k < 8; ++k) heap[k][row] = parent[k].value;
    }
    ops().hash_crown(on_device.view());
    EXPECT_TRUE(holds(ops(), on_device.view(), heap)) << log_leaves;
  }
}

// The backend sets the host's vectors, whose lanes the counts here fill in part, and overflow.
TEST_P(SwirlOperations, TheVerifiersHashesAreTheSameSideBySide) {
  for (const size_t n_rows : {0, 2, 16, 38}) {
    for (const uint32_t width : {0, 1, 8, 21}) {
      std::vector<BabyBear> cells;
      for (const Column& column : columns(width, 6)) {
        for (const uint32_t word : column) cells.push_back({word});
      }
      std::vector<std::span<const BabyBear>> rows(n_rows);
      for (size_t i = 0; i < n_rows; ++i) rows[i] = std::span(cells).subspan(i * width, width);
      const std::vector<swirl::Digest> leaves = swirl::hash_rows(rows);
      EXPECT_TRUE(leaves == map_vector(rows, swirl::hash_row));
      const std::vector<swirl::Digest> parents = swirl::hash_pairs(leaves);
      ASSERT_EQ(parents.size(), n_rows / 2);
      for (size_t i = 0; i < parents.size(); ++i) {
        EXPECT_TRUE(parents[i] == swirl::hash_pair(leaves[2 * i], leaves[2 * i + 1]));
      }
    }
  }
}

TEST_P(SwirlOperations, FindsTheLeastWitnessAtEveryPosition) {
  swirl::Transcript transcript;
  for (uint32_t n_bits = 1; n_bits <= 12; ++n_bits) {
    uint32_t least = 0;
    while (!swirl::Transcript(transcript).check_witness(n_bits, BabyBear::from(least))) ++least;
    EXPECT_EQ(ops().find_witness({transcript.state(), transcript.position(), n_bits}), least);
    EXPECT_EQ(transcript.least_witness(n_bits), least);
    transcript.observe(element());
  }
}

TEST_P(SwirlOperations, MapsChunksOfThisRowAndTheNext) {
  for (uint32_t log_chunk = 0; log_chunk <= 5; ++log_chunk) {
    for (const uint32_t log_chunks : {0, 3, 7}) {
      std::vector<BabyBear> matrix(size_t{5} << log_chunk);
      std::ranges::generate(matrix, [&] { return element(); });
      expect_map_of_chunks(log_chunk, log_chunks, matrix);
    }
  }
}

TEST_P(SwirlOperations, MapsChunksByCirculantsAndByMatricesThatNearlyAre) {
  std::vector<BabyBear> matrix = swirl::extension_matrix(4, 3);
  expect_map_of_chunks(4, 7, matrix);
  matrix.back() = matrix.back() + BabyBear::one();
  expect_map_of_chunks(4, 7, matrix);
}

TEST_P(SwirlOperations, MapsChunksInOrderToMessagesAndByMatricesThatNearlyDo) {
  const Columns in = columns(3, 9);
  const Matrix on_device = upload(ops(), in);
  std::vector<BabyBear> matrix = swirl::message_matrix(4);
  for (BabyBear& entry : matrix) entry = entry * BabyBear::from(7);
  for (const uint32_t change : {0, 1}) {
    matrix.back() = matrix.back() + BabyBear::from(change);
    Columns expected(in.size(), Column(in[0].size()));
    for (size_t column = 0; column < in.size(); ++column) {
      for (size_t i = 0; i < 16 * in[0].size(); ++i) {
        uint32_t& sum = expected[column][i / 16];
        sum = (BabyBear{sum} + matrix[i % 256] * BabyBear{in[column][i / 256 * 16 + i % 16]}).value;
      }
    }
    Matrix out(ops().pool(), in.size(), 9);
    ops().map_chunks(4, matrix, std::array{shard::map_in_order(4, on_device.view(), out.view())});
    EXPECT_TRUE(holds(ops(), out.view(), expected)) << change;
  }
}

TEST_P(SwirlOperations, MultipliesOutTensorsWithASeedAndARotation) {
  const Vector seed = quartics(4);
  const Vector point = quartics(12);
  for (const uint32_t n_factors : {0, 1, 5, 9, 11}) {
    const Vector table = swirl::eq_table(std::span(point).subspan(1, n_factors));
    Vector expected(seed.size() * table.size());
    const bool rotates = n_factors % 4 == 1;
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[(i + (rotates ? 1 : 0)) % expected.size()] = seed[i % 4] * table[i / 4];
    }
    Planes out(ops().pool(), expected.size());
    ops().tensor(seed, shard::eq_factors(point),
                 std::array{TensorProduct{1, n_factors, out.view(), rotates}});
    EXPECT_TRUE(to_host(out.view()) == expected) << n_factors;
  }
}

TEST_P(SwirlOperations, SumsAcrossColumnsAndAlongThem) {
  for (const uint32_t log_rows : {0, 1, 2, 5, 13}) {
    const Columns in = columns(19, log_rows);
    const Vector coefficients = quartics(in.size());
    const Vector weights = quartics(in[0].size());
    Vector across(weights.size());
    Vector along(in.size());
    for (size_t i = 0; i < in.size(); ++i) {
      for (size_t row = 0; row < weights.size(); ++row) {
        across[row] += coefficients[i] * BabyBear{in[i][row]};
        along[i] += weights[row] * BabyBear{in[i][row]};
      }
    }
    const Matrix matrix = upload(ops(), in);
    const std::vector<const uint32_t*> pointers = column_pointers(matrix.view());
    Planes out(ops().pool(), across.size());
    ops().combine(Field::kBabyBear, std::array{Combination{pointers, words_of(coefficients),
                                                           out.view().as_matrix(0, log_rows)}});
    EXPECT_TRUE(to_host(out.view()) == across) << log_rows;
    const Planes on_device = to_device(weights);
    EXPECT_TRUE(ops().dot_columns(std::array{ColumnDot{matrix.view(), on_device.view()}}) == along);
  }
}

TEST_P(SwirlOperations, BindsAndMultipliesPairsOfAnyLength) {
  for (const size_t n_pairs : {1, 15, 17, 5003}) {
    const Vector a = quartics(2 * n_pairs);
    const Vector b = quartics(2 * n_pairs);
    const BitWeights weights{quartic(), quartic()};
    Vector bound;
    std::array<Quartic, 4> products{};
    for (size_t i = 0; i < a.size(); i += 2) {
      bound.push_back(a[i] * weights.if_zero + a[i + 1] * weights.if_one);
      for (size_t k = 0; k < 4; ++k) products[k] += a[i + k / 2] * b[i + k % 2];
    }
    const Planes left = to_device(a);
    Planes out(ops().pool(), n_pairs);
    ops().bind_pairs(left.view(), weights, out.view());
    EXPECT_TRUE(to_host(out.view()) == bound) << n_pairs;
    EXPECT_TRUE(ops().multiply_pairs(left.view(), to_device(b).view()) == products) << n_pairs;
  }
}

TEST_P(SwirlOperations, BindsAndMultipliesInOnePassAsInThree) {
  for (const size_t size : {2, 30, 34, 5002}) {
    const Planes in[] = {to_device(quartics(2 * size)), to_device(quartics(2 * size))};
    const BitWeights weights[] = {{quartic(), quartic()}, {quartic(), quartic()}};
    Planes out[] = {{ops().pool(), size}, {ops().pool(), size}};
    const std::array<Quartic, 4> products = ops().bind_and_multiply(
        {in[0].view(), weights[0], out[0].view()}, {in[1].view(), weights[1], out[1].view()});
    for (size_t i = 0; i < 2; ++i) {
      Planes expected(ops().pool(), size);
      ops().bind_pairs(in[i].view(), weights[i], expected.view());
      EXPECT_TRUE(to_host(out[i].view()) == to_host(expected.view())) << size;
    }
    EXPECT_TRUE(products == ops().multiply_pairs(out[0].view(), out[1].view())) << size;
  }
}

TEST_P(SwirlOperations, AddsPowersOfManyPoints) {
  for (const uint32_t log_size : {0, 2, 6, 13}) {
    Vector expected = quartics(size_t{1} << log_size);
    Planes sum = to_device(expected);
    const Vector coefficients = quartics(37);
    std::vector<BabyBear> points;
    for (Quartic term : coefficients) {
      points.push_back(element());
      for (Quartic& value : expected) value += std::exchange(term, term * points.back());
    }
    ops().add_powers(points, coefficients, sum.view());
    EXPECT_TRUE(to_host(sum.view()) == expected) << log_size;
  }
}

std::vector<Fraction> bound_at(const std::vector<Fraction>& nodes, const Quartic& x) {
  std::vector<Fraction> bound(nodes.size() / 2);
  for (size_t i = 0; i < bound.size(); ++i) {
    const Fraction& zero = nodes[2 * i - i % 2];
    const Fraction& one = nodes[2 * i - i % 2 + 2];
    bound[i] = {swirl::interpolate(zero.numerator, one.numerator, x),
                swirl::interpolate(zero.denominator, one.denominator, x)};
  }
  return bound;
}

QuadraticEnds round_by_definition(const std::vector<Fraction>& nodes, swirl::Point later,
                                  const Quartic& lambda) {
  const Vector weights = swirl::eq_table(later);
  Quartic values[3] = {};
  for (uint32_t x = 0; x < 3; ++x) {
    const std::vector<Fraction> children = bound_at(nodes, swirl::from_integer(x));
    for (size_t i = 0; i < weights.size(); ++i) {
      const Fraction parent = parent_of(children[2 * i], children[2 * i + 1]);
      values[x] += weights[i] * (parent.numerator + lambda * parent.denominator);
    }
  }
  return {values[0], (values[0] + values[2] - values[1] - values[1]) * inverse(BabyBear::from(2))};
}

// By backend and size, the rounds come singly, from grids of three or four, and from the host.
TEST_P(SwirlOperations, StopsBetweenThePassesOverALayerOfFractions) {
  SoloGroup group;
  std::stop_source stop;
  shard::Rank rank(ops(), group, {.stop_token = stop.get_token()});
  std::vector<Fraction> nodes(8192);
  const Vector point = quartics(12);
  shard::LayerSumcheck sumcheck(rank, layer_of(nodes, nodes.size(), LayerForm::kNodes), point,
                                quartic(), quartic());
  sumcheck.next_round();
  stop.request_stop();
  const auto finish_pass = [&] {
    for (uint32_t round = 0; round < kMostGridVariables; ++round) {
      sumcheck.bind(quartic());
      sumcheck.next_round();
    }
  };
  EXPECT_EQ(error_of(finish_pass).code(), ErrorCode::kCancelled);
}

TEST_P(SwirlOperations, SumsALayerOfFractionsRoundByRound) {
  SoloGroup group;
  shard::Rank rank(ops(), group);
  using enum LayerForm;
  constexpr std::pair<LayerForm, bool> kFormsAndCompactness[] = {
      {kNodes, false},           {kLeaves, false},         {kLeaves, true},
      {kParentsOfLeaves, false}, {kParentsOfLeaves, true}, {kGrandparentsOfLeaves, true}};
  for (const size_t size : {512, 1001, 2050, 4097, 8191}) {
    for (const auto& [form, is_compact] : kFormsAndCompactness) {
      std::vector<Fraction> nodes(std::bit_ceil(size));
      const Vector point = quartics(floor_log2(nodes.size()) - 1);
      const Quartic lambda = quartic();
      shard::FractionLayer layer = layer_of(nodes, size, form);
      layer.is_compact = is_compact;
      shard::LayerSumcheck sumcheck(
          rank, std::move(layer), point, lambda,
          round_by_definition(nodes, std::span(point).subspan(1), lambda).constant);
      for (size_t round = 0; round < point.size(); ++round) {
        const QuadraticEnds ends = sumcheck.next_round();
        const QuadraticEnds expected =
            round_by_definition(nodes, std::span(point).subspan(round + 1), lambda);
        ASSERT_TRUE(ends.constant == expected.constant && ends.leading == expected.leading)
            << "round " << round << " of " << size << " nodes";
        const Quartic challenge = quartic();
        sumcheck.bind(challenge);
        nodes = bound_at(nodes, challenge);
      }
      for (size_t i = 0; i < nodes.size(); ++i) {
        EXPECT_TRUE(sumcheck.children()[i].numerator == nodes[i].numerator &&
                    sumcheck.children()[i].denominator == nodes[i].denominator);
      }
    }
  }
}

// Output k is (x_k · x_(k+1) - 3) · (the sum of all such products) + 5·x_k, so every product is
// alive at once and the slots overflow a GPU's shared memory.
constexpr uint32_t kSummedInputs = 30;

template <class T>
std::vector<T> summed_outputs(const std::vector<T>& x, const T& three, const T& five) {
  std::vector<T> outputs(x.size());
  for (size_t k = 0; k < x.size(); ++k) outputs[k] = x[k] * x[(k + 1) % x.size()];
  T sum = outputs[0];
  for (size_t k = 1; k < x.size(); ++k) sum = sum + outputs[k];
  for (size_t k = 0; k < x.size(); ++k) outputs[k] = (outputs[k] - three) * sum + five * x[k];
  return outputs;
}

tape::Tape summed_tape() {
  tape::Graph graph(Field::kBabyBear);
  std::vector<tape::Value> inputs(kSummedInputs);
  for (uint32_t i = 0; i < kSummedInputs; ++i) inputs[i] = graph.input({i});
  for (const tape::Value output : summed_outputs(inputs, graph.constant(3), graph.parameter())) {
    graph.output(output);
  }
  return graph.lower();
}

Vector inputs_at(RowForm form, const Vector& cells, size_t column_stride, size_t step,
                 uint32_t point, size_t row) {
  Vector inputs;
  for (size_t first = 0; first < cells.size(); first += column_stride) {
    inputs.push_back(form == RowForm::kAtPoints
                         ? Quartic::from(cells[first + point * step + row][0])
                         : swirl::interpolate(cells[first + 2 * row], cells[first + 2 * row + 1],
                                              swirl::from_integer(point == 0 ? 0 : point + 1)));
  }
  return inputs;
}

Quartic weighted_outputs(const Vector& inputs, const Vector& weights) {
  const Vector outputs = summed_outputs(inputs, swirl::from_integer(3), swirl::from_integer(5));
  Quartic sum{};
  for (size_t k = 0; k < outputs.size(); ++k) sum += outputs[k] * weights[k];
  return sum;
}

TEST_P(SwirlOperations, SumsATapeAtPointsAndOnLines) {
  constexpr uint32_t kPoints = 3;
  const std::unique_ptr<Program> program = ops().prepare_sum(summed_tape());
  const Vector weights = quartics(kSummedInputs);
  std::vector<Multiplier> multipliers;
  for (const Quartic& weight : weights) multipliers.push_back(Multiplier::from(weight));
  const std::vector<uint32_t> uniforms = tape::bind(program->tape(), std::array{BabyBear::from(5)});
  const Buffer<uint32_t> constants(ops().pool(), 8 * weights.size() + uniforms.size());
  ops().write(words_of(multipliers), constants.data());
  ops().write(uniforms, constants.data() + 8 * weights.size());

  for (const size_t n_rows : {1, 2, 8, 32, 512}) {
    for (const RowForm form : {RowForm::kAtPoints, RowForm::kOnLines}) {
      const size_t step = std::max<size_t>(n_rows, 4);
      const size_t column_stride = form == RowForm::kAtPoints ? kPoints * step : 2 * n_rows;
      const Vector cells = quartics(kSummedInputs * column_stride);
      const Vector row_weights = quartics(n_rows);
      Vector expected(kPoints + 1);
      for (size_t i = 0; i < kPoints * n_rows; ++i) {
        const auto point = static_cast<uint32_t>(i / n_rows);
        const Vector inputs = inputs_at(form, cells, column_stride, step, point, i % n_rows);
        expected[point + 1] += weighted_outputs(inputs, weights) * row_weights[i % n_rows];
      }
      const Planes inputs = to_device(cells);
      const Planes on_device = to_device(row_weights);
      const RowSum rows{constants.data() + 8 * weights.size(),
                        reinterpret_cast<const Multiplier*>(constants.data()),
                        inputs.view().data,
                        column_stride,
                        form == RowForm::kAtPoints ? step : inputs.view().stride,
                        on_device.view(),
                        kPoints,
                        1};
      EXPECT_TRUE(ops().sum_rows(form, std::array{ProgramSum{program.get(), rows}}, kPoints + 1) ==
                  expected)
          << n_rows << " rows in form " << static_cast<int>(form);
    }
  }
}

}  // namespace
}  // namespace gyre::test
