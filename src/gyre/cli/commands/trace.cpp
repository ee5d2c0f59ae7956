// `gyre trace`.

#include <fmt/format.h>

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/npy_format.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/protocol/inputs.hpp"

namespace gyre::cli {
namespace {

struct TraceArguments : Arguments {
  bool wants_npy = false;
};

std::string csv_of(const std::vector<protocol::NamedColumn>& columns, size_t n_rows) {
  std::string text;
  for (const auto& [name, values] : columns) (text += name) += ',';
  text.back() = '\n';
  for (size_t row = 0; row < n_rows; ++row) {
    for (const auto& [name, values] : columns)
      (text += fmt::format_int(values[row]).c_str()) += ',';
    text.back() = '\n';
  }
  return text;
}

bool run_trace(const TraceArguments& arguments) {
  const Air written = jobs::load_air(arguments.job);
  const std::filesystem::path folder = arguments.job.output;
  const protocol::Completed whole =
      protocol::complete(written, load_traces(written, arguments.job.traces), std::nullopt);
  const detail::AirState& air = state_of(whole.air);
  const air::Heights heights = protocol::heights_of(air, whole.traces);
  io::make_empty_folder(folder);
  Json json{{"ok", true}, {"out", arguments.job.output}, {"public", whole.traces.public_values}};
  std::string text;
  for (size_t i = 0; i < heights.size(); ++i) {
    const air::Table& table = air.definition.tables[i];
    const size_t n_rows = air::n_rows_of(heights[i]);
    if (n_rows == 0) continue;
    json["heights"][table.name] = n_rows;
    const std::vector<protocol::NamedColumn> columns = protocol::columns_of(whole, table);
    const std::filesystem::path path =
        folder / (table.name + (arguments.wants_npy ? ".npy" : ".csv"));
    if (arguments.wants_npy) {
      // The file has no names, so it holds what a trace would: no fixed column.
      if (table.columns.empty()) continue;
      const auto own = std::span(columns).last(table.columns.size());
      io::write_npy(path, map_vector(own, &protocol::NamedColumn::values), n_rows);
      json["columns"][table.name] = table.columns;
    } else {
      io::write_file(path, csv_of(columns, n_rows));
    }
    text += fmt::format("wrote {}: {}\n", io::display(path), counted(n_rows, "row"));
  }
  if (!whole.traces.public_values.empty()) {
    io::write_file(folder / air::kPublicFileName, json["public"].dump(2) + '\n');
    text += fmt::format("wrote {}\n", io::display(folder / air::kPublicFileName));
  }
  print(arguments.json ? json_line(json) : text);
  return true;
}

}  // namespace

void declare_trace(Flags& flags) {
  TraceArguments& arguments = flags.bind(run_trace);
  flags.add_traces();
  flags.required("-o,--output", "FOLDER", arguments.job.output, "A new or empty folder");
  flags.toggle("--npy", arguments.wants_npy, "Write .npy files, without the fixed columns");
}

}  // namespace gyre::cli
