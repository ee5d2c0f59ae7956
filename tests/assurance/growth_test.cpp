// Each step of a job, with one of its dimensions at a usual size and at ten times that. The machine
// may be busy, so costs are the bytes allocated and the processor time of one OpenMP thread.

#include <omp.h>

#include <cmath>
#include <ctime>

#include "gyre/air/definition.hpp"
#include "gyre/io/file.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/proof.hpp"
#include "tests/boundary/allocator.hpp"
#include "tests/ranks/jobs.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/files.hpp"

namespace gyre::test {
namespace {

using air::repeat;

struct Cost {
  double ms = 0;
  double bytes = 0;
};

class Meter {
 public:
  // A step that is taken again keeps its least cost.
  template <class Work>
  auto take(const std::string& step, Work work) {
    const std::clock_t start = std::clock();
    const size_t bytes_before = allocated_bytes;
    auto result = work();
    const Cost cost{1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
                    static_cast<double>(allocated_bytes - bytes_before)};
    Cost& least = costs_.try_emplace(step, cost).first->second;
    least = {std::min(least.ms, cost.ms), std::min(least.bytes, cost.bytes)};
    return result;
  }

  // Devices have their own pools.
  void note_peak(const std::string& step, size_t bytes) {
    costs_[step].bytes = static_cast<double>(bytes);
  }

  const std::map<std::string, Cost>& costs() const { return costs_; }

 private:
  std::map<std::string, Cost> costs_;
};

// A quadratic step would cost `factor` times more than a linear one. A larger job misses caches,
// and its vectors may just have doubled, so the bounds lie between the two.
std::string steps_that_outgrow(const Meter& usual, const Meter& large, double factor) {
  constexpr double kNoiseMs = 20;
  std::string steps;
  for (const auto& [step, after] : large.costs()) {
    const Cost& before = usual.costs().at(step);
    const bool is_linear =
        after.ms <= 3 * factor * before.ms + kNoiseMs && after.bytes <= 2 * factor * before.bytes;
    const std::string line = fmt::format("{}: {:.1f} to {:.1f} ms, {:.0f} to {:.0f} bytes\n", step,
                                         before.ms, after.ms, before.bytes, after.bytes);
    fmt::print("{}", line);
    if (!is_linear) steps += line;
  }
  return steps;
}

class Growth : public testing::Test {
 protected:
  void SetUp() override {
    if (kIsSanitized) GTEST_SKIP() << "it would measure the sanitizer";
    omp_set_num_threads(1);
  }

  // Noise only adds to a cost, so one attempt within the bounds settles it.
  template <class Run>
  static void expect_linear(size_t usual_size, Run run, size_t factor = 10) {
    Meter usual;
    Meter large;
    run(usual, usual_size);
    std::string steps;
    int n_attempts_left = 3;
    do {
      run(large, factor * usual_size);
      steps = steps_that_outgrow(usual, large, static_cast<double>(factor));
    } while (!steps.empty() && --n_attempts_left > 0);
    EXPECT_EQ(steps, "");
  }

