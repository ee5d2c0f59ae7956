#include "gyre/cli/bench/reth_workload.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <sstream>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/json.hpp"
#include "gyre/math/baby_bear.hpp"

namespace gyre::cli {
namespace {

constexpr size_t kMostProfileBytes = size_t{256} << 20;
constexpr uint32_t kMostColumns = 1U << 16;
constexpr uint32_t kMostConstraints = 1U << 20;
constexpr uint32_t kMostDegree = 16;

// An object of the profile, whose messages name the place.
class Record {
 public:
  Record(const io::Json& json, std::string place) : json_(json), place_(std::move(place)) {}

  const io::Json& member(std::string_view key) const {
    const io::Json* found = json_.find(key);
    if (found == nullptr) fail_input("{}: there is no {}", place_, quote(key));
    return *found;
  }

  const std::vector<io::Json>& list(std::string_view key) const {
    const io::Json& found = member(key);
    if (found.kind != io::Json::Kind::kList) {
      fail_input("{}: {} is {}, not a list", place_, quote(key), found.describe());
    }
    return found.items;
  }

  uint32_t number(std::string_view key, uint32_t most) const {
    return to_number(member(key), key, most);
  }

  std::vector<uint32_t> numbers(std::string_view key, uint32_t most) const {
    return map_vector(list(key), [&](const io::Json& item) { return to_number(item, key, most); });
  }

 private:
  uint32_t to_number(const io::Json& json, std::string_view key, uint32_t most) const {
    const std::optional<uint64_t> value = json.as_unsigned();
    if (!value || *value > most) {
      fail_input("{}: {} has {}, not a number from 0 to {}", place_, quote(key), json.describe(),
                 most);
    }
    return static_cast<uint32_t>(*value);
  }

  const io::Json& json_;
  std::string place_;
};

TableShape read_shape(const io::Json& json, const std::string& place, uint32_t log_shrinking) {
  const Record record(json, place);
  const auto buses = record.numbers("buses", UINT32_MAX);
  const auto lengths = record.numbers("interaction_message_lens", kRethMaxTupleLength);
  const auto weights = record.numbers("interaction_count_weights", UINT32_MAX);
  if (lengths.size() != buses.size() || weights.size() != buses.size()) {
    fail_input("{}: the lookups' buses, lengths and weights differ in number", place);
  }
  const uint32_t log_full_rows = std::min(record.number("log_height", UINT32_MAX), kRethLogRows);
  TableShape shape{
      .log_rows = std::max(log_full_rows, log_shrinking + 1) - log_shrinking,
      .n_columns =
          std::max(Record(record.member("width"), place).number("common_main", kMostColumns), 1U),
      .n_constraints = record.number("num_constraints", kMostConstraints),
      .degree = std::max(record.number("max_constraint_degree", kMostDegree), 1U),
      .n_buses = static_cast<uint32_t>(std::set(buses.begin(), buses.end()).size())};
  for (size_t i = 0; i < lengths.size(); ++i) {
    shape.lookups.push_back({lengths[i], weights[i]});
    shape.n_columns = std::max(shape.n_columns, lengths[i] + 1);
  }
  return shape;
}

using Json = nlohmann::ordered_json;

std::string table_name(size_t index) { return fmt::format("t{}", index); }

// The digits of `index` in base twice the width, lowest first, pick the factors: from this row and
// then from the next.
std::string constraint(const TableShape& shape, uint32_t index) {
  std::vector<std::string> factors(shape.degree);
  for (std::string& factor : factors) {
    const uint32_t digit = index % (2 * shape.n_columns);
    index /= 2 * shape.n_columns;
    factor = digit < shape.n_columns ? fmt::format("c{}", digit)
                                     : fmt::format("next(c{})", digit - shape.n_columns);
  }
  return fmt::format("{}", fmt::join(factors, " * "));
}

// Adds the numbers of the table's buses to `buses`.
Json table_json(const TableShape& shape, const std::string& name, Json& buses) {
  std::vector<std::string> columns(shape.n_columns);
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = fmt::format("c{}", i);
  Json table{{"name", name}, {"columns", columns}};
  for (uint32_t i = 0; i < shape.n_constraints; ++i) {
    table["constraints"].push_back(constraint(shape, i));
  }
  for (uint32_t i = 0; i < shape.lookups.size(); ++i) {
    const auto [length, weight] = shape.lookups[i];
    // All tuples of a bus have one length, so each of the profile's buses stands for many.
    const uint32_t number = i % shape.n_buses * (kRethMaxTupleLength + 1) + length;
    const std::string bus = fmt::format("b{}", number);
    buses[bus] = number;
    table["lookups"].push_back(
        {{"bus", bus},
         {"values", std::vector(columns.begin() + 1, columns.begin() + 1 + length)},
         {"count", i % 2 == 0 ? "c0" : "-c0"},
         {"weight", weight}});
  }
  return table;
}

Workload without_traces(const Segment& segment, uint32_t log_rows) {
  Workload workload{.log_stacked_height = log_rows};
  Json buses = Json::object();
  Json tables = Json::array();
  for (const TableShape& shape : segment) {
    tables.push_back(table_json(shape, table_name(tables.size()), buses));
    workload.degree = std::max(workload.degree, shape.degree);
  }
  workload.air_json = Json{
      {"gyre_air", 1},
      {"secret", false},
      {"protocol", "swirl"},
      {"buses", buses},
      {"tables", tables}}.dump();
  return workload;
}

// As rust/dev/openvm-oracle has it. The benchmark compares the traces' commitments.
uint32_t scramble(uint64_t column, uint64_t row) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t spread = (column << 32 | row) * kGoldenRatio;
  return static_cast<uint32_t>((spread ^ spread >> 32) * kGoldenRatio >> 32);
}

// Column 0 is zero. It is every count, and a factor of every constraint.
io::HostTable random_table(const TableShape& shape) {
  io::HostTable table(size_t{1} << shape.log_rows, shape.n_columns);
  std::ranges::fill(table.column(0), 0);
#pragma omp parallel for num_threads(usable_threads())
  for (size_t column = 1; column < shape.n_columns; ++column) {
    const std::span<uint32_t> values = table.column(column);
    for (size_t row = 0; row < values.size(); ++row) {
      values[row] = scramble(column, row) % BabyBear::kModulus;
    }
  }
  return table;
}

}  // namespace

