
#include "tests/engine/every_backend.hpp"

namespace gyre::test {
namespace {

constexpr uint32_t kLogTallest = 17;

Matrix transformed(Ops& ops, ConstMatrixView in, std::optional<Domain> from,
                   std::optional<uint32_t> log_values) {
  Matrix out(ops.pool(), in.n_columns, log_values.value_or(in.log_rows));
  ops.transform({in, from, log_values.has_value(), out.view()});
  return out;
}

// Random polynomials, and one whose coefficients are all the largest.
Columns polynomials(Random& random, uint32_t log_rows) {
  Columns coefficients = random.columns(log_rows < 12 ? 4 : 1, log_rows);
  coefficients.emplace_back(size_t{1} << log_rows, kLargest.value);
  return coefficients;
}

TEST_P(EveryBackend, EvaluatesPolynomialsAtEveryBlowup) {
  for (uint32_t log_rows = 1; log_rows <= kLogTallest; ++log_rows) {
    const Columns coefficients = polynomials(random_, log_rows);
    const Matrix in = upload(ops(), coefficients);
    for (uint32_t log_size = log_rows; log_size <= log_rows + (log_rows < 15 ? 3 : 1); ++log_size) {
      ASSERT_TRUE(holds(ops(), transformed(ops(), in.view(), {}, log_size).view(),
                        reference::evaluate(coefficients, log_size, log_size)))
          << "2^" << log_rows << " coefficients";
    }
  }
}

TEST_P(EveryBackend, InterpolatesFromCanonicalDomainsAndTheirHeads) {
  for (uint32_t log_rows = 1; log_rows <= kLogTallest; ++log_rows) {
    const Columns coefficients = polynomials(random_, log_rows);
    for (const uint32_t log_size : {log_rows, log_rows + 1, log_rows + 3}) {
      const Matrix in = upload(ops(), reference::evaluate(coefficients, log_size, log_rows));
      const Domain head = Domain::canonical(log_size).head(log_rows);
      ASSERT_TRUE(holds(ops(), transformed(ops(), in.view(), head, {}).view(), coefficients))
          << "from a domain of 2^" << log_size;
    }
  }
}

TEST_P(EveryBackend, ExtendsFromCanonicalDomainsAndTheirHeads) {
  for (uint32_t log_rows = 1; log_rows <= kLogTallest; ++log_rows) {
    const Columns coefficients = polynomials(random_, log_rows);
    for (const auto& [from_gap, log_blowup] : {std::pair{0U, 1U}, {1, 1}, {0, 2}, {2, 0}}) {
      const uint32_t log_from = log_rows + from_gap;
      const uint32_t log_to = log_rows + log_blowup;
      const Matrix in = upload(ops(), reference::evaluate(coefficients, log_from, log_rows));
      const Domain head = Domain::canonical(log_from).head(log_rows);
      ASSERT_TRUE(holds(ops(), transformed(ops(), in.view(), head, log_to).view(),
                        reference::evaluate(coefficients, log_to, log_to)))
          << "from 2^" << log_rows << " rows of a domain of 2^" << log_from;
    }
  }
}

// The reference is too slow here. So a few of the CPU's values are checked against the definition,
// and all of the backend's against the CPU's.
void expect_tall_transforms(Backend backend, uint32_t log_rows) {
  SCOPED_TRACE(fmt::format("2^{} rows", log_rows));
  backend.gpu.upload_chunk_bytes = gpu::GpuOptions{}.upload_chunk_bytes;
  const std::unique_ptr<Ops> ops = make_ops(backend);
  Random random;
  const Columns coefficients = random.columns(1, log_rows);
  cpu::CpuOps host;
  const Columns extension =
      download(host, transformed(host, upload(host, coefficients).view(), {}, log_rows + 1).view());
  for (const uint32_t half : {0U, 1U}) {
    const uint32_t row = half << log_rows | random.below(size_t{1} << log_rows);
    ASSERT_EQ(M31{extension[0][row]},
              reference::value_at(coefficients[0], reference::domain_point(log_rows + 1, row)));
  }

  const Domain domain = Domain::canonical(log_rows);
  const Matrix values = transformed(*ops, upload(*ops, coefficients).view(), {}, log_rows);
  EXPECT_TRUE(holds(*ops, transformed(*ops, values.view(), domain, {}).view(), coefficients));
  EXPECT_TRUE(
      holds(*ops, transformed(*ops, values.view(), domain, log_rows + 1).view(), extension));
}

TEST_P(EveryBackend, TransformsTallColumns) {
  expect_tall_transforms(GetParam(), 21);
  expect_tall_transforms(GetParam(), 23);
  if (GetParam().kind == Backend::Kind::kGpu) {
    expect_tall_transforms(GetParam(), 25);
    expect_tall_transforms(GetParam(), 26);
  }
}

TEST_P(EveryBackend, SamplesPolynomialsOutsideTheirDomains) {
  std::vector<Matrix> matrices;
  std::vector<SampleBatch> batches;
  std::vector<QM31> expected;
  for (uint32_t log_rows = 1; log_rows <= 16; ++log_rows) {
    for (const uint32_t log_size : {log_rows, log_rows + 1 + log_rows % 2}) {
      const Columns coefficients =
          random_.columns(1 + random_.below(log_rows < 14 ? 19 : 2), log_rows);
      matrices.push_back(upload(ops(), reference::evaluate(coefficients, log_size, log_rows)));
      const QM31 t = random_.qm31();
      const QM31 one = to_qm31(M31{1});
      const CirclePoint<QM31> point{(one - t * t) * inverse(one + t * t),
                                    (t + t) * inverse(one + t * t)};
      batches.push_back({Domain::canonical(log_size).head(log_rows), point,
                         column_pointers(matrices.back().view())});
      for (const Column& column : coefficients) {
        expected.push_back(reference::value_at(column, point));
      }
    }
  }
  const std::vector<QM31> samples = ops().sample(batches);
  ASSERT_EQ(samples.size(), expected.size());
  size_t index = 0;
  for (const SampleBatch& batch : batches) {
    for (size_t column = 0; column < batch.columns.size(); ++column, ++index) {
      ASSERT_EQ(samples[index], expected[index])
          << "column " << column << " of 2^" << batch.domain.log_size << " rows";
    }
  }
}

TEST_P(EveryBackend, SamplingTheLargestValuesDoesNotOverflow) {
  const Matrix values = upload(ops(), filled_columns(1, 18, kLargest));
  const SampleBatch batch{
      Domain::canonical(18), {random_.qm31(), random_.qm31()}, column_pointers(values.view())};
  EXPECT_EQ(ops().sample({&batch, 1}), std::vector{to_qm31(kLargest)});
}

}  // namespace
}  // namespace gyre::test
