// Chains of 16 Poseidon2 permutations over M31, of width 16 with x^5. The table `rounds` proves one
// permutation a row. The table `chains` puts each seed on a bus and takes each digest off it.

#include <fmt/format.h>

#include <array>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/cli/bench/workloads.hpp"
#include "gyre/math/m31.hpp"

namespace gyre::cli {
namespace {

constexpr size_t kWidth = 16;
constexpr size_t kHalfFullRounds = 4;
constexpr size_t kPartialRounds = 14;
constexpr size_t kSboxes = 2 * kHalfFullRounds * kWidth + kPartialRounds;
constexpr uint32_t kLogChainLength = 4;

// The internal layer's diagonal is -2, and then 2 to these powers.
constexpr std::array<uint32_t, kWidth - 1> kLogDiagonal = {0, 1,  2,  3,  4,  5,  6, 7,
                                                           8, 10, 12, 13, 14, 15, 16};

// From SplitMix64. The benchmark needs the permutation's shape, not any one deployment's constants.
constexpr std::array<M31, kSboxes> kConstants = [] {
  std::array<M31, kSboxes> constants{};
  uint64_t state = 0;
  for (M31& constant : constants) {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    constant = M31::reduce(z ^ z >> 31);
  }
  return constants;
}();

template <class Row>
using State = std::array<typename Row::Value, kWidth>;

// Each four are multiplied by the circulant (2, 3, 1, 1), and then every four are added to each.
template <class Row>
void external_layer(Row& row, State<Row>& x) {
  for (size_t i = 0; i < kWidth; i += 4) {
    const auto low = row.add(x[i], x[i + 1]);
    const auto high = row.add(x[i + 2], x[i + 3]);
    const auto all = row.add(low, high);
    const auto with_second = row.add(all, x[i + 1]);
    const auto with_fourth = row.add(all, x[i + 3]);
    x[i + 3] = row.add(with_fourth, row.add(x[i], x[i]));
    x[i + 1] = row.add(with_second, row.add(x[i + 2], x[i + 2]));
    x[i] = row.add(with_second, low);
    x[i + 2] = row.add(with_fourth, high);
  }
  for (size_t k = 0; k < 4; ++k) {
    const auto low = row.add(x[k], x[k + 4]);
    const auto sum = row.add(low, row.add(x[k + 8], x[k + 12]));
    for (size_t i = k; i < kWidth; i += 4) x[i] = row.add(x[i], sum);
  }
}

template <class Row>
void internal_layer(Row& row, State<Row>& x) {
  auto rest = x[1];
  for (size_t i = 2; i < kWidth; ++i) rest = row.add(rest, x[i]);
  const auto sum = row.add(rest, x[0]);
  x[0] = row.subtract(rest, x[0]);
  for (size_t i = 1; i < kWidth; ++i)
    x[i] = row.add(sum, row.scale(x[i], 1U << kLogDiagonal[i - 1]));
}

// Written once, for the AIR's text and for the trace's values.
template <class Row>
void permute(Row& row, State<Row>& x) {
  size_t n_sboxes = 0;
  external_layer(row, x);
  for (size_t round = 0; round < 2 * kHalfFullRounds + kPartialRounds; ++round) {
    const bool is_full = round < kHalfFullRounds || round >= kHalfFullRounds + kPartialRounds;
    for (size_t i = 0; i < (is_full ? kWidth : 1); ++i) x[i] = row.sbox(n_sboxes++, x[i]);
    is_full ? external_layer(row, x) : internal_layer(row, x);
  }
}

struct AirRow {
  using Value = std::string;

  std::vector<std::string> columns;
  std::vector<std::string> lets;
  std::vector<std::string> constraints;

  Value define(const std::string& expression) {
    lets.push_back(fmt::format(R"("t{}": "{}")", lets.size(), expression));
    return fmt::format("t{}", lets.size() - 1);
  }

  Value add(const Value& a, const Value& b) { return define(a + " + " + b); }
  Value subtract(const Value& a, const Value& b) { return define(a + " - " + b); }
  Value scale(const Value& a, uint32_t factor) { return define(fmt::format("{} * {}", factor, a)); }

