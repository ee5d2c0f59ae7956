#include "tests/ranks/jobs.hpp"

#include "gyre/runtime/ranks.hpp"

namespace gyre::test {
namespace {

constexpr uint32_t kRangeRows = 64;

constexpr std::string_view kMixed = R"json({"gyre_air": 1, "tables": [
  {"name": "short", "columns": ["end"], "public": ["total"], "constraints": ["end - total"]},
  {"name": "tall", "public": ["total"],
   "columns": ["n", "low", "sum", "product", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m"],
   "constraints": ["first * n", "(1 - last) * (next(n) - n - 1)", "first * sum",
                   "(1 - last) * (next(sum) - sum - low)", "last * (sum - total)", "product - n * low"],
   "lookups": [{"bus": "small", "values": ["low"]}, {"bus": "pair", "values": ["a", "b"]},
               {"bus": "pair", "values": ["next(a)", "next(b)"], "count": "-1"}]},
  {"name": "narrow", "columns": ["bit"], "constraints": ["bit + next(bit) - 1"],
   "lookups": [{"bus": "small", "values": ["bit"]}]},
  {"name": "range", "fixed": {"file": "range.csv", "columns": ["value"]}, "columns": ["uses"],
   "lookups": [{"bus": "small", "values": ["value"], "count": "-uses", "weight": 0}]},
  {"name": "doubles", "fixed": {"file": "steps.csv", "columns": ["step"]}, "columns": ["twice", "free"],
   "constraints": ["twice - 2 * step"]}]})json";

ProveOptions options_for(uint32_t log_rows) {
  return {.circle = {.pow_bits = 9, .n_queries = 7},
          .swirl = {.preset = swirl::Preset::kTest, .log_stacked_height = log_rows},
          .reveal = true};
}

}  // namespace

uint32_t noise(uint32_t row, uint32_t column) {
  return static_cast<uint32_t>((row * 0x9e3779b97f4a7c15 ^ column) * 0xbf58476d1ce4e5b9 >> 34);
}

Job mixed_job(Protocol protocol, uint32_t log_rows) {
  const uint32_t n_rows = 1U << log_rows;
  const auto low = [](uint32_t row) { return noise(row, 1) % kRangeRows; };
  std::vector<uint32_t> sums{0};
  std::vector<uint32_t> uses(kRangeRows);
  uses[0] = uses[1] = n_rows / 4;
  for (uint32_t row = 0; row < n_rows; ++row) {
    sums.push_back(sums.back() + low(row));
    ++uses[low(row)];
  }
  const uint32_t total = sums[n_rows - 1];
  const auto tall = [&](uint32_t row, uint32_t column) {
    const uint32_t known[] = {row, low(row), sums[row], row * low(row)};
    return column < std::size(known) ? known[column] : noise(row, column);
  };
  const auto doubles = [](uint32_t row, uint32_t column) {
    return column == 0 ? 2 * row : noise(row, 0);
  };
  constexpr Layout kByColumn = Layout::kColumnMajor;
  return {Air::parse(kMixed, {.protocol = protocol,
                              .fixed_files = {{"range.csv", {{"value", counting(kRangeRows)}}},
                                              {"steps.csv", {{"step", counting(n_rows / 4)}}}}}),
          {{{"short", trace_of(2, 1, kByColumn, [&](uint32_t, uint32_t) { return total; })},
            {"tall", trace_of(n_rows, 17, Layout::kRowMajor, tall)},
            {"narrow",
             trace_of(n_rows / 2, 1, kByColumn, [](uint32_t row, uint32_t) { return row % 2; })},
            {"range",
             trace_of(kRangeRows, 1, kByColumn, [&](uint32_t row, uint32_t) { return uses[row]; })},
            {"doubles", trace_of(n_rows / 4, 2, kByColumn, doubles)}},
           {{"total", total}}},
          options_for(log_rows + 1)};
}

Job wide_job(Protocol protocol, uint32_t log_rows, size_t n_columns, size_t n_shifted,
             size_t n_lookups) {
  std::vector<std::string> columns;
  std::vector<std::string> constraints{R"("c0 * (c0 - 1) * c0")"};
  std::vector<std::string> lookups;
  for (size_t i = 0; i < n_columns; ++i) {
    columns.push_back(fmt::format(R"("c{}")", i));
    if (i < n_shifted) constraints.push_back(fmt::format(R"("c{0} + next(c{0}) - 1")", i));
    if (i >= n_lookups) continue;
    lookups.push_back(fmt::format(R"({{"bus": "b", "values": ["c{}"], "count": "{}"}})", i / 2,
                                  i % 2 == 0 ? "1" : "-1"));
  }
  const std::string json = fmt::format(
      R"({{"gyre_air": 1, "tables": [{{"name": "t", "columns": [{}], "constraints": [{}], "lookups": [{}]}}]}})",
      fmt::join(columns, ","), fmt::join(constraints, ","), fmt::join(lookups, ","));
  const auto cell = [&](uint32_t row, uint32_t column) {
    return column < std::max<size_t>(n_shifted, 1) ? row % 2 : noise(row, column);
  };
  return {Air::parse(json, {.protocol = protocol}),
          {{{"t", trace_of(size_t{1} << log_rows, n_columns, Layout::kColumnMajor, cell)}}},
          options_for(log_rows)};
}

void make_eager(const Device& device) {
  shard::Strategy& strategy = state_of(device).strategy;
  strategy.log_least_block = 4;
  strategy.log_least_page = 3;
  strategy.log_least_leg_words = 4;
  strategy.least_shared_grinding_bits = 1;
  strategy.mask_key = {1, 2, 3, 4, 5, 6, 7, 8};
}

Device eager_device(std::string_view choice, const DeviceOptions& options) {
  const Device device = Device::open(choice, options);
  make_eager(device);
  return device;
}

}  // namespace gyre::test
