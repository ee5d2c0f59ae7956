#include "gyre/api/topology.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "gyre/base/fail.hpp"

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

}  // namespace gyre
