#include "gyre/air/parse/table_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gyre/air/definition.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::air {
namespace {

// Names the lookup that first uses a bus. It is in `current` if no finished table uses the bus.
std::string first_use(uint32_t bus, const Definition& air, const Table& current) {
  const auto uses_bus = [&](const Table& table) {
    return std::ranges::count(table.lookups, bus, &Lookup::bus) > 0;
  };
  const auto earlier = std::ranges::find_if(air.tables, uses_bus);
  const Table& table = earlier == air.tables.end() ? current : *earlier;
  const size_t index = std::ranges::find(table.lookups, bus, &Lookup::bus) - table.lookups.begin();
  return fmt::format("table {}, {}", quote(table.name), lookup_role(index));
}

uint32_t join_bus(const Value& object, size_t tuple_length, const Table& table, Draft& draft) {
  std::vector<Bus>& buses = draft.air.buses;
  const std::string& name = object.require("bus").label();
  const auto [entry, is_new] = draft.buses.emplace(name, static_cast<uint32_t>(buses.size()));
  const uint32_t bus = entry->second;
  if (is_new) buses.push_back({.name = name, .tuple_length = static_cast<uint32_t>(tuple_length)});
  if (buses[bus].tuple_length != tuple_length) {
    object.fail(fmt::format("the tuple has {}, but those of the bus {} have {}, as in {}",
                            counted(tuple_length, "value"), quote(name), buses[bus].tuple_length,
                            first_use(bus, draft.air, table)));
  }
  return bus;
}

// The count becomes the negative of a new column, whose name no other can have.
void count_automatically(const Value& object, Lookup& lookup, Table& table) {
  const auto column = static_cast<uint32_t>(table.columns.size());
  if (column == kMaxColumns) {
    object.fail(fmt::format("more columns than the limit of {}", kMaxColumns));
  }
  table.columns.push_back(fmt::format("#uses{}", table.lookups.size() + 1));
  ++table.n_filled;
  lookup.uses = column;
  lookup.weight = 0;
  lookup.count = append_expression(
      {"auto", object.place().line, {{.op = Op::kColumn, .index = column}, {.op = Op::kNeg}}},
      table);
}

Lookup read_lookup(const Value& object, const Scope& scope, Table& table, Draft& draft) {
  object.allow_keys({"bus", "values", "count", "weight", "batch", "name"});
  const size_t index = table.lookups.size();
  const std::vector<Value> values = object.require("values").items();
  if (values.empty()) object.fail("'values' needs at least one expression");
  if (values.size() > kMaxTupleLength) {
    object.fail(fmt::format("more values in the tuple than the limit of {}", kMaxTupleLength));
  }

  Lookup lookup{.bus = join_bus(object, values.size(), table, draft), .name = object.title()};
  for (const Value& value : values) {
    const std::string role = lookup_value_role(index, lookup.values.size());
    lookup.values.push_back(read_expression(value.in_role(role), scope, table));
  }
  const io::Json one{.kind = io::Json::Kind::kNumber, .line = object.place().line, .text = "1"};
  const Value count =
      object.find("count").value_or(Value(one, object.place().origin).in_table(table.name));
  const std::string count_role = lookup_count_role(index);
  if (count.in_role(count_role).expression_text() == "auto" && scope.find("auto") == nullptr) {
    count_automatically(object, lookup, table);
  } else {
    lookup.count = read_expression(count.in_role(count_role), scope, table);
  }
  if (const std::optional<Value> weight = object.find("weight")) {
    lookup.weight = static_cast<uint32_t>(weight->integer(UINT32_MAX));
    if (lookup.uses && lookup.weight != 0) weight->fail("a count of \"auto\" has the weight 0");
  }
  if (const std::optional<Value> batch = object.find("batch")) {
    lookup.batch = static_cast<uint32_t>(batch->integer(kMaxNodes));
  }
  return lookup;
}

void require_sound_batches(std::span<const Value> objects, const std::vector<Lookup>& lookups) {
  std::set<uint32_t> numbers;
  for (const Lookup& lookup : lookups) {
    if (lookup.batch) numbers.insert(*lookup.batch);
  }
  if (numbers.empty()) return;
  uint32_t least_unused = 0;
  while (numbers.contains(least_unused)) ++least_unused;
  for (size_t i = 0; i < lookups.size(); ++i) {
    const std::string role = lookup_role(i);
    const Value object = objects[i].in_role(role);
    const std::optional<uint32_t>& batch = lookups[i].batch;
    if (!batch) object.fail("'batch' is missing; give it for all of a table's lookups or none");
    if (*batch > least_unused) {
      object.fail(
          fmt::format("batches are numbered from 0 without gaps, but this is in batch {} "
                      "and none is in batch {}",
                      *batch, least_unused));
    }
  }
}

[[noreturn]] void fail_unused_bus(const Value& member, const std::vector<Bus>& buses) {
  const std::vector<std::string> names = map_vector(buses, &Bus::name);
  member.fail(fmt::format("'buses' numbers {}, which no lookup uses{}", quote(member.key()),
                          suggest(member.key(), names)));
}

}  // namespace

void read_lookups(std::span<const Value> objects, const Scope& scope, Table& table, Draft& draft) {
  for (const Value& object : objects) {
    const std::string role = lookup_role(table.lookups.size());
    table.lookups.push_back(read_lookup(object.in_role(role), scope, table, draft));
  }
  require_sound_batches(objects, table.lookups);
}

void number_buses(const std::optional<Value>& given, Draft& draft) {
  std::vector<Bus>& buses = draft.air.buses;
  std::vector<bool> is_numbered(buses.size());
  std::unordered_map<uint32_t, uint32_t> bus_of_number;
  for (const Value& member : given ? given->members() : std::vector<Value>{}) {
    const auto entry = draft.buses.find(member.key());
    if (entry == draft.buses.end()) fail_unused_bus(member, buses);
    const auto number = static_cast<uint32_t>(member.in_role("buses").integer(kMaxBusNumber));
    const auto [holder, is_free] = bus_of_number.emplace(number, entry->second);
    if (!is_free) {
      member.fail(fmt::format("the buses {} and {} both have the number {}",
                              quote(buses[holder->second].name), quote(member.key()), number));
    }
    buses[entry->second].number = number;
    is_numbered[entry->second] = true;
  }
  uint32_t next_number = 0;
  for (size_t bus = 0; bus < buses.size(); ++bus) {
    if (is_numbered[bus]) continue;
    while (bus_of_number.contains(next_number)) ++next_number;
    buses[bus].number = next_number++;
  }
}

}  // namespace gyre::air