 private:
  io::ScratchFolder scratch_;
};

void save_zeros(const std::string& path, const std::vector<std::string>& columns, size_t n_rows) {
  io::save(path, fmt::format("{}\n{}", fmt::join(columns, ","),
                             repeat(repeat("0", columns.size(), ","), n_rows, "\n")));
}

// Every column, fixed column and public value is zero, and optional tables are absent.
void save_job(const std::string& tables, size_t n_rows) {
  fs::remove_all("traces");
  io::save("air.json", R"({"gyre_air": 1, "tables": [)" + tables + "]}");
  const air::Definition air = air::load_air("air.json");
  for (const air::Table& table : air.tables) {
    if (!table.optional) save_zeros("traces/" + table.name + ".csv", table.columns, n_rows);
  }
  for (const air::FixedGroup& group : air.fixed_groups) {
    save_zeros(group.file, group.columns, n_rows);
  }
  if (air.publics.empty()) return;
  io::save("traces/public.json",
           fmt::format(R"({{"{}": 0}})", fmt::join(air.publics, R"(": 0, ")")));
}

void run_saved_job(Meter& meter, Protocol protocol, uint32_t n_queries = 8) {
  const auto take = [&](std::string_view step, auto work) {
    return meter.take(fmt::format("{}, {}", protocol_name(protocol), step), work);
  };
  ProveOptions options = quick_options(n_queries);
  options.self_check = false;
  const Air air = take("load the AIR", [&] { return Air::load("air.json", {protocol}); });
  const Traces traces = take("load the traces", [&] { return load_traces(air, "traces"); });
  EXPECT_THAT(take("check", [&] { return check(air, traces); }).failures, IsEmpty());
  const Prover prover(Device::open("cpu"), air);
  const ProveResult result = take("prove", [&] { return prover.prove(traces, options); });
  meter.note_peak(fmt::format("{}, the device", protocol_name(protocol)), result.report.peak_bytes);
  const Key key =
      take("key", [&] { return Key::from_bytes(prover.make_key(traces, options).bytes()); });
  const std::string& bytes = result.proof.bytes();
  EXPECT_EQ(take("verify", [&] { return verify(air, bytes, {key, 0}); }).reason, "");
  EXPECT_EQ(take("verify without a key", [&] { return verify(air, bytes, {{}, 0}); }).reason, "");
}

std::string numbered(std::string_view pattern, size_t count, std::string_view separator = ",") {
  std::vector<std::string> items;
  items.reserve(count);
  for (size_t i = 0; i < count; ++i) items.push_back(fmt::format(fmt::runtime(pattern), i, i + 1));
  return fmt::format("{}", fmt::join(items, separator));
}

std::string table_with(const std::string& members) {
  return R"({"name": "t", "columns": ["a", "b"], )" + members + "}";
}

// In a pattern, {0} is the copy's number and {1} the next.
constexpr std::string_view kCancellingLookups =
    R"({{"bus": "b{0}", "values": ["a + {0}"]}}, {{"bus": "b{0}", "values": ["b + {0}"], "count": -1}})";

std::string tables_with_own_buses(size_t count) {
  return numbered(
      R"({{"name": "t{0}", "columns": ["a"],)"
      R"( "lookups": [{{"bus": "b{0}", "values": ["a"], "count": "a", "weight": 2}}]}})",
      count);
}

struct Dimension {
  const char* name;
  size_t usual_size;
  std::string (*tables)(size_t size);
  std::optional<Protocol> only_under;
};

std::ostream& operator<<(std::ostream& out, const Dimension& dimension) {
  return out << dimension.name;
}

// The usual sizes are about Cairo's, or larger where that makes a quadratic step stand out.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): its lambdas are not called here.
constexpr Dimension kDimensions[] = {
    {"Tables", 400,
     [](size_t n) {
       return numbered(R"({{"name": "t{0}", "columns": ["a"], "public": ["p{0}"],)"
                       R"( "constraints": ["first * a - p{0}"],)"
                       R"( "lookups": [{{"bus": "b", "values": ["a"], "count": "a"}}]}})",
                       n);
     }},
    {"TablesWithFixedFiles", 100,
     [](size_t n) {
       return numbered(R"({{"name": "t{0}", "columns": ["a"], "constraints": ["a - k"],)"
                       R"( "fixed": {{"file": "k{0}.csv", "columns": ["k"]}}}})",
                       n);
     }},
    {"TablesWithBusesOfTheirOwn", 200, tables_with_own_buses, Protocol::kCircle},
    {"AbsentTables", 200,
     [](size_t n) {
       return numbered(
           R"({{"name": "present{0}", "columns": ["a"], "constraints": ["a"]}},)"
           R"({{"name": "t{0}", "optional": true, "columns": ["a"], "constraints": ["a"]}})",
           n);
     }},
    {"Columns", 1252,
     [](size_t n) {
       return fmt::format(R"({{"name": "t", "columns": [{}], "constraints": [{}]}})",
                          numbered(R"("c{0}")", n), numbered(R"x("c{0} * next(c{0})")x", n));
     }},
    {"FixedColumns", 1000,
     [](size_t n) {
       return table_with(
           fmt::format(R"("fixed": {{"file": "k.csv", "columns": [{}]}}, "constraints": [{}])",
                       numbered(R"("k{0}")", n), numbered(R"x("a - next(k{0})")x", n)));
     }},
    {"CachedGroups", 100,
     [](size_t n) {
       return fmt::format(
           R"({{"name": "t", "columns": ["a", {}], "cached": [{}], "constraints": [{}]}})",
           numbered(R"("c{0}")", n), numbered(R"(["c{0}"])", n), numbered(R"("a - c{0}")", n));
     },
     Protocol::kSwirl},
    {"PublicValues", 2000,
     [](size_t n) {
       return table_with(fmt::format(R"("public": [{}], "constraints": [{}])",
                                     numbered(R"("p{0}")", n), numbered(R"("a - p{0}")", n)));
     }},
    {"Constraints", 3000,
     [](size_t n) {
       return table_with(R"("constraints": [)" + numbered(R"x("a * (b - {0})")x", n) + "]");
     }},
    {"TermsOfOneConstraint", 3000,
     [](size_t n) {
       return table_with(R"("constraints": [")" + numbered("a * (b - {0})", n, "+") + R"("])");
     }},
    {"LetsInAChainThatConstraintsShare", 2000,
     [](size_t n) {
       return table_with(fmt::format(R"("let": {{"x0": "a", {}}}, "constraints": [{}])",
                                     numbered(R"("x{1}": "3 * x{0} + b")", n),
                                     numbered(R"("x{1} * a")", n)));
     }},
    {"LetsInAChainThatLookupsShare", 300,
     [](size_t n) {
       return table_with(fmt::format(
           R"("let": {{"x0": "a", {}}}, "lookups": [{}])", numbered(R"("x{1}": "3 * x{0} + b")", n),
           numbered(R"({{"bus": "b", "values": ["x{1}"], "count": "a"}})", n)));
     }},
    {"LookupsAndBuses", 300,
     [](size_t n) {
       return table_with(R"("lookups": [)" + numbered(kCancellingLookups, n) + "]");
     }},
    {"ValuesInATuple", 400,
     [](size_t n) {
       return table_with(R"("lookups": [{"bus": "b", "count": "a", "values": [)" +
                         numbered(R"("b + {0}")", n) + "]}]");
     },
     Protocol::kCircle},
    {"RowOffsets", 100,
     [](size_t n) {
       return table_with(R"("constraints": [)" + numbered(R"x("shift(a, {1})")x", n) + "]");
     },
     Protocol::kCircle}};

class GrowthOfAnAir : public Growth, public testing::WithParamInterface<Dimension> {};

GYRE_INSTANTIATE(GrowthOfAnAir, testing::ValuesIn(kDimensions));

TEST_P(GrowthOfAnAir, IsLinear) {
  expect_linear(GetParam().usual_size, [](Meter& meter, size_t size) {
    save_job(GetParam().tables(size), 16);
    for (const Protocol protocol : kProtocols) {
      if (GetParam().only_under.value_or(protocol) == protocol) run_saved_job(meter, protocol);
    }
  });
}

TEST_F(Growth, OfRowsIsLinear) {
  const auto run = [](Meter& meter, size_t n_rows) {
    save_job(table_with(R"("constraints": ["first * a"], "lookups": [)" +
                        numbered(kCancellingLookups, 1) + "]"),
             n_rows);
    for (const Protocol protocol : kProtocols) run_saved_job(meter, protocol);
  };
  expect_linear(1 << 13, run, 16);
}

TEST_F(Growth, OfQueriesIsLinear) {
  save_job(table_with(R"("constraints": ["a * b"])"), 1 << 13);
  expect_linear(400, [](Meter& meter, size_t n_queries) {
    run_saved_job(meter, Protocol::kCircle, static_cast<uint32_t>(n_queries));
  });
}

// OpenVM's key has a byte for each pair of a table and a bus, so those pairs are its size.
TEST_F(Growth, OfASwirlKeyIsLinearInTablesTimesBuses) {
  const auto run = [](Meter& meter, size_t n_pairs) {
    const air::Definition air =
        air::air_of_tables(tables_with_own_buses(static_cast<size_t>(std::sqrt(n_pairs))));
    const swirl::Params params = swirl::preset_params(swirl::Preset::kTest, 8);
    meter.take("draft", [&] { return swirl::draft_key(air, params, {}); });
  };
  expect_linear(400 * 400, run, 100);
}

TEST_F(Growth, OfTheSearchForMisnamedTracesIsLinear) {
  expect_linear(200, [](Meter& meter, size_t count) {
    save_job(
        table_with(R"("constraints": ["a"])") + "," +
            numbered(R"({{"name": "optional_{}", "optional": true, "columns": ["a"]}})", count),
        2);
    for (size_t i = 0; i < count; ++i) io::save(fmt::format("traces/block_dump_{}.csv", i), "");
    const Air air = Air::load("air.json");
    EXPECT_EQ(meter.take("load", [&] { return load_traces(air, "traces"); }).tables.size(), 1U);
  });
}

TEST_F(Growth, OfABuiltAirIsLinear) {
  expect_linear(2000, [](Meter& meter, size_t n_columns) {
    const AirBuilder air;
    meter.take("add", [&] {
      const TableBuilder table = air.add_table("t");
      Expr sum = 0;
      for (size_t i = 0; i < n_columns; ++i) {
        sum = sum + table.column(fmt::format("c{}", i));
        table.assert_bool(sum);
      }
      return sum;
    });
    meter.take("build", [&] { return air.build(); });
  });
}

TEST_F(Growth, OfABatchsJobsIsLinear) {
  const Job job = wide_job(Protocol::kCircle, 2, 1);
  const Workers workers = Workers::open("cpu", {.n_workers = 2});
  expect_linear(300, [&](Meter& meter, size_t n_jobs) {
    const std::vector jobs(n_jobs, BatchJob{"job", job.air, job.traces, {}, quick_options(1)});
    EXPECT_EQ(meter.take("prove", [&] { return prove_batch(workers, jobs); }).report.n_proofs,
              n_jobs);
  });
}

// Any word may be a length. This one is low enough that the memory would be granted.
TEST(AFalseLength, TakesNoMemoryOutOfProportionToTheProof) {
  constexpr std::string_view kOneMillion("\x40\x42\x0f\x00", 4);
  constexpr size_t kClaimsBytes = air::kMaxTables * sizeof(std::optional<swirl::TableClaim>);
  for (const char* path : {"tests/stored/v1/circle.proof", "tests/stored/v1/swirl.proof"}) {
    const std::string genuine = io::read_file(path, SIZE_MAX);
    for (size_t i = 0; i + 4 <= genuine.size(); ++i) {
      const size_t bytes_before = allocated_bytes;
      input_error([&] { Proof::from_bytes(std::string(genuine).replace(i, 4, kOneMillion)); });
      ASSERT_LE(allocated_bytes - bytes_before, 32 * genuine.size() + kClaimsBytes)
          << path << ", byte " << i;
    }
  }
}

}  // namespace
}  // namespace gyre::test