  // Two columns bring x^5 down to degree 3.
  Value sbox(size_t index, const Value& input) {
    const Value x = define(fmt::format("{} + {}", input, kConstants[index].value));
    columns.insert(columns.end(), {fmt::format("cube{}", index), fmt::format("out{}", index)});
    constraints.push_back(fmt::format("cube{} - {}^3", index, x));
    constraints.push_back(fmt::format("out{0} - cube{0} * {1}^2", index, x));
    return columns.back();
  }
};

struct TraceRow {
  using Value = M31;

  io::HostTable& table;
  size_t row;

  static M31 add(M31 a, M31 b) { return a + b; }
  static M31 subtract(M31 a, M31 b) { return a - b; }
  static M31 scale(M31 a, uint32_t factor) { return a * M31{factor}; }

  M31 sbox(size_t index, M31 input) const {
    const M31 x = input + kConstants[index];
    const M31 cube = x * x * x;
    const M31 out = cube * (x * x);
    table.column(kWidth + 2 * index)[row] = cube.value;
    table.column(kWidth + 2 * index + 1)[row] = out.value;
    return out;
  }
};

State<AirRow> named(std::string_view prefix) {
  State<AirRow> names;
  for (size_t i = 0; i < kWidth; ++i) names[i] = fmt::format("{}{}", prefix, i);
  return names;
}

template <class Range>
std::string strings(const Range& items, std::string_view space = " ") {
  return fmt::format("\"{}\"", fmt::join(items, fmt::format("\",{}\"", space)));
}

std::string lookups(const State<AirRow>& first, int count, const State<AirRow>& second) {
  constexpr const char* kLookup = R"({{"bus": "state", "values": [{}], "count": "{}"}})";
  return fmt::format(kLookup, strings(first), count) + ",\n" +
         fmt::format(kLookup, strings(second), -count);
}

std::string air_json() {
  const State<AirRow> inputs = named("in");
  AirRow row{.columns = {inputs.begin(), inputs.end()}};
  State<AirRow> outputs = inputs;
  permute(row, outputs);
  return fmt::format(R"({{"gyre_air": 1, "secret": false, "tables": [
{{"name": "rounds", "columns": [{}],
"let": {{{}}},
"constraints": [{}],
"lookups": [{}]}},
{{"name": "chains", "columns": [{}, {}],
"lookups": [{}]}}]}}
)",
                     strings(row.columns), fmt::join(row.lets, ",\n"),
                     strings(row.constraints, "\n"), lookups(inputs, -1, outputs),
                     strings(named("seed")), strings(named("digest")),
                     lookups(named("seed"), 1, named("digest")));
}

}  // namespace

Workload poseidon2_workload(uint32_t log_rows) {
  if (log_rows <= kLogChainLength)
    fail_input("poseidon2 needs at least 2^{} rows", kLogChainLength + 1);
  const size_t n_chains = size_t{1} << (log_rows - kLogChainLength);
  io::HostTable rounds(size_t{1} << log_rows, kWidth + 2 * kSboxes);
  io::HostTable chains(n_chains, 2 * kWidth);
#pragma omp parallel for num_threads(usable_threads())
  for (size_t chain = 0; chain < n_chains; ++chain) {
    const auto write = [](const State<TraceRow>& state, io::HostTable& table, size_t first,
                          size_t row) {
      for (size_t i = 0; i < kWidth; ++i) table.column(first + i)[row] = state[i].value;
    };
    State<TraceRow> state;
    for (size_t i = 0; i < kWidth; ++i) state[i] = M31::reduce(kWidth * chain + i);
    write(state, chains, 0, chain);
    for (size_t index = chain << kLogChainLength; index < (chain + 1) << kLogChainLength; ++index) {
      write(state, rounds, 0, index);
      TraceRow row{rounds, index};
      permute(row, state);
    }
    write(state, chains, kWidth, chain);
  }
  Workload workload{air_json()};
  workload.add_table("rounds", std::move(rounds));
  workload.add_table("chains", std::move(chains));
  return workload;
}

}  // namespace gyre::cli
