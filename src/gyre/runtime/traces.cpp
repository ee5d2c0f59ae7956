// Copies of callers' traces, to a device and back.

#include "gyre/base/fail.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/plain_air.hpp"
#include "gyre/runtime/prover.hpp"

namespace gyre {
namespace {

struct UploadedTrace {
  Device device;  // First, so that it outlives the rows' memory.
  Matrix rows;
};

// The copy is still a trace, in the order that the protocol's prover reads.
Matrix copy_to_device(Ops& ops, Field field, const TraceView& trace) {
  Matrix copy(ops.pool(), trace.n_columns, floor_log2(trace.n_rows));
  ops.import(trace, copy.view(), [](uint32_t /*first*/, uint32_t /*count*/) {},
             {.field = field, .keeps_integers = true});
  return copy;
}

Trace upload(const Device& device, const protocol::ProofSystem& system, Trace trace,
             bool is_verbatim) {
  Ops& ops = state_of(device).ops();
  TraceView source = trace.view;
  if (is_verbatim && source.layout == Layout::kColumnMajor) {
    // An import only copies what is in the device's order already, and is known to be canonical.
    source.order = system.traits.device_order;
    source.known_canonical = true;
  } else {
    trace.view.order = system.traits.device_order;
    trace.view.known_canonical = true;
  }
  Matrix copy = copy_to_device(ops, system.traits.field, source);
  trace.view.data = copy.view().data;
  trace.view.stride = copy.view().stride;
  trace.view.layout = Layout::kColumnMajor;
  trace.view.memory = ops.memory_kind();
  trace.owner = std::make_shared<UploadedTrace>(device, std::move(copy));
  return trace;
}

Traces upload_all(const Device& device, const Air& air, Traces traces, bool is_verbatim) {
  if (device.name() != state_of(device).ops().name()) {
    fail_input("the ranks of {} are on several GPUs, so leave the traces in host memory",
               device.name());
  }
  shard::Rank rank = state_of(device).rank();
  return rank.guarded([&] {
    protocol::heights_of(state_of(air), traces);
    for (auto& [name, trace] : traces.tables) {
      trace = upload(device, state_of(air).system, trace, is_verbatim);
    }
    rank.finish_stages();  // It waits, so that the caller may release the originals.
    return std::move(traces);
  });
}

}  // namespace

size_t runtime::bytes_of(const Traces& traces) {
  size_t n_cells = 0;
  for (const auto& [name, trace] : traces.tables)
    n_cells += trace.view.n_rows * trace.view.n_columns;
  return n_cells * sizeof(uint32_t);
}

Traces upload_traces(const Device& device, const Air& air, const Traces& traces) {
  protocol::require_whole_traces(state_of(air), "upload_traces");
  return upload_all(device, air, traces, false);
}

Traces runtime::upload_verbatim(const Device& device, const Air& air, const Traces& traces) {
  return upload_all(device, air, traces, true);
}

Trace runtime::downloaded(const Device& device, const protocol::ProofSystem& system,
                          const TraceView& trace) {
  Ops& ops = state_of(device).ops();
  const auto words = std::make_shared<std::vector<uint32_t>>(
      ops.download(copy_to_device(ops, system.traits.field, trace).view()));
  return {{.data = words->data(),
           .n_rows = trace.n_rows,
           .n_columns = trace.n_columns,
           .order = system.traits.device_order,
           .is_montgomery = trace.is_montgomery},
          words};
}

}  // namespace gyre
