#include "gyre/air/traces/trace_files.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"

namespace gyre {
namespace {

struct UploadedTrace {
  Device device;  // First, so that it outlives the rows' memory.
  Matrix rows;
};

}  // namespace

Traces load_traces(const Air& air, const std::filesystem::path& folder) {
  const auto files = std::make_shared<const air::TraceFiles>(
      air::read_traces(state_of(air).definition, folder, modulus_of(state_of(air).field())));
  Traces traces{.public_values = files->public_values};
  for (const auto& [name, file] : files->tables) {
    const TraceView view{.data = file.values.data(),
                         .n_rows = file.values.n_rows(),
                         .n_columns = file.values.n_columns(),
                         .known_canonical = true};
    traces.tables[name] = {view, files, io::display(file.path)};
  }
  return traces;
}

PublicValues load_public_values(const Air& air, const std::filesystem::path& path) {
  return air::read_public_values(state_of(air).definition, path, modulus_of(state_of(air).field()));
}

Traces upload_traces(const Device& device, const Air& air, const Traces& traces) {
  const detail::AirState& state = state_of(air);
  if (device.name() != state_of(device).ops().name()) {
    fail_input("the ranks of {} are on several GPUs, so leave the traces in host memory",
               device.name());
  }
  shard::Rank rank = state_of(device).rank();
  return rank.guarded([&] {
    detail::heights_of(state, traces);
    Traces uploaded = traces;
    for (auto& [name, trace] : uploaded.tables) {
      const auto owner = std::make_shared<UploadedTrace>(
          UploadedTrace{device, detail::copy_to_device(rank.ops(), state.field(), trace.view)});
      const ConstMatrixView rows = owner->rows.view();
      trace.view = {.data = rows.data,
                    .n_rows = rows.n_rows(),
                    .n_columns = rows.n_columns,
                    .stride = rows.stride,
                    .order = detail::imported_order(state),
                    .memory = rank.ops().memory_kind(),
                    .known_canonical = true};
      trace.owner = owner;
    }
    rank.finish_stages();  // It waits, so that the caller may release the originals.
    return uploaded;
  });
}

}  // namespace gyre
