#include "gyre/python/job.hpp"

#include <fmt/core.h>

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/jobs/air/air_job.hpp"
#include "gyre/protocol/completion.hpp"

namespace gyre::python {
namespace {

// The caller never saw this text, so messages cite no line of it.
io::Json parse_without_lines(const std::string& json, std::string_view origin) {
  return io::parse_json(json, origin, 0);
}

void require_bytes(const TableArrays& arrays, const std::string& origin) {
  const auto* array = std::get_if<Array>(&arrays);
  if (array == nullptr || array->values.dtype() != nb::dtype<uint8_t>()) {
    fail_input("{} must be bytes, or an array of uint8", origin);
  }
  if (array->values.size() > air::kMaxInputBytes) {
    fail_input("{} has {} bytes, and the limit is {}", origin, array->values.size(),
               air::kMaxInputBytes);
  }
}

struct Expected {
  io::TableSchema schema;
  bool is_bytes = false;
  bool is_optional = false;
};

Expected expected_of(const detail::AirState& air, const std::string& name) {
  const air::Definition& definition = air.definition;
  const uint32_t modulus = modulus_of(air.field());
  std::vector<std::string> names;
  for (const air::Input& input : air::inputs_of(definition)) {
    if (input.name == name) return {air::schema_of(input, modulus), input.is_bytes};
    names.push_back(input.name);
  }
  for (size_t i = 0; i < definition.tables.size(); ++i) {
    const air::Table& table = definition.tables[i];
    if (table.name != name) {
      names.push_back(table.name);
    } else if (table.supplied().empty()) {
      fail_input("table {} takes no trace, since the AIR gives all its columns", quote(name));
    } else {
      return {.schema = air::schema_of(definition, i, modulus), .is_optional = table.optional};
    }
  }
  fail_input("{} has no table or input {}{}", definition.origin, quote(name), suggest(name, names));
}

}  // namespace

PublicValues public_values_of(const Air& air, const std::string& json) {
  return air::public_values_of(state_of(air).definition, parse_without_lines(json, "public"),
                               "public", modulus_of(state_of(air).field()));
}

Job::Job(Air air, Source source, const std::string& public_json, const std::string& settings_json,
         const std::optional<Key>& key)
    : air_(std::move(air)),
      source_(std::move(source)),
      public_values_(public_values_of(air_, public_json)),
      options_(jobs::prove_options(
          jobs::read_settings(parse_without_lines(settings_json, "settings"), "settings", ""), key,
          air_)) {
  if (std::holds_alternative<std::filesystem::path>(source_) && !public_values_.empty()) {
    fail_input("a folder of traces has its public values in {}, so leave `public` out",
               air::kPublicFileName);
  }
}

Traces Job::traces_for(const SharedDevice& device) const {
  const bool reads_in_place = !protocol::computes_traces(state_of(air_), options_);
  return traces(
      [&](const Array& array) {
        return !array.gpu || (reads_in_place && array.gpu.get() == &device);
      },
      false);
}

Traces Job::host_traces() const {
  return traces([](const Array& array) { return !array.gpu; });
}

Traces Job::copied_traces() const {
  return traces([](const Array& /*array*/) { return false; });
}

Traces Job::traces(const std::function<bool(const Array&)>& may_borrow, bool checks_values) const {
  if (const auto* folder = std::get_if<std::filesystem::path>(&source_)) {
    return load_traces(air_, *folder);
  }
  Traces traces{.public_values = public_values_};
  for (const auto& [name, arrays] : std::get<0>(source_)) {
    const std::string origin = fmt::format("traces[{}]", quote(name));
    const auto [schema, is_bytes, is_optional] = expected_of(state_of(air_), name);
    if (is_bytes) require_bytes(arrays, origin);
    const auto* whole = std::get_if<Array>(&arrays);
    if (whole != nullptr && may_borrow(*whole)) {
      if (const std::optional<TraceView> view =
              borrow(*whole, schema, state_of(air_).field(), checks_values)) {
        traces.tables[name] = {*view, std::make_shared<Array>(*whole), origin};
        continue;
      }
    }
    const auto table = std::make_shared<const io::HostTable>(convert(arrays, origin, schema));
    if (table->n_rows() == 0 && is_optional) continue;
    traces.tables[name] = {{.data = table->data(),
                            .n_rows = table->n_rows(),
                            .n_columns = table->n_columns(),
                            .known_canonical = true},
                           table,
                           origin};
  }
  return traces;
}

}  // namespace gyre::python
