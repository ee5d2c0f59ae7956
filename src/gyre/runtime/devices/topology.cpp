#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "gyre/api/topology.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/runtime/devices/choice.hpp"

namespace gyre {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Greater is better.
using Quality = std::tuple<double, bool, bool, double, int>;

Quality quality_of(const GpuLink& link) {
  return {link.measured_gb_per_s.value_or(0), link.has_peer_access,
          link.kind == GpuLink::Kind::kNvLink, link.gb_per_s.value_or(0), -link.distance};
}

// Ranks do equal work and all talk to each other, so the worst link and the slowest GPU set the
// pace.
std::pair<Quality, double> merit_of(const Topology& topology, std::span<const int> team) {
  Quality worst{kInfinity, true, true, 0, 0};
  double least_speed = kInfinity;
  for (const int from : team) {
    least_speed = std::min(least_speed, topology.gpu(from).speed);
    for (const int to : team) {
      if (from != to) worst = std::min(worst, quality_of(topology.link(from, to)));
    }
  }
  return {worst, least_speed};
}

// Adds the best next GPU again and again, since sets of 8 in 64 are too many to try.
std::vector<int> team_around(const Topology& topology, int first, size_t size) {
  std::vector<int> team{first};
  std::vector<int> others = topology.usable();
  std::erase(others, first);
  while (team.size() < size) {
    const auto best = std::ranges::max_element(others, {}, [&](int other) {
      std::vector<int> larger = team;
      larger.push_back(other);
      return merit_of(topology, larger);
    });
    team.push_back(*best);
    others.erase(best);
  }
  return team;
}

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
  double best_ms = kInfinity;
  for (int run = 0; run < 4; ++run) {
    const Timer timer;
    work();
    ops.wait();
    best_ms = std::min(best_ms, timer.ms());
  }
  return best_ms / 1000;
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
    ops.hash_rows({Hash::kBlake2s}, {&rows, 1}, leaves.view());
  };
  info.measured_cells_per_s = cells_of(values) / seconds_for(ops, commit);
}

// Returns the rate, in GB/s, of the copies that ranks make.
double measure_link(gpu::GpuOps& from, gpu::GpuOps& to, size_t free_bytes) {
  const Matrix source = sample_matrix(from, free_bytes);
  Matrix target = sample_matrix(to, free_bytes);
  const RegionCopy copy{ConstRegion::of(source.view()), Region::of(target.view())};
  const auto send = [&] { to.copy_from(from, {&copy, 1}); };
  return 4 * cells_of(source.view()) / seconds_for(to, send) / 1e9;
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

std::vector<int> Topology::usable() const {
  std::vector<int> ordinals;
  for (const GpuInfo& info : gpus) {
    if (info.fault.empty()) ordinals.push_back(info.ordinal);
  }
  return ordinals;
}

const GpuInfo& Topology::gpu(int ordinal) const {
  const auto found = std::ranges::find(gpus, ordinal, &GpuInfo::ordinal);
  if (found == gpus.end()) fail_input("gpu:{} is not in the topology", ordinal);
  return *found;
}

const GpuLink& Topology::link(int from, int to) const {
  const auto found = std::ranges::find_if(
      links, [&](const GpuLink& link) { return link.from == from && link.to == to; });
  if (found == links.end())
    fail_input("no link from gpu:{} to gpu:{} is in the topology", from, to);
  return *found;
}

std::optional<int> Topology::best_partner(int ordinal) const {
  if (!gpu(ordinal).fault.empty() || usable().size() < 2) return std::nullopt;
  return team_around(*this, ordinal, 2).back();
}

std::vector<int> Topology::place_ranks(uint32_t n_ranks) const {
  const std::vector<int> candidates = usable();
  size_t n_gpus = std::min<size_t>(candidates.size(), n_ranks);
  if (n_gpus == 0) return {};
  while (n_ranks % n_gpus != 0) --n_gpus;
  std::vector<int> best;
  for (const int first : candidates) {
    std::vector<int> team = team_around(*this, first, n_gpus);
    if (best.empty() || merit_of(*this, team) > merit_of(*this, best)) best = std::move(team);
  }
  std::vector<int> placement(n_ranks);
  for (size_t rank = 0; rank < n_ranks; ++rank) placement[rank] = best[rank * n_gpus / n_ranks];
  return placement;
}

std::optional<double> Topology::slowest_gb_per_s(std::span<const int> ordinals) const {
  std::optional<double> slowest;
  for (const int from : ordinals) {
    for (const int to : ordinals) {
      if (from == to) continue;
      const GpuLink& way = link(from, to);
      const std::optional<double> rate =
          way.measured_gb_per_s ? way.measured_gb_per_s : way.gb_per_s;
      if (!rate) return std::nullopt;
      slowest = std::min(*rate, slowest.value_or(kInfinity));
    }
  }
  return slowest;
}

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
