#include "tests/ranks/shaped_jobs.hpp"

#include <algorithm>

namespace gyre::test {
namespace {

std::string table_name(size_t index) { return fmt::format("t{}", index); }

// The columns that constraints read alternate between 0 and 1.
uint32_t n_alternating(const TableShape& table) { return std::max(table.n_next_columns, 1U); }

std::vector<std::string> constraints_of(const TableShape& table) {
  std::vector<std::string> constraints;
  for (uint32_t i = 0; i < table.n_columns; i += 4) {
    constraints.push_back(fmt::format(R"("c0 * (c0 - 1) * c{}")", i));
  }
  for (uint32_t i = 0; i < table.n_next_columns; ++i) {
    constraints.push_back(fmt::format(R"("c{0} + next(c{0}) - 1")", i));
  }
  for (uint32_t i = 1; i <= table.n_far_offsets; ++i) {
    constraints.push_back(fmt::format(R"json("c0 - shift(c0, {})")json", 2 * i));
  }
  for (uint32_t i = 0; i < table.n_fixed_columns; ++i) {
    constraints.push_back(fmt::format(R"json("c0 * (c0 - 1) * next(f{})")json", i));
  }
  return constraints;
}

std::string json_of(const TableShape& table, const std::string& name) {
  const auto names = [](char letter, uint32_t count) {
    std::string list;
    for (uint32_t i = 0; i < count; ++i)
      list += fmt::format(R"({}"{}{}")", i == 0 ? "" : ",", letter, i);
    return list;
  };
  std::vector<std::string> lookups;
  lookups.reserve(size_t{2} * table.n_lookup_pairs);
  for (uint32_t i = 0; i < 2 * table.n_lookup_pairs; ++i) {
    lookups.push_back(fmt::format(R"({{"bus": "b", "values": ["c{}", "c0"], "count": "{}"}})",
                                  i / 2 % table.n_columns, i % 2 == 0 ? 1 : -1));
  }
  std::string json = fmt::format(
      R"({{"name": "{}", "columns": [{}], "constraints": [{}], "lookups": [{}])", name,
      names('c', table.n_columns), fmt::join(constraints_of(table), ","), fmt::join(lookups, ","));
  if (table.n_fixed_columns != 0) {
    json += fmt::format(R"(, "fixed": {{"file": "{}.csv", "columns": [{}]}})", name,
                        names('f', table.n_fixed_columns));
  }
  if (table.has_cached_column) json += R"(, "cached": [["c0"]])";
  return json + "}";
}

Air air_of(const JobShape& shape) {
  std::vector<std::string> tables;
  AirOptions options{.protocol = shape.protocol};
  for (const TableShape& table : shape.tables) {
    const std::string name = table_name(tables.size());
    tables.push_back(json_of(table, name));
    for (uint32_t i = 0; i < table.n_fixed_columns; ++i) {
      options.fixed_files[name + ".csv"][fmt::format("f{}", i)] =
          counting(size_t{1} << table.log_rows);
    }
  }
  return Air::parse(fmt::format(R"({{"gyre_air": 1, "tables": [{}]}})", fmt::join(tables, ",")),
                    options);
}

TableShape random_table(std::mt19937& random, Protocol protocol, uint32_t log_rows,
                        uint32_t most_columns) {
  const auto sometimes = [&](uint32_t most) {
    return draw(random, 0, 2) == 0 ? draw(random, 1, most) : 0;
  };
  TableShape table{log_rows, draw(random, 1, draw(random, 1, most_columns))};
  table.n_lookup_pairs = sometimes(4);
  table.n_next_columns = sometimes(table.n_columns);
  table.n_far_offsets = protocol == Protocol::kCircle ? sometimes(3) : 0;
  table.n_fixed_columns = sometimes(3);
  table.has_cached_column = table.n_columns > 1 && sometimes(1) != 0;
  table.layout = sometimes(1) == 0 ? Layout::kColumnMajor : Layout::kRowMajor;
  return table;
}

circle::Settings random_circle_settings(std::mt19937& random, uint32_t log_tallest) {
  constexpr uint32_t kLogMostRowsForPoseidon = 6;
  circle::Settings settings{.pow_bits = 4};
  settings.hash = static_cast<Hash>(draw(random, 0, log_tallest > kLogMostRowsForPoseidon ? 1 : 2));
  settings.n_queries = draw(random, 0, 3) == 0 ? circle::kEnoughQueries : draw(random, 1, 200);
  settings.log_blowup = draw(random, 1, 3);
  settings.fold_step = draw(random, 1, 3);
  settings.log_last_layer = draw(random, 0, std::min(log_tallest - settings.fold_step, 4U));
  if (draw(random, 0, 5) == 0) settings.log_lifting = log_tallest + settings.log_blowup + 1;
  return settings;
}

swirl::Params random_swirl_params(std::mt19937& random, uint32_t log_tallest) {
  swirl::Params params =
      swirl::preset_params(swirl::Preset::kTest, log_tallest + draw(random, 0, 1));
  params.log_skip = draw(random, 0, std::min(log_tallest, 4U));
  params.log_blowup = draw(random, 1, 3);
  const uint32_t n_queries = draw(random, 1, 200);
  for (uint32_t round = 0; round < params.n_rounds(); ++round) {
    params.n_queries[round] = n_queries / (round + 1) + 1;
  }
  return params;
}

}  // namespace

Job JobShape::make() const {
  Job job{air_of(*this), {}, options};
  for (size_t i = 0; i < tables.size(); ++i) {
    const TableShape& table = tables[i];
    job.traces.tables[table_name(i)] =
        trace_of(size_t{1} << table.log_rows, table.n_columns, table.layout,
                 [&](uint32_t row, uint32_t column) {
                   return column < n_alternating(table) ? row % 2 : noise(row, column);
                 });
  }
  return job;
}

Job JobShape::make_without_cells() const {
  static constexpr uint32_t kNeverRead = 0;
  Job job{air_of(*this), {}, options};
  for (size_t i = 0; i < tables.size(); ++i) {
    const TableShape& table = tables[i];
    job.traces.tables[table_name(i)] = {
        {&kNeverRead, size_t{1} << table.log_rows, table.n_columns, table.layout}};
  }
  return job;
}

std::string JobShape::description() const {
  const circle::Settings& settings = options.circle;
  std::string text =
      options.swirl.params
          ? swirl::params_json(*options.swirl.params)
          : fmt::format(
                "{}, {} queries, log blowup {}, fold step {}, log last layer {}, lifting {}",
                circle::hash_name(settings.hash), settings.n_queries, settings.log_blowup,
                settings.fold_step, settings.log_last_layer, settings.log_lifting.value_or(0));
  for (const TableShape& table : tables) {
    text += fmt::format(
        "\n2^{} x {} by {}: {} pairs of lookups, {} next, {} far, {} fixed, {:d} cached",
        table.log_rows, table.n_columns, table.layout == Layout::kRowMajor ? "row" : "column",
        table.n_lookup_pairs, table.n_next_columns, table.n_far_offsets, table.n_fixed_columns,
        table.has_cached_column);
  }
  return text;
}

uint32_t draw(std::mt19937& random, uint32_t least, uint32_t most) {
  return least + static_cast<uint32_t>(random() % (most - least + 1));
}

JobShape random_shape(std::mt19937& random, Protocol protocol, uint32_t log_tallest,
                      uint32_t most_columns) {
  JobShape shape{protocol};
  const uint32_t n_tables = draw(random, 1, 6);
  const uint32_t tallest = draw(random, 0, n_tables - 1);
  for (uint32_t i = 0; i < n_tables; ++i) {
    const uint32_t log_rows = i == tallest ? log_tallest : draw(random, 1, log_tallest);
    shape.tables.push_back(random_table(random, protocol, log_rows, most_columns));
  }
  if (protocol == Protocol::kCircle) {
    shape.options.circle = random_circle_settings(random, log_tallest);
    // A lifting size that suits the rows may be too small for their masks.
    shape.options.reveal = shape.options.circle.log_lifting || draw(random, 0, 1) == 0;
  } else {
    shape.options.swirl.params = random_swirl_params(random, log_tallest);
    shape.options.reveal = true;
  }
  return shape;
}

}  // namespace gyre::test
