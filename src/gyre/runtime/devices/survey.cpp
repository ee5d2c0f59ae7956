#include <algorithm>
#include <chrono>
#include <map>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/runtime/devices/choice.hpp"

namespace gyre {
namespace {

// Each timing takes milliseconds, and a small part of the free memory.
constexpr uint32_t kColumns = 32;

// A matrix of zeros to time work on: 256 MB, unless that is over a sixteenth of the free memory.
Matrix sample_matrix(Ops& ops, size_t free_bytes) {
  const size_t n_rows = std::clamp<size_t>(free_bytes / 16 / (4 * kColumns), 16, size_t{1} << 21);
  Matrix matrix(ops.pool(), kColumns, floor_log2(static_cast<uint32_t>(n_rows)));
  ops.clear(matrix.view().data, kColumns * matrix.view().stride);
  ops.wait();
  return matrix;
}

double cells_of(ConstMatrixView matrix) {
  return static_cast<double>(matrix.n_columns * matrix.n_rows());
}

// The best of a few runs, of which the first pays for setting up.
double seconds_for(Ops& ops, const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  Clock::duration best = Clock::duration::max();
  for (int run = 0; run < 4; ++run) {
    const Clock::time_point start = Clock::now();
    work();
    ops.wait();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double>(best).count();
}

void measure_gpu(gpu::GpuOps& ops, GpuInfo& info) {
  Matrix trace = sample_matrix(ops, info.free_bytes);
  const MatrixView values = trace.view();
  const Buffer<uint32_t> pinned(ops.spill_pool(), kColumns * values.n_rows());
  std::fill_n(pinned.data(), pinned.size(), 1U);
  const TraceView on_host{.data = pinned.data(),
                          .n_rows = values.n_rows(),
                          .n_columns = kColumns,
                          .order = RowOrder::kStored};
  const auto upload = [&] {
    ops.import(on_host, values, [](uint32_t /*first*/, uint32_t /*count*/) {}, {});
  };
  info.measured_host_gb_per_s = 4 * cells_of(values) / seconds_for(ops, upload) / 1e9;

  Matrix extension(ops.pool(), kColumns, values.log_rows + 1);
  Matrix leaves(ops.pool(), 8, values.log_rows + 1);
  const auto commit = [&] {
    ops.transform({.in = values,
                   .from = Domain::canonical(values.log_rows),
                   .evaluates = true,
                   .out = extension.view()});
    const ConstMatrixView rows = extension.view();
    ops.hash_rows(Hash::kBlake2s, {&rows, 1}, leaves.view());
  };
  info.measured_cells_per_s = cells_of(values) / seconds_for(ops, commit);
}

// Returns the rate, in GB/s, of the copies that ranks make.
double measure_link(gpu::GpuOps& from, gpu::GpuOps& to, size_t free_bytes) {
  const Matrix source = sample_matrix(from, free_bytes);
  Matrix target = sample_matrix(to, free_bytes);
  const RegionCopy copy{ConstRegion::of(source.view()), Region::of(target.view())};
  return 4 * cells_of(source.view()) /
         seconds_for(to,
                     [&] {
                       to.copy_from(from, {&copy, 1});
                     }) /
         1e9;
}

void start_each(gpu::Platform& platform, const runtime::Choice& choice, Topology& topology,
                bool measures) {
  // They stay open, so that no GPU starts twice.
  std::map<int, std::unique_ptr<gpu::GpuOps>> started;
  for (GpuInfo& gpu : topology.gpus) {
    if (!gpu.fault.empty()) continue;
    try {
      auto ops =
          std::make_unique<gpu::GpuOps>(platform.open_driver(gpu.ordinal), nullptr, std::nullopt);
      gpu.has_tensor_cores = platform.has_tensor_cores(gpu.ordinal);
      if (measures) measure_gpu(*ops, gpu);
      started[gpu.ordinal] = std::move(ops);
    } catch (const Error& error) {
      runtime::leave_out(topology, gpu.ordinal, error, choice);
    }
  }
  for (GpuLink& link : topology.links) {
    if (link.has_peer_access) {
      const gpu::PeerRoute& route = started.at(link.to)->connect(*started.at(link.from));
      if (!route.is_direct) runtime::route_through_host(topology, link, route.fault);
    }
    if (!measures) continue;
    const size_t free_bytes =
        std::min(topology.gpu(link.from).free_bytes, topology.gpu(link.to).free_bytes);
    link.measured_gb_per_s = measure_link(*started.at(link.from), *started.at(link.to), free_bytes);
  }
}

}  // namespace

Topology survey_gpus(std::string_view choice, Survey depth) {
  const runtime::Choice chosen(choice);
  if (chosen.is_cpu()) return {.why_empty = "the CPU is chosen"};
  Topology topology;
  try {
    const std::shared_ptr<gpu::Platform> platform = gpu::open_platform();
    topology = runtime::list_gpus(*platform, chosen);
    if (depth != Survey::kList) start_each(*platform, chosen, topology, depth == Survey::kMeasure);
  } catch (const Error& error) {
    if (!chosen.is_auto() || !topology.gpus.empty()) chosen.refuse(error);
    topology.why_empty = error.what();
  }
  return topology;
}

}  // namespace gyre
