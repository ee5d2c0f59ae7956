#include <algorithm>
#include <set>
#include <sstream>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/bench/reth_workload.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/json.hpp"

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
    std::vector<uint32_t> values;
    for (const io::Json& item : list(key)) values.push_back(to_number(item, key, most));
    return values;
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

}  // namespace gyre::cli
