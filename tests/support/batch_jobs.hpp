#pragma once

#include "tests/support/inputs.hpp"

namespace gyre::test {

inline constexpr size_t kBatchColumns = 24;

// Each column is the one before plus `step`. It is wide, so that a trace and its extension are the
// largest things on a device.
inline Air ladder_air(Protocol protocol, uint32_t step = 1) {
  std::vector<std::string> columns;
  std::vector<std::string> constraints;
  for (size_t i = 0; i < kBatchColumns; ++i) {
    columns.push_back(fmt::format("\"x{}\"", i));
    if (i > 0) constraints.push_back(fmt::format("\"x{} - x{} - {}\"", i, i - 1, step));
  }
  return Air::parse(fmt::format(R"json({{"gyre_air": 1, "tables": [{{"name": "t", "columns": [{}],
      "public": ["start"], "constraints": ["first * (x0 - start)", {}]}}]}})json",
                                fmt::join(columns, ","), fmt::join(constraints, ",")),
                    {.protocol = protocol});
}

inline Traces ladder_traces(uint32_t start, size_t n_rows = 8, uint32_t step = 1) {
  const auto words = std::make_shared<std::vector<uint32_t>>(n_rows * kBatchColumns);
  for (size_t i = 0; i < words->size(); ++i) {
    (*words)[i] = static_cast<uint32_t>(start + i % n_rows * 7 + i / n_rows * step);
  }
  return {{{"t", {{words->data(), n_rows, kBatchColumns}, words}}}, {{"start", start}}};
}

// With queries enough to open every row of a short table.
inline ProveOptions ladder_options() { return quick_options(400); }

inline std::vector<BatchJob> ladder_jobs(size_t n_jobs, Protocol protocol = Protocol::kCircle) {
  const Air air = ladder_air(protocol);
  std::vector<BatchJob> jobs;
  jobs.reserve(n_jobs);
  for (uint32_t i = 0; i < n_jobs; ++i) {
    jobs.push_back({fmt::format("job {}", i), air, ladder_traces(i), {}, ladder_options()});
  }
  return jobs;
}

// The result has the job's id, and the bytes that one prover on the CPU gives.
inline void expect_proof_of(const BatchJob& job, const JobResult& result) {
  ProveOptions options = job.options;
  options.on_stage = {};
  const Traces traces = job.make_traces ? job.make_traces() : job.traces;
  const Proof expected = Prover(Device::open("cpu"), job.air).prove(traces, options).proof;
  EXPECT_EQ(result.id, job.id);
  EXPECT_TRUE(result.proof && result.proof->bytes() == expected.bytes())
      << job.id << ": " << (result.error ? result.error->what() : "other bytes");
}

inline void expect_proofs_of(const std::vector<BatchJob>& jobs, const BatchResult& batch) {
  ASSERT_EQ(batch.jobs.size(), jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) expect_proof_of(jobs[i], batch.jobs[i]);
}

inline Error error_of(const JobResult& result) {
  EXPECT_FALSE(result.proof);
  return result.error.value_or(Error(ErrorCode::kInternal, "(no error)"));
}

}  // namespace gyre::test
