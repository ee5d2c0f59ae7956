// Shapes that have broken other provers. The CPU's proof must verify, and a GPU's must equal it.

#include "tests/ranks/jobs.hpp"
#include "tests/support/devices.hpp"

namespace gyre::test {
namespace {

class Shapes : public PlatformTest<> {
 protected:
  void expect_provable(const Job& job) {
    if (!device_) device_ = Device::open(choice());
    const std::string bytes = job.bytes_on(*device_);
    const Key key = Prover(cpu_, job.air).make_key(job.traces, job.options);
    EXPECT_EQ(verify(job.air, bytes, {.key = key, .min_security_bits = 0}).reason, "");
    if (is_cpu()) return;
    EXPECT_TRUE(bytes == job.bytes_on(cpu_));
  }

  // The simulator takes seconds for 2^16 rows.
  static size_t tall_rows() { return is_simulated() ? 1024 : 65536; }

 private:
  Device cpu_ = Device::open("cpu");
  std::optional<Device> device_;
};

GYRE_INSTANTIATE(Shapes, testing::ValuesIn(kPlatforms));

// Each table counts up from `start`, and sends itself its counts. The short one's are fixed too.
Job counting_job(Protocol protocol, size_t n_short_rows, size_t n_tall_rows, uint32_t start = 0) {
  constexpr std::string_view kJson = R"json({"gyre_air": 1, "tables": [
    {"name": "short", "columns": ["n"], "fixed": {"file": "k.csv", "columns": ["k"]},
     "public": ["start"], "constraints": ["n - k - start", "(1 - last) * (next(n) - n - 1)"],
     "lookups": [{"bus": "b", "values": ["n"]}, {"bus": "b", "values": ["k + start"], "count": -1}]},
    {"name": "tall", "columns": ["n"], "optional": true, "constraints": ["(1 - last) * (next(n) - n - 1)"]}]})json";
  const auto counts =
      std::make_shared<std::vector<uint32_t>>(counting(std::max(n_short_rows, n_tall_rows), start));
  Job job{Air::parse(kJson, {protocol, {{"k.csv", {{"k", counting(n_short_rows)}}}}}),
          {{{"short", {{counts->data(), n_short_rows, 1}, counts}}}, {{"start", start}}},
          quick_options(8)};
  if (n_tall_rows != 0) job.traces.tables["tall"] = {{counts->data(), n_tall_rows, 1}, counts};
  return job;
}

TEST_P(Shapes, OfOneToThirtyTwoRowsAreProvedAloneAndBesideATallTable) {
  for (const size_t n_tall_rows : {size_t{0}, tall_rows()}) {
    for (size_t n_rows = 1; n_rows <= 32; n_rows *= 2) {
      SCOPED_TRACE(testing::Message() << n_rows << " rows beside " << n_tall_rows);
      expect_provable(counting_job(Protocol::kSwirl, n_rows, n_tall_rows));
      const Job job = counting_job(Protocol::kCircle, n_rows, n_tall_rows);
      if (n_rows > 1) {
        expect_provable(job);
      } else {
        EXPECT_THAT(input_error([&] { expect_provable(job); }),
                    testing::ContainsRegex("'short'.* from 2 to"));
      }
    }
  }
}

// From 6 on, a chunk of rows outgrows a warp.
TEST_P(Shapes, OfEveryLongSkipAreProved) {
  for (const uint32_t log_skip : {5, 6, 9, 10}) {
    SCOPED_TRACE(log_skip);
    Job job = counting_job(Protocol::kSwirl, 32, 2048);
    swirl::Params params = swirl::preset_params(swirl::Preset::kTest, 11);
    params.log_skip = log_skip;
    params.max_degree = 2;
    job.options.swirl = {.params = params};
    expect_provable(job);
  }
}

// Many queries of the tall table meet in each row of the fixed column, and in no set order.
TEST_P(Shapes, OfAShortFixedColumnUnderAThousandQueriesAreProved) {
  for (uint32_t salt = 0; salt < 8; ++salt) {
    SCOPED_TRACE(salt);
    Job job = counting_job(Protocol::kCircle, 16, 1024, salt);
    job.options.circle.n_queries = 1000;
    expect_provable(job);
  }
}

}  // namespace
}  // namespace gyre::test
