// Laws of the fields, FFTs, trees, tapes, Circle's files and the planner.

#include <set>

#include "gyre/base/rejection.hpp"
#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/verifier/fri_verifier.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/io/npy_format.hpp"
#include "gyre/io/table_formats.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/swirl/format/postcard.hpp"
#include "tests/assurance/draw.hpp"
#include "tests/ranks/jobs.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_tape.hpp"
#include "tests/support/reference.hpp"

namespace gyre::test {
namespace {

template <class E, class F>
E draw_extension() {
  return {{draw_element<F>(), draw_element<F>(), draw_element<F>(), draw_element<F>()}};
}

Columns draw_columns(uint32_t most_columns, uint32_t log_rows) {
  return Random(draw(0, UINT32_MAX)).columns(draw(1, most_columns), log_rows);
}

template <class F, class From, class Integer>
void assert_integer_arithmetic(From from, Integer integer) {
  constexpr uint64_t kModulus = F::kModulus;
  const uint32_t x = draw(0, F::kModulus - 1);
  const uint32_t y = draw(0, F::kModulus - 1);
  RC_ASSERT(integer(from(x) + from(y)) == (uint64_t{x} + y) % kModulus);
  RC_ASSERT(integer(from(x) - from(y)) == (kModulus + x - y) % kModulus);
  RC_ASSERT(integer(from(x) * from(y)) == uint64_t{x} * y % kModulus);
  RC_ASSERT(integer(from(x) * inverse(from(x))) == std::min(x, 1U));
  const uint32_t log = draw(1, 27);
  RC_ASSERT((uint64_t{integer(divide_by_power_of_two(from(x), log))} << log) % kModulus == x);
}

RC_GTEST_PROP(Property, BothPrimeFieldsAgreeWithIntegerArithmetic, ()) {
  assert_integer_arithmetic<M31>([](uint32_t x) { return M31{x}; }, [](M31 x) { return x.value; });
  assert_integer_arithmetic<BabyBear>(BabyBear::from, [](BabyBear x) { return x.integer(); });
}

template <class E, class F>
bool obeys_field_laws(const E& one) {
  const E a = draw_extension<E, F>();
  const E b = draw_extension<E, F>();
  const E c = draw_extension<E, F>();
  return a * b == b * a && (a * b) * c == a * (b * c) && a * (b + c) == a * b + a * c &&
         a - b + b == a && a * one == a && a * inverse(a) == (a == E{} ? a : one);
}

RC_GTEST_PROP(Property, BothExtensionsObeyTheFieldLaws, ()) {
  RC_ASSERT((obeys_field_laws<QM31, M31>(to_qm31(M31{1}))));
  RC_ASSERT((obeys_field_laws<Quartic, BabyBear>(Quartic::one())));
}

RC_GTEST_PROP(Property, TheCircleFftEvaluatesAndItsInverseUndoesIt, ()) {
  cpu::CpuOps ops({.log_fft_block = draw(7, 16)});
  const uint32_t log_rows = draw(1, 9);
  const uint32_t log_size = log_rows + draw(0, 2);
  const Columns coefficients = draw_columns(3, log_rows);
  Matrix values(ops.pool(), coefficients.size(), log_size);
  ops.transform({.in = upload(ops, coefficients).view(), .evaluates = true, .out = values.view()});
  const uint32_t row = draw(0, (1U << log_size) - 1);
  RC_ASSERT(download(ops, values.view()).back()[row] ==
            reference::value_at(coefficients.back(), reference::domain_point(log_size, row)).value);

  Matrix again(ops.pool(), coefficients.size(), log_rows);
  ops.transform({.in = values.view().block(log_rows, 0),
                 .from = Domain::canonical(log_size).head(log_rows),
                 .out = again.view()});
  RC_ASSERT(download(ops, again.view()) == coefficients);
}

RC_GTEST_PROP(Property, TheSubgroupFftEvaluatesInBitReversedOrder, ()) {
  cpu::CpuOps ops({.log_fft_block = draw(7, 16)});
  const uint32_t log_rows = draw(1, 9);
  const uint32_t log_size = log_rows + draw(1, 2);
  Columns coefficients = draw_columns(1, log_rows);
  for (uint32_t& word : coefficients[0]) word %= BabyBear::kModulus;
  Matrix values(ops.pool(), 1, log_size);
  ops.transform({upload(ops, coefficients).view(), {}, true, values.view(), Field::kBabyBear});
  const uint32_t row = draw(0, (1U << log_size) - 1);
  const BabyBear x = power(root_of_unity(log_size), reverse_bits(row, log_size));
  BabyBear sum{};
  for (size_t i = coefficients[0].size(); i-- > 0;) sum = sum * x + BabyBear{coefficients[0][i]};
  RC_ASSERT(download(ops, values.view())[0][row] == sum.value);
}

// Climbs from a set of a heap's leaves, and takes each sibling that the set does not give.
std::vector<Digest> witness_for(std::set<uint32_t> nodes, const Columns& heap) {
  std::vector<Digest> witness;
  for (std::set<uint32_t> parents; !nodes.contains(1); nodes = std::exchange(parents, {})) {
    for (const uint32_t node : nodes) {
      parents.insert(node / 2);
      if (nodes.contains(node ^ 1)) continue;
      Digest& sibling = witness.emplace_back();
      for (size_t word = 0; word < sibling.size(); ++word) sibling[word] = heap[word][node ^ 1];
    }
  }
  return witness;
}

RC_GTEST_PROP(Property, ATreeOpensAnyOfItsRowsAndNoOthers, ()) {
  cpu::CpuOps ops;
  const auto hash = static_cast<Hash>(draw(0, 2));
  const uint32_t log_rows = draw(1, hash == Hash::kPoseidon252 ? 3 : 8);
  const uint32_t n_rows = 1U << log_rows;
  Columns columns = draw_columns(40, log_rows);
  const Matrix matrix = upload(ops, columns);
  Matrix heap = upload(ops, filled_columns(kDigestWords, log_rows + 1, M31{0}));
  ops.hash_rows({hash}, std::array<ConstMatrixView, 1>{matrix.view()},
                heap.view().block(log_rows, 1));
  const Digest root = ops.hash_heap(hash, heap.view(), 0)[0];

  std::set<uint32_t> nodes;
  for (uint32_t left = draw(1, 6); left > 0; --left) nodes.insert(draw(n_rows, 2 * n_rows - 1));
  const std::vector<Digest> witness = witness_for(nodes, download(ops, heap.view()));
  const auto verify = [&] {
    std::vector<circle::MerkleNode> leaves;
    for (const uint32_t node : nodes) {
      std::vector<M31> row;
      row.reserve(columns.size());
      for (const Column& column : columns) row.push_back(M31{column[node - n_rows]});
      leaves.push_back({node - n_rows, hash_row(hash, row)});
    }
    circle::verify_paths(hash, root, log_rows, leaves, witness);
  };
  verify();
  uint32_t& cell =
      columns[draw(0, static_cast<uint32_t>(columns.size() - 1))][*nodes.begin() - n_rows];
  cell = (M31{cell} + M31{1}).value;
  RC_ASSERT_THROWS_AS(verify(), Rejection);
}

RC_GTEST_PROP(Property, ALoweredTapeComputesWhatItsGraphSays, ()) {
  cpu::CpuOps ops;
  const TapeShape shape{draw(0, UINT32_MAX), draw(20, 300), draw(2, 6), draw(0, 1)};
  const RandomTape sample = random_tape(shape);
  const std::unique_ptr<Program> program = ops.prepare(sample.tape, shape.log_rows);
  const Matrix inputs = upload(ops, sample.inputs);
  const std::vector<const uint32_t*> columns = column_pointers(inputs.view());
  Matrix out(ops.pool(), sample.outputs.size(), shape.log_rows);
  ops.run(std::array{ProgramRun{program.get(), columns, sample.uniforms, shape.log_step, 0,
                                1U << shape.log_rows, out.view()}});
  RC_ASSERT(download(ops, out.view()) == sample.outputs);
}

RC_GTEST_PROP(Property, PostcardReadsWhatItWrote, (const std::vector<uint32_t>& numbers)) {
  const int64_t signed_number = int64_t{draw(0, UINT32_MAX)} + INT32_MIN;
  swirl::PostcardWriter out;
  out.numbers(numbers);
  out.signed_number(signed_number);
  swirl::PostcardReader in(out.bytes());
  RC_ASSERT(in.numbers() == numbers);
  RC_ASSERT(in.signed_number() == signed_number);
  in.require_end();
}

RC_GTEST_PROP(Property, AProofFileIsReadBackWholeAndNeverInPart, (const std::string& name)) {
  circle::Proof proof{.shape = {.settings = {.pow_bits = draw(0, 32), .n_queries = draw(1, 4096)},
                                .tables = {{name, draw(0, 30)}}},
                      .public_values = {{name, draw_element<M31>()}}};
  proof.stark.samples.resize(draw(0, 3));
  for (auto& tree : proof.stark.samples) {
    tree.assign(draw(0, 3), std::vector(draw(0, 3), draw_extension<QM31, M31>()));
  }
  const std::string bytes = encode(proof);
  const circle::Proof read = circle::decode_proof(bytes);
  RC_ASSERT_FALSE(read.shape.settings != proof.shape.settings ||
                  read.shape.tables != proof.shape.tables);
  RC_ASSERT(read.stark.samples == proof.stark.samples);
  RC_ASSERT(encode(read) == bytes);
  const std::string part = bytes.substr(0, draw(0, static_cast<uint32_t>(bytes.size() - 1)));
  RC_ASSERT_THROWS_AS(circle::decode_proof(part), Error);
}

RC_GTEST_PROP(Property, CsvAndNpyHoldAnyTable, ()) {
  const Columns columns = draw_columns(5, draw(0, 7));
  std::vector<std::string> names;
  std::string npy = io::encode_npy_header(columns[0].size(), columns.size());
  for (const Column& column : columns) {
    names.push_back(fmt::format("c{}", names.size()));
    npy.append(reinterpret_cast<const char*>(column.data()), column.size() * sizeof(uint32_t));
  }
  std::string csv = fmt::format("{}", fmt::join(names, ","));
  for (size_t row = 0; row < columns[0].size(); ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      csv += fmt::format("{}{}", i == 0 ? '\n' : ',', columns[i][row]);
    }
  }
  const io::TableSchema schema{names, M31::kModulus};
  RC_ASSERT(io::columns_of(io::parse_csv(csv, "table", schema)) == columns);
  RC_ASSERT(io::columns_of(io::parse_npy(npy, "table", schema)) == columns);
}

Job draw_job() {
  const Protocol protocol = kProtocols[draw_index(std::size(kProtocols))];
  const uint32_t log_rows = draw(7, 9);
  const uint32_t n_columns = draw(1, 24);
  const uint32_t n_shifted = draw(0, n_columns);
  Job job = draw_flag()
                ? mixed_job(protocol, log_rows)
                : wide_job(protocol, log_rows, n_columns, n_shifted, 2 * draw(0, n_columns / 2));
  job.options.circle = {.pow_bits = 0,
                        .n_queries = draw(1, 40),
                        .log_blowup = draw(1, 3),
                        .fold_step = draw(1, 3),
                        .log_last_layer = draw(0, 3)};
  return job;
}

RC_GTEST_PROP(Property, AJobKeepsToItsPlanOrIsRefusedBeforeItStarts, ()) {
  Job job = draw_job();
  const uint32_t n_ranks = 1U << draw(0, 2);
  const Forecast unlimited = job.forecast_on(eager_device("cpu", {.n_ranks = n_ranks}));
  RC_ASSERT(unlimited.least_bytes <= unlimited.peak_bytes);
  const size_t budget = draw(static_cast<uint32_t>(unlimited.least_bytes - 1),
                             static_cast<uint32_t>(unlimited.peak_bytes));
  const Prover prover(eager_device("cpu", {.memory_bytes = budget, .n_ranks = n_ranks}), job.air);
  const Forecast plan = forecast(prover, job.traces, job.options);
  RC_ASSERT(plan.tier.has_value() == (budget >= unlimited.least_bytes));

  if (!plan.tier) {
    job.options.on_stage = [](std::string_view /*stage*/) { RC_FAIL("a stage began"); };
    const Error error = error_of([&] { prover.prove(job.traces, job.options); });
    RC_ASSERT(error.code() == ErrorCode::kOutOfMemory);
    return;
  }
  const auto [proof, report] = prover.prove(job.traces, job.options);
  RC_ASSERT(report.peak_bytes <= plan.planned_bytes);
  RC_ASSERT(plan.planned_bytes <= budget);
  RC_ASSERT(plan.tier == report.tier);
  RC_ASSERT(plan.spilled_bytes == report.spilled_bytes);
  RC_ASSERT(budget < unlimited.peak_bytes || report.tier == MemoryTier::kResident);
  RC_ASSERT(proof.bytes() == job.bytes_on(Device::open("cpu")));
}

}  // namespace
}  // namespace gyre::test
