// Devices, AIRs and traces.

#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/base/text.hpp"
#include "gyre/capi/handles.hpp"
#include "gyre/jobs/placement.hpp"

namespace gyre::capi {

DeviceOptions device_options_of(const gyre_device_options* given) {
  const gyre_device_options known = read_struct(given, "options");
  DeviceOptions options;
  if (known.memory_bytes != 0) options.memory_bytes = known.memory_bytes;
  if (known.n_ranks != 0) options.n_ranks = known.n_ranks;
  options.compilation = enum_of(known.compilation, Compilation::kNever, "compilation");
  return options;
}

namespace {

AirOptions air_options_of(const gyre_air_options* given) {
  const gyre_air_options known = read_struct(given, "options");
  AirOptions options;
  switch (known.protocol) {
    case GYRE_PROTOCOL_OF_FILE: break;
    case GYRE_PROTOCOL_CIRCLE: options.protocol = Protocol::kCircle; break;
    case GYRE_PROTOCOL_SWIRL: options.protocol = Protocol::kSwirl; break;
    default: refuse_enumerator(known.protocol, "protocol");
  }
  for (const gyre_fixed_column& column :
       span_of(known.fixed_columns, known.n_fixed_columns, "fixed_columns")) {
    const auto values = span_of(column.values, column.n_rows, "values");
    add_entry(options.fixed_files[std::string(text(column.file, "file"))],
              text(column.name, "name"), {values.begin(), values.end()});
  }
  return options;
}

}  // namespace

TraceView from_c(const gyre_trace_view* given) {
  const gyre_trace_view view = read_struct(&need(given, "view"), "view");
  if (view.n_rows != 0 && view.n_columns != 0) need(view.data, "data");
  return {.data = view.data,
          .n_rows = view.n_rows,
          .n_columns = view.n_columns,
          .layout = enum_of(view.layout, Layout::kRowMajor, "layout"),
          .stride = view.stride,
          .order = enum_of(view.order, RowOrder::kStored, "order"),
          .memory = enum_of(view.memory, Memory::kGpu, "memory"),
          .known_canonical = view.known_canonical,
          .is_montgomery = view.is_montgomery};
}

gyre_trace_view to_c(const TraceView& view) {
  return {.struct_size = sizeof(gyre_trace_view),
          .data = view.data,
          .n_rows = view.n_rows,
          .n_columns = view.n_columns,
          .stride = view.stride,
          .layout = static_cast<gyre_layout>(view.layout),
          .order = static_cast<gyre_row_order>(view.order),
          .memory = static_cast<gyre_memory>(view.memory),
          .known_canonical = view.known_canonical,
          .is_montgomery = view.is_montgomery};
}

}  // namespace gyre::capi

using namespace gyre::capi;

gyre_status gyre_device_open(const char* choice, const gyre_device_options* options,
                             gyre_device** device) {
  return give(device, "device", [&] {
    const auto value = gyre::Device::open(text(choice, "choice"), device_options_of(options));
    auto opened =
        std::make_unique<gyre_device>(gyre_device{value, value.name(), value.description()});
    for (const std::string& note : value.notes()) opened->notes.push_back(note.c_str());
    opened->info = {opened->name.c_str(), opened->description.c_str(), opened->notes.data(),
                    opened->notes.size()};
    return opened.release();
  });
}

void gyre_device_free(gyre_device* device) { delete device; }

gyre_status gyre_device_describe(const gyre_device* device, const gyre_device_info** info) {
  return give(info, "info", [&] { return &need(device, "device").info; });
}

gyre_status gyre_device_memory_stats(const gyre_device* device, gyre_memory_stats* stats) {
  return guard([&] {
    const gyre::MemoryStats now = need(device, "device").value.memory_stats();
    write_struct(stats,
                 {.live_bytes = now.live_bytes,
                  .peak_bytes = now.peak_bytes,
                  .n_allocations = now.n_allocations},
                 "stats");
  });
}

gyre_status gyre_device_trim_memory(const gyre_device* device) {
  return guard([&] { need(device, "device").value.trim_memory(); });
}

gyre_status gyre_visible_devices(const char* choice, gyre_bytes* list) {
  return guard([&] {
    auto& result = cleared(list, "list");
    result = new_bytes(gyre::jobs::visible_devices_of(text(choice, "choice")));
  });
}

gyre_status gyre_free_host_bytes(size_t* bytes) {
  return give(bytes, "bytes",
              [] { return std::min(gyre::free_machine_bytes(), gyre::free_process_bytes()); });
}

gyre_status gyre_air_load(const char* path, const gyre_air_options* options, gyre_air** air) {
  return give(air, "air", [&] {
    return new gyre_air{gyre::Air::load(text(path, "path"), air_options_of(options))};
  });
}

gyre_status gyre_air_parse(const char* json, const gyre_air_options* options, gyre_air** air) {
  return give(air, "air", [&] {
    return new gyre_air{gyre::Air::parse(text(json, "json"), air_options_of(options))};
  });
}

void gyre_air_free(gyre_air* air) { delete air; }

gyre_status gyre_air_protocol(const gyre_air* air, gyre_protocol* protocol) {
  return guard([&] { need(protocol, "protocol") = to_c(need(air, "air").value.protocol()); });
}

gyre_status gyre_traces_new(gyre_traces** traces) {
  return give(traces, "traces", [&] { return new gyre_traces{}; });
}

gyre_status gyre_traces_load(const gyre_air* air, const char* folder, gyre_traces** traces) {
  return give(traces, "traces", [&] {
    return new gyre_traces{gyre::load_traces(need(air, "air").value, text(folder, "folder"))};
  });
}

gyre_status gyre_traces_upload(const gyre_device* device, const gyre_air* air,
                               const gyre_traces* traces, gyre_traces** uploaded) {
  return give(uploaded, "uploaded", [&] {
    return new gyre_traces{gyre::upload_traces(need(device, "device").value, need(air, "air").value,
                                               need(traces, "traces").value)};
  });
}

void gyre_traces_free(gyre_traces* traces) { delete traces; }

gyre_status gyre_traces_set_table(gyre_traces* traces, const char* name,
                                  const gyre_trace_view* view) {
  return guard([&] {
    auto& tables = need(traces, "traces").value.tables;
    tables.insert_or_assign(std::string(text(name, "name")), gyre::Trace{from_c(view)});
  });
}

gyre_status gyre_traces_set_public_value(gyre_traces* traces, const char* name, uint32_t value) {
  return guard([&] {
    auto& values = need(traces, "traces").value.public_values;
    values[std::string(text(name, "name"))] = value;
  });
}

gyre_status gyre_traces_table(const gyre_traces* traces, const char* name, gyre_trace_view* view) {
  return guard([&] {
    const auto& tables = need(traces, "traces").value.tables;
    const auto found = tables.find(std::string(text(name, "name")));
    if (found == tables.end()) gyre::fail_input("the traces have no table {}", gyre::quote(name));
    write_struct(view, to_c(found->second.view), "view");
  });
}