RethProfile::RethProfile(const std::filesystem::path& path) : origin_(io::display(path)) {
  std::istringstream text(io::read_file(path, kMostProfileBytes));
  for (std::string line; std::getline(text, line);) lines_.push_back(std::move(line));
  if (lines_.empty()) fail_input("{} is empty", origin_);
}

Segment RethProfile::segment(size_t index, uint32_t log_rows) const {
  require_range("--segment", index, 0, lines_.size() - 1);
  require_range("reth's --log-rows", log_rows, 1, kRethLogRows);
  const std::string place = fmt::format("{}, segment {}", origin_, index);
  const io::Json json = io::parse_json(lines_[index], place);
  const Record record(json, place);
  Segment segment;
  for (const io::Json& table : record.list("airs")) {
    segment.push_back(read_shape(table, fmt::format("{}, table {}", place, segment.size()),
                                 kRethLogRows - log_rows));
  }
  if (segment.empty()) fail_input("{} has no tables", place);
  return segment;
}

Workload reth_workload(const Segment& segment, uint32_t log_rows) {
  Workload workload = without_traces(segment, log_rows);
  for (size_t i = 0; i < segment.size(); ++i) {
    workload.add_table(table_name(i), random_table(segment[i]));
  }
  return workload;
}

SharedRethTraces::SharedRethTraces(const Device& device, std::span<const Segment> segments) {
  std::map<uint32_t, uint32_t> widths;
  for (const Segment& segment : segments) {
    for (const TableShape& shape : segment) {
      widths[shape.log_rows] = std::max(widths[shape.log_rows], shape.n_columns);
    }
  }
  for (const auto& [log_rows, n_columns] : widths) {
    const TableShape shape{
        .log_rows = log_rows, .n_columns = n_columns, .n_constraints = 1, .degree = 1};
    const Workload widest = reth_workload({shape}, log_rows);
    const Traces uploaded = upload_traces(device, Air::parse(widest.air_json), widest.traces);
    widest_of_height_[log_rows] = uploaded.tables.at(table_name(0));
  }
}

Workload SharedRethTraces::workload(const Segment& segment, uint32_t log_rows) const {
  Workload workload = without_traces(segment, log_rows);
  for (size_t i = 0; i < segment.size(); ++i) {
    Trace trace = widest_of_height_.at(segment[i].log_rows);
    trace.view.n_columns = segment[i].n_columns;
    workload.traces.tables[table_name(i)] = std::move(trace);
  }
  return workload;
}

}  // namespace gyre::cli
